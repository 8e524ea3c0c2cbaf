// The tree that `read` renders, as elements. A note chooses no tag and no attribute outside these lists.
import { call } from "./api.js";
import { day, h, nameOf, put, to } from "./dom.js";
import { isPicture, picture, whenNear } from "./picture.js";

const names = (text) => new Set(text.split(/\s+/));
const TAGS = names(`p div span br hr pre ul ol li dl dt dd blockquote table caption thead tbody tfoot tr th td h1 h2 h3 h4 h5 h6
  em strong s u q sub sup mark kbd code small ins del`);
const MATH = names("math mrow mi mn mo mtext mspace mfrac msqrt mroot msub msup msubsup munder mover munderover mtable mtr mtd mstyle mphantom");
const MATH_ATTRIBUTES = names("display displaystyle mathvariant stretchy fence form accent linethickness movablelimits");
const WARNINGS = names("warning caution attention question help faq");
const DANGERS = names("danger error bug failure fail missing");

export const plain = (block) => (block.type === "comment" ? "" : block.children?.map(plain).join("") || block.text || (block.written ?? ""));

function math({ tag, attributes, text, children }) {
  const element = document.createElementNS("http://www.w3.org/1998/Math/MathML", MATH.has(tag) ? tag : "mrow");
  for (const [name, value] of Object.entries(attributes)) if (MATH_ATTRIBUTES.has(name)) element.setAttribute(name, value);
  return put(element, text, children.map(math));
}

function nameOfLink({ written, anchor }) {
  if (/^L\d/.test(anchor)) return `${nameOf(written)} ${anchor}`.trim();
  const parts = [nameOf(written), ...anchor.split("#").filter((part) => !part.startsWith("^"))];
  return parts.filter(Boolean).join(" › ") || "this note";
}

const toFile = ({ path }, label) => (path ? h("a", { href: to("note", { path }) }, label) : h("span.dead", label));

/**
 * `link(block, label)` makes a link within the vault, and `item(element, line)` may add to a list item.
 * With `place(block)`, which gives the lines that an embed names, embedded notes are shown.
 */
export function prose(blocks, { link = toFile, item = () => {}, place: placeOf } = {}) {
  const footnotes = new Map();

  function embed(block) {
    const { path, url, text } = block;
    if (isPicture(path) || /^data:image\/(png|jpeg|gif|webp);/.test(url)) return picture(block);
    if (url) return h("span.absent", `${text || "Content"} from another site is not loaded`, h("span.path", ` (${url.slice(0, 200)})`));
    if (!path) return h("span.absent", `${nameOf(block.written)} is missing`);
    const [title, lines] = [link(block, text || nameOfLink(block)), placeOf?.(block)];
    if (!lines || lines.broken || !/\.md$/i.test(path)) return title;
    const box = h("span.embedded", title);
    return whenNear(box, async () => {
      const range = { start_line: lines.start_line ?? 1, end_line: lines.end_line ?? undefined };
      const reading = await call("read", { path, ...range, rendered: true }).catch(() => null);
      const body = prose(reading?.blocks.filter(({ type }) => type !== "properties") ?? []);
      for (const element of body.querySelectorAll("[data-start]")) delete element.dataset.start;
      box.append(body);
    });
  }

  function callout({ callout: kind, fold, children: [title, ...rest] }, place) {
    const tone = WARNINGS.has(kind) ? "caution" : DANGERS.has(kind) ? "grave" : "calm";
    return h(`${fold ? "details" : "div"}.callout.${tone}`, place, { open: fold === "+" },
      h(fold ? "summary.title" : "p.title", where(title), title.children.map(build)), rest.map(build));
  }

  function build(block) {
    const inner = () => block.children?.map(build) ?? [];
    const place = where(block);
    switch (block.type) {
      case "text": return block.text;
      case "break": return [h("br"), "\n"];
      case "code_inline": return h("code", block.text);
      case "code": return h("pre", place, inner());
      case "line": return h("div.line", place, block.text);
      case "comment": return h("span.comment", place, { "data-words": block.text.trim() });
      case "math": return math(block);
      case "embed": return embed(block);
      case "properties": return h("dl.properties", place, inner());
      case "property": return h("div", place, h("dt", block.text), h("dd", inner()));
      case "value": return h("span", inner());
      case "footnote_ref": {
        const onclick = () => footnotes.get(block.text)?.scrollIntoView({ block: "center" });
        return h("sup", h("button.footnote-mark", { type: "button", onclick, "aria-label": `Footnote ${block.text}` }, block.text));
      }
      case "footnote":
        return footnotes.set(block.text, h("div.footnote", place, h("sup", block.text), h("div", inner()))).get(block.text);
      case "link":
        if (!block.url) return link(block, block.children.length ? inner() : nameOfLink(block));
        return [inner(), plain(block) !== block.url && h("span.path", ` (${block.url})`)];
      case "message":
        return h(block.machine ? "div.message.machine" : "div.message", place,
          h("p.meta", h("b", block.speaker), block.time && `${day(block.time)}, ${block.time.slice(11, 16)}`),
          h("p.words", block.text));
    }
    if (block.callout) return callout(block, place);
    if (!TAGS.has(block.tag)) return inner();
    const box = "done" in block && h("input", { type: "checkbox", disabled: true, checked: block.done, "aria-label": "Done" });
    const element = h(block.tag === "h1" ? "h2" : block.tag, place, { start: block.start, "data-align": block.align || null }, inner());
    if (box) (element.firstChild?.nodeName === "P" ? element.firstChild : element).prepend(box);
    if (block.tag === "table") element.tabIndex = 0;
    if (block.type === "list_item") item(element, block.lines[0]);
    return element;
  }
  return h("div.prose", blocks.map(build));
}

const where = ({ lines }) => lines && { "data-start": lines[0], "data-end": lines[1] };
