// Draws one frame of a scene on a canvas, back to front, with the window's light, haze and shadow.
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const minus = (a, b) => a.map((one, at) => one - b[at]);
const mix = (a, b, share) => a.map((one, at) => one + share * (b[at] - one));
const clamp = (value, low = 0, high = 1) => Math.max(low, Math.min(high, value));
const bytes = (hex) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));
const summed = (steps) => { let total = 0; return steps.map((step) => total += step); };
const NAME_HEIGHT = 13; // pixels
const SIGNS = [[-1, -1], [1, -1], [1, 1], [-1, 1]];

class Picture {
  constructor(canvas, data) {
    Object.assign(this, { canvas, data, pen: canvas.getContext("2d"), balls: new Map() });
    this.camera = { ...data.camera };
    this.edges = [0, 1, 2].flatMap((axis) => SIGNS.map((signs) => [-1, 1].map((end) =>
      signs.toSpliced(axis, 0, end).map((sign, at) => sign * data.half[at]))));
    this.faces = data.meshes.flatMap((mesh) => {
      const vertices = this.places(mesh.vertices.map(summed)), faces = mesh.faces.map(summed);
      return faces[0].map((_, at) => [mesh, faces.map((corner) => vertices[corner[at]])]);
    });
  }

  places([xs, ys, zs]) {
    return xs.map((x, at) => [x, ys[at], zs[at]].map((one) => one / this.data.fineness));
  }

  aim({ azimuth, elevation }) {
    const [turn, tilt] = [azimuth, elevation].map((one) => one * Math.PI / 180), { sin, cos } = Math;
    this.axes = [
      [cos(turn), 0, -sin(turn)],
      [-sin(turn) * sin(tilt), cos(tilt), -cos(turn) * sin(tilt)],
      [sin(turn) * cos(tilt), sin(tilt), cos(turn) * cos(tilt)],
    ];
    this.reach = Math.max(0.9, Math.hypot(...this.axes[2].map((one, at) => one * this.data.half[at])));
  }

