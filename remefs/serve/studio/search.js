// Search, with the reasons for each hit.
import { call, session } from "./api.js";
import { KINDS, action, badge, count, day, dot, empty, go, h, heading, kindOf, lineRange, say, titleOf, to } from "./dom.js";

const REASONS = { keywords: "Keywords", meaning: "Meaning", time: "Time", links: "Links", kind: "Passage kind", preset: "Preset", reranker: "Reranker" };
const COMMON = new Set("the and for does did what when where which who how was are with has have about".split(" "));

/** Chinese has no spaces, so any two neighbouring characters count, with as many of the next as also match. */
const pairs = (signs) => signs.slice(1).map((second, n) =>
  signs[n] + second + signs.slice(n + 2, n + 10).reduceRight((rest, sign) => `(?:${sign}${rest})?`, ""));

function marked(text, query) {
  const runs = query.toLowerCase().match(/\p{sc=Han}+|[^\P{L}\p{sc=Han}]{3,}|\d+/gu) ?? [];
  const patterns = runs.filter((word) => !COMMON.has(word)).slice(0, 30).flatMap((word) =>
    /\p{sc=Han}/u.test(word) ? pairs([...word]) : `(?<![a-z])${word}`);
  if (!patterns.length) return text;
  return text.split(new RegExp(`(${patterns.join("|")})`, "giu")).map((part, n) => (n % 2 ? h("mark", part) : part));
}

function verdicts(hit, query) {
  const { path, start_line, end_line } = hit;
  const buttons = [["Useful", "good"], ["Not useful", "bad"]].map(([label, verdict], chosen) =>
    action(label, async () => {
      say((await call("feedback", { verdict, path, start_line, end_line, query })).text);
      buttons.forEach((button, n) => button.setAttribute("aria-pressed", n === chosen));
    }));
  return h("div.tools", buttons);
}

function replacement({ text, unsure }) {
  if (unsure) return `perhaps replaced by ${text ? `“${text}”` : "something that was said later."}`;
  return text ? `replaced by “${text}”` : "this no longer holds.";
}

export function renderHit(hit, query, scale) {
  const kind = kindOf(hit.path);
  const old = hit.outdated;
  const reasons = Object.entries(hit.channels).filter(([, value]) => Math.abs(value) >= 0.05).sort((a, b) => b[1] - a[1]);
  return h("li.hit",
    h("div",
      h("p.meta", dot(kind), `${KINDS[kind]} · ${day(hit.date)}${hit.time ? `, ${hit.time}` : ""}`, old && badge(old.unsure ? "May be outdated" : "Outdated", "warn")),
      h("h2", h("a", { href: to("note", { path: hit.path, line: hit.start_line, end: hit.end_line, find: query }) }, hit.title || titleOf(hit.path))),
      h("p.words", marked(hit.words, query)),
      old && h("p.notice", old.since ? `Since ${day(old.since)}: ` : "", replacement(old)),
      hit.partly_outdated && h("p.notice", "Another thing told here is outdated: ", replacement(hit.partly_outdated)),
      h("p.path", `${hit.path} · ${lineRange(hit.start_line, hit.end_line)}`),
      session.access.write && verdicts(hit, query)),
    h("dl.reasons", { "aria-label": "Why it was found" }, reasons.map(([name, value]) => {
      const bar = h(value < 0 ? "span.bar.against" : "span.bar");
      bar.style.width = `${(100 * Math.abs(value)) / scale}%`;
      return h("div", h("dt", REASONS[name] ?? name), h("dd", h("span.track", bar), `${value < 0 ? "−" : "+"}${Math.abs(value).toFixed(1)}`));
    })));
}

async function results(given) {
  const options = Object.fromEntries(["in", "asof"].filter((key) => given[key]).map((key) => [key, given[key]]));
  const found = await call("search", { query: given.q, options, rendered: true });
  const scale = Math.max(0.1, ...found.hits.flatMap((hit) => Object.values(hit.channels).map(Math.abs)));
  return [
    found.notices.map((notice) => h("p.notice", notice)),
    found.hits.length
      ? [h("h2.label", count(found.hits.length, "passage")), h("ol.hits", found.hits.map((hit) => renderHit(hit, given.q, scale)))]
      : empty("Nothing found", h("p", "Try other words, or clear the folder and the date.")),
  ];
}

async function welcome(about) {
  const { changes } = await call("history", { limit: 30 }).catch(() => ({ changes: [] }));
  const latest = new Map();
  for (const file of changes.flatMap((change) => change.files)) if (!latest.has(file.path)) latest.set(file.path, file.action);
  const paths = [...latest].filter(([, done]) => !/^(deleted|moved away)/.test(done)).map(([path]) => path);
  if (!paths.length && !about.notes) {
    return empty(session.access.folders.length ? "Nothing here yet" : "This vault is empty",
      h("p", "Give an agent this memory with ", h("code", "remefs connect claude-code"), ", bring old chats with ",
        h("code", "remefs import"), ", or put Markdown files in the vault’s folder."),
      session.access.write && h("a.button.primary", { href: to("edit") }, "Write a note"));
  }
  paths.sort((a, b) => (kindOf(b) === "digest") - (kindOf(a) === "digest"));
  return paths.length > 0 && [h("h2.label", "Changed lately"), h("ul.rows", paths.slice(0, 10).map((path) =>
    h("li", h("a", { href: to("note", { path }) }, dot(kindOf(path)), titleOf(path), h("span.path", path)))))];
}

export default async function search(given, about) {
  const onsubmit = (event) => {
    event.preventDefault();
    go(to("search", Object.fromEntries([...new FormData(event.target)].map(([key, value]) => [key, value.trim()]))));
  };
  const folders = session.access.folders.length ? session.access.folders : ["digest", "daily", "session", "resource"];
  const below = given.q ? results(given).catch((error) => h("p.notice", { role: "alert" }, error.message)) : welcome(about);
  return h("div.page",
    heading("Search", "Ask as an agent would, and see why each passage came back."),
    h("form.search", { onsubmit, role: "search" },
      h("input", { name: "q", type: "search", value: given.q, placeholder: "What would you like to recall?", "aria-label": "Question", "data-focus": true }),
      h("button.primary", "Search"),
      h("div.filters",
        h("label", "In folder", h("input", { name: "in", value: given.in, list: "folders", placeholder: "anywhere" })),
        h("label", "As of", h("input", { name: "asof", type: "date", value: given.asof })),
        h("datalist", { id: "folders" }, folders.map((value) => h("option", { value }))))),
    await below);
}
