// Editing. A draft outlives the view, and a save never passes over a change that the writer has not seen.
import { call, session } from "./api.js";
import { action, crumbs, empty, folderOf, go, h, heading, nameOf, put, say, to } from "./dom.js";

export default async function edit({ path = "", folder = session.access.folders[0] ?? "" }) {
  if (!session.access.write) return empty("This token may only read");
  const key = `draft:${session.vault}:${path}`;
  const draft = JSON.parse(sessionStorage.getItem(key));
  const read = (name) => call("read", { path: name }).catch((error) => {
    if (error.status === 404) return { text: "", version: null, gone: true };
    throw error;
  });
  const stored = path ? await read(path) : { text: "", version: null, gone: true };
  if (!stored.version && !stored.gone && !draft) {
    return empty("This file cannot be edited here", h("p", "It is masked, converted or very long. Edit it in the vault’s folder."));
  }
  const { version } = draft ?? stored;
  const name = h("input", { value: draft?.name ?? (folder && `${folder}/`), placeholder: "notes/idea.md", "data-focus": !path });
  const text = h("textarea", { "aria-label": "Your text", "data-focus": Boolean(path), spellcheck: "false" }, (draft ?? stored).text);
  const [warning, theirs] = [h("div"), h("div.theirs")];
  const target = () => path || name.value.trim().replace(/(?<!\.\w{1,8})$/, ".md");

  function keepDraft() {
    try {
      sessionStorage.setItem(key, JSON.stringify({ text: text.value, name: name.value, version }));
    } catch {
      say("This draft is too large for the tab to keep. Save before you leave.", true);
    }
  }

  function leave(address) {
    sessionStorage.removeItem(key);
    go(address);
  }

  async function save(where, over) {
    if (!nameOf(where)) throw new Error("Give the note a name.");
    try {
      await call("save", { path: where, text: text.value, version: over });
    } catch (error) {
      if (error.status !== 409) throw error;
      return compare(await read(target()));
    }
    say(`Saved ${where}.`);
    leave(to("note", { path: where }));
  }

  function compare(now) {
    const mine = new Set(text.value.split("\n"));
    const copy = target().replace(/(\.\w+)?$/, ` (my edit ${new Date().toISOString().slice(0, 19).replace(/\D/g, "")})$1`);
    const what = now.gone ? "was deleted while you were editing" : version ? "changed while you were editing" : "exists already";
    put(warning, h("div.notice", { role: "alert" },
      h("p", h("b", `This note ${what}. `), "Nothing was saved. Take what you want into your text; the other stays in History."),
      h("div.tools", action("Save mine over it", () => save(target(), now.version)), action("Save mine as a copy", () => save(copy, null)))));
    put(theirs, !now.gone && [h("h2.label", "Now in the vault"),
      h("div.diff", now.text.split("\n").map((line) => h(mine.has(line) ? "div" : "ins", line)))]);
  }

  const button = action("Save", () => save(target(), version), "primary");
  const onkeydown = (event) => {
    if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    button.click();
  };
  return h("div.page.wide", { oninput: keepDraft, onkeydown }, crumbs(path ? folderOf(path) : folder),
    heading(path ? `Edit ${nameOf(path)}` : "New note", draft ? "Your unsaved draft is back." : "A claim that you change becomes yours, and the dream leaves it alone.",
      action("Discard", () => leave(path && !stored.gone ? to("note", { path }) : to("files", { folder }))), button),
    !path && h("label", "Path", name), warning,
    h("div.editor", h("div", h("h2.label", "Your text"), text), theirs));
}
