// Zoom and pan, by wheel, drag, pinch and keys.
const STEP = 1.4;
const ARROWS = { ArrowLeft: [60, 0], ArrowRight: [-60, 0], ArrowUp: [0, 60], ArrowDown: [0, -60] };

/** The point p of the picture is shown at `x + p.x * scale`, from the middle of `frame`. `draw` runs after each move. */
export function camera(frame, draw) {
  const view = { x: 0, y: 0, scale: 1 };
  const pointers = new Map();
  let travelled = 0;

  function pan(x, y) {
    view.x += x; view.y += y;
    draw();
  }

  function zoom(factor, [x, y] = [0, 0]) {
    const by = Math.min(8, Math.max(0.05, view.scale * factor)) / view.scale;
    view.scale *= by;
    pan((view.x - x) * (by - 1), (view.y - y) * (by - 1));
  }

  function at({ clientX, clientY }) {
    const { x, y, width, height } = frame.getBoundingClientRect();
    return [clientX - x - width / 2, clientY - y - height / 2];
  }

  const listeners = {
    wheel(event) {
      event.preventDefault();
      zoom(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.002)), at(event));
    },
    pointerdown(event) {
      if (event.button) return;
      if (event.isPrimary) pointers.clear();
      pointers.set(event.pointerId, at(event));
      travelled = 0;
    },
    pointermove(event) {
      const [before, now] = [pointers.get(event.pointerId), at(event)];
      if (!before || !event.buttons) return;
      const other = [...pointers.values()].find((point) => point !== before);
      const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
      pointers.set(event.pointerId, now);
      // With the pointer captured, the end of a drag is no click on a link.
      if ((travelled += distance(now, before)) > 5) frame.setPointerCapture(event.pointerId);
      if (other) zoom(distance(now, other) / (distance(before, other) || 1), other);
      else pan(now[0] - before[0], now[1] - before[1]);
    },
    pointerup: (event) => pointers.delete(event.pointerId),
    pointercancel: (event) => pointers.delete(event.pointerId),
    dragstart: (event) => event.preventDefault(),
    keydown(event) {
      const factor = { "+": STEP, "=": STEP, "-": 1 / STEP }[event.key];
      if (event.ctrlKey || event.metaKey || event.altKey || !(factor || ARROWS[event.key])) return;
      event.preventDefault();
      if (factor) zoom(factor);
      else pan(...ARROWS[event.key]);
    },
  };
  for (const [name, listener] of Object.entries(listeners)) frame.addEventListener(name, listener, { passive: false });
  return { view, pan, closer: () => zoom(STEP), further: () => zoom(1 / STEP) };
}
