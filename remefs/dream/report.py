"""What a dream did, and why, in a few lines."""

from collections import Counter

from remefs.dream.proposals import Proposal
from remefs.dream.revising import Revision
from remefs.layout import DREAMS
from remefs.notes.claims import link_to_claim

REPORT = f"{DREAMS}/report.md"
_SHOWN = 30
_ROUTINE = ("added", "corroborated", "archived", "mended a link of")


def render_report(
    revisions: list[Revision], asked: list[Proposal], written: list[str], passed: int, *, words: bool
) -> str:
    """The copy that is kept has no `words`, only links, so that it outlives nothing that is deleted."""
    habits = {revision.line for revision in revisions if revision.verb == "made a habit of"}
    revisions = [revision for revision in revisions if revision.verb != "already known" and not revision.line.gone]
    revisions = [revision for revision in revisions if revision.verb != "added" or revision.line not in habits]
    counts = [f"{verb} {n}" for verb, n in Counter(revision.verb for revision in revisions).items()]
    if asked:
        counts.append(f"sent {len(asked)} to review")
    if passed:
        counts.append(f"passed over {passed}")

    def quoted(text: str) -> str:
        return f": {text[:160]}" if words else ""

    lines = [f"- review {p.name}{quoted(p.unit.text)} ({p.decision.doubt})" for p in asked[: _SHOWN // 2]]
    for revision in sorted(revisions, key=lambda revision: revision.verb in _ROUTINE)[: _SHOWN - len(lines)]:
        claim, why = revision.line.claim, f" ({revision.why})" if revision.why else ""
        lines.append(f"- {revision.verb}{quoted(claim.text)} {link_to_claim(revision.line.note.path, claim)}{why}")
    if more := len(revisions) + len(asked) - len(lines):
        lines.append(f"- and {more} more")
    lines += [f"- wrote {path}" for path in written[:5]]
    return "\n".join([f"Dream: {', '.join(counts) or 'no claim changed'}.", *([""] if lines else []), *lines]) + "\n"
