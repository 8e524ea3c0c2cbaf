// Editing. A save is merged with what changed meanwhile, and what is typed stays a draft until it is saved.
import { address, call, request, session } from "./api.js";
import { action, count, crumbs, empty, folderOf, go, h, heading, nameOf, put, say, to } from "./dom.js";
import { draftsFor, hold } from "./drafts.js";

const TEXT_FILE = /\.(md|markdown|mdown|mdx|txt|jsonl?|[ct]sv|ya?ml|toml)$/i;
/** A dot in a title, as in "Budget v1.2" or "Node.js", starts no file type. */
export const asNote = (name) => (TEXT_FILE.test(name.trim()) ? name.trim() : `${name.trim()}.md`);

function download(name, text) {
  const href = URL.createObjectURL(new Blob([text]));
  h("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
}

function conflictCard({ mine, theirs, may_keep_both }, choose) {
  const side = (label, words) => h("div", h("h3.label", label), h("pre", words));
  const card = h("div.conflict", h("div.sides", side("Yours", mine), side("Now in the vault", theirs)),
    h("div.tools", ["mine", "theirs", may_keep_both && "both"].map((keep) =>
      keep && action(`Keep ${keep}`, () => choose({ mine, theirs, keep }, card)))));
  return card;
}

export default async function edit({ path = "", folder = session.access.folders[0] ?? "", draft: wanted }) {
  if (!session.access.write) return empty("This token may only read");
  const saving = address("save_edit");
  const note = await call("open_edit", { path });
  const drafts = draftsFor(note).filter((draft) => draft.path === path);
  const draft = drafts.find(({ id }) => id === wanted) ?? drafts[0];
  if (note.exists && note.base === null && !draft) {
    return empty("This file cannot be edited here", h("p", "It is masked, converted or very long. Edit it in the vault’s folder."));
  }
  const held = hold(note, draft?.id);
  // `base` is the note that the text was typed over, and `start` is how that read in the editor.
  let { base, start } = draft ?? { base: note.base, start: note.text };
  let choices = [];
  let busy = false;
  const name = h("input", { value: draft?.name || path || (folder && `${folder}/`), placeholder: "notes/idea.md", "data-focus": !path });
  const text = h("textarea", { "aria-label": "Your text", "data-focus": Boolean(path), spellcheck: "false" }, (draft ?? note).text);
  const naming = h("label", { hidden: base !== null }, "Path", name);
  const trouble = h("div.trouble", { tabindex: "-1" });
  const target = () => (name.value === path ? path : asNote(name.value));

  function keepDraft() {
    if (!page.toggleAttribute("data-unsaved", text.value !== start)) held.drop();
    else if (!held.keep({ path, name: name.value, text: text.value, base, start })) {
      say("The browser has no room for this draft. Save before you close the tab.", true);
    }
  }

  function leave(next) {
    held.drop();
    page.removeAttribute("data-unsaved");
    if (!page.isConnected) return;
    text.readOnly = true;
    go(next);
  }

  function warn(words, tools, cards) {
    const copy = action("Download mine as a copy", () => download(target().split("/").pop(), text.value));
    put(trouble, h("div.notice", { role: "alert" }, h("p", h("b", "Not saved. "), words), h("div.tools", tools, copy)), cards);
    trouble.scrollIntoView({ block: "start" });
    trouble.focus({ preventScroll: true });
  }

  function choose(choice, card) {
    choices.push(choice);
    card.remove();
    return trouble.querySelector(".conflict") ? trouble.focus() : save();
  }

  async function save(restore = false) {
    if (busy) return;
    if (!nameOf(target())) throw new Error("Give the note a name.");
    const [where, sent] = [target(), text.value];
    busy = name.readOnly = true;
    try {
      const { conflicts, merged } = await request(saving, { path: where, text: sent, base, choices, restore });
      if (!conflicts.length) return saved(where, sent, merged);
      warn(`This note changed while you were editing, and you both rewrote ${count(conflicts.length, "line")}. Choose what stays; the rest is merged.`,
        null, conflicts.map((conflict) => conflictCard(conflict, choose)));
    } catch (error) {
      choices = [];
      if (!page.isConnected) throw new Error("Your edit was not saved. It is kept as a draft.");
      warn(error.message, error.status === 404 && base !== null && action("Save it here again", () => save(true)));
    } finally {
      busy = name.readOnly = false;
    }
  }

  function saved(where, sent, merged) {
    const done = `Saved ${where}${merged ? ", with what changed meanwhile" : ""}.`;
    if (text.value === sent) {
      say(done);
      return leave(to("note", { path: where }));
    }
    say(`${done} What you typed since is not saved yet.`);
    [path, name.value, base, start, choices, naming.hidden] = [where, where, sent, sent, [], true];
    put(trouble);
    keepDraft();
    if (page.isConnected) history.replaceState(null, "", to("edit", { path }));
  }

  function discard() {
    if (text.value !== start && !confirm("Discard what you typed? It has not been saved.")) return;
    leave(base === null ? to("files", { folder }) : to("note", { path }));
  }

  const button = action("Save", () => save(), "primary");
  const onkeydown = (event) => {
    if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    button.click();
  };
  const page = h("div.page.wide.editor", { oninput: keepDraft, onkeydown, "data-unsaved": Boolean(draft) }, crumbs(path ? folderOf(path) : folder),
    heading(path ? `Edit ${nameOf(path)}` : "New note", draft ? "Your unsaved draft is back." : "A save is merged with whatever others change meanwhile.",
      action("Discard", discard), button),
    naming, trouble, h("h2.label", "Your text"), text);
  return page;
}
