// Unpacks each viewer's scene, and connects its picture, legend, slider and bars.
const element = (tag, text = "", style = {}, ...children) => {
  const made = Object.assign(document.createElement(tag), { textContent: text });
  Object.assign(made.style, style);
  made.append(...children);
  return made;
};

function legendParts({ title, entries, ramp, limits, codes, hidden }) {
  const shown = entries.filter((_, at) => !hidden.includes(codes[at]));
  const keys = shown.map(([label, colour]) => element("span", "", {}, element("i", "", { background: colour }), label));
  const strip = element("i", "", { width: "8em", background: `linear-gradient(to right, ${ramp})` });
  return [element("span", title, { fontWeight: 600 }), ...(ramp.length ? [element("span", limits[0], {}, strip, limits[1])] : keys)];
}

function barRows({ columns, bars, followed }, theme) {
  const percent = (share) => `${100 * share}%`;
  const rows = bars.map(({ name, before, after, origin, is_yes, figures }) => {
    const background = is_yes === null ? theme.accent : theme.answers[+is_yes];
    const track = element("div", "", {},
      element("i", "", { left: percent(Math.min(origin, after)), width: percent(Math.abs(after - origin)), background }),
      element("i", "", { left: `calc(${percent(before)} - 1px)`, width: "2px", background: theme.ink }));
    track.className = "bar";
    const cells = [element("td", name), element("td", "", {}, track), ...figures.map((one) => element("td", one))];
    return element("tr", "", { fontWeight: name === followed ? 600 : 400 }, ...cells);
  });
  return [element("tr", "", { color: theme.muted }, ...["", "", ...columns].map((one) => element("td", one))), ...rows];
}

document.querySelectorAll(".viewer").forEach(async (viewer) => {
  const packed = Uint8Array.from(atob(viewer.dataset.scene), (letter) => letter.charCodeAt(0));
  const data = await new Response(new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
  data.frames.forEach(({ steps, ...changes }, at, frames) => {
    const frame = frames[at] = { ...frames[at - 1], ...changes };
    if (steps) frame.points = frame.points.map((axis, which) => axis.map((one, row) => one + steps[which][row]));
  });
  const part = (name) => viewer.querySelector(name), canvas = part("canvas"), slider = part("input");
  const picture = new Picture(canvas, data), hint = `${data.sample}Drag to turn; point at a dot to read its row.`;
  let frame, rows;

  const show = (step) => {
    frame = data.frames[step];
    rows = summed(frame.rows);
    part(".legend").replaceChildren(...legendParts(frame.legend));
    if (frame.readout) {
      part("output").textContent = step ? `τ = ${frame.tau}` : "Drag τ to patch";
      part(".heading").textContent = frame.readout.heading;
      part("table").replaceChildren(...barRows(frame.readout, data.theme));
    }
    picture.draw(frame);
  };
  const rotate = (across, down) => {
    if (picture.camera.flat) return;
    picture.camera.azimuth -= 0.4 * across;
    picture.camera.elevation = clamp(picture.camera.elevation + 0.4 * down, -90, 90);
    picture.draw(frame);
  };
  canvas.onpointerdown = (event) => canvas.setPointerCapture(event.pointerId);
  canvas.onpointermove = (event) => {
    if (event.buttons) return rotate(event.movementX, event.movementY);
    const under = picture.drawn.map((place, at) => [...place, at])
      .filter(([x, y]) => Math.hypot(x - event.offsetX, y - event.offsetY) < picture.radius + 2)
      .sort((a, b) => b[2] - a[2])[0];
    part(".row").textContent = under ? `${rows[under[3]]}: ${data.texts[rows[under[3]]] ?? ""}` : hint;
  };
  canvas.onkeydown = (event) => {
    const step = { ArrowLeft: [-15, 0], ArrowRight: [15, 0], ArrowUp: [0, -15], ArrowDown: [0, 15] }[event.key];
    if (step) { event.preventDefault(); rotate(...step); }
  };
  part(".patch").hidden = data.frames.length === 1;
  part(".row").textContent = hint;
  slider.max = data.frames.length - 1;
  slider.value = data.start ?? data.frames.length / 2;
  slider.oninput = slider.onpointerdown = () => show(slider.valueAsNumber);
  part("button").onclick = () => show(0);
  if (data.images) {
    picture.strip = Object.assign(new Image(), { src: `data:image/webp;base64,${data.images.strip}` });
    await picture.strip.decode();
  }
  picture.fit();
  show(data.start ?? 0);
  new ResizeObserver(() => { picture.fit(); picture.draw(frame); }).observe(canvas);
});
