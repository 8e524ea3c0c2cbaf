// A corner that tells of work on files. It stays while the views change.
import { h, put } from "./dom.js";

const list = document.querySelector("#tray ul");

/** A new row, and the function that fills it. */
export function trayRow() {
  const row = list.appendChild(h("li"));
  return (text, ...more) => put(row, h("p", text), h("div.tools", more));
}

/** What is still on its way stays. */
export function clearTray() {
  for (const row of list.querySelectorAll("li:not(:has(progress))")) row.remove();
}

document.querySelector("#tray > button").addEventListener("click", clearTray);
