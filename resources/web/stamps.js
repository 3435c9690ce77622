// Very many small dots, written straight into pixels: a canvas call for each would be too slow.
class Stamps {
  constructor() {
    this.canvas = document.createElement("canvas");
  }

  begin(width, height) {
    if (this.image?.width !== width || this.image?.height !== height) {
      Object.assign(this.canvas, { width, height });
      this.image = new ImageData(width, height);
      this.nearest = new Float32Array(width * height);
    }
    this.image.data.fill(0);
    this.nearest.fill(-Infinity);
  }

  // For each pixel of a disc: its offset in the image, and how squarely a ball faces the light there.
  disc(radius, light) {
    const reach = Math.ceil(radius);
    const offsets = [], facings = [];
    for (let down = -reach; down <= reach; down++) {
      for (let across = -reach; across <= reach; across++) {
        const height = 1 - (across ** 2 + down ** 2) / radius ** 2;
        if (height < 0) continue;
        offsets.push(down * this.image.width + across);
        facings.push(clamp(dot([across / radius, -down / radius, Math.sqrt(height)], light.LIGHT_FROM)));
      }
    }
    return { reach, offsets, facings };
  }

  // Calls `stamp` with the index and the middle pixel of each point whose disc is within the image.
  forEachInside([xs, ys], ratio, reach, stamp) {
    const { width, height } = this.image;
    for (let at = 0; at < xs.length; at++) {
      const x = Math.round(xs[at] * ratio), y = Math.round(ys[at] * ratio);
      if (x >= reach && y >= reach && x < width - reach && y < height - reach) stamp(at, y * width + x);
    }
  }

  // Flat and translucent, so their order hardly shows.
  addFaint(places, colourOf, radius, ratio, opacity, light) {
    const { reach, offsets } = this.disc(radius * ratio, light);
    const { data } = this.image;
    this.forEachInside(places, ratio, reach, (at, middle) => {
      const { 0: red, 1: green, 2: blue } = colourOf(at);
      for (const offset of offsets) {
        const pixel = 4 * (middle + offset);
        const cover = opacity + (1 - opacity) * data[pixel + 3] / 255;
        const share = opacity / cover;
        data[pixel] += share * (red - data[pixel]);
        data[pixel + 1] += share * (green - data[pixel + 1]);
        data[pixel + 2] += share * (blue - data[pixel + 2]);
        data[pixel + 3] = 255 * cover;
      }
    });
  }

  // Lit balls; the nearest wins each pixel.
  addSolid(places, colourOf, radius, ratio, isFlat, light) {
    const { reach, offsets, facings } = this.disc(radius * ratio, light);
    const shades = facings.map((facing) => isFlat ? 1 : light.AMBIENT + light.DIFFUSE * facing);
    const { nearest, image: { data } } = this;
    this.forEachInside(places, ratio, reach, (at, middle) => {
      const { 0: red, 1: green, 2: blue } = colourOf(at);
      const near = places[2][at];
      for (let step = 0; step < offsets.length; step++) {
        const pixel = middle + offsets[step];
        if (nearest[pixel] > near) continue;
        nearest[pixel] = near;
        data[4 * pixel] = red * shades[step];
        data[4 * pixel + 1] = green * shades[step];
        data[4 * pixel + 2] = blue * shades[step];
        data[4 * pixel + 3] = 255;
      }
    });
  }

  paintOn(pen, width, height) {
    this.canvas.getContext("2d").putImageData(this.image, 0, 0);
    pen.globalAlpha = 1;
    pen.drawImage(this.canvas, 0, 0, width, height);
  }
}
