// Marks lines in what `prose` has drawn.

const FEW = 3;
const segmenter = new Intl.Segmenter(undefined, { granularity: "word" });
/** Without their endings, roughly. */
const termsOf = (text) => new Set([...segmenter.segment(text.toLowerCase())]
  .filter((part) => part.isWordLike).map(({ segment }) => (/\d/.test(segment) ? segment : segment.replace(/s$/, "").slice(0, 6))));
const textOf = (node) => node.data ?? node.dataset?.words ?? [...node.childNodes].map(textOf).join(" ");

/** A passage may be forty rows. These are the ones with the words, of which the rarer count for more. */
function closest(elements, words) {
  const rows = elements.filter((element) => !element.closest("thead"));
  const held = rows.map((row) => termsOf(textOf(row)));
  const weights = [...termsOf(words)].map((term) => [term, Math.log(rows.length / held.filter((terms) => terms.has(term)).length)]);
  const scores = held.map((terms) => weights.reduce((sum, [term, weight]) => sum + (terms.has(term) ? weight : 0), 0));
  const best = Math.max(0, ...scores);
  return best > 0 ? rows.filter((_, n) => scores[n] >= 0.6 * best) : elements;
}

/** Marks the smallest blocks that hold those lines, or of many, those that hold the words. It unfolds and returns them. */
export function highlight(root, start, end, words = "") {
  const held = [...root.querySelectorAll("[data-start]")].filter(({ dataset }) => +dataset.start <= end && +dataset.end >= start);
  const smallest = held.filter((element, n) => !element.contains(held[n + 1] ?? null));
  const marked = words && smallest.length > FEW ? closest(smallest, words) : smallest;
  for (const element of held) if (element.matches("details")) element.open = true;
  for (const element of marked) element.classList.add("cited");
  return marked;
}
