// The orthographic camera: where a point of the scene lies on the canvas.
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const minus = (a, b) => a.map((one, at) => one - b[at]);
const mix = (a, b, share) => a.map((one, at) => one + share * (b[at] - one));
const clamp = (value, low = 0, high = 1) => Math.max(low, Math.min(high, value));
const ZOOMS = [0.1, 60]; // the least and the most
const DEGREES_PER_PIXEL = 0.4; // of a drag, as in the window
const TEXT_MARGINS = [76, 60]; // pixels across and down, for the axes' names

class Lens {
  constructor(opening, half) {
    this.opening = opening;
    this.half = half;
    this.reset();
  }

  // `pan` is in scene units, so it holds when the canvas changes size.
  reset() {
    Object.assign(this, structuredClone(this.opening));
  }

  // Turning may shrink the picture so that the box stays whole, but never enlarges it.
  aim(width, height) {
    const fitting = (axes) => {
      const [across, up] = axes.map((axis) => dot(axis.map(Math.abs), this.half));
      return Math.min((width - TEXT_MARGINS[0]) / 2 / across, (height - TEXT_MARGINS[1]) / 2 / up);
    };
    this.axes = orientation(this);
    this.unit = this.zoom * Math.max(1, Math.min(fitting(orientation(this.opening)), fitting(this.axes)));
    this.centre = [width / 2 + 12, height / 2 - 14];
    this.middle = [this.centre[0] + this.pan[0] * this.unit, this.centre[1] - this.pan[1] * this.unit];
    this.reach = Math.max(0.9, Math.hypot(...this.axes[2].map((one, at) => one * this.half[at])));
  }

  // Across, down, and nearness to the viewer.
  project(point) {
    const [right, up, near] = this.axes.map((axis) => dot(axis, point));
    return [this.middle[0] + right * this.unit, this.middle[1] - up * this.unit, near];
  }

  // The same for a list of whole numbers on each axis, without an array for each point.
  projectAll([xs, ys, zs], fineness) {
    const scales = [this.unit, -this.unit, 1];
    const starts = [...this.middle, 0];
    return this.axes.map((axis, which) => {
      const [a, b, c] = axis.map((one) => one * scales[which] / fineness);
      const places = new Float32Array(xs.length);
      for (let at = 0; at < xs.length; at++) places[at] = starts[which] + a * xs[at] + b * ys[at] + c * zs[at];
      return places;
    });
  }

  // From the canvas back to scene units, right and up.
  unproject([x, y]) {
    return [(x - this.middle[0]) / this.unit, (this.middle[1] - y) / this.unit];
  }

  turn(across, down) {
    if (this.flat) return this.shift(across, down);
    this.azimuth -= DEGREES_PER_PIXEL * across;
    this.elevation = clamp(this.elevation + DEGREES_PER_PIXEL * down, -90, 90);
  }

  shift(across, down) {
    this.pan = [this.pan[0] + across / this.unit, this.pan[1] - down / this.unit];
  }

  // What lies at the place `about` stays there.
  magnify(factor, about = this.centre) {
    const zoom = clamp(this.zoom * factor, ...ZOOMS);
    const kept = 1 - this.zoom / zoom;
    this.shift(kept * (this.centre[0] - about[0]), kept * (this.centre[1] - about[1]));
    this.unit *= zoom / this.zoom;
    this.zoom = zoom;
  }
}

function orientation({ azimuth, elevation }) {
  const [turn, tilt] = [azimuth, elevation].map((degrees) => degrees * Math.PI / 180);
  const { sin, cos } = Math;
  return [
    [cos(turn), 0, -sin(turn)],
    [-sin(turn) * sin(tilt), cos(tilt), -cos(turn) * sin(tilt)],
    [sin(turn) * cos(tilt), sin(tilt), cos(turn) * cos(tilt)],
  ];
}
