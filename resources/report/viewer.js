// Draws each section's precomputed points with an orthographic turntable camera.
for (const viewer of document.querySelectorAll(".viewer")) {
  const data = JSON.parse(viewer.querySelector("script").textContent);
  const canvas = viewer.querySelector("canvas");
  const slider = viewer.querySelector("input");
  const pen = canvas.getContext("2d");
  let turn = 0.35, tilt = 0.25, points = data.points, drawn = [];

  const project = ([x, y, z]) => {
    const ahead = x * Math.sin(turn) + z * Math.cos(turn), half = canvas.clientWidth / 2;
    return [
      half * (1 + 0.54 * (x * Math.cos(turn) - z * Math.sin(turn))),
      half * (1 - 0.54 * (y * Math.cos(tilt) - ahead * Math.sin(tilt))),
      y * Math.sin(tilt) + ahead * Math.cos(tilt),
    ];
  };

  const draw = () => {
    canvas.width = canvas.height = canvas.clientWidth * devicePixelRatio;
    pen.scale(devicePixelRatio, devicePixelRatio);
    const edges = data.edges.map((edge) => edge.map(project));
    pen.strokeStyle = "#d3d7dc";
    for (const [from, to] of edges) { pen.moveTo(from[0], from[1]); pen.lineTo(to[0], to[1]); }
    pen.stroke();
    drawn = points.map((point, row) => [...project(point), row]).sort((a, b) => a[2] - b[2]);
    for (const [x, y, , row] of drawn) {
      pen.fillStyle = data.colours[row];
      pen.beginPath(); pen.arc(x, y, 2.3, 0, 7); pen.fill();
    }
    Object.assign(pen, { fillStyle: "#1d232a", font: "13px system-ui, sans-serif", textAlign: "center" });
    data.axes.forEach((name, axis) => {
      const outward = ([a, b]) => (axis === 1 ? -(a[0] + b[0]) : a[1] + b[1]);
      const [a, b] = edges.slice(4 * axis, 4 * axis + 4).sort((p, q) => outward(q) - outward(p))[0];
      if (Math.hypot(b[0] - a[0], b[1] - a[1]) < 30) return;
      pen.save();
      pen.translate((a[0] + b[0]) / 2, (a[1] + b[1]) / 2);
      pen.rotate(axis === 1 ? -Math.PI / 2 : Math.atan((b[1] - a[1]) / (b[0] - a[0])));
      pen.fillText(name, 0, axis === 1 ? -8 : 17);
      pen.restore();
    });
  };

  const rotate = (across, down) => {
    turn -= across / 120;
    tilt = Math.max(-1.55, Math.min(1.55, tilt + down / 120));
    draw();
  };
  canvas.onpointerdown = (event) => canvas.setPointerCapture(event.pointerId);
  canvas.onpointermove = (event) => {
    if (event.buttons) return rotate(event.movementX, event.movementY);
    const under = drawn.findLast(([x, y]) => Math.hypot(x - event.offsetX, y - event.offsetY) < 5);
    canvas.title = under ? data.texts[under[3]] : "";
  };
  canvas.onkeydown = (event) => {
    const step = { ArrowLeft: [-12, 0], ArrowRight: [12, 0], ArrowUp: [0, -12], ArrowDown: [0, 12] }[event.key];
    if (step) { event.preventDefault(); rotate(...step); }
  };

  const patch = (step) => {
    const off = step === null;
    points = off ? data.points : data.moved[step];
    viewer.querySelector("output").textContent = off ? "not patched" : data.tau[step].toFixed(2);
    data.likeliest?.[off ? 0 : step + 1].forEach(([name, chance], at) => {
      const cells = viewer.querySelector("table").rows[at + 1].cells;
      cells[0].textContent = JSON.stringify(name);
      cells[1].textContent = (100 * chance).toFixed(1) + "%";
    });
    if (!data.likeliest) data.outputs.forEach(([, logits, shares], at) => {
      const cells = viewer.querySelector("table").rows[at + 1].cells;
      const [logit, share] = off ? data.unpatched[at] : [logits[step], shares[step]];
      cells[1].textContent = logit.toFixed(1);
      cells[2].textContent = Math.round(100 * share) + "%";
    });
    draw();
  };
  if (slider) {
    slider.oninput = () => patch(slider.valueAsNumber);
    viewer.querySelector("button").onclick = () => patch(null);
    patch(null);
  }
  new ResizeObserver(draw).observe(canvas);
}
