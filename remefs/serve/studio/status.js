// What the vault holds, what it is doing, and what needs attention.
import { call } from "./api.js";
import { action, count, h, heading, noteLink, refresh, say, to } from "./dom.js";
import { moment } from "./time.js";

const facts = (rows) => h("dl.facts", rows.filter(Boolean).map(([name, value]) => h("div", h("dt", name), h("dd", value))));
const FEW = 5;
let report = "";

async function dream() {
  say("Dreaming…");
  report = (await call("compact")).text;
  say("The dream is over.");
  refresh();
}

/** The rarest causes come first, and the files that share a common one are folded away. */
function byCause(problems) {
  const causes = [...Map.groupBy(problems, ({ cause }) => cause)].sort(([, a], [, b]) => a.length - b.length);
  return causes.map(([cause, files]) => {
    if (files.length <= FEW) return files.map(({ path }) => h("p.notice", noteLink(path), `: ${cause}`));
    const list = h("ul");
    const ontoggle = () => list.firstChild || files.forEach(({ path }) => list.append(h("li", noteLink(path))));
    return h("details.notice", { ontoggle }, h("summary", `${count(files.length, "file")}: ${cause}`), list);
  });
}

export default async function status(_, about) {
  const { access, capture, pending, sync } = about;
  const may = ["This token", `${access.write ? "reads and writes" : "reads"} ${access.folders.join(", ") || (access.space ? "this space" : "the whole vault")}`];
  if (access.folders.length) return h("div.page", heading("Status", "The rest needs a token for the whole vault."), facts([may]));
  const tools = [action("Refresh", refresh), access.write && action("Dream now", dream, "primary")];
  const dreamt = report && [h("h2.label", "The dream’s report"), h("pre", report)];
  report = "";
  if (access.space) {
    return h("div.page", heading("Status", "The index, sync and files that need attention are shown for the whole vault.", ...tools),
      facts([["In review", count(about.dream.waiting, "proposal")], may]), dreamt);
  }
  const figures = { Notes: about.notes, Passages: about.passages, Links: about.links, "In review": about.dream.waiting };
  const troubles = [
    ...[pending.error, ...about.warnings].filter(Boolean),
    ...about.conflicts.map((path) => [noteLink(path), " is a conflict copy. Take what you want from it, then delete it."]),
  ];
  const { problems } = about.problem_count > about.problems.length ? await call("status", { all_problems: true }) : about;
  return h("div.page",
    heading("Status", about.vault, ...tools),
    h("dl.figures", Object.entries(figures).map(([name, n]) => h("div", h("dt", name), h("dd", n.toLocaleString("en"))))),
    dreamt,
    h("h2.label", "At work"),
    facts([
      ["Index", pending.files || pending.passages ? `${count(pending.files, "file")} to index, ${count(pending.passages, "passage")} to embed` : "up to date"],
      ["Embeddings", about.embeddings],
      ["Capture", `${capture.writer}; ${count(capture.sources, "source")} waiting`],
      capture.calls_today && ["Model today", `${count(capture.calls_today, "call")}, ${capture.tokens_today} of ${count(capture.daily_tokens, "token")}`],
      ["Last dream", moment(about.dream.last) ?? "never"],
      ["Next dream", about.dream.running ? "running now" : about.dream.elsewhere ? `on ${about.dream.elsewhere}` : moment(about.dream.next) ?? "when asked"],
      about.spaces && ["Spaces", [h("a", { href: to("spaces") }, count(about.spaces.count, "space")), `; ${count(about.spaces.waiting, "proposal")} in review there`]],
      ["Mounted at", about.mountpoint ?? "not mounted"],
      ["Sync", sync ? `${sync.remote}; last ${sync.last_sync ? moment(1000 * sync.last_sync) : "never"}; ${count(sync.unsent, "file")} unsent` : "no bucket"],
      may,
    ]),
    h("h2.label", "Needs attention"),
    troubles.map((trouble) => h("p.notice", trouble)),
    byCause(problems),
    !troubles.length && !problems.length && h("p.meta", "Nothing."));
}
