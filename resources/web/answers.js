// The slider of τ, and the model's answers under it.
const element = (tag, properties = {}, ...children) => {
  const { style = {}, ...rest } = properties;
  const made = Object.assign(document.createElement(tag), rest);
  Object.assign(made.style, style);
  made.append(...children); // strings go in as text, never as markup
  return made;
};
const SIDEWAYS = 6; // pixels that a finger must move along the slider to drag it

class Answers {
  // `choose` is given the index of a stop, or null to turn τ off.
  constructor(choose) {
    this.choose = choose;
    this.stops = [];
    this.setting = element("output");
    this.reset = element("button", { type: "button", onclick: () => this.pick(null) }, "Reset");
    this.slider = element("input", { type: "range", min: 0, ariaLabel: "τ" });
    this.change = element("p", { className: "change", ariaLive: "polite" });
    this.heading = element("p", { className: "heading muted" });
    this.table = element("table");
    this.controls = element("div", {}, element("div", { className: "tau" }, this.setting, this.reset), this.slider);
    this.readout = element("div", { className: "readout" }, this.change, this.heading, this.table);
    this.root = element("div", { className: "patch", hidden: true }, this.controls, this.readout);
    this.listen();
  }

  // A browser moves the thumb as soon as a finger lands, even one that is about to scroll.
  listen() {
    const { slider } = this;
    let landedAt = null;
    const take = () => this.pick(slider.valueAsNumber);
    slider.onpointerdown = (event) => { landedAt = event.pointerType === "touch" ? event.clientX : null; };
    slider.onpointermove = (event) => { if (Math.abs(event.clientX - landedAt) > SIDEWAYS) landedAt = null; };
    slider.onpointerup = () => { landedAt = null; take(); };
    slider.oninput = () => landedAt === null ? take() : null;
    slider.onkeydown = () => { landedAt = null; };
    slider.ontouchend = slider.ontouchcancel = () => setTimeout(() => this.showStop(this.stop));
  }

  pick(stop) {
    if (stop === this.stop) return;
    this.showStop(stop);
    this.choose(stop);
  }

  // `rest` is where the thumb waits while τ is off.
  offer({ stops, rest }) {
    Object.assign(this, { stops, rest });
    this.slider.max = stops.length - 1;
    this.controls.hidden = !stops.length;
    this.root.hidden = !stops.length && !this.table.rows.length;
  }

  showStop(stop) {
    const isOn = stop !== null;
    this.stop = stop;
    this.slider.value = stop ?? this.rest;
    this.slider.ariaValueText = isOn ? this.stops[stop] : "off";
    this.slider.classList.toggle("off", !isOn);
    this.reset.disabled = !isOn;
    this.setting.textContent = isOn ? `τ = ${this.stops[stop]}` : "Drag τ to change it";
  }

  showReadout({ change, heading, columns, bars, followed }) {
    const percent = (share) => `${100 * share}%`;
    const cell = (text) => element("td", { title: text }, text);
    const rows = bars.map(({ name, before, after, origin, is_yes: isYes, figures }) => {
      const bar = element("i", {
        className: isYes === null ? "amount" : isYes ? "yes" : "no",
        style: { left: percent(Math.min(origin, after)), width: percent(Math.abs(after - origin)) },
      });
      const tick = element("i", { className: "before", style: { left: `calc(${percent(before)} - 1px)` } });
      const track = element("td", {}, element("div", { className: "bar" }, bar, tick));
      return element("tr", { className: name === followed ? "followed" : "" }, cell(name), track, ...figures.map(cell));
    });
    const head = element("tr", { className: "muted" }, ...["", "", ...columns].map(cell));
    this.change.textContent = change;
    this.heading.textContent = heading;
    this.table.replaceChildren(...rows.length ? [head, ...rows] : []);
    this.root.hidden = !this.stops.length && !rows.length;
  }
}
