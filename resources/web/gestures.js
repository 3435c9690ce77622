// Turns the mouse, touches and keys on a canvas into calls of its viewer.
const CLICK_SLACK = 5; // pixels that a hand may slip, and still have tapped
const MOUSE_REACH = 4, FINGER_REACH = 18; // pixels by which each may miss a point
const ZOOM_STEP = 1.4;
const SCROLLING_MS = 400; // a wheel that has just scrolled the page goes on doing so
const KEY_TURNS = { ArrowLeft: [-15, 0], ArrowRight: [15, 0], ArrowUp: [0, -15], ArrowDown: [0, 15] };
const KEY_ZOOMS = { "+": ZOOM_STEP, "=": ZOOM_STEP, "-": 1 / ZOOM_STEP };
const KEY_ROWS = { n: 1, p: -1 };

function listenForGestures(canvas, viewer, signal) {
  const on = (name, handler, target = canvas, options = {}) => target.addEventListener(name, handler, { signal, ...options });
  const placeOf = (event) => [event.offsetX, event.offsetY];
  const pointers = new Map();
  let travelled = 0, scrolledAt = -Infinity;

  on("pointerdown", (event) => {
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, placeOf(event));
    travelled = pointers.size > 1 ? Infinity : 0;
    viewer.lasso = viewer.isLassoing(event) && pointers.size === 1 ? [placeOf(event)] : null;
  });
  on("pointermove", (event) => {
    const [place, last] = [placeOf(event), pointers.get(event.pointerId)];
    if (!last) return viewer.readAt(place, MOUSE_REACH);
    const step = minus(place, last);
    const [other] = [...pointers].filter(([id]) => id !== event.pointerId).map(([, where]) => where);
    pointers.set(event.pointerId, place);
    travelled += Math.hypot(...step);
    viewer.move((lens) => {
      if (viewer.lasso) viewer.lasso.push(place);
      else if (other) pinch(lens, last, place, other);
      else if (event.buttons > 1 || event.shiftKey) lens.shift(...step);
      else lens.turn(...step);
    });
  });
  on("pointerup", (event) => {
    pointers.delete(event.pointerId);
    const isTap = travelled <= CLICK_SLACK;
    if (isTap) viewer.readAt(placeOf(event), event.pointerType === "mouse" ? MOUSE_REACH : FINGER_REACH);
    viewer.endLasso(event.ctrlKey || event.metaKey);
  });
  on("pointercancel", (event) => {
    pointers.delete(event.pointerId);
    viewer.lasso = null;
  });
  on("contextmenu", (event) => { event.preventDefault(); event.stopPropagation(); });
  on("dblclick", (event) => viewer.move((lens) => lens.magnify(ZOOM_STEP ** 2, placeOf(event))));
  on("scroll", (event) => { scrolledAt = event.timeStamp; }, canvas.ownerDocument, { capture: true });
  on("wheel", (event) => {
    const isMeant = event.ctrlKey || canvas.matches(":focus");
    const isPassing = event.timeStamp - scrolledAt < SCROLLING_MS || (event.deltaY > 0 && viewer.picture.lens?.zoom <= 1);
    if (isPassing && !isMeant) return;
    event.preventDefault();
    viewer.move((lens) => lens.magnify(1.002 ** -clamp(event.deltaY * (event.ctrlKey ? 5 : 1), -200, 200), placeOf(event)));
  }, canvas, { passive: false });
  on("keydown", (event) => {
    const { key } = event;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (key in KEY_TURNS) viewer.move((lens) => event.shiftKey ? lens.shift(...KEY_TURNS[key]) : lens.turn(...KEY_TURNS[key]));
    else if (key in KEY_ZOOMS) viewer.move((lens) => lens.magnify(KEY_ZOOMS[key]));
    else if (key in KEY_ROWS) viewer.readNext(KEY_ROWS[key]);
    else if (key === "0" || key === "Home") viewer.move((lens) => lens.reset());
    else return;
    event.preventDefault();
    event.stopPropagation(); // a notebook has its own uses for these keys
  });
}

// One finger went from `last` to `place`, while the `other` stayed.
function pinch(lens, last, place, other) {
  const apart = (finger) => Math.hypot(...minus(finger, other)) || 1;
  lens.shift(...minus(place, last).map((step) => step / 2));
  lens.magnify(apart(place) / apart(last), mix(place, other, 0.5));
}
