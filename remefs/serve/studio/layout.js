// Where a graph's notes go. Each has a `width` in pixels, for its name, and gets an `x` and a `y` around 0, 0.
export const ROW = 40;

/** Fruchterman and Reingold's layout from a fixed start, so that a vault always looks the same. */
function settle(nodes, edges, width, height) {
  const ideal = 0.7 * Math.sqrt((width * height) / nodes.length);
  nodes.forEach((node, n) => Object.assign(node, { x: 40 * Math.sqrt(n) * Math.cos(2.4 * n), y: 40 * Math.sqrt(n) * Math.sin(2.4 * n) }));
  const push = (a, b, force) => {
    const x = a.x - b.x, y = a.y - b.y;
    const f = force(x * x + y * y || 1);
    a.dx += x * f; a.dy += y * f; b.dx -= x * f; b.dy -= y * f;
  };
  const apart = (squared) => (ideal * ideal) / squared;
  const together = (squared) => -Math.sqrt(squared) / ideal;
  for (let heat = 60; heat > 0.3; heat *= nodes.length > 150 ? 0.94 : 0.985) {
    for (const node of nodes) Object.assign(node, { dx: -node.x * 0.9, dy: (-node.y * 0.9 * width) / height });
    for (let a = 0; a < nodes.length; a++) for (let b = 0; b < a; b++) push(nodes[a], nodes[b], apart);
    for (const [a, b] of edges) push(a, b, together);
    for (const node of nodes) {
      const step = Math.min(1, heat / (Math.hypot(node.dx, node.dy) || 1));
      node.x += node.dx * step; node.y += node.dy * step;
    }
  }
  for (const [axis, size] of [["x", width], ["y", height]]) {
    const values = nodes.map((node) => node[axis]);
    const [low, high] = [Math.min(...values), Math.max(...values)];
    for (const node of nodes) node[axis] = (node[axis] - (low + high) / 2) * Math.min(2, size / (high - low || 1));
  }
}

/** No two notes touch. They stay within `width` and `height` if there is room, and the first get the best places. */
export function arrange(nodes, edges, width, height) {
  const needed = 1.9 * nodes.reduce((sum, node) => sum + node.width * ROW, 0);
  const grown = Math.max(1, Math.sqrt(needed / (width * height)));
  [width, height] = [width * grown, height * grown];
  settle(nodes, edges, Math.max(ROW, width - Math.max(...nodes.map((node) => node.width))), height - ROW);
  const placed = [];
  for (const node of nodes) {
    const { x, y } = node;
    const outside = () => 2 * Math.abs(node.x) + node.width > width + 1 || 2 * Math.abs(node.y) + ROW > height + 1;
    const touches = (other) => Math.abs(node.y - other.y) < ROW && 2 * Math.abs(node.x - other.x) < node.width + other.width;
    const findPlace = (within) => {
      for (let n = 0; !within || n < 3000; n++) { // Along a spiral, to the nearest free place.
        node.x = x + 9 * Math.sqrt(n) * Math.cos(2.4 * n);
        node.y = y + 6 * Math.sqrt(n) * Math.sin(2.4 * n);
        if (!(within && outside()) && !placed.some(touches)) return true;
      }
    };
    if (!findPlace(true)) findPlace(false);
    placed.push(node);
  }
}
