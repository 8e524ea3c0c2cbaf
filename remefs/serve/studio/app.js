// Signs in, draws the frame, and shows the view that the address names.
import { call, request, session } from "./api.js";
import beliefs from "./beliefs.js";
import { empty, go, h, put, refresh, svg, titleOf, to } from "./dom.js";
import { hideDrafts, showDrafts } from "./drafts.js";
import edit from "./edit.js";
import files from "./files.js";
import graph from "./graph.js";
import changes from "./history.js";
import note from "./note.js";
import { arrive, leave } from "./place.js";
import prompt from "./prompt.js";
import review from "./review.js";
import search from "./search.js";
import { signIn, tokenIn } from "./signin.js";
import spaces from "./spaces.js";
import status from "./status.js";
import { clearTray } from "./tray.js";

const VIEWS = new Map(Object.entries({ beliefs, search, files, note, edit, graph, history: changes, review, status, prompt, spaces }));
const MENU = [
  ["beliefs", "Beliefs", "M10 2.5a5 5 0 0 0-3 9v2.5h6v-2.5a5 5 0 0 0-3-9zM8 17h4"],
  ["search", "Search", "M9 3a6 6 0 1 0 0 12A6 6 0 0 0 9 3zm4.5 10.5L17 17"],
  ["prompt", "Prompt", "M3 4h14v9.5H9L5.5 17v-3.5H3zM6.5 7.5h7M6.5 10h4"],
  ["files", "Notes", "M5 2.5h7l3.5 3.5v11.5H5zM8 10h5M8 13.5h5"],
  ["graph", "Graph", "M5 3a2 2 0 1 0 .01 0M15 6a2 2 0 1 0 .01 0M8 13a2 2 0 1 0 .01 0M7 5.5l6 2M5.5 7l2 6M13.5 9.5l-4 4"],
  ["history", "History", "M10 3a7 7 0 1 0 .01 0M10 6v4.5l3 1.5"],
  ["review", "Review", "M3.5 3.5h13v13h-13zM7 10l2.2 2.3L13.2 8"],
  ["status", "Status", "M2.5 10h3l2.5-6 4 12 2.5-6h3"],
];
const [main, logo, space, views, shelf, foot] = ["main", "logo", "space", "views", "shelf", "foot"].map((id) => document.getElementById(id));
let vaults;
let latest = 0;
let shown = {};

/** Nothing that one token was shown stays for the next. */
function clear() {
  vaults = undefined;
  shown = {};
  for (const part of [main, views, shelf, foot]) put(part);
  space.hidden = true;
  hideDrafts();
  clearTray();
}

function switchTheme() {
  const root = document.documentElement.dataset;
  const dark = root.theme ? root.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  localStorage.setItem("theme", (root.theme = dark ? "light" : "dark"));
}

function drawFrame(name, about) {
  const { folders, write } = session.access;
  const current = { note: "files", edit: "files" }[name] ?? name;
  put(views, MENU.filter(([view]) => view !== "review" || !folders.length).map(([view, label, d]) =>
    h("a", { href: to(view), "aria-current": view === current && "page" },
      svg("svg", { viewBox: "0 0 20 20", "aria-hidden": "true" }, svg("path", { d })), label,
      view === "review" && about.dream?.waiting > 0 && h("span.count", `${about.dream.waiting}`))));
  logo.href = to("");
  space.href = to("spaces");
  space.hidden = folders.length > 0 && !session.access.space;
  put(space, h("small", "Space"), h("bdi", session.space || session.access.space || "Whole vault"));
  const onchange = (event) => go(to("", { vault: event.target.value, space: "" }));
  put(foot,
    vaults.length > 0 && h("label", "Vault", h("select", { onchange },
      vaults.map((vault) => h("option", { value: vault, selected: vault === session.vault }, vault)))),
    !write && h("p", "Read only"),
    folders.length > 0 && h("p", `Limited to ${folders.join(", ")}`),
    h("button.quiet", { onclick: switchTheme }, "Light or dark"));
}

async function drawShelf(open, turn) {
  const areas = Object.entries({ personal: "Personal", procedure: "Procedures", wiki: "People and things" });
  const top = await call("browse", { folder: "digest" }).catch(() => ({ entries: [] }));
  const parts = await Promise.all(areas.map(async ([area, title]) => {
    const folder = `digest/${area}`;
    if (!top.entries.some((entry) => entry.path === folder)) return null;
    const notes = (await call("browse", { folder })).entries.filter((entry) => !entry.folder).slice(0, 6);
    return [h("h2", h("a", { href: to("files", { folder }) }, title)),
      notes.map(({ path }) => h("a", { href: to("note", { path }), "aria-current": path === open && "page" }, titleOf(path)))];
  })).catch(() => []);
  if (turn === latest) put(shelf, parts);
}

async function route() {
  if (location.hash.startsWith("#token=")) {
    sessionStorage.setItem("token", tokenIn(location.hash));
    history.replaceState(null, "", "#/beliefs");
    clear();
  }
  const [, asked, query] = /^#?\/?([^?]*)\??(.*)/.exec(location.hash);
  const name = VIEWS.has(asked) ? asked : "beliefs";
  const given = Object.fromEntries(new URLSearchParams(query));
  const turn = ++latest;
  const place = leave();
  // A view may follow the address by itself, and so keep its place and focus.
  if (shown.name === name && shown.vault === given.vault && shown.space === given.space && shown.page.follow?.(given)) return;
  shown = {};
  main.ariaBusy = "true";
  try {
    vaults ??= (await request("/v1/vaults")).vaults;
    const where = { vault: vaults.length ? (given.vault ?? vaults[0]) : "", space: given.space ?? "" };
    // The last page's buttons would act on the new vault or space.
    if (where.vault !== session.vault || where.space !== session.space) for (const part of [main, shelf]) put(part);
    Object.assign(session, where);
    const about = await call("status").catch((error) => {
      if (error.status !== 401) drawFrame(name, {});
      throw error;
    });
    if (turn !== latest) return;
    session.access = about.access;
    drawFrame(name, about);
    showDrafts();
    drawShelf(given.path, turn);
    const page = await VIEWS.get(name)(given, about);
    if (turn !== latest) return;
    shown = { name, vault: given.vault, space: given.space, page };
    put(main, page);
    document.title = `${given.q ?? page.querySelector("h1")?.textContent ?? name} · remefs Studio`;
    arrive(page, place);
  } catch (error) {
    if (turn !== latest) return;
    if (error.status === 401) {
      clear();
      signIn();
    } else put(main, empty("This cannot be shown", h("p", { role: "alert" }, error.message), h("button", { onclick: refresh }, "Try again")));
  } finally {
    if (turn === latest) main.ariaBusy = null;
  }
}

addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.closest("input, textarea, select")) return;
  event.preventDefault();
  const box = document.querySelector("input[name=q]");
  if (box) box.focus();
  else go(to("search"));
});
addEventListener("hashchange", route);
addEventListener("tokenchange", clear);
document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "";
route();
