// The page of a note that is no longer there.
import { call } from "./api.js";
import { crumbs, empty, folderOf, h, nameOf, to } from "./dom.js";
import { moment } from "./time.js";

/** Makes a view lead to the history of a path that it cannot find. */
export const orGone = (view) => (given, about) => view(given, about).catch(async (error) => {
  const { path } = given;
  const [last] = error.status === 404 && path ? (await call("history", { path, limit: 1 }).catch(() => ({ changes: [] }))).changes : [];
  if (!last?.files.some((file) => file.path === path && ["deleted", "moved away"].includes(file.action))) throw error;
  return h("div.page", crumbs(folderOf(path)), h("h1", nameOf(path)),
    empty("This note is no longer here", h("p", `${last.summary}, on ${moment(1000 * last.timestamp)}.`),
      h("a.button", { href: to("history", { path }) }, "See its history")));
});
