// The links between notes, as a picture.
import { call } from "./api.js";
import { camera } from "./camera.js";
import { KINDS, count, dot, empty, h, heading, kindOf, svg, titleOf, to } from "./dom.js";
import { ROW, arrange } from "./layout.js";

const MOST = 500;
const MARGIN = 12;
/** From the top of a note's place: the middle of its dot, and its name's baseline. */
const [DOT, BASELINE] = [11, 35];

/** Names often differ only at the end. */
function short(name) {
  const signs = [...name];
  return signs.length > 24 ? `${signs.slice(0, 15).join("")}…${signs.slice(-8).join("")}` : name;
}

async function load(path, limit) {
  const found = await call("graph", { around: path, limit });
  return found.more ? call("graph", { around: path, limit: Math.min(MOST, limit + found.more) }) : found;
}

/** Names keep their size at any zoom. Where two would meet, the less linked note's waits until there is room. */
function picture(found, centre) {
  const byPath = new Map(found.nodes.map((path) => [path, { path, near: new Set() }]));
  const edges = found.edges.map((ends) => ends.map((end) => byPath.get(end)));
  for (const [a, b] of edges) {
    a.near.add(b);
    b.near.add(a);
  }
  const nodes = [...byPath.values()].sort((a, b) => (b.path === centre) - (a.path === centre) || b.near.size - a.near.size);
  const lines = edges.map(() => svg("line"));
  const frame = svg("svg", { role: "group", tabindex: 0, "aria-label": "Link graph" }, lines);
  const { view, pan, closer, further } = camera(frame, draw);
  let lit;

  const spot = (node) => [frame.clientWidth / 2 + view.x + node.x * view.scale, frame.clientHeight / 2 + view.y + node.y * view.scale];

  function draw() {
    const spots = new Map(nodes.map((node) => [node, spot(node)]));
    const named = [];
    for (const node of new Set([...(lit ? [lit, ...lit.near] : []), ...nodes])) {
      const [x, y] = spots.get(node);
      const crowded = named.some((other) => Math.abs(y - spots.get(other)[1]) < BASELINE && 2 * Math.abs(x - spots.get(other)[0]) < node.width + other.width - MARGIN);
      if (!crowded) named.push(node);
      node.element.setAttribute("transform", `translate(${x} ${y})`);
      node.element.classList.toggle("crowded", crowded);
      node.element.classList.toggle("faint", Boolean(lit) && node !== lit && !lit.near.has(node));
    }
    for (const [node, [x, y]] of spots) {
      const isUnder = (other) => Math.abs(x - spots.get(other)[0]) < other.width / 2 && Math.abs(y - spots.get(other)[1] - 20) < 10;
      node.element.classList.toggle("covered", node.element.matches(".crowded") && named.some(isUnder));
    }
    lines.forEach((line, n) => {
      edges[n].flatMap((end) => spots.get(end)).forEach((value, k) => line.setAttribute(["x1", "y1", "x2", "y2"][k], value));
      line.classList.toggle("lit", edges[n].includes(lit));
    });
  }

  function light(node) {
    lit = node;
    draw();
  }

  function reveal(node) {
    const [x, y] = spot(node);
    const inside = (value, margin, size) => Math.min(Math.max(value, margin), size - margin) - value;
    if (node.element.matches(":focus-visible")) pan(inside(x, node.width / 2, frame.clientWidth), inside(y, ROW, frame.clientHeight));
    light(node);
  }

  function fit() {
    const scales = nodes.flatMap((node) => [(frame.clientWidth - node.width) / Math.abs(2 * node.x), (frame.clientHeight - ROW) / Math.abs(2 * node.y)]);
    Object.assign(view, { x: 0, y: DOT - ROW / 2, scale: Math.min(1, ...scales) });
    draw();
  }

  for (const node of nodes) {
    node.label = svg("text", { y: BASELINE - DOT }, short(titleOf(node.path)));
    node.element = svg("a",
      { href: to("note", { path: node.path }), class: `${kindOf(node.path)}${node.path === centre ? " centre" : ""}`, "aria-label": node.path },
      { onmouseenter: () => light(node), onfocus: () => reveal(node), onmouseleave: () => light(), onblur: () => light() },
      svg("title", node.path), svg("circle", { r: Math.min(DOT, 4 + 2 * Math.sqrt(node.near.size)) }), node.label);
    frame.append(node.element);
  }

  /** Names can be measured only once they are on the page. */
  function start() {
    for (const node of nodes) node.width = Math.max(2 * DOT, node.label.getComputedTextLength()) + MARGIN;
    arrange(nodes, edges, frame.clientWidth - MARGIN, frame.clientHeight - MARGIN);
    fit();
    new ResizeObserver(() => frame.isConnected && fit()).observe(frame);
  }

  const tools = [h("button", { onclick: closer, "aria-label": "Zoom in" }, "+"), h("button", { onclick: further, "aria-label": "Zoom out" }, "−"), h("button", { onclick: fit }, "Fit")];
  return { frame, tools, start };
}

export default async function graph({ path = "", notes }) {
  const limit = path ? 40 : Math.min(MOST, Math.max(90, Math.trunc(notes) || 0));
  const found = await load(path, limit);
  const full = !path && found.nodes.length === limit;
  const head = heading("Graph", `${count(found.nodes.length, "note")} and ${count(found.edges.length, "link")}, ${path ? `around ${path}` : "from the most linked outward"}.`,
    path && h("a.button", { href: to("graph") }, "Whole vault"),
    full && limit < MOST && h("a.button", { href: to("graph", { notes: 2 * limit }) }, "More notes"));
  if (!found.edges.length) return h("div.page", head, empty("No links yet", h("p", "Write [[a note’s name]] in another note, or let the dream link claims to their evidence.")));
  const { frame, tools, start } = picture(found, path);
  const kinds = Object.keys(KINDS).filter((kind) => found.nodes.some((node) => kindOf(node) === kind));
  const page = h("div.page.wide", head,
    found.more > 0 && h("p.notice", `The picture is full. It leaves out ${count(found.more, "more note")} linked with this one.`),
    full && limit === MOST && h("p.notice", "The picture is full. Open a note and choose Graph to see what lies around it."),
    h("div.graph", frame),
    h("div.legend", h("p.meta", kinds.map((kind) => h("span.meta", dot(kind), KINDS[kind]))),
      h("p.meta", "Drag to move, and zoom in for more names."), h("div.tools", tools)));
  page.arrive = start;
  return page;
}
