// Changes, each with its diff and a way back.
import { call, session } from "./api.js";
import { action, count, day, diff, empty, h, heading, noteLink, put, refresh, say, to } from "./dom.js";

const MOST = 500;
const DECISION = /: (accept|reject) r[0-9a-f]{12}$/;

function title({ files, program }) {
  const decided = DECISION.exec(program);
  if (decided) return `${decided[1] === "accept" ? "Accepted" : "Rejected"} a proposal`;
  if (files.length !== 1) return `Changed ${count(files.length, "file")}`;
  const { action: done, path } = files[0];
  return done.includes(" ") ? `${path}: ${done}` : `${done[0].toUpperCase()}${done.slice(1)} ${path}`;
}

function entry(change, open) {
  const body = h("div.body");
  async function undo() {
    const { text } = await call("undo", { change: change.change });
    say(`Undone. ${text.trim().split("\n").slice(0, 3).join("; ")}`);
    refresh();
  }
  async function ontoggle() {
    if (body.firstChild) return;
    try {
      const { files, more } = change.files.length ? await call("diff", { change: change.change }) : { files: [] };
      put(body, h("div.tools", session.access.write && action("Undo this change", undo), h("span.path", change.change)),
        files.map((file) => [h("p.path", noteLink(file.path), ` · ${file.action}`), file.diff && diff(file.diff)]),
        more > 0 && h("p.meta", `And ${count(more, "more file")}.`));
    } catch (error) {
      put(body, h("p.notice", error.message));
    }
  }
  return h("details.change", { ontoggle, open },
    h("summary", h("time", change.time.slice(11, 16)), h("b", title(change)), h("span.meta", [change.program.replace(DECISION, ""), change.user].filter(Boolean).join(" · "))),
    body);
}

export default async function history({ path = "", limit }) {
  limit = Math.min(+limit || 50, MOST);
  const { changes } = await call("history", { path, limit });
  const date = (change) => change?.time.slice(0, 10);
  return h("div.page",
    heading("History", path ? ["Changes to ", noteLink(path)] : "Who changed what. An undo is a change too, so nothing is lost.",
      path && h("a.button", { href: to("history") }, "All changes")),
    changes.map((change, n) => [date(change) !== date(changes[n - 1]) && h("h2.label", day(change.time)), entry(change, n === 0)]),
    !changes.length && empty("No changes yet", h("p", "Whatever an agent or a person writes will show here.")),
    changes.length > limit / 2 && limit < MOST && h("p", h("a.button", { href: to("history", { path, limit: MOST }) }, "Older changes")));
}
