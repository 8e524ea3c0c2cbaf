// Asking for a token: at the start, and over the page when the server no longer knows the one that it had.
import { address, send, session } from "./api.js";
import { h, put, refresh } from "./dom.js";

const main = document.getElementById("main");

/** From the token itself, or the address that holds it. */
export function tokenIn(text) {
  const handed = /#token=([^&\s]*)/.exec(text);
  return handed ? new URLSearchParams(`t=${handed[1].replaceAll("+", "%2B")}`).get("t") : text.trim();
}

function form(title, lead, refused, use) {
  const input = h("input", { type: "password", required: true, autocomplete: "off" });
  const warning = h("p.notice", { role: "alert", hidden: !refused }, refused && "The server refused that token.");
  async function onsubmit(event) {
    event.preventDefault();
    try {
      await use(tokenIn(input.value));
    } catch (error) {
      put(warning, error.status === 401 ? "The server refused that token." : error.message).hidden = false;
      input.select();
    }
  }
  return h("form.signin", { onsubmit },
    h("h1", title),
    h("p.lead", "Paste the address that ", h("code", "remefs serve"), " printed, or a token. ", lead),
    warning, h("label", "Token", input), h("button.primary", "Open"));
}

export function signIn() {
  const refused = Boolean(sessionStorage.getItem("token"));
  sessionStorage.removeItem("token");
  put(main, form("Open your vault", "It stays in this tab.", refused, (token) => {
    sessionStorage.setItem("token", token);
    refresh();
  }));
  main.querySelector("input").focus();
}

/** Resolves to whether the page may go on as it was, which takes a token that sees just what the last one did. */
function askAgain() {
  const before = JSON.stringify(session.sight);
  const dialog = h("dialog.again", { "aria-label": "Sign in again" },
    form("Sign in again", "The last one is no longer known, as after a restart. What you typed is kept.", false, async (token) => {
      const sight = await send(token, address("open_edit"), {}).catch((error) => {
        if (![403, 404].includes(error.status)) throw error;
      });
      sessionStorage.setItem("token", token);
      if (JSON.stringify(sight) === before) return dialog.close("same");
      dispatchEvent(new Event("tokenchange"));
      refresh();
    }));
  addEventListener("hashchange", () => dialog.close(), { once: true });
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => {
    dialog.remove();
    resolve(dialog.returnValue === "same");
  }));
}

let asking;
// While a view is loading there is nothing to keep, and the whole page asks.
session.renew = () => !main.ariaBusy && session.sight && (asking ??= askAgain().finally(() => (asking = null)));
