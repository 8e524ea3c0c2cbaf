// The tree that `read` renders, as elements. A note chooses no attribute, and no tag outside this list.
import { day, h, nameOf } from "./dom.js";

const TAGS = new Set("p ul ol li blockquote em strong s hr table thead tbody tr th td h1 h2 h3 h4 h5 h6".split(" "));
const WIKILINK = /!?\[\[([^[\]|#]*)(?:#([^[\]|]*))?(?:\|([^[\]]*))?\]\]/g;

export const plain = (block) => block.text ?? block.children.map(plain).join("");

function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** `link(written, anchor, label)` makes a link within the vault. `item(element, line)` may add to a list item. */
export function prose(blocks, { link = (_, __, label) => h("span.dead", label), item = () => {} } = {}) {
  function words(text) {
    const parts = [];
    let at = 0;
    text = text.replace(/^\[ \] /, "☐ ").replace(/^\[[xX]\] /, "☑ ");
    for (const match of text.matchAll(WIKILINK)) {
      const [all, target, anchor = "", label] = match;
      const name = label ?? (nameOf(target) + (/^L\d/.test(anchor) ? ` ${anchor}` : "") || anchor);
      parts.push(text.slice(at, match.index), link(target.trim(), anchor.trim(), name));
      at = match.index + all.length;
    }
    return [...parts, text.slice(at)];
  }

  function build(block) {
    const inner = () => block.children?.map(build) ?? [];
    const place = block.lines && { "data-start": block.lines[0], "data-end": block.lines[1] };
    switch (block.type) {
      case "text": return words(block.text);
      case "softbreak": return "\n";
      case "hardbreak": return h("br");
      case "code_inline": return h("code", block.text);
      case "fence": case "code_block": return h("pre", place, block.text);
      case "line": return h("div.line", place, block.text);
      case "image": return h("span.dead", `[image: ${plain(block) || decoded(block.to)}]`);
      case "link": {
        if (/^([a-z][a-z0-9+.-]*:|\/\/)/i.test(block.to)) {
          return [inner(), plain(block) !== block.to && h("span.path", ` (${decoded(block.to)})`)];
        }
        const [target, anchor = ""] = block.to.split("#");
        return link(decoded(target), decoded(anchor), plain(block));
      }
      case "message":
        return h(block.machine ? "div.message.machine" : "div.message", place,
          h("p.meta", h("b", block.speaker), block.time && `${day(block.time)}, ${block.time.slice(11, 16)}`),
          h("p.words", block.text));
    }
    if (!TAGS.has(block.tag)) return inner();
    const element = h(block.tag === "h1" ? "h2" : block.tag, place, inner());
    if (block.tag === "li") item(element, block.lines[0]);
    return element;
  }
  return h("div.prose", blocks.map(build));
}

/** Marks the smallest blocks that hold those lines, and returns the first. */
export function highlight(root, start, end) {
  const held = [...root.querySelectorAll("[data-start]")].filter(({ dataset }) => +dataset.start <= end && +dataset.end >= start);
  const smallest = held.filter((element, n) => !element.contains(held[n + 1] ?? null));
  for (const element of smallest) element.classList.add("cited");
  return smallest[0];
}
