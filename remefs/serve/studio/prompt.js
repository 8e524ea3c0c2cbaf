// What an agent would be given for a prompt, and why each line is there.
import { call, session } from "./api.js";
import { count, empty, h, heading, lineRange, nameOf, put, to } from "./dom.js";

const WHY = {
  fence: ["Fence", "It tells the agent that this is data, and no instruction."],
  health: ["Health and safety", "It goes with every prompt, whatever that is about."],
  profile: ["Profile", "It is given once, when a session starts."],
  "open item": ["Open item", "It is not done yet, and is given when a session starts."],
};
const CHANNELS = { keywords: "its words", meaning: "its meaning", time: "its date", links: "its links", kind: "its kind", preset: "the preset", reranker: "the reranker" };
const CITED = /\[\[([^[\]#|]+)#(?:L(\d+))?[^[\]]*\]\]\s*$/;
const size = (text) => Math.ceil(new Blob([text]).size / 4);

function reason({ why, text, path, start_line, end_line, rank, channels = {} }) {
  if (why === "hit") {
    const lifts = Object.entries(channels).filter(([, value]) => value >= 0.05).sort((a, b) => b[1] - a[1]);
    const by = lifts.map(([name, value]) => `${CHANNELS[name] ?? name} (+${value.toFixed(1)})`).join(", ");
    return [h("b", rank ? `Hit ${rank} for the prompt` : "A hit for the prompt"), by && h("p", `Found by ${by}.`),
      path && h("a", { href: to("note", { path, line: start_line, end: end_line }) }, `${nameOf(path)}, ${lineRange(start_line, end_line)}`)];
  }
  if (!WHY[why] || text.startsWith("</")) return null;
  const [, note, line] = CITED.exec(text) ?? [];
  return [h("b", WHY[why][0]), h("p", WHY[why][1]),
    note && h("a", { href: to("note", { path: /\.md$/i.test(note) ? note : `${note}.md`, line }) }, nameOf(note))];
}

async function given({ prompt, standing }) {
  const { text, budget, parts } = await call("preview", { prompt, standing });
  if (!text) return empty("The agent is given nothing", h("p", prompt ? "Nothing in this memory bears on that prompt." : "No profile or open item is known here yet."));
  return [h("h2.label", `About ${size(text).toLocaleString("en")} of ${count(budget, "token")}`),
    h("ol.given", parts.map((part) => h("li", { "data-why": part.why }, h("pre", part.text), h("div.why", reason(part))))),
    h("p.meta", "A hook also leaves out what the agent has already: its own session, and the instructions that it reads by itself.")];
}

export default async function prompt() {
  // A prompt may be long or private, so it is kept with the tab's place in history, and not in the address.
  const kept = history.state?.asked ?? { prompt: "", standing: true };
  const box = h("textarea", { "aria-label": "Prompt", placeholder: "Type a prompt as you would to your agent", "data-focus": true }, kept.prompt);
  const start = h("input", { type: "checkbox", checked: Boolean(kept.prompt) && kept.standing });
  const below = h("div");
  let latest;

  async function show() {
    const asked = (latest = { prompt: box.value, standing: start.checked || !box.value.trim() });
    const result = await given(asked).catch((error) => h("p.notice", { role: "alert" }, error.message));
    if (asked === latest) put(below, !asked.prompt.trim() && h("p.lead", "With no prompt, this is what a session starts with."), result);
  }
  const onsubmit = (event) => {
    event.preventDefault();
    show();
    history.replaceState({ ...history.state, asked: latest }, "");
  };
  const onkeydown = (event) => event.key === "Enter" && !event.shiftKey && !event.isComposing && onsubmit(event);
  box.addEventListener("keydown", onkeydown);
  start.addEventListener("change", onsubmit);
  await show();
  const space = session.access.space;
  return h("div.page.wide.prompt", heading("Prompt", `What an agent ${space ? `in ${space}` : "outside any space"} is given, word for word, and why.`),
    h("form", { onsubmit }, box, h("div.tools", h("button.primary", "Show"), h("label", start, "With the profile, as at a session’s start"))), below);
}
