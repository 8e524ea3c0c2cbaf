// Rename and delete a file. Both can be undone.
import { address, call, request, session } from "./api.js";
import { action, count, folderOf, go, h, put, to } from "./dom.js";
import { trayRow } from "./tray.js";

export const mayWrite = (path) => session.access.write && !(session.access.space && /^@above(\/|$)/.test(path));

function ask(title, fields, verb, work) {
  const trouble = h("div", { role: "alert" });
  const submit = h("button.primary", verb);
  async function onsubmit(event) {
    event.preventDefault();
    submit.disabled = true;
    try {
      await work();
      dialog.close();
    } catch (error) {
      put(trouble, h("p.notice", error.message));
      submit.disabled = false;
    }
  }
  const dialog = h("dialog", { "aria-label": title, onclose: () => dialog.remove() },
    h("form", { onsubmit }, h("h2", title), fields, trouble,
      h("div.tools", h("button", { type: "button", onclick: () => dialog.close() }, "Cancel"), submit)));
  document.querySelector("main").appendChild(dialog).showModal();
}

/** `did` is what history calls it, so that a change which came after is never undone in its place. */
async function offerUndo(path, did, text, back) {
  const [tell, undo] = [trayRow(), address("undo")];
  const { changes } = await call("history", { path, limit: 5 }).catch(() => ({ changes: [] }));
  const made = changes.find(({ files }) => files.some((file) => file.path === path && file.action.startsWith(did)));
  tell(text, made && action("Undo", async () => {
    await request(undo, { change: made.change });
    tell(`${path} is back.`);
    go(back);
  }));
}

function rename(path) {
  const input = h("input", { value: path, required: true, spellcheck: "false" });
  const ending = /\.[^./]+$/.exec(path)?.[0] ?? "";
  ask("Rename or move", [h("label", "Path", input), h("p.meta", "Links to it are rewritten.")], "Rename", async () => {
    const typed = input.value.trim().replace(/^\/+/, "").replace(/\/$/, () => `/${path.split("/").pop()}`);
    const wanted = typed.toLowerCase().endsWith(ending.toLowerCase()) ? typed : typed + ending;
    if (wanted === path) return;
    const [back, there] = [to("note", { path }), to("note", { path: wanted })];
    const { mended, unmended } = await call("rename", { path, new: wanted });
    const told = [`Renamed to ${wanted}.`, mended.length && `Links were rewritten in ${count(mended.length, "note")}.`,
      ...unmended.map((why) => `Not rewritten: ${why}.`)];
    await offerUndo(path, "moved away", told.filter(Boolean).join(" "), back);
    location.replace(there);
  });
  input.setSelectionRange(path.lastIndexOf("/") + 1, path.length - ending.length);
}

function remove(path) {
  ask("Delete this file?", h("p", h("code", path), " stays in history, and you can undo this. Links to it will lead nowhere."), "Delete", async () => {
    const [back, folder] = [to("note", { path }), folderOf(path)];
    await call("delete", { path });
    await offerUndo(path, "deleted", `Deleted ${path}.`, back);
    // A folder may go with its last file.
    go(to("files", await call("browse", { folder }).then(() => ({ folder }), () => ({}))));
  });
}

/** A caller with only some folders could not rewrite the links from the others. */
export const fileTools = (path) => (mayWrite(path) ? [
  !session.access.folders.length && h("button", { onclick: () => rename(path) }, "Rename"),
  h("button", { onclick: () => remove(path) }, "Delete"),
] : []);
