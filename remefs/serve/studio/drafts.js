// Unsaved text. The browser keeps it for all tabs, and it is shown only to a token that may see it.
import { call, session } from "./api.js";
import { h, nameOf, put, to } from "./dom.js";

/** What the browser had no room for. It lasts as long as the tab. */
const unstored = new Map();
const stored = (id) => unstored.get(id) ?? localStorage.getItem(id);
const newId = () => `draft:${crypto.getRandomValues(new Uint32Array(2)).join("")}`;

function maySee(sight, draft) {
  const within = (folder) => sight.folders.some((own) => `${folder}/`.startsWith(`${own}/`));
  const asWide = !sight.folders.length || (draft.folders.length > 0 && draft.folders.every(within));
  return sight.write && draft.place === sight.place && (asWide || (draft.base !== null && draft.base === sight.base));
}

/** `sight` is an answer of `open_edit`. The latest draft is first. */
export function draftsFor(sight) {
  const ids = new Set([...Object.keys(localStorage), ...unstored.keys()].filter((id) => id.startsWith("draft:")));
  return [...ids].map((id) => ({ ...JSON.parse(stored(id)), id })).filter((draft) => maySee(sight, draft))
    .sort((a, b) => b.time - a.time);
}

/** One editor's hold on a draft. If another tab has typed in it since, that text stays, as a draft of its own. */
export function hold({ place, folders }, id = newId()) {
  let seen = stored(id);
  return {
    /** Returns whether it will outlive the tab. */
    keep(draft) {
      if (stored(id) !== seen) id = newId();
      seen = JSON.stringify({ ...draft, place, folders, time: Date.now() });
      try {
        localStorage.setItem(id, seen);
        unstored.delete(id);
      } catch {
        unstored.set(id, seen);
      }
      return !unstored.has(id);
    },
    drop() {
      if (stored(id) !== seen) return;
      localStorage.removeItem(id);
      unstored.delete(id);
      seen = null;
      draw();
    },
  };
}

const list = h("nav.drafts", { "aria-label": "Unsaved drafts" });
let latest = 0;

function draw() {
  const drafts = session.sight ? draftsFor(session.sight) : [];
  put(list, drafts.length > 0 && h("h2.label", "Unsaved drafts"), drafts.map(({ id, path, name }) =>
    h("a", { href: to("edit", { path, draft: id }) }, nameOf(path || name) || "New note")));
}

export function hideDrafts() {
  latest++;
  session.sight = null;
  draw();
}

export async function showDrafts() {
  hideDrafts();
  const turn = latest;
  const sight = await call("open_edit").catch(() => null);
  if (turn !== latest) return;
  session.sight = sight;
  draw();
}

document.getElementById("views").after(list);
addEventListener("storage", draw);
addEventListener("beforeunload", (event) => {
  if (unstored.size || document.querySelector("[data-unsaved]")) event.preventDefault();
});
