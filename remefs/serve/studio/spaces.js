// Choose the space that every view shows.
import { Refusal, address, request, session } from "./api.js";
import { badge, count, day, go, h, heading, put, to } from "./dom.js";

const SHOWN = 30;
const enter = (space) => to("", { space });
const row = (space, label, ...about) => h("li",
  h("a", { href: enter(space), "aria-current": space === session.space && "true" },
    h("bdi", label), space === session.space && badge("shown", "good"), h("span.meta", about)));

function listed({ spaces, more }, matching) {
  return [
    h("ul.rows",
      !matching && row("", "Whole vault", "your own notes, and every space"),
      spaces.map(({ name, kind, files, last_used }) =>
        row(name, name, [kind, count(files, "file"), last_used && `used ${day(last_used)}`].filter(Boolean).join(" · ")))),
    h("p.meta", { role: "status" }, more ? `These are the first ${SHOWN}. Type part of a name to find another.`
      : !spaces.length && (matching ? "No space has that in its name." : "There are no spaces yet. A connected coding agent gets one for each repository.")),
  ];
}

export default async function spaces() {
  const list = (matching) => request(address("spaces", ""), { matching, limit: SHOWN });
  // Only the vault's owner may list them. A token of a space can still name one below it.
  const first = await list("").catch((error) => (error instanceof Refusal && error.status === 403 ? null : Promise.reject(error)));
  const input = h("input", { type: "search", autocomplete: "off", "aria-label": "Name of a space", "data-focus": true,
    placeholder: first ? "Part of a name" : `${session.access.space ?? "shop"}/…` });
  const below = h("div", first ? listed(first, "") : [h("ul.rows", row("", "This token’s own space", "")),
    h("p.meta", "This token cannot list spaces. If it opens those below its own, give one’s whole name.")]);
  let [answered, asking, names] = ["", null, first?.spaces.map(({ name }) => name) ?? []];

  async function catchUp() {
    while (answered !== input.value.trim()) {
      const matching = (answered = input.value.trim());
      const found = await list(matching).catch((error) => error);
      names = found.spaces?.map(({ name }) => name) ?? [];
      put(below, found.spaces ? listed(found, matching) : h("p.notice", { role: "alert" }, found.message));
    }
  }
  // One call at a time, however fast the keys come.
  const narrow = () => (asking ??= catchUp().finally(() => (asking = null)));

  async function onsubmit(event) {
    event.preventDefault();
    if (!first) return go(enter(input.value.trim()));
    await narrow();
    if (names.includes(answered) || names.length === 1) go(enter(names.includes(answered) ? answered : names[0]));
  }
  return h("div.page.spaces", heading("Spaces", "Each person or project has a memory of its own. Choose one, and every view shows it."),
    h("form.search", { onsubmit, oninput: () => first && narrow() }, input, h("button.primary", "Open")), below);
}
