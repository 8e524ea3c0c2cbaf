// The files in a folder.
import { call } from "./api.js";
import { KINDS, count, crumbs, dot, empty, h, heading, kindOf, to } from "./dom.js";
import { mayWrite } from "./manage.js";
import { MOST_MIB, chooser, mayAddTo } from "./upload.js";

export default async function files({ folder = "" }) {
  const { entries, more } = await call("browse", { folder });
  const row = ({ path, folder: inner }) => h("li",
    h("a", { href: inner ? to("files", { folder: path }) : to("note", { path }) },
      dot(kindOf(path)), path.split("/").pop() + (inner ? "/" : ""), h("span.meta", inner ? "Folder" : KINDS[kindOf(path)])));
  return h("div.page", { "data-folder": folder }, folder && crumbs(folder),
    heading(folder.split("/").pop() || "Notes", count(entries.length + more, "item"),
      mayAddTo(folder) && chooser(folder),
      mayWrite(folder) && h("a.button", { href: to("edit", { folder }) }, "New note")),
    entries.length ? h("ul.rows", entries.map(row)) : empty("This folder is empty"),
    more > 0 && h("p.meta", `And ${more} more. Search finds them.`),
    mayAddTo(folder) && h("p.meta.adding", `Drop files here to add them, of up to ${MOST_MIB} MiB each.`));
}
