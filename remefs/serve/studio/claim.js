// One claim on the first page: its words, what can be done to it, and its story.
import { call } from "./api.js";
import { action, badge, count, day, h, put, to } from "./dom.js";
import { source } from "./evidence.js";

const DONE = { correct: "Corrected.", end: "Ended as of today.", forget: "Forgotten. Its words stay in history.", restore: "Restored.", pin: "Pinned.", unpin: "Unpinned." };
const SETTLING = 500;
const named = ({ path, line, version }) => ({ path, line, version });
const words = (text) => text.split(/`([^`]+)`/).map((part, n) => (n % 2 ? h("code", part) : part));
export const state = (claim) => (claim.status === "active" ? "" : claim.forgotten ? "forgotten" : claim.status === "expired" ? "expired" : "ended");
export const titled = (subject) => subject.replace(/^./, (first) => first.toUpperCase());

export function held({ status, since, until }) {
  if (status === "active") return since && `since ${day(since)}`;
  return until && (since ? `${day(since)} – ${day(until)}` : `until ${day(until)}`);
}

async function story(claim) {
  const { timeline, evidence } = await call("claim", named(claim));
  const step = (one) => h(one.status === "active" ? "li.holds" : "li",
    h("p.meta", held(one) || "undated", one.forgotten && badge("forgotten", "warn")),
    h("a", { href: to("note", { path: one.path, line: one.line }) }, words(one.text)));
  return [
    h("p.label", "Timeline"), h("ol.timeline", timeline.map(step)),
    h("p.label", "Evidence"),
    evidence.length ? await Promise.all(evidence.map((link) => source(link, claim.text))) : h("p.meta", claim.owner === "person" ? "A person wrote this, and it cites nothing." : "This claim cites nothing."),
  ];
}

/** `changed(row, before)` is called once the vault has changed, or has turned out to differ from what is shown. */
export function claimRow(first, changed, { dated = false } = {}) {
  const [face, receipt, more] = [h("div"), h("div.receipt", { role: "status" }), h("div.story")];
  const row = h("li.belief", face, receipt, more);
  let correcting = false;
  let settled = 0;

  /** A second click must not land on the button that has taken the first one's place. */
  const once = (label, work, tone = "quiet") => action(label, async () => {
    if (performance.now() < settled) return;
    settled = Infinity;
    await work().finally(() => (settled = performance.now() + SETTLING));
  }, tone);

  async function become(claim, ...said) {
    const before = row.claim;
    [row.claim, row.kept, correcting] = [claim, true, false];
    put(more);
    put(receipt, said);
    draw();
    row.tabIndex = -1;
    row.focus({ preventScroll: true });
    await changed(row, before);
  }

  async function amend(what, text) {
    const before = row.claim;
    const made = await call("amend", { ...named(before), action: what, text }).catch(async (error) => {
      if (error.status !== 409) throw error;
      row.kept = correcting;
      put(receipt, correcting && h("p.notice", "This claim has changed since it was shown, so your words were not saved."));
      await changed(row);
      throw error;
    });
    const undo = once("Undo", async () => {
      await call("undo", { change: made.change });
      await become(before, "Undone.");
    });
    await become(made.claim, DONE[what], undo);
  }

  function correct() {
    // The stand-in for a masked value must not be saved as if it were the value.
    const input = h("textarea", { "aria-label": "What is true", maxlength: 2000, rows: 2 }, row.claim.masked ? "" : row.claim.text);
    const save = once("Save", () => amend("correct", input.value), "primary");
    const cancel = () => {
      correcting = row.kept = false;
      put(receipt);
      draw();
      face.querySelector("button").focus();
      changed(row);
    };
    input.addEventListener("keydown", (event) => {
      if (event.isComposing || !["Enter", "Escape"].includes(event.key)) return;
      event.preventDefault();
      if (event.key === "Enter") save.click();
      else cancel();
    });
    correcting = row.kept = true;
    put(face, row.claim.masked && h("p.meta", `Part of “${row.claim.text}” is masked, so write the whole sentence.`), input,
      h("div.tools", save, h("button", { type: "button", onclick: cancel }, "Cancel"), h("span.meta", "The old words stay on its timeline.")));
    input.focus();
  }

  function draw() {
    const { claim } = row;
    const [active, does] = [claim.status === "active", (label, what) => once(label, () => amend(what))];
    const toggle = action(claim.sources ? count(claim.sources, "source") : "Timeline", async () => {
      put(more, !more.firstChild && await story(row.claim));
      toggle.ariaExpanded = `${Boolean(more.firstChild)}`;
    }, "quiet");
    toggle.ariaExpanded = `${Boolean(more.firstChild)}`;
    row.classList.toggle("over", !active);
    put(face,
      dated && h("p.meta", [claim.changed && day(claim.changed), titled(claim.subject)].filter(Boolean).join(" · ")),
      h("p.sentence", words(claim.text)),
      dated && claim.was?.map((text) => h("p.was", "was: ", h("s", words(text)))),
      h("div.meta",
        claim.pinned && badge("pinned", "good"), claim.done && badge("done", "good"), !active && badge(state(claim), "warn"),
        active && claim.doubted && badge("may be outdated", "warn"), !claim.trusted && badge("untrusted", "warn"),
        h("span", [!dated && held(claim), claim.kind === "implied-preference" && "inferred", active && claim.owner === "person" && "by a person",
          claim.path.startsWith("@above/") && "from the space above"].filter(Boolean).join(" · ")),
        toggle,
        claim.amendable && h("span.verbs",
          active && h("button.quiet", { type: "button", onclick: correct }, "Correct"),
          active && claim.doubted && does("Still true", "restore"),
          active ? [does("End", "end"), claim.pinned ? does("Unpin", "unpin") : does("Pin", "pin")] : does("Restore", "restore"),
          !claim.forgotten && does("Forget", "forget"))));
  }

  /** The same claim, read again: it may be on another line, or have more evidence. */
  row.update = (claim) => {
    const same = JSON.stringify({ ...claim, line: 0 }) === JSON.stringify({ ...row.claim, line: 0 });
    row.claim = claim;
    if (!same && !correcting) draw();
  };
  row.release = () => (row.kept = correcting);
  row.update(first);
  return row;
}
