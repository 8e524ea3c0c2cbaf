// What a claim cites.
import { call } from "./api.js";
import { dot, h, kindOf, lineRange, to } from "./dom.js";
import { drawn, isPicture } from "./picture.js";
import { highlight, prose } from "./prose.js";

export const isEvidence = (link) => /^L\d/.test(link.anchor) || (link.path && /^(session|resource)\//.test(link.path));
export const placeOf = (link) => to("note", { path: link.path, line: link.start_line, end: link.end_line });

/** The cited lines, or the cited picture, of one of the links that `links` gives. */
export async function source(link) {
  const { path, start_line: start, end_line: end } = link;
  if (!path) return h("section.source", h("p.notice", `${link.written} is missing, or outside what this token may see.`));
  const head = h("header", dot(kindOf(path)), h("a", { href: placeOf(link) }, path), start && h("span.meta", lineRange(start, end)));
  if (isPicture(path) && !link.broken) {
    return h("section.source", head, h("div.prose", h("p", await drawn({ path })), link.quote && h("p.words.cited", link.quote)));
  }
  if (link.broken) return h("section.source", head, h("p.notice", `This link is broken: ${link.broken}.`));
  // JSON may have a whole chat on one line, so there the index's reading of the lines stands in.
  const around = /\.json$/i.test(path) ? null : { start_line: Math.max(1, (start ?? 1) - 2), end_line: (end ?? 12) + 2 };
  const reading = around && await call("read", { path, ...around, rendered: true }).catch(() => null);
  const body = prose(reading?.blocks ?? []);
  const found = start ? highlight(body, start, end) : body.firstChild;
  return h("section.source", head, found ? body : h("p.words.cited", link.quote));
}
