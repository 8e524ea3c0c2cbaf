"""What a dream did, and why, in a few lines."""

from collections import Counter

from remefs.dream.proposals import Proposal
from remefs.dream.revising import Step
from remefs.layout import DREAMS
from remefs.notes.claims import link_to_claim

REPORT = f"{DREAMS}/report.md"
_SHOWN = 30
_ROUTINE = ("added", "corroborated", "archived", "mended a link of")


def render_report(steps: list[Step], asked: list[Proposal], written: list[str], passed: int, *, words: bool) -> str:
    """The copy that is kept has no `words`, only links, so that it outlives nothing that is deleted."""
    habits = {step.line for step in steps if step.verb == "made a habit of"}
    steps = [
        s
        for s in steps
        if s.verb != "already known" and not s.line.gone and (s.verb != "added" or s.line not in habits)
    ]
    counts = [f"{verb} {n}" for verb, n in Counter(step.verb for step in steps).items()]
    counts += [f"sent {len(asked)} to review"] * bool(asked) + [f"passed over {passed}"] * bool(passed)
    lines = [f"- review {p.name}{f': {p.unit.text[:160]}' * words} ({p.decision.doubt})" for p in asked[: _SHOWN // 2]]
    for step in sorted(steps, key=lambda step: step.verb in _ROUTINE)[: _SHOWN - len(lines)]:
        claim = step.line.claim
        where = link_to_claim(step.line.note.path, claim)
        lines.append(f"- {step.verb}{f': {claim.text[:160]}' * words} {where}{f' ({step.why})' * bool(step.why)}")
    more = len(steps) + len(asked) - len(lines)
    lines += [f"- and {more} more"] * bool(more) + [f"- wrote {path}" for path in written[:5]]
    return "\n".join([f"Dream: {', '.join(counts) or 'no claim changed'}.", *([""] if lines else []), *lines]) + "\n"
