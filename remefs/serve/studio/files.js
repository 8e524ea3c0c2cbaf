// The files in a folder.
import { call, session } from "./api.js";
import { KINDS, count, crumbs, dot, empty, h, heading, kindOf, to } from "./dom.js";

export default async function files({ folder = "" }) {
  const { entries, more } = await call("browse", { folder });
  const row = ({ path, folder: inner }) => h("li",
    h("a", { href: inner ? to("files", { folder: path }) : to("note", { path }) },
      dot(kindOf(path)), path.split("/").pop() + (inner ? "/" : ""), h("span.meta", inner ? "Folder" : KINDS[kindOf(path)])));
  return h("div.page", folder && crumbs(folder),
    heading(folder.split("/").pop() || "Notes", count(entries.length + more, "item"),
      session.access.write && h("a.button", { href: to("edit", { folder }) }, "New note")),
    entries.length ? h("ul.rows", entries.map(row)) : empty("This folder is empty"),
    more > 0 && h("p.meta", `And ${more} more. Search finds them.`));
}
