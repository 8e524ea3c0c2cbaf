// Files that are dropped or chosen go to the server one at a time.
import { Refusal, address, session } from "./api.js";
import { h, refresh, say, to } from "./dom.js";
import { mayWrite } from "./manage.js";
import { trayRow } from "./tray.js";

/** The server's own limit. A browser would send all of a file before it read the refusal. */
export const MOST_MIB = 64;
let queue = Promise.resolve();
let waiting = 0;

/** fetch tells nothing of a body's progress. */
function send(url, file, bar, signal) {
  return new Promise((resolve, reject) => {
    const xhr = new XMLHttpRequest();
    xhr.open("PUT", url);
    xhr.responseType = "json";
    xhr.setRequestHeader("Authorization", `Bearer ${sessionStorage.getItem("token")}`);
    xhr.upload.onprogress = ({ loaded, total }) => (bar.value = loaded / (total || 1));
    xhr.upload.onload = () => bar.nextSibling?.remove(); // It is too late to cancel.
    xhr.onload = () => (xhr.status === 200 ? resolve() : reject(new Refusal(xhr.response?.error ?? `The server answered ${xhr.status}.`, xhr.status)));
    xhr.onerror = () => reject(new Error("the file cannot be read, or the server does not answer"));
    signal.onabort = () => xhr.abort();
    xhr.onabort = () => reject(signal.reason);
    xhr.send(file);
  });
}

function add(file, path) {
  // The view may be of another space by the time that it is sent.
  const [tell, base, shown] = [trayRow(), address("upload"), to("note", { path: "?" })];
  const link = (at) => h("a", { href: shown.replace(/%3F$/, encodeURIComponent(at)) }, at);
  const numbered = (n) => (n > 1 ? path.replace(/(\.[^./]+)?$/, ` ${n}$1`) : path);
  const button = (label, onclick) => h("button", { onclick }, label);

  function enqueue({ replace = false, copy = 1 } = {}) {
    const [at, stop, bar] = [numbered(copy), new AbortController(), h("progress", { value: 0, "aria-label": path })];
    tell(at, bar, button("Cancel", () => {
      stop.abort();
      tell(`${path} was not added.`);
    }));
    waiting++;
    queue = queue.then(async () => {
      try {
        stop.signal.throwIfAborted();
        await send(`${base}${base.includes("?") ? "&" : "?"}${new URLSearchParams({ path: at, replace })}`, file, bar, stop.signal);
        tell([replace ? "Replaced " : "Added ", link(at)]);
      } catch (error) {
        if (stop.signal.aborted) return;
        if (error.status === 401 && (await session.renew())) enqueue({ replace, copy });
        else if (error.status !== 409 || replace) tell(h("span.failed", `${path} was not added: ${error.message}`));
        else if (copy > 1) enqueue({ copy: copy + 1 });
        else tell([link(path), " exists already."], button("Keep both", () => enqueue({ copy: 2 })), button("Replace", () => enqueue({ replace: true })));
      } finally {
        if (!--waiting && location.hash.startsWith("#/files")) refresh();
      }
    });
  }
  if (file.size > MOST_MIB << 20) tell(h("span.failed", `${path} was not added: it is over ${MOST_MIB} MiB. Copy it into the vault’s folder.`));
  else enqueue();
}

const within = (folder, name) => (folder ? `${folder}/${name}` : name);

/** A dropped folder keeps its shape, without its hidden files. */
async function addEntry(entry, folder) {
  const path = within(folder, entry.name);
  if (entry.isFile) return add(await new Promise((...ends) => entry.file(...ends)), path);
  const reader = entry.createReader();
  for (let some; (some = await new Promise((...ends) => reader.readEntries(...ends))).length; ) {
    for (const inner of some) if (!inner.name.startsWith(".")) await addEntry(inner, path);
  }
}

export const mayAddTo = (folder) => mayWrite(folder)
  && (!session.access.folders.length || session.access.folders.some((own) => `${folder}/`.startsWith(`${own}/`)));

export function chooser(folder) {
  const input = h("input", { type: "file", multiple: true, hidden: true, onchange() {
    for (const file of input.files) add(file, within(folder, file.name));
    input.value = "";
  } });
  return [h("button", { onclick: () => input.click() }, "Add files"), input];
}

/** The folder that is shown, or else the one for documents. */
function destination() {
  const shown = document.querySelector("[data-folder]")?.dataset.folder;
  return (shown === undefined ? ["resource", ...session.access.folders] : [shown]).find(mayAddTo);
}

const hint = (text) => (document.getElementById("drop").textContent = text);
const hasFiles = (event) => event.dataTransfer.types.includes("Files");

addEventListener("dragover", (event) => {
  if (!hasFiles(event)) return;
  event.preventDefault();
  const folder = destination();
  hint(folder === undefined ? "Files cannot be added here" : `Drop to add to ${folder ? `${folder}/` : "the top folder"}`);
});
addEventListener("dragleave", (event) => event.relatedTarget || hint(""));
addEventListener("drop", (event) => {
  if (!hasFiles(event)) return;
  event.preventDefault();
  hint("");
  const folder = destination();
  if (folder === undefined) return say("Files cannot be added here.", true);
  for (const item of [...event.dataTransfer.items].filter(({ kind }) => kind === "file")) {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    if (entry?.isDirectory) addEntry(entry, folder).catch((error) => say(`${entry.name} was not added whole: ${error.message}`, true));
    else add(file, within(folder, file.name));
  }
});
addEventListener("beforeunload", (event) => waiting && event.preventDefault());
