// A picture's texts and marks. The names come placed; here some are only hidden.
const NAME_HEIGHT = 13; // pixels
const SHORTEST_NAMED = 45; // pixels; a shorter axis points almost at the viewer
const SHORTEST_WITH_TICKS = 100; // pixels

class Lettering {
  constructor(picture) {
    this.picture = picture;
    this.pen = picture.pen;
    this.taken = [];
    this.written = [];
    Object.assign(this.pen, {
      globalAlpha: 1, font: `${NAME_HEIGHT}px system-ui, sans-serif`,
      textAlign: "center", textBaseline: "middle", lineJoin: "round",
    });
  }

  // Takes the room for a text, unless it is taken or off the canvas.
  claim(text, x, y) {
    const { width, height } = this.picture;
    const half = this.pen.measureText(text).width / 2 + 1;
    if (x < half || x > width - half || y < NAME_HEIGHT / 2 || y > height - NAME_HEIGHT / 2) return false;
    const overlaps = ([a, b, size]) => Math.abs(a - x) < half + size && Math.abs(b - y) < NAME_HEIGHT;
    if (this.taken.some(overlaps)) return false;
    this.taken.push([x, y, half]);
    return true;
  }

  write(text, x, y, colour) {
    Object.assign(this.pen, { fillStyle: colour, strokeStyle: this.picture.theme.background, lineWidth: 3.5 });
    this.pen.strokeText(text, x, y);
    this.pen.fillText(text, x, y);
  }

  drawAxes(axes, edges) {
    const { pen, picture: { lens, theme } } = this;
    axes.forEach(({ name, ticks }, axis) => {
      const parallel = edges.slice(4 * axis, 4 * axis + 4).map((edge) => edge.map((end) => lens.project(end)));
      const [dx, dy] = minus(parallel[0][1], parallel[0][0]);
      const length = Math.hypot(dx, dy);
      if (!name || length < SHORTEST_NAMED) return;
      const side = Math.sign(axis === 1 ? dy + 0.3 * dx : dx - 0.01 * dy) || 1;
      const outward = [-dy * side / length, dx * side / length, 0];
      const [start, end] = parallel.toSorted((a, b) => dot(b[0], outward) - dot(a[0], outward))[0];
      const beside = (share, gap) => mix(start, end, share).slice(0, 2).map((one, at) => one + gap * outward[at]);
      const shown = length > SHORTEST_WITH_TICKS ? ticks : [];
      for (const [share, text] of shown) {
        if (this.claim(text, ...beside(share, 14))) this.write(text, ...beside(share, 14), theme.muted);
      }
      pen.save();
      pen.translate(...beside(0.5, shown.length ? 34 : 14));
      pen.rotate((Math.atan2(dy, dx) + 2.5 * Math.PI + 0.02) % Math.PI - Math.PI / 2 - 0.02);
      this.write(name, 0, 0, theme.ink);
      pen.restore();
    });
  }

  // A mark that lies off the canvas is held at its edge.
  drawMarks(marks) {
    const { pen, picture } = this, { theme, lens } = picture;
    for (const { kind, trail } of marks.filter((mark) => mark.trail)) {
      Object.assign(pen, { strokeStyle: theme.ink, lineWidth: kind === "typed" ? 2.2 : 1 });
      picture.path(trail.map((point) => lens.project(point)));
      pen.stroke();
    }
    const placed = marks.map((mark) => {
      const [x, y] = lens.project(mark.point);
      const held = [clamp(x, 12, picture.width - 12), clamp(y, 12, picture.height - 12)];
      return { ...mark, held, isOut: held[0] !== x || held[1] !== y };
    });
    for (const { kind, held: [x, y] } of placed.toReversed()) {
      const reach = kind === "token" ? 5 : 9;
      [pen.fillStyle, pen.strokeStyle] = kind === "typed" ? [theme.ink, theme.background] : [theme.background, theme.ink];
      pen.lineWidth = 1.6;
      picture.path([[x, y - reach], [x + reach, y], [x, y + reach], [x - reach, y]]);
      pen.closePath();
      pen.fill();
      pen.stroke();
    }
    for (const { label, offset, held: [x, y], isOut } of placed.filter((mark) => mark.label)) {
      const text = isOut ? `${label} (out of view)` : label;
      const half = pen.measureText(text).width / 2 + 2;
      const [right, up] = offset && !isOut ? offset : [0, y < picture.height / 2 ? -1.4 : 1.4];
      this.name(text, clamp(x + NAME_HEIGHT * right, half, picture.width - half), y - NAME_HEIGHT * up);
    }
  }

  drawNames(names, radius) {
    const { pen, picture } = this, { theme, lens } = picture;
    const named = new Set();
    for (const [text, point, [right, up], pin] of names) {
      const place = lens.project(point);
      const key = `${text} ${point}`;
      if (named.has(key) || !this.name(text, place[0] + NAME_HEIGHT * right, place[1] - NAME_HEIGHT * up)) continue;
      named.add(key);
      if (pin === "ring") picture.ring(place, Math.max(2, radius));
      if (pin === "tick") picture.disc(place, 3.5, theme.ink);
    }
  }

  name(text, x, y) {
    if (!this.claim(text, x, y)) return false;
    this.write(text, x, y, this.picture.theme.ink);
    this.written.push(text);
    return true;
  }
}