  // The size is that which fits at the first camera, so it holds while the picture turns.
  fit() {
    const { canvas, data } = this, [width, height] = [canvas.clientWidth, canvas.clientHeight];
    [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
    this.aim(data.camera);
    const [across, up] = this.axes.map((axis) => dot(axis.map(Math.abs), data.half));
    this.unit = Math.min((width - 72) / 2 / across, (height - 56) / 2 / up) * data.camera.zoom;
    this.middle = [width / 2 + 16 + data.pan[0] * this.unit, height / 2 - 20 - data.pan[1] * this.unit];
    this.radius = Math.max(1.2, data.size * Math.min(width, height) / 1200);
  }

  project(point) {
    const [right, up, near] = this.axes.map((axis) => dot(axis, point));
    return [this.middle[0] + right * this.unit, this.middle[1] - up * this.unit, near];
  }

  haze(near) {
    const { HAZE, HAZE_FROM } = this.data.light;
    return this.camera.flat ? 0 : HAZE * clamp((HAZE_FROM - near / this.reach) / (1 + HAZE_FROM));
  }

  shade(colour, facing, haze, relief = 1) {
    const { AMBIENT, DIFFUSE, GLOSS, GLOSS_POWER } = this.data.light;
    const lit = colour.map((one) => Math.min(255, one * (AMBIENT + DIFFUSE * facing) + 255 * GLOSS * facing ** GLOSS_POWER));
    return `rgb(${mix(mix(colour, lit, this.camera.flat ? 0 : relief), bytes(this.data.theme.background), haze)})`;
  }

  ball(colour, haze) {
    const key = `${colour} ${haze}`;
    if (!this.balls.has(key)) {
      const ball = Object.assign(document.createElement("canvas"), { width: 24, height: 24 });
      const pen = ball.getContext("2d"), [right, up] = this.data.light.LIGHT_FROM;
      pen.fillStyle = pen.createRadialGradient(12 + 12 * right, 12 - 12 * up, 0, 12, 12, 12);
      for (const at of [0, 0.25, 0.5, 0.75, 1]) pen.fillStyle.addColorStop(at, this.shade(colour, 1 - 0.85 * at * at, haze));
      pen.arc(12, 12, 12, 0, 7);
      pen.fill();
      this.balls.set(key, ball);
    }
    return this.balls.get(key);
  }

  path(places) {
    this.pen.beginPath();
    for (const [x, y] of places) this.pen.lineTo(x, y);
  }

  disc([x, y], radius, colour) {
    this.pen.fillStyle = colour;
    this.pen.beginPath();
    this.pen.arc(x, y, radius, 0, 7);
    this.pen.fill();
  }

  draw(frame) {
    const { pen, data, radius } = this, points = this.places(frame.points);
    pen.reset();
    pen.scale(devicePixelRatio, devicePixelRatio);
    this.aim(this.camera);
    if (data.hasBox) this.drawFloor(frame.faint ? this.places(frame.beads.points) : points);
    pen.globalAlpha = 0.16;
    if (frame.ghost) this.places(frame.ghost.points).forEach((point, at) =>
      this.disc(this.project(point), 1.3 * radius, `rgb(${frame.ghost.palette[frame.ghost.colours[at]]})`));
    this.drawn = points.map((point) => this.project(point));
    const beads = frame.beads && this.places(frame.beads.points).map((point) => this.project(point));
    const beadRadius = radius * data.beadSize / data.size;
    const asBalls = (places, { palette, colours }, size, opacity) => places.map(([x, y, near], at) => [near, () => {
      pen.globalAlpha = opacity;
      const ball = this.ball(palette[colours[at]], Math.round(16 * this.haze(near)) / 16);
      pen.drawImage(ball, x - size, y - size, 2 * size, 2 * size);
    }]);
    pen.globalAlpha = frame.opacity;
    if (frame.faint) this.drawn.forEach((place, at) => this.disc(place, radius, `rgb(${frame.palette[frame.colours[at]]})`));
    const balls = [
      ...frame.faint ? [] : asBalls(this.drawn, frame, radius, frame.opacity),
      ...beads ? asBalls(beads, frame.beads, beadRadius, 1) : [],
    ];
    for (const [, paint] of [...balls, ...this.faces.map((face) => this.face(...face))].sort((a, b) => a[0] - b[0])) paint();
    Object.assign(pen, { globalAlpha: 1, font: `${NAME_HEIGHT}px system-ui, sans-serif`, textAlign: "center", textBaseline: "middle", strokeStyle: data.theme.ink, lineWidth: 1.2 });
    if (this.strip) this.drawImages(summed(frame.rows));
    for (const at of frame.selected) { this.disc(this.drawn[at], radius + 2, "transparent"); pen.stroke(); }
    if (data.hasBox) this.drawAxes();
    this.drawMarks(frame.marks);
    this.drawNames(frame.names, beads ? beadRadius : radius);
  }

  drawImages(rows) {
    const { strip, canvas, data: { images } } = this, side = images.size * canvas.clientHeight / 600;
    const placed = images.rows.map((row, at) => [this.drawn[rows.indexOf(row)], at]).filter(([place]) => place);
    for (const [[x, y], at] of placed.sort((a, b) => a[0][2] - b[0][2]))
      this.pen.drawImage(strip, 0, at * strip.width, strip.width, strip.width, x - side / 2, y - side / 2, side, side);
  }

  face(mesh, corners) {
    const { pen } = this, places = corners.map((corner) => this.project(corner));
    const near = (places[0][2] + places[2][2]) / 2, [a, b] = [minus(corners[2], corners[0]), minus(corners[3], corners[1])];
    const across = [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
    const normal = this.axes.map((axis) => dot(axis, across)), solid = mesh.opacity === 1;
    const facing = clamp(dot(normal, this.data.light.LIGHT_FROM) * Math.sign(normal[2]) / (Math.hypot(...normal) || 1));
    return [near, () => {
      pen.globalAlpha = mesh.opacity;
      pen.fillStyle = pen.strokeStyle = this.shade(bytes(mesh.colour), facing, this.haze(near), solid ? 1 : 0.5);
      pen.lineWidth = 0.5;
      this.path(places);
      pen.fill();
      if (solid) pen.stroke();
    }];
  }

  drawFloor(points) {
    const { pen, data: { half, theme } } = this, floor = (x, z) => this.project([x, -half[1], z]);
    if (this.camera.elevation > 1 && !this.camera.flat) {
      pen.save();
      this.path(SIGNS.map(([x, z]) => floor(x * half[0], z * half[2])));
      pen.fillStyle = theme.floor[0];
      pen.fill();
      pen.clip();
      pen.globalAlpha = 0.14;
      pen.fillStyle = theme.floor[1];
      for (const [x, , z] of points.filter((_, at) => at % Math.ceil(points.length / 700) === 0)) {
        pen.beginPath();
        pen.ellipse(...floor(x, z).slice(0, 2), 0.06 * this.unit, 0.06 * this.unit * this.axes[2][1], 0, 0, 7);
        pen.fill();
      }
      pen.restore();
    }
    const inFront = (corner) => corner.every((one, at) => (one >= 0) === (this.axes[2][at] >= 0));
    pen.strokeStyle = theme.rule;
    for (const edge of this.edges.filter((one) => !one.some(inFront))) {
      this.path(edge.map((corner) => this.project(corner)));
      pen.stroke();
    }
  }

  drawAxes() {
    const { pen, data } = this;
    data.axes.forEach(({ name, ticks }, axis) => {
      const edges = this.edges.slice(4 * axis, 4 * axis + 4).map((edge) => edge.map((corner) => this.project(corner)));
      const [dx, dy] = minus(edges[0][1], edges[0][0]), length = Math.hypot(dx, dy);
      if (!name || length < 45) return;
      const side = Math.sign(axis === 1 ? dy + 0.3 * dx : dx - 0.01 * dy) || 1, outward = [-dy * side / length, dx * side / length, 0];
      const [start, end] = edges.sort((a, b) => dot(b[0], outward) - dot(a[0], outward))[0];
      const at = (share, gap) => mix(start, end, share).slice(0, 2).map((one, part) => one + gap * outward[part]);
      pen.fillStyle = data.theme.muted;
      if (length > 100) for (const [share, text] of ticks) pen.fillText(text, ...at(share, 14));
      pen.save();
      pen.translate(...at(0.5, length > 100 && ticks.length ? 36 : 14));
      pen.rotate((Math.atan2(dy, dx) + 2.5 * Math.PI + 0.02) % Math.PI - Math.PI / 2 - 0.02);
      pen.fillStyle = data.theme.ink;
      pen.fillText(name, 0, 0);
      pen.restore();
    });
  }

  drawMarks(marks) {
    const { pen, data: { theme } } = this;
    for (const [kind, , trail] of marks.filter((mark) => mark[2])) {
      Object.assign(pen, { strokeStyle: theme.ink, lineWidth: kind === "typed" ? 2.2 : 1 });
      this.path(trail.map((point) => this.project(point)));
      pen.stroke();
    }
    for (const [kind, point] of marks.toReversed()) {
      const [x, y] = this.project(point), reach = kind === "token" ? 4 : 9;
      [pen.fillStyle, pen.strokeStyle] = kind !== "typed" ? [theme.background, theme.ink] : [theme.ink, theme.background];
      pen.lineWidth = 1.6;
      this.path([[x, y - reach], [x + reach, y], [x, y + reach], [x - reach, y]]);
      pen.closePath();
      pen.fill();
      pen.stroke();
    }
  }

  // They come placed. Any that a turn or a small frame brings onto an earlier one is hidden.
  drawNames(names, radius) {
    const { pen, data: { theme } } = this, taken = [];
    pen.lineJoin = "round";
    for (const [text, point, [right, up], pin] of names) {
      const place = this.project(point), half = pen.measureText(text).width / 2 + 1;
      const x = place[0] + NAME_HEIGHT * right, y = place[1] - NAME_HEIGHT * up;
      if (taken.some(([a, b, size]) => Math.abs(a - x) < half + size && Math.abs(b - y) < NAME_HEIGHT)) continue;
      taken.push([x, y, half]);
      Object.assign(pen, { strokeStyle: theme.ink, lineWidth: 1.2 });
      if (pin === "ring") { this.disc(place, Math.max(2, radius), "transparent"); pen.stroke(); }
      if (pin === "tick") this.disc(place, 3.5, theme.ink);
      Object.assign(pen, { fillStyle: theme.ink, strokeStyle: theme.background, lineWidth: 3 });
      pen.strokeText(text, x, y);
      pen.fillText(text, x, y);
    }
  }
}
