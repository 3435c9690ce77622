// Draws a scene on a canvas, back to front, with the window's light, haze and shadow.
const bytes = (hex) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));
const summed = (steps) => { let total = 0; return steps.map((step) => total += step); };
const SIGNS = [[-1, -1], [1, -1], [1, 1], [-1, 1]];
const MOST_SPRITES = 2500; // points drawn one by one, with smooth edges; more are stamped
const MOST_SHADOWS = 300; // points that cast one; a sample looks the same
const GHOST_OPACITY = 0.16;
const HAZE_STEPS = 16; // few enough to keep a ball ready for each

class Picture {
  constructor(canvas) {
    this.canvas = canvas;
    this.pen = canvas.getContext("2d");
    this.stamps = new Stamps();
    this.balls = new Map();
  }

  // What no patch changes: the box, the meshes and the opening camera.
  setStage(stage) {
    const isSameCamera = JSON.stringify(stage.camera) === JSON.stringify(this.stage?.camera);
    this.stage = stage;
    if (!isSameCamera) this.lens = new Lens(stage.camera, stage.half);
    this.lens.half = stage.half;
    this.edges = [0, 1, 2].flatMap((axis) => SIGNS.map((signs) => [-1, 1].map((end) =>
      signs.toSpliced(axis, 0, end).map((sign, at) => sign * stage.half[at]))));
    this.tubes = stage.tubes.map((tube) => ({ ...tube, colour: bytes(tube.colour), spine: tube.spine.map(summed) }));
    this.sheets = stage.sheets.map((sheet) => (
      { ...sheet, colour: bytes(sheet.colour), vertices: sheet.vertices.map(summed), faces: sheet.faces.map(summed) }));
    this.strip = stage.images && Object.assign(new Image(), { src: `data:image/webp;base64,${stage.images.strip}` });
  }

  draw(frame, isDark) {
    const { canvas, pen, stage, lens } = this;
    [this.width, this.height] = [canvas.clientWidth, canvas.clientHeight];
    if (!this.width || !this.height) return; // as in a closed <details>
    const size = [this.width, this.height].map((side) => Math.round(side * devicePixelRatio));
    if (canvas.width !== size[0] || canvas.height !== size[1]) [canvas.width, canvas.height] = size;
    this.theme = stage.themes[isDark ? "dark" : "light"];
    this.background = bytes(this.theme.background);
    const scale = Math.min(this.width, this.height) / stage.referenceSide / 2;
    this.radius = Math.max(1.2, frame.size * scale);
    lens.aim(this.width, this.height);
    pen.reset();
    pen.scale(devicePixelRatio, devicePixelRatio);
    this.drawn = this.placesOf(frame.points);
    if (stage.hasBox) this.drawFloor(frame.faint ? frame.beads.points : frame.points);
    this.drawSolids(frame, frame.beadSize * scale);
    this.lettering = new Lettering(this);
    if (this.strip?.complete) this.drawImages(summed(frame.rows), 2 * scale * stage.images.size);
    if (frame.selected.length <= stage.mostRinged) {
      for (const at of frame.selected) this.ring(this.placeOf(at), this.radius + 2);
    }
    if (stage.hasBox) this.lettering.drawAxes(stage.axes, this.edges);
    this.lettering.drawMarks(frame.marks);
    const closer = frame.hasMoved ? [] : stage.closerNames.filter(({ zoom }) => zoom <= lens.zoom);
    const names = [...frame.names, ...closer.flatMap((level) => level.names)];
    this.lettering.drawNames(names, frame.beads ? frame.beadSize * scale : this.radius);
  }

  placesOf(points) {
    return this.lens.projectAll(points, this.stage.fineness);
  }

  placeOf(at) {
    return this.drawn.map((axis) => axis[at]);
  }

  // The front point that covers a place, or else the closest one within `reach`.
  pointAt(x, y, reach) {
    const [xs, ys, nears] = this.drawn;
    let best = null, bestRank = Infinity;
    for (let at = 0; at < xs.length; at++) {
      const apart = Math.hypot(xs[at] - x, ys[at] - y);
      if (apart > this.radius + reach) continue;
      const rank = apart <= this.radius ? -1000 - nears[at] : apart;
      if (rank < bestRank) [best, bestRank] = [at, rank];
    }
    return best;
  }

