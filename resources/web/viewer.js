// One 3-D view with its legend, slider and answers: the same in a page, a report and a notebook.
const HINT = "Drag to turn, and scroll or pinch to zoom. Point at a dot, or tap it, to read its row.";
const KEYS = "3-D view. Arrow keys turn it, plus and minus zoom, 0 restores it, and n and p read its rows.";

class Viewer {
  // `host` has `choose(stop)` and `describe(row)`, and may have `select(outline, camera, isAdding)`
  // and `moved(camera)`.
  constructor(root, host) {
    this.root = root;
    this.host = host;
    this.stopping = new AbortController();
    this.canvas = element("canvas", { tabIndex: 0, role: "application", ariaLabel: KEYS });
    this.picture = new Picture(this.canvas);
    this.answers = new Answers((stop) => host.choose(stop));
    this.legend = element("div", { className: "legend" });
    this.row = element("div", { className: "row muted", ariaLive: "polite" });
    const tool = (text, title, onclick) => element("button", { type: "button", title, ariaLabel: title, onclick }, text);
    this.lassoButton = tool("Lasso", "Select rows by drawing round them, or shift-drag", () => this.toggleLasso());
    this.lassoButton.hidden = !host.select;
    const tools = element("div", { className: "tools" },
      this.lassoButton,
      tool("−", "Zoom out", () => this.move((lens) => lens.magnify(1 / ZOOM_STEP))),
      tool("+", "Zoom in", () => this.move((lens) => lens.magnify(ZOOM_STEP))),
      tool("↺", "Restore the view", () => this.move((lens) => lens.reset())));
    const top = element("div", { className: "top" }, this.legend, tools);
    const screen = element("div", { className: "screen" }, this.canvas);
    root.viewer = this;
    root.replaceChildren(element("div", { className: "parts" },
      element("div", { className: "picture" }, top, screen, this.row), this.answers.root));
    listenForGestures(this.canvas, this, this.stopping.signal);
    this.followSurroundings();
  }

  followSurroundings() {
    const { signal } = this.stopping;
    const redraw = () => this.redraw();
    const observers = [new ResizeObserver(() => this.draw()), new MutationObserver(redraw)];
    observers[0].observe(this.canvas);
    for (const part of [document.documentElement, document.body]) observers[1].observe(part, { attributes: true });
    signal.addEventListener("abort", () => observers.forEach((observer) => observer.disconnect()));
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw, { signal });
    matchMedia("print").addEventListener("change", () => this.draw(), { signal });
  }

  close() {
    this.stopping.abort();
  }

  setStage(stage) {
    this.picture.setStage(stage);
    this.picture.strip?.decode().then(() => this.redraw());
  }

  setFrame(frame) {
    if (frame.legend !== this.frame?.legend) this.legend.replaceChildren(...legendParts(frame.legend));
    if (frame.rows !== this.frame?.rows) this.rows = summed(frame.rows);
    this.frame = frame;
    this.read(this.rows.includes(this.readRow) ? this.readRow : null);
  }

  // From `row_answers` in Python: each row's likeliest answer before the patch, and after.
  setRowAnswers(answers) {
    this.rowAnswers = answers && { ...answers, rows: summed(answers.rows) };
    if (this.frame) this.read(this.readRow);
  }

  move(change) {
    if (!this.picture.lens?.unit) return;
    change(this.picture.lens);
    this.redraw();
    this.host.moved?.(this.camera());
  }

  camera() {
    const { azimuth, elevation, zoom, pan } = this.picture.lens;
    return { azimuth, elevation, zoom, pan };
  }

  redraw() {
    this.request ??= requestAnimationFrame(() => this.draw());
  }

  // The theme is that of the text around the viewer, whatever sets it.
  draw() {
    cancelAnimationFrame(this.request);
    this.request = null;
    if (!this.frame) return;
    const [red, green, blue] = getComputedStyle(this.root).color.match(/[\d.]+/g).map(Number);
    const isDark = red + green + blue > 3 * 128;
    const { picture } = this;
    this.root.style.colorScheme = isDark ? "dark" : "light";
    picture.draw(this.frame, isDark);
    if (!picture.drawn) return;
    const at = this.rows.indexOf(this.readRow);
    if (at >= 0) picture.ring(picture.placeOf(at), picture.radius + 4);
    if (this.lasso) {
      picture.pen.setLineDash([4, 3]);
      picture.pen.strokeStyle = picture.theme.ink;
      picture.path([...this.lasso, this.lasso[0]]);
      picture.pen.stroke();
    }
  }

  readAt([x, y], reach) {
    const row = this.picture.drawn ? this.rows[this.picture.pointAt(x, y, reach)] ?? null : null;
    if (row !== this.readRow && this.frame) this.read(row);
  }

  readNext(step) {
    const at = Math.max(this.rows.indexOf(this.readRow), step < 0 ? 0 : -1);
    this.read(this.rows.at((at + step) % this.rows.length) ?? null);
  }

  async read(row) {
    this.readRow = row;
    this.redraw();
    const text = row === null ? this.frame.sample + HINT : `Row ${row}${this.answerOf(row)}: ${await this.host.describe(row)}`;
    if (row === this.readRow) this.row.textContent = text;
  }

  answerOf(row) {
    const at = this.rowAnswers?.rows.indexOf(row) ?? -1;
    if (at < 0) return "";
    const { title, before, after } = this.rowAnswers;
    const said = [before, after].filter(Boolean).map(({ names, codes }) => names[codes[at]]);
    return ` (${title} ${said.join(" → ")})`;
  }

  toggleLasso() {
    const isOn = this.lassoButton.ariaPressed !== "true";
    this.lassoButton.ariaPressed = isOn;
    this.canvas.classList.toggle("lassoing", isOn);
  }

  isLassoing(event) {
    return Boolean(this.host.select) && event.button === 0 && (event.shiftKey || this.lassoButton.ariaPressed === "true");
  }

  endLasso(isAdding) {
    if (!this.lasso || !this.picture.lens?.unit) return;
    this.host.select(this.lasso.map((place) => this.picture.lens.unproject(place)), this.camera(), isAdding);
    this.lasso = null;
    this.redraw();
  }
}

function legendParts({ title, entries, ramp, limits, codes, hidden }) {
  const shown = entries.filter((_, at) => !hidden.includes(codes[at]));
  const keys = shown.map(([label, colour]) => element("span", {}, element("i", { style: { background: colour } }), label));
  const strip = element("i", { style: { width: "7em", background: `linear-gradient(to right, ${ramp})` } });
  return [element("b", {}, title), ...ramp.length ? [element("span", {}, limits[0], strip, limits[1])] : keys];
}
