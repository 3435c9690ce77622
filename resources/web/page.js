// In a page, every stop of the slider is stored: each as what differs from the one before.
async function unpacked(text) {
  const packed = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

async function openViewer(root) {
  const { stage, slider, start, texts, frames } = await unpacked(root.dataset.scene);
  frames.forEach(({ steps, ...changes }, at) => {
    const frame = frames[at] = { ...frames[at - 1], ...changes };
    if (steps) frame.points = frame.points.map((axis, which) => axis.map((one, row) => one + steps[which][row]));
  });
  const viewer = new Viewer(root, { choose: show, describe: (row) => texts[row] ?? "" });

  function show(stop) {
    const frame = frames[stop === null ? 0 : stop + 1];
    viewer.setFrame(frame);
    viewer.setRowAnswers(frame.rowAnswers);
    if (frame.readout) viewer.answers.showReadout(frame.readout);
  }

  viewer.setStage(stage);
  viewer.answers.offer(slider);
  viewer.answers.showStop(start);
  show(start);
}

// An address that ends in #dark or #light overrules the reader's own theme.
const askedTheme = location.hash.slice(1);
if (["dark", "light"].includes(askedTheme)) document.documentElement.dataset.theme = askedTheme;
document.querySelectorAll("[data-scene]").forEach(openViewer);

// Paper cannot be clicked, so it shows what is folded away.
let folded = [];
addEventListener("beforeprint", () => {
  folded = [...document.querySelectorAll("details:not([open])")];
  for (const details of folded) details.open = true;
});
addEventListener("afterprint", () => { for (const details of folded) details.open = false; });
