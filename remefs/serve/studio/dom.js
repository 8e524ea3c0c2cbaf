// Elements are built one by one. Nothing in Studio parses a string as HTML.
import { session } from "./api.js";
import "./shield.js";

function fill(element, parts) {
  for (const part of parts.flat(Infinity)) {
    if (part instanceof Node || typeof part === "string") element.append(part);
    else if (part && typeof part === "object") {
      for (const [name, value] of Object.entries(part)) {
        if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
        else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
      }
    }
  }
  return element;
}

/** h("a.quiet", {href}, "text"): objects are attributes, and whatever is neither node nor string is left out. */
export function h(name, ...parts) {
  const [tag, ...classes] = name.split(".");
  return fill(document.createElement(tag), [{ class: classes.join(" ") || null }, parts]);
}

export const svg = (tag, ...parts) => fill(document.createElementNS("http://www.w3.org/2000/svg", tag), parts);

export function put(element, ...parts) {
  element.replaceChildren();
  return fill(element, parts);
}

export function to(view, given = {}) {
  const query = new URLSearchParams(Object.entries({ vault: session.vault, space: session.space, ...given }).filter(([, value]) => value));
  return `#/${view}${`${query}` && `?${query}`}`;
}

export function go(address) {
  if (address === location.hash) refresh();
  else location.hash = address;
}

export const refresh = () => dispatchEvent(new Event("hashchange"));
export const folderOf = (path) => path.split("/").slice(0, -1).join("/");
export const nameOf = (path) => path.split("/").pop().replace(/\.(md|jsonl)$/i, "");
/** The dream names its notes in lower case, with hyphens. */
export const titleOf = (path) =>
  kindOf(path) === "digest" ? nameOf(path).replace(/(?<=\p{L})-/gu, " ").replace(/(?<=^| )./g, (first) => first.toUpperCase()) : nameOf(path);
export const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
export const lineRange = (start, end) => (end > start ? `lines ${start}–${end}` : `line ${start}`);
export const noteLink = (path, line) => h("a", { href: to("note", { path, line }) }, path);
export const badge = (text, tone = "plain") => h(`span.badge.${tone}`, text);
export const empty = (title, ...more) => h("div.empty", h("h2", title), more);
export const heading = (title, lead, ...tools) =>
  h("header.head", h("div", h("h1", title), lead && h("p.lead", lead)), h("div.tools", tools));

export const KINDS = { digest: "Lasting note", daily: "Card", session: "Transcript", resource: "Document", other: "Note" };
export function kindOf(path) {
  const top = path.split("/")[0];
  return Object.hasOwn(KINDS, top) ? top : path === "MEMORY.md" ? "digest" : "other";
}
export const dot = (kind) => h(`span.dot.${kind}`);

export function day(iso) {
  const date = new Date(`${iso.slice(0, 10)}T12:00`);
  return isNaN(date) ? iso : date.toLocaleDateString("en-GB", { day: "numeric", month: "short", year: "numeric" });
}

export function crumbs(folder) {
  const parts = folder ? folder.split("/") : [];
  const step = (name, n) => h("a", { href: to("files", { folder: parts.slice(0, n).join("/") }) }, name);
  return h("nav.crumbs", { "aria-label": "Folders" }, step("vault", 0), parts.map((name, n) => step(name, n + 1)));
}

let fading;
export function say(text, bad = false) {
  const toast = document.getElementById("toast");
  put(toast, h(bad ? "p.bad" : "p", text));
  clearTimeout(fading);
  fading = setTimeout(() => put(toast), bad ? 12000 : 6000);
}

/** A button that cannot be pressed twice, and that says why it failed. */
export function action(label, work, tone = "plain") {
  const button = h(`button.${tone}`, { type: "button" }, label);
  button.addEventListener("click", async () => {
    if (button.ariaDisabled) return;
    button.ariaDisabled = "true";
    try {
      await work();
    } catch (error) {
      say(error.message, true);
    }
    // The page that it has outdated may stay up for a while.
    do await new Promise((resume) => setTimeout(resume));
    while (button.closest("[aria-busy=true]"));
    button.ariaDisabled = null;
  });
  return button;
}

const MARKS = /( ?%%owner=[^%]*%%| \^[cx][0-9a-f]{7,8}\b)/g;
export const withoutMarks = (text) => text.replace(MARKS, "");

export function diff(text) {
  const dimmed = (line) => line.split(MARKS).map((part, n) => (n % 2 ? h("small", part) : part));
  const row = (line) =>
    line.startsWith("@@") ? h("div.gap") : h({ "+": "ins", "-": "del" }[line[0]] ?? "div", dimmed(line.slice(1)));
  const lines = text.replace(/^--- .*\n\+\+\+ .*\n(?=@@)/gm, "").trimEnd().split("\n");
  return h("div.diff", lines.map((line) => (line.startsWith("@@ and") ? h("div", line.slice(3, -3)) : row(line))));
}