  drawSolids(frame, beadRadius) {
    const { stage, stamps, radius, lens } = this;
    const colourOf = this.coloursOf(frame);
    const isMany = frame.colours.length > MOST_SPRITES;
    const isFaint = frame.faint || (isMany && frame.opacity < 1);
    const parts = [...this.tubes.flatMap((tube) => this.segments(tube)), ...this.sheets.flatMap((sheet) => this.faces(sheet))];
    if (frame.beads) parts.push(...this.sprites(this.placesOf(frame.beads.points), this.coloursOf(frame.beads), beadRadius, 1));
    if (!isMany && !isFaint) parts.push(...this.sprites(this.drawn, colourOf, radius, frame.opacity));
    if (frame.ghost || isFaint) {
      stamps.begin(this.canvas.width, this.canvas.height);
      const addFaint = (places, colours, opacity) => stamps.addFaint(places, colours, radius, devicePixelRatio, opacity, stage.light);
      if (frame.ghost) addFaint(this.placesOf(frame.ghost.points), this.coloursOf(frame.ghost), GHOST_OPACITY);
      if (isFaint) addFaint(this.drawn, colourOf, frame.opacity);
      stamps.paintOn(this.pen, this.width, this.height);
    }
    if (isMany && !isFaint) {
      const blend = new Float32Array(3); // one for all the points, since a new array for each is slow
      const hazy = (at) => {
        const colour = colourOf(at), haze = this.haze(this.drawn[2][at]);
        for (let part = 0; part < 3; part++) blend[part] = colour[part] + haze * (this.background[part] - colour[part]);
        return blend;
      };
      parts.push([0, () => {
        stamps.begin(this.canvas.width, this.canvas.height);
        stamps.addSolid(this.drawn, hazy, radius, devicePixelRatio, lens.flat, stage.light);
        stamps.paintOn(this.pen, this.width, this.height);
      }]);
    }
    for (const [, paint] of parts.sort((a, b) => a[0] - b[0])) paint();
  }

  // Where too many points are selected to ring them, the others fade.
  coloursOf({ palette, colours, selected = [] }) {
    if (selected.length <= this.stage.mostRinged) return (at) => palette[colours[at]];
    const chosen = new Set(selected);
    const faded = palette.map((colour) => mix(colour, this.background, 0.75));
    return (at) => (chosen.has(at) ? palette : faded)[colours[at]];
  }

  haze(near) {
    const { HAZE, HAZE_FROM } = this.stage.light;
    return this.lens.flat ? 0 : HAZE * clamp((HAZE_FROM - near / this.lens.reach) / (1 + HAZE_FROM));
  }

  shade(colour, facing, haze, relief = 1) {
    const { AMBIENT, DIFFUSE, GLOSS, GLOSS_POWER } = this.stage.light;
    const lit = colour.map((one) => Math.min(255, one * (AMBIENT + DIFFUSE * facing) + 255 * GLOSS * facing ** GLOSS_POWER));
    return `rgb(${mix(mix(colour, lit, this.lens.flat ? 0 : relief), this.background, haze).map(Math.round)})`;
  }

  ball(colour, haze) {
    const key = `${colour} ${haze} ${this.background} ${this.lens.flat}`;
    if (!this.balls.has(key)) {
      const ball = Object.assign(document.createElement("canvas"), { width: 32, height: 32 });
      const pen = ball.getContext("2d");
      const [right, up] = this.stage.light.LIGHT_FROM;
      pen.fillStyle = pen.createRadialGradient(16 + 16 * right, 16 - 16 * up, 0, 16, 16, 16);
      for (const at of [0, 0.25, 0.5, 0.75, 1]) pen.fillStyle.addColorStop(at, this.shade(colour, 1 - 0.85 * at * at, haze));
      pen.arc(16, 16, 16, 0, 2 * Math.PI);
      pen.fill();
      this.balls.set(key, ball);
    }
    return this.balls.get(key);
  }

  // This and the next two give parts to paint, each as its nearness and a function.
  sprites([xs, ys, nears], colourOf, radius, opacity) {
    return Array.from(nears, (near, at) => [near, () => {
      const ball = this.ball(colourOf(at), Math.round(HAZE_STEPS * this.haze(near)) / HAZE_STEPS);
      this.pen.globalAlpha = opacity;
      this.pen.drawImage(ball, xs[at] - radius, ys[at] - radius, 2 * radius, 2 * radius);
    }]);
  }

