// In a notebook, the kernel answers each choice. `ui/web/widget.py` is the other end.
const STALE_MS = 200; // an answer that comes sooner would only make the bars flicker
const KERNEL_MS = 400; // a kernel that takes longer to hear is busy, or gone
const CHANGING = ["layer", "variable", "text", "tau", "lasso"];
const CAMERA_REST_MS = 300;

function render({ model, el }) {
  const timers = {};
  const later = (name, wait, action) => { clearTimeout(timers[name]); timers[name] = setTimeout(action, wait); };
  // The kernel answers each message. Until it has, what is shown may be out of date.
  const send = (kind, content = {}) => {
    if (CHANGING.includes(kind)) timers.kernel ??= setTimeout(() => showWaiting(true), KERNEL_MS);
    model.send({ kind, ...content });
  };
  const showWaiting = (isWaiting) => {
    waiting.hidden = !isWaiting;
    root.classList.toggle("waiting", isWaiting);
  };
  const chooser = (kind, ariaLabel) => element("select", { ariaLabel, onchange: ({ target }) => send(kind, { name: target.value }) });
  const layers = chooser("layer", "Layer");
  const variables = chooser("variable", "Variable");
  const sentence = element("input", { type: "text", ariaLabel: "Sentence", oninput: () => send("text", { text: sentence.value }) });
  const status = element("div", { className: "status muted", ariaLive: "polite" });
  const notice = element("div", { className: "muted" });
  const problem = element("div", { className: "problem", role: "alert" });
  const waiting = element("div", { className: "problem", hidden: true }, "Waiting for the kernel, which is busy or has stopped.");
  const root = element("div", { className: "foldviz-viewer" });
  // The still picture is for the saved notebook, and is not needed while this view is alive.
  const hidingTheStill = element("style", {}, `.foldviz-still-${model.get("still_id")} { display: none !important; }`);
  const choices = element("div", { className: "choices" }, layers, variables, sentence);
  el.append(element("div", { className: "foldviz-widget" }, choices, waiting, problem, root, notice, status), hidingTheStill);
  // Plain keys belong to the view, and those with Ctrl, such as Save, to the notebook.
  // JupyterLab sees a key first, so this is settled as Ctrl itself goes down and up.
  const claimKeys = ({ target, ctrlKey, metaKey }) => target.toggleAttribute("data-lm-suppress-shortcuts", !ctrlKey && !metaKey);
  for (const name of ["keydown", "keyup", "focusin"]) el.addEventListener(name, claimKeys, { capture: true });

  const texts = new Map();
  let frame = {}, isDragging = false;
  const viewer = new Viewer(root, {
    choose: (stop) => send("tau", { stop }),
    select: (outline, camera, isAdding) => send("lasso", { outline, camera, isAdding }),
    moved: (camera) => later("camera", CAMERA_REST_MS, () => send("camera", { camera })),
    describe(row) {
      if (!texts.has(row)) {
        texts.set(row, Promise.withResolvers());
        send("describe", { row });
      }
      return texts.get(row).promise;
    },
  });
  const { slider } = viewer.answers;
  slider.addEventListener("pointerdown", () => { isDragging = true; });
  for (const name of ["pointerup", "pointercancel"]) slider.addEventListener(name, () => { isDragging = false; });

  const offer = (select, names, chosen) => {
    if (select.names !== JSON.stringify(names)) select.replaceChildren(...names.map((name) => new Option(name, name)));
    select.names = JSON.stringify(names);
    select.value = chosen ?? "";
    select.hidden = !names.length;
  };
  const dim = (part, isStale) => {
    clearTimeout(timers[part.classList[0]]);
    if (isStale) later(part.classList[0], STALE_MS, () => part.classList.add("stale"));
    else part.classList.remove("stale");
  };
  const handlers = {
    heard() {
      clearTimeout(timers.kernel);
      timers.kernel = null;
      showWaiting(false);
    },
    stage: (stage) => viewer.setStage(stage),
    frame(changes) {
      frame = { ...frame, ...changes };
      viewer.setFrame(frame);
      notice.textContent = frame.notice;
    },
    choices(content) {
      offer(layers, content.layers, content.layer);
      offer(variables, content.variables, content.variable);
      Object.assign(sentence, { disabled: !content.takesText, placeholder: content.prompt });
      if (!sentence.matches(":focus") && !problem.textContent) sentence.value = content.text;
    },
    slider: (content) => viewer.answers.offer(content),
    stop: (stop) => isDragging || viewer.answers.showStop(stop),
    readout: (readout) => viewer.answers.showReadout(readout),
    rowAnswers: (answers) => viewer.setRowAnswers(answers),
    stalePicture: (isStale) => dim(viewer.canvas.parentNode, isStale),
    staleAnswers: (isStale) => dim(viewer.answers.readout, isStale),
    described: ({ row, text }) => texts.get(row)?.resolve(text),
    status: (text) => { status.textContent = text; },
    problem(text) {
      problem.textContent = text;
      root.classList.toggle("refused", Boolean(text));
    },
  };
  const receive = (text) => {
    for (const [name, content] of Object.entries(JSON.parse(text))) handlers[name](content);
  };
  model.on("msg:custom", receive);
  send("ready");
  return () => {
    model.off("msg:custom", receive);
    viewer.close();
  };
}

export default { render };
