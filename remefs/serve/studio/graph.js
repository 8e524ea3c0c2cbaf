// The links between notes, as a picture.
import { call } from "./api.js";
import { KINDS, count, dot, empty, h, heading, kindOf, svg, titleOf, to } from "./dom.js";

const short = (name) => (name.length > 22 ? `${name.slice(0, 21)}…` : name);

/** Fruchterman and Reingold's layout from a fixed start, so that a vault always looks the same. */
function arrange(nodes, edges, width, height) {
  const ideal = 0.7 * Math.sqrt((width * height) / nodes.length);
  nodes.forEach((node, n) => Object.assign(node, { x: 40 * Math.sqrt(n) * Math.cos(2.4 * n), y: 40 * Math.sqrt(n) * Math.sin(2.4 * n) }));
  const push = (a, b, force) => {
    const [x, y] = [a.x - b.x, a.y - b.y];
    const f = force(Math.hypot(x, y) || 1);
    a.dx += x * f; a.dy += y * f; b.dx -= x * f; b.dy -= y * f;
  };
  for (let heat = 60; heat > 0.3; heat *= 0.985) {
    for (const node of nodes) Object.assign(node, { dx: -node.x * 0.9, dy: (-node.y * 0.9 * width) / height });
    nodes.forEach((a, n) => nodes.slice(0, n).forEach((b) => push(a, b, (d) => (ideal / d) ** 2)));
    for (const [a, b] of edges) push(a, b, (d) => -d / ideal);
    for (const node of nodes) {
      const step = Math.min(1, heat / (Math.hypot(node.dx, node.dy) || 1));
      node.x += node.dx * step; node.y += node.dy * step;
    }
  }
  for (const [axis, size, margin] of [["x", width, 90], ["y", height, 50]]) {
    const values = nodes.map((node) => node[axis]);
    const [low, high] = [Math.min(...values), Math.max(...values)];
    const scale = Math.min(2, (size - 2 * margin) / (high - low || 1));
    for (const node of nodes) node[axis] = size / 2 + (node[axis] - (low + high) / 2) * scale;
  }
  // Names are far wider than dots, so neighbours in one row step apart.
  for (let round = 0; round < 20; round++) {
    nodes.forEach((a, n) => nodes.slice(0, n).forEach((b) => {
      if (Math.abs(a.x - b.x) > 4 * (a.label.length + b.label.length) || Math.abs(a.y - b.y) > 32) return;
      const step = a.y < b.y ? -1 : 1;
      a.y += step; b.y -= step;
    }));
  }
}

export default async function graph({ path = "" }) {
  const found = await call("graph", { around: path, limit: path ? 40 : 90 });
  const head = heading("Graph", `${count(found.nodes.length, "note")} and ${count(found.edges.length, "link")}, ${path ? `around ${path}` : "from the most linked outward"}.`,
    path && h("a.button", { href: to("graph") }, "Whole vault"));
  if (!found.edges.length) return h("div.page", head, empty("No links yet", h("p", "Write [[a note’s name]] in another note, or let the dream link claims to their evidence.")));
  const byPath = new Map(found.nodes.map((name) => [name, { path: name, label: short(titleOf(name)), near: new Set() }]));
  const [nodes, edges] = [[...byPath.values()], found.edges.map((ends) => ends.map((end) => byPath.get(end)))];
  for (const [a, b] of edges) {
    a.near.add(b);
    b.near.add(a);
  }
  const [width, height] = nodes.length > 45 ? [1400, 860] : [1040, 620];
  arrange(nodes, edges, width, height);
  const lines = edges.map(([a, b]) => svg("line", { x1: a.x, y1: a.y, x2: b.x, y2: b.y }));
  const light = (lit) => () => {
    for (const node of nodes) node.element.classList.toggle("faint", Boolean(lit) && node !== lit && !lit.near.has(node));
    lines.forEach((line, n) => line.classList.toggle("lit", edges[n].includes(lit)));
  };
  for (const node of nodes) {
    const r = 4 + 2.4 * Math.sqrt(node.near.size);
    node.element = svg("a",
      { href: to("note", { path: node.path }), class: `${kindOf(node.path)}${node.path === path ? " centre" : ""}`, "aria-label": node.path },
      { onmouseenter: light(node), onfocus: light(node), onmouseleave: light(null), onblur: light(null) },
      svg("title", node.path), svg("circle", { cx: node.x, cy: node.y, r }),
      svg("text", { x: node.x, y: node.y + r + 15 }, node.label));
  }
  const kinds = Object.keys(KINDS).filter((kind) => nodes.some((node) => kindOf(node.path) === kind));
  return h("div.page.wide", head,
    h("div.graph", svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "group", "aria-label": "Link graph" }, lines, nodes.map((node) => node.element))),
    h("p.meta.legend", kinds.map((kind) => h("span.meta", dot(kind), KINDS[kind]))));
}
