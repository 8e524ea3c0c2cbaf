// Changes, each with its diff and a way back.
import { call, session } from "./api.js";
import { action, count, diff, empty, h, heading, noteLink, put, refresh, say, to } from "./dom.js";
import { clock, date, zone } from "./time.js";

const MOST = 500;
const MARK = /: (accept|reject|undo) r?[0-9a-f]+$/;
const brief = (text) => (text.length > 240 ? `${text.slice(0, 240)}…` : text);

function entry(change, open) {
  const body = h("div.body");
  async function undo() {
    await call("undo", { change: change.change });
    say(`Undone. ${brief(change.summary)}`);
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
  const when = new Date(1000 * change.timestamp);
  return h("details.change", { ontoggle, open },
    h("summary", h("time", { datetime: when.toISOString() }, clock(when)), h("b", brief(change.summary)),
      h("span.meta", [change.program.replace(MARK, ""), change.user].filter(Boolean).join(" · "))),
    body);
}

export default async function history({ path = "", limit }) {
  limit = Math.min(+limit || 50, MOST);
  const { changes } = await call("history", { path, limit });
  const labels = changes.map(({ timestamp }) => new Date(1000 * timestamp)).map((when) => `${date(when)} · ${zone(when)}`);
  return h("div.page",
    heading("History", path ? ["Changes to ", noteLink(path)] : "Who changed what. An undo is a change too, so nothing is lost.",
      path && h("a.button", { href: to("history") }, "All changes")),
    changes.map((change, n) => [labels[n] !== labels[n - 1] && h("h2.label", labels[n]), entry(change, n === 0)]),
    !changes.length && empty("No changes yet", h("p", "Whatever an agent or a person writes will show here.")),
    changes.length === limit && limit < MOST && h("p", h("a.button", { href: to("history", { path, limit: MOST }) }, "Older changes")),
    changes.length === MOST && h("p.meta", `These are the last ${MOST} changes. A note’s own history may go further back.`));
}
