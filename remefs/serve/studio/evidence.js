// What a claim cites.
import { call } from "./api.js";
import { dot, h, kindOf, lineRange, to } from "./dom.js";
import { highlight } from "./marking.js";
import { drawn, isPicture } from "./picture.js";
import { prose } from "./prose.js";

export const isEvidence = (link) => /^L\d/.test(link.anchor) || (link.path && /^(session|resource)\//.test(link.path));
export const placeOf = (link) => to("note", { path: link.path, line: link.start_line, end: link.end_line });

async function excerpt(path, start = 1, end = 12) {
  const around = { start_line: Math.max(1, start - 2), end_line: end + 2 };
  return prose((await call("read", { path, ...around, rendered: true }).catch(() => null))?.blocks ?? []);
}

/** The cited lines, or the cited picture, of one of the links that `links` gives. `words` are those that cite it. */
export async function source(link, words = "") {
  const { path, start_line: start, end_line: end } = link;
  if (!path) return h("section.source", h("p.notice", `${link.written} is missing, or outside what this token may see.`));
  const framed = (body, first = start, last = end) => h("section.source",
    h("header", dot(kindOf(path)), h("a", { href: to("note", { path, line: first, end: last }) }, path), first && h("span.meta", lineRange(first, last))),
    body);
  const quote = link.quote && h("p.words.cited", link.quote);
  if (link.broken) return framed(h("p.notice", `This link is broken: ${link.broken}.`));
  if (isPicture(path)) return framed(h("div.prose", h("p", await drawn({ path })), quote));
  // JSON may have a whole chat on one line, so there the index's reading of the lines stands in.
  if (/\.json$/i.test(path)) return framed(quote);
  if (!start) return framed(await excerpt(path));
  const whole = await excerpt(path, start, end);
  const marked = highlight(whole, start, end, words);
  if (!marked.length) return framed(quote);
  const [first, last] = [Math.max(start, marked[0].dataset.start), Math.min(end, marked.at(-1).dataset.end)];
  if (first - start < 3 && end - last < 3) return framed(whole);
  const near = await excerpt(path, first, last);
  for (const { dataset } of marked) highlight(near, +dataset.start, +dataset.end);
  return framed(near, first, last);
}
