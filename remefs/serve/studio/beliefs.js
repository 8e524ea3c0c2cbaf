// The first page: the profile, the claims by subject, and what changed lately.
import { call, session } from "./api.js";
import { claimRow, titled } from "./claim.js";
import { action, count, empty, h, heading, put, say, to } from "./dom.js";

const [PAGE, LATELY, LARGEST_PAGE] = [50, 6, 1000];
const keyOf = ({ path, version }) => `${path} ${version}`;

/** Rows under titles. Drawn again, it keeps each row as it is, and one that is `kept` even if its claim has left. */
function rows(changed, options) {
  const element = h("div");
  let shown = [];
  element.show = (entries, { afresh = false } = {}) => {
    const old = Map.groupBy(shown, ({ row }) => keyOf(row.claim));
    const next = entries.map(({ title, group, claim }) => {
      const row = old.get(keyOf(claim))?.shift()?.row ?? claimRow(claim, changed, options);
      row.update(claim);
      return { title, group, row };
    });
    const left = new Set([...old.values()].flat());
    shown.forEach((entry, n) => left.has(entry) && entry.row.kept && !afresh && next.splice(n, 0, entry));
    shown = next;
    const focused = document.activeElement;
    put(element, [...Map.groupBy(next, ({ group }) => group).values()].map((members) =>
      h("section.subject", members[0].title, h("ul.beliefs", members.map(({ row }) => row)))));
    if (element.contains(focused)) focused.focus({ preventScroll: true });
  };
  return element;
}

/** As many claims as have been asked for, and a button that says how many more there are. */
function paged(step, asked, entry, changed, options) {
  const [list, rest] = [rows(changed, options), h("div.rest")];
  const element = h("div", list, rest);
  let [wanted, latest] = [step, 0];
  element.load = async ({ afresh = false } = {}) => {
    if (afresh) wanted = step;
    const [turn, claims] = [++latest, []];
    let total = Infinity;
    while (claims.length < Math.min(wanted, total)) {
      const page = await call("claims", { ...asked(), start: claims.length, limit: Math.min(LARGEST_PAGE, wanted - claims.length) });
      claims.push(...page.claims);
      total = page.total;
    }
    if (turn !== latest) return;
    list.show(claims.map(entry), { afresh });
    put(rest, claims.length < total && action("Show more", () => {
      wanted *= 2;
      return element.load();
    }), h("span.meta", claims.length < total ? `${claims.length.toLocaleString("en")} of ${count(total, "claim")}` : total ? "" : "None."));
  };
  return element;
}

/** Where else to look. A space's claims are shown only in that space. */
const leads = ({ spaces, dream }) => [
  spaces?.count > 0 && h("a.button", { href: to("spaces") }, `Beliefs in ${count(spaces.count, "space")}`),
  dream?.waiting > 0 && h("a.button", { href: to("review") }, `Review ${count(dream.waiting, "proposal")}`),
];

function nothingYet(about) {
  const limited = session.access.folders.length > 0;
  const step = (title, ...text) => h("li", h("b", title), h("p", text));
  const title = limited ? "No claims in the folders that you may see" : about.spaces?.count ? "Nothing is believed outside the spaces" : "Nothing is believed yet";
  return h("div.page", heading("Beliefs"), empty(title,
    h("p", "What agents learn from your chats and notes appears here, one claim at a time, each with its evidence."),
    !limited && h("ol.steps",
      step("Connect an agent", h("code", "remefs connect"), " has its chats recorded from now on."),
      step("Or bring what you have", h("code", "remefs import"), " reads earlier chats and other tools’ memories."),
      step("Let it dream", "Chats become claims once they go quiet. ", h("a", { href: to("status") }, "Status"), " can start a dream now.")),
    h("div.tools", h("a.button", { href: to("search") }, "Search the vault"), h("a.button", { href: to("files") }, "Browse the notes"),
      leads(about))));
}

export default async function beliefs(given, about) {
  const input = h("input", { type: "search", maxlength: 500, placeholder: "Filter by words", "aria-label": "Filter by words", value: given.words });
  const which = h("select", { "aria-label": "Show" }, h("option", { value: "held" }, "Held now"),
    h("option", { value: "ended", selected: given.which === "ended" }, "Ended or forgotten"));
  const subject = h("select", { "aria-label": "Subject" });
  let chosen = { path: given.path ?? "", subject: given.subject ?? "" };
  let subjects = [];
  const asked = () => ({ which: which.value, words: input.value, ...chosen });
  const bySubject = (claim) => ({
    claim, group: `${claim.path} ${claim.subject}`, title: h("h3", h("a", { href: to("note", { path: claim.path }) }, titled(claim.subject))),
  });

  const profile = rows(changed);
  const all = paged(PAGE, asked, bySubject, changed);
  const lately = paged(LATELY, () => ({ which: "changed" }), (claim) => ({ claim }), changed, { dated: true });
  const [lead, told] = [h("span"), h("section.profile", { "aria-label": "Profile" },
    h("h2", "Profile"), h("p.meta", "What every agent is told first."), profile)];

  async function overview() {
    const found = await call("beliefs");
    subjects = found.subjects;
    profile.show(found.profile.flatMap(({ title, claims }) => claims.map((claim) => ({ claim, group: title, title: h("h3", title) }))));
    told.hidden = !profile.firstChild;
    const [held, ended] = ["held", "ended"].map((key) => subjects.reduce((sum, one) => sum + one[key], 0));
    put(lead, `${count(held, "claim")} on ${count(subjects.filter((one) => one.held).length, "subject")}`, ended > 0 && ` · ${ended.toLocaleString("en")} ended`);
    put(subject, h("option", { value: "" }, "Every subject"), subjects.map(({ path, name }, n) =>
      h("option", { value: `${n}`, selected: path === chosen.path && name === chosen.subject }, titled(name))));
  }

  const load = () => Promise.all([overview(), all.load(), lately.load()]);

  /** The row stays where it is on the screen, whatever comes or goes above it. */
  async function changed(row, before = row.claim) {
    for (const twin of document.querySelectorAll(".belief")) if (twin !== row && keyOf(twin.claim) === keyOf(before)) twin.release();
    const { top } = row.getBoundingClientRect();
    const scrolled = () => (byHand = true);
    let byHand = false;
    addEventListener("wheel", scrolled, { once: true });
    await load().finally(() => removeEventListener("wheel", scrolled));
    if (row.isConnected && !byHand) scrollBy(0, row.getBoundingClientRect().top - top);
  }

  function narrow() {
    history.replaceState(null, "", to("beliefs", asked()));
    all.load({ afresh: true }).catch((error) => say(error.message, true));
  }

  let typing;
  input.addEventListener("input", () => {
    clearTimeout(typing);
    typing = setTimeout(() => input.isConnected && narrow(), 200);
  });
  which.addEventListener("change", narrow);
  subject.addEventListener("change", () => {
    const { path = "", name = "" } = subjects[subject.value] ?? {};
    chosen = { path, subject: name };
    narrow();
  });

  await load();
  if (!subjects.length) return nothingYet(about);
  return h("div.page.wide",
    heading("Beliefs", lead, ...leads(about)),
    h("div.believed", told,
      h("section.lately", { "aria-label": "Changed lately" }, h("h2", "Changed lately"), lately),
      h("section.claims", { "aria-label": "Claims by subject" }, h("h2", "Claims by subject"), h("div.tools", input, subject, which), all)));
}
