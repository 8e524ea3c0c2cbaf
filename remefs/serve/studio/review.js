// The changes that wait for a person.
import { call, session } from "./api.js";
import { action, badge, diff, empty, h, heading, refresh, say, to } from "./dom.js";

const SHOWN = 50;
let outdated;

function cited(written) {
  const [, path, line, end] = /(?:\[\[|<)([^#|\]>]+)(?:#L(\d+)(?:-L?(\d+))?)?/.exec(written) ?? [];
  if (!path) return written;
  const file = /\.\w+$/.test(path) ? path : `${path}.md`;
  return h("a.cite", { href: to("note", { path: file, line, end }) }, line ? `${path} L${line}` : path);
}

function card(proposal) {
  const decide = (accept) => async () => {
    try {
      const { text } = await call("decide", { name: proposal.name, accept, version: proposal.version });
      say(accept ? text.replace(` ${proposal.name}`, "") : `Rejected “${proposal.text}”`);
    } catch (error) {
      if (error.status !== 409) throw error;
      outdated = proposal.name;
      say("Nothing was applied: the notes have changed since this proposal was shown.", true);
    } finally {
      refresh();
    }
  };
  return h("section.proposal",
    h("p.meta", badge(proposal.action, "warn"), proposal.paths.join(", ")),
    h("h2", proposal.text),
    h("p.meta", `Why it waits: ${proposal.why}`),
    proposal.name === outdated && h("p.notice", "The notes changed while this page was open. Here is what accepting would do now."),
    proposal.diff && diff(proposal.diff),
    h("div.tools",
      session.access.write && [action("Accept", decide(true), "primary"), action("Reject", decide(false))],
      h("span.meta", "Evidence ", proposal.evidence.map(cited))));
}

export default async function review(_, about) {
  const { proposals } = await call("reviews", { limit: SHOWN + 1 });
  const cards = proposals.slice(0, SHOWN).map(card);
  outdated = undefined;
  return h("div.page",
    heading("Review", "Changes that the dream will not make without you."),
    cards,
    proposals.length > SHOWN && h("p.meta", `${about.dream ? about.dream.waiting - SHOWN : "Some"} more follow these.`),
    !proposals.length && empty("Nothing waits for you", h("p", "Doubtful corrections, and rules found in documents, come here first.")));
}
