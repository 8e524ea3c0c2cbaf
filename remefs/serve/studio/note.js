// A note beside its evidence.
import { call } from "./api.js";
import { held, state } from "./claim.js";
import { KINDS, action, badge, count, crumbs, dot, folderOf, go, h, heading, kindOf, nameOf, put, titleOf, to } from "./dom.js";
import { isEvidence, placeOf, source } from "./evidence.js";
import { orGone } from "./gone.js";
import { fileTools, mayWrite } from "./manage.js";
import { highlight } from "./marking.js";
import { drawn, isPicture } from "./picture.js";
import { plain, prose } from "./prose.js";

const PAGE = 2000;
const MOST_CITED = 8;

function backlinks(found) {
  const firsts = new Map(found.backlinks.toReversed().map(({ path, line }) => [path, line]));
  return firsts.size > 0 && [h("h2.label", "Linked from"),
    h("ul.rows", [...firsts].reverse().map(([path, line]) =>
      h("li", h("a", { href: to("note", { path, line }) }, dot(kindOf(path)), nameOf(path), h("span.path", folderOf(path))))))];
}

/** The page that holds the line. A page of long lines ends early. */
async function pageAt(path, line) {
  const from = (first) => call("read", { path, start_line: first, end_line: first + PAGE - 1, rendered: true });
  const reading = await from(Math.max(0, Math.floor((line - 1) / PAGE)) * PAGE + 1);
  return reading.end_line < line && line <= reading.lines ? from(line) : reading;
}

/** The words that were read in a picture, if any. An SVG's text is its source. */
async function wordsIn(path, line) {
  const none = { blocks: [], start_line: 1, end_line: 1, lines: 0 };
  return /\.svg$/i.test(path) && line < 2 ? none : pageAt(path, line).catch(() => none);
}

export default orGone(note);

async function note(given) {
  const { path } = given;
  const line = Math.trunc(+given.line) || 0;
  const [reading, shown] = await Promise.all(isPicture(path) ? [wordsIn(path, line), drawn({ path })] : [pageAt(path, line || +given.claim || 0)]);
  const first = reading.start_line;
  const found = await call("links", { path, start_line: first, end_line: Math.max(first, reading.end_line) });
  const claims = new Map(found.claims.map((claim) => [claim.line, claim]));
  const onLine = Map.groupBy(found.links, (link) => link.line);
  const byName = Map.groupBy(found.links, (link) => `${link.written}#${link.anchor}`);
  const cites = (n) => onLine.get(n)?.filter(isEvidence) ?? [];
  const place = ({ written, anchor }) => byName.get(`${written}#${anchor}`)?.[0];
  const items = new Map();

  function link(block, label) {
    const match = place(block);
    if (!block.path) return h("span.dead", { title: "No such note" }, label);
    return match && isEvidence(match)
      ? h("a.cite", { href: to("note", { ...given, claim: match.line }) }, label)
      : h("a", { href: placeOf({ ...match, path: block.path }) }, label);
  }

  function item(element, n) {
    const claim = claims.get(n);
    if (!claim) return;
    const href = to("note", { ...given, claim: n });
    const [nested, sources] = [[...element.querySelectorAll(":scope > ul, :scope > ol")], cites(n).length];
    const words = [...element.childNodes].filter((node) => !nested.includes(node));
    const related = (onLine.get(n) ?? []).filter((one) => one.path && !isEvidence(one) && !claim.text.includes(one.written));
    element.classList.add("claim", claim.status);
    put(element, h("div.said", words), h("p.meta",
      state(claim) ? badge(state(claim), "warn") : badge("active", "good"), !claim.trusted && badge("untrusted", "warn"),
      [claim.kind, held(claim), claim.owner === "dream" ? "by the dream" : "by a person"].filter(Boolean).join(" · "),
      related.map((one) => h("a", { href: placeOf(one) }, nameOf(one.path))),
      h("a.sources", { href }, sources ? count(sources, "source") : "no source")), nested);
    element.addEventListener("click", (event) => {
      if (!event.target.closest("a") && event.target.closest(".claim") === element && getSelection().isCollapsed) go(href);
    });
    items.set(n, element);
  }

  const top = reading.blocks.find((block) => block.type !== "properties");
  const title = !shown && top?.tag === "h1" && top;
  const body = prose(reading.blocks.filter((block) => block !== title), { link, item, place });
  const evidence = h("div.evidence", { "aria-live": "polite" });
  let chosen;

  async function choose(asked) {
    const n = (chosen = +asked || [line, ...items.keys()].find((one) => cites(one).length));
    for (const [at, element] of items) element.classList.toggle("chosen", at === n);
    const [claim, links] = [claims.get(n), cites(n)];
    if (!claim && !links.length) return put(evidence, !found.backlinks.length && [h("h2.label", "Linked from"), h("p.meta", "Nothing links here.")]);
    const words = claim?.text ?? reading.text.split("\n")[n - first]?.replace(/\[\[[^[\]]*\]\]|%%.*%%/g, "");
    const cited = (one) => source(one, words);
    const sources = await Promise.all(links.slice(0, MOST_CITED).map(cited));
    if (n !== chosen) return;
    const rest = links.slice(MOST_CITED);
    const more = rest.length > 0 && action(`Show ${count(rest.length, "more source")}`, async () =>
      more.replaceWith(...await Promise.all(rest.map(cited))));
    put(evidence, h("h2.label", "Evidence"),
      claim && h("p.statement", items.get(n)?.firstChild.textContent ?? claim.text),
      claim?.owner === "dream" && h("p.meta", `Confidence ${Math.round(100 * claim.confidence)}% · ${count(links.length, "source")}`),
      links.length ? [sources, more] : h("p.meta", "This claim cites nothing."));
    if (asked && matchMedia("(max-width: 1060px)").matches) evidence.scrollIntoView();
  }

  await choose(given.claim);
  const kind = kindOf(path);
  const ended = found.claims.filter((claim) => claim.status !== "active").length;
  const lead = shown ? ["Picture"] : [KINDS[kind], claims.size ? count(claims.size, "claim") : count(reading.lines, "line"), ended && `${ended} ended`];
  const page = h("div.split",
    h("article", crumbs(folderOf(path)),
      heading(title ? plain(title) : titleOf(path), lead.filter(Boolean).join(" · "),
        h("a.button", { href: to("graph", { path }) }, "Graph"),
        h("a.button", { href: to("history", { path }) }, "History"),
        mayWrite(path) && reading.version && h("a.button", { href: to("edit", { path }) }, "Edit"),
        fileTools(path)),
      first > 1 && h("a.button", { href: to("note", { path, line: first - 1 }) }, "Earlier lines"),
      shown && [h("div.prose", h("p", shown)), reading.blocks.length > 0 && h("h2.label", "Words in it")],
      body,
      reading.cut && h("p.notice", `Not all is shown: ${reading.cut}.`),
      reading.blocks[0]?.type === "line" && /\.md$/i.test(path) && h("p.meta", "This is shown as plain lines, since it is very long or tangled."),
      reading.end_line < reading.lines && h("a.button", { href: to("note", { path, line: reading.end_line + 1 }) }, "Later lines")),
    h("aside", { "aria-label": "Evidence and links" }, evidence, backlinks(found)));
  page.arrive = () => {
    const target = line ? highlight(body, line, +given.end || line, given.find)[0] : items.get(+given.claim);
    if (!shown) target?.scrollIntoView({ block: target.offsetHeight > innerHeight ? "start" : line ? "center" : "nearest" });
  };
  page.follow = (next) => next.path === path && next.line === given.line && Boolean(choose(next.claim));
  return page;
}