  // The highlight runs on past a segment's ends, which would otherwise cover its neighbours'.
  segments({ spine, radius, colour }) {
    const { pen } = this;
    const [xs, ys, nears] = this.placesOf(spine);
    const stroke = (first, last, width, style) => {
      Object.assign(pen, { globalAlpha: 1, lineCap: "round", lineJoin: "round", lineWidth: width, strokeStyle: style });
      pen.beginPath();
      for (let at = Math.max(0, first); at <= Math.min(xs.length - 1, last); at++) pen.lineTo(xs[at], ys[at]);
      pen.stroke();
    };
    const width = Math.max(1, 2 * radius * this.lens.unit / Math.max(1, this.lens.zoom));
    return Array.from(nears.slice(1), (near, at) => [near, () => {
      stroke(at, at + 1, width, this.shade(colour, 0.45, this.haze(near)));
      if (width > 3) stroke(at - 2, at + 3, 0.4 * width, this.shade(colour, 0.92, this.haze(near)));
    }]);
  }

  faces({ vertices, faces, colour, opacity }) {
    const { pen, lens } = this;
    const places = this.placesOf(vertices);
    return faces[0].map((_, at) => {
      const corners = faces.map((corner) => places.map((axis) => axis[corner[at]]));
      const near = (corners[0][2] + corners[2][2]) / 2;
      const [a, b] = [minus(corners[2], corners[0]), minus(corners[3], corners[1])].map(([x, y, z]) => [x, -y, z * lens.unit]);
      const normal = [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
      const facing = clamp(dot(normal, this.stage.light.LIGHT_FROM) * Math.sign(normal[2]) / (Math.hypot(...normal) || 1));
      return [near, () => {
        pen.globalAlpha = opacity;
        pen.fillStyle = this.shade(colour, facing, this.haze(near), opacity === 1 ? 1 : 0.5);
        this.path(corners);
        pen.fill();
      }];
    });
  }

  drawImages(rows, side) {
    const { strip } = this;
    const placed = this.stage.images.rows.map((row, at) => [rows.indexOf(row), at]).filter(([point]) => point >= 0);
    for (const [[x, y], at] of placed.map(([point, at]) => [this.placeOf(point), at]).sort((a, b) => a[0][2] - b[0][2])) {
      this.pen.drawImage(strip, 0, at * strip.width, strip.width, strip.width, x - side / 2, y - side / 2, side, side);
    }
  }

  drawFloor([xs, , zs]) {
    const { pen, lens, theme, stage: { half, fineness } } = this;
    const floor = (x, z) => lens.project([x, -half[1], z]);
    if (lens.elevation > 1 && !lens.flat) {
      pen.save();
      this.path(SIGNS.map(([x, z]) => floor(x * half[0], z * half[2])));
      pen.fillStyle = theme.floor[0];
      pen.fill();
      pen.globalAlpha = 0.2;
      pen.fillStyle = theme.floor[1];
      const blot = 0.06; // in scene units
      for (let at = 0; at < xs.length; at += Math.ceil(xs.length / MOST_SHADOWS)) {
        const [x, z] = [xs[at] / fineness, zs[at] / fineness];
        if (Math.abs(x) > half[0] - blot || Math.abs(z) > half[2] - blot) continue;
        pen.beginPath();
        pen.ellipse(...floor(x, z).slice(0, 2), blot * lens.unit, blot * lens.unit * lens.axes[2][1], 0, 0, 2 * Math.PI);
        pen.fill();
      }
      pen.restore();
    }
    const isInFront = (corner) => corner.every((one, at) => (one >= 0) === (lens.axes[2][at] >= 0));
    pen.strokeStyle = theme.rule;
    for (const edge of this.edges.filter((ends) => !ends.some(isInFront))) {
      this.path(edge.map((corner) => lens.project(corner)));
      pen.stroke();
    }
  }

  path(places) {
    this.pen.beginPath();
    for (const [x, y] of places) this.pen.lineTo(x, y);
  }

  disc([x, y], radius, colour) {
    this.pen.fillStyle = colour;
    this.pen.beginPath();
    this.pen.arc(x, y, radius, 0, 2 * Math.PI);
    this.pen.fill();
  }

  ring(place, radius) {
    this.disc(place, radius, "transparent");
    Object.assign(this.pen, { strokeStyle: this.theme.ink, lineWidth: 1.3 });
    this.pen.stroke();
  }
}
