"""Carry out a decision in the notes. The dates, and not the judge, say which of two claims is current."""

from dataclasses import dataclass, replace
from datetime import date

from remefs.dream.decisions import CORRECT, CORROBORATE, CREATE, INVALIDATE, REFINE, ClaimPlace, Decision
from remefs.dream.digest import Digest, claim_id_for
from remefs.dream.note import BACKLINK, RELATED, NoteLine
from remefs.dream.units import Unit
from remefs.notes.claims import ACTIVE, DREAM, ESSENTIALS, EXPIRED, FORGOTTEN, SUPERSEDED, Cite, Claim
from remefs.notes.statements import link_to

_MOST_EVIDENCE = 8
_MOST_BACKLINKS = 50
_MOST_SUCCESSORS = 50


@dataclass(frozen=True, slots=True)
class Revision:
    """One thing that a dream did."""

    verb: str
    line: NoteLine
    why: str = ""


def is_older(unit: Unit, claim: Claim) -> bool:
    return (unit.day, unit.minute) < (claim.seen or date.min, claim.minute)


class Reviser:
    """Adds, refines and supersedes claims."""

    def __init__(self, digest: Digest, today: date) -> None:
        self._digest = digest
        self._today = today

    def aimed_at(self, target: NoteLine | None, unit: Unit, decision: Decision) -> Decision:
        """The decision for the notes as they are now: its target may have been superseded since it was judged."""
        action = decision.action
        if target and action == CORROBORATE and target.claim.status == SUPERSEDED:
            forgotten_since = FORGOTTEN in target.claim.tags and is_older(unit, target.claim)
            if forgotten_since or (target.claim.until and unit.day < target.claim.until):
                return replace(decision, target=target)
            action = CORRECT  # What had ended holds again.
        for _ in range(_MOST_SUCCESSORS):
            if target and target.claim.status == SUPERSEDED:
                successor = target.claim.successor
                target = self._digest.find(target.note.path, successor, "") if successor else None
        return replace(decision, target=target, action=action if target else CREATE)

    def apply(self, unit: Unit, decision: Decision) -> Revision:
        revision = self._carry_out(unit, decision)
        for line in (revision.line, decision.target):
            if isinstance(line, NoteLine) and revision.verb != "already known" and not self._digest.is_read_below(line):
                self._digest.provenance.add(line.note.path, unit.sources)
        return revision

    def _carry_out(self, unit: Unit, decision: Decision) -> Revision:
        target = decision.target
        if not isinstance(target, NoteLine):
            return Revision("added", self._add(self._claim(unit, decision), decision.place, self._rival(decision)))
        if decision.action == CORROBORATE:
            old = target.claim
            if not (old.protected or self._digest.is_read_below(target)):
                self._digest.rewrite(target, _with_evidence(old, unit))
            return Revision("corroborated" if target.claim != old else "already known", target)
        if decision.action == REFINE and self._digest.is_read_below(target):
            return Revision("added", self._add(self._claim(unit, decision), decision.place), "a shared note says less")
        if decision.action == REFINE:
            return Revision("refined", self._refine(unit, decision, target), "a statement added to it")
        if is_older(unit, target.claim) and not decision.wins:
            return Revision("kept as past", self._add_past(unit, decision, target), "a later statement corrects it")
        # What ended a claim is a claim too, and so the end has its evidence.
        new = replace(self._claim(unit, decision), echo=False, marker=target.claim.marker)
        if decision.action == CORRECT:
            new = _as_heir(new, target.claim)
        line = self._add(new, decision.place, target)
        self.end(target, unit, line)
        verb = "invalidated" if decision.action == INVALIDATE else "corrected"
        return Revision(verb, line, f"it supersedes ^{target.claim.id}")

    def _rival(self, decision: Decision) -> NoteLine | None:
        """A personal claim that the new one casts doubt on. The profile reads only personal notes, and needs both."""
        doubted = (line for line in decision.challenges if isinstance(line, NoteLine) and not line.gone)
        personal = (line for line in doubted if self._digest.area_of(line) == "personal")
        return None if decision.place.area == "personal" else next(personal, None)

    def end(self, line: NoteLine, unit: Unit, successor: NoteLine) -> Revision:
        old = line.claim
        until = max(unit.day, old.since or unit.day)
        ended = replace(old, status=SUPERSEDED, until=until, successor=successor.claim.id, challenger="", echo=False)
        self._digest.rewrite(line, replace(ended, id=old.id or self._new_id(f"{line.note.path} {old.text}")))
        return Revision("ended", line, f"^{successor.claim.id} supersedes it")

    def challenge(self, line: NoteLine, challenger: NoteLine) -> Revision:
        # Neither is an echo now: each tells what its evidence does not.
        self._digest.rewrite(line, replace(line.claim, challenger=challenger.claim.id, echo=False))
        self._digest.rewrite(challenger, replace(challenger.claim, echo=False))
        return Revision("doubted", line, f"^{challenger.claim.id} may have replaced it")

    def close(self, line: NoteLine, unit: Unit) -> Revision:
        more = () if self._digest.is_read_below(line) else unit.evidence
        evidence = bounded(tuple(dict.fromkeys((*line.claim.evidence, *more))))
        self._digest.rewrite(line, replace(line.claim, box="x", evidence=evidence, seen=unit.day, echo=False))
        self._digest.provenance.add(line.note.path, unit.sources if more else ())
        return Revision("closed", line, "a later statement says that it is done")

    def _new_id(self, seed: str) -> str:
        name = claim_id_for(seed)
        return self._new_id(seed + name) if self._digest.exists(name) else name

    def _claim(self, unit: Unit, decision: Decision) -> Claim:
        return Claim(
            self._new_id(unit.key),
            unit.text,
            unit.kind,
            tuple(dict.fromkeys((*unit.tags, *decision.place.tags))),
            unit.evidence,
            since=unit.day,
            seen=unit.day,
            minute=unit.minute,
            made=self._today,
            confidence=decision.confidence,
            owner=DREAM,
            echo=unit.echo,
            trusted=unit.trusted,
            box=unit.box or (" " if unit.kind == "open-item" else ""),
            marker="1. " if decision.place.area == "procedure" else "- ",
        )

    def _add(self, claim: Claim, place: ClaimPlace, beside: NoteLine | None = None) -> NoteLine:
        digest = self._digest
        neighbours = [
            (relation, digest.entity(name) or digest.note_for("wiki", name, kind).path)
            for relation, name, kind in (() if digest.layout.claims_note else place.relations)
            if name != place.subject
        ]
        claim = replace(claim, relations=tuple(dict.fromkeys((kind, link_to(path)) for kind, path in neighbours)))
        # A user's own words do not belong in a note merely because a document's stood there.
        if beside and (beside.claim.trusted or not claim.trusted) and not digest.is_shared(beside.note):
            line = digest.add_beside(beside, claim)
        else:
            line = digest.add(claim, place.area, place.subject, place.kind)
        line.note.add_tags(claim.tags)
        if beside:
            digest.provenance.add(line.note.path, [beside.note.path])
        for _, path in neighbours:
            if (note := digest.note(path)) and note is not line.note and digest.may_add_to(note):
                digest.provenance.add(path, [line.note.path])
                note.add_tags(claim.tags)
                if line.note.path not in (known := note.mentioned_in()) and len(known) < _MOST_BACKLINKS:
                    note.add(BACKLINK + link_to(line.note.path), RELATED)
        return line

    def _refine(self, unit: Unit, decision: Decision, target: NoteLine) -> NoteLine:
        old = target.claim
        more = [cite for cite in unit.evidence if cite.key not in {known.key for known in old.evidence}]
        refined = replace(
            _with_evidence(old, unit),
            id=old.id or self._new_id(unit.key),
            text=decision.text,
            tags=tuple(dict.fromkeys((*old.tags, *unit.tags, *decision.place.tags)))[:8],
            evidence=bounded((*old.evidence, *more)),
            echo=old.echo and unit.echo and not more,
            trusted=old.trusted and unit.trusted,
        )
        self._digest.rewrite(target, refined)
        return target

    def _add_past(self, unit: Unit, decision: Decision, current: NoteLine) -> NoteLine:
        """A statement that arrives after the one that corrects it takes its place in the line of claims."""
        chain = [current]
        for line in reversed(current.note.claims):
            if line.claim.successor and line.claim.successor in {link.claim.id for link in chain}:
                chain.append(line)
        chain.sort(key=lambda line: line.claim.since or date.min)
        after = next((line for line in chain if (line.claim.since or date.min) >= unit.day), current)
        # If the current claim was said both before and after it, it held until the later time.
        until = next((day for day in (after.claim.since, after.claim.seen) if day and day >= unit.day), unit.day)
        new = replace(self._claim(unit, decision), status=SUPERSEDED, until=until, successor=after.claim.id, echo=False)
        for line in chain:
            if line is not after and line is not current and line.claim.held_on(unit.day) and not line.claim.protected:
                self._digest.rewrite(line, replace(line.claim, until=unit.day, successor=new.id))
        if not current.claim.protected:
            self._digest.rewrite(current, replace(current.claim, echo=False))
        return self._add(new, decision.place, current)


def _as_heir(new: Claim, old: Claim) -> Claim:
    """ "They put me on days" tells an event, but it holds the place of a fact, and must not fade as an event does."""
    kind = old.kind if new.kind == "event" and old.kind in ("fact", "preference") else new.kind
    return replace(new, kind=kind, tags=tuple(dict.fromkeys((*new.tags, *(t for t in old.tags if t in ESSENTIALS)))))


def _with_evidence(claim: Claim, unit: Unit) -> Claim:
    """The same words, or more words on the same day, are no further evidence."""
    known = {cite.key for cite in claim.evidence}
    new = [cite for cite in unit.evidence if cite.key not in known]
    if claim.trusted and not unit.trusted:
        # A document's date must not revive a person's claim, or outrank what they said since.
        return claim
    if unit.box.strip() and claim.box == " ":
        claim = replace(claim, box=unit.box)
    if len(new) < len(unit.evidence) or unit.day in (claim.since, claim.seen):
        return claim
    later, revived = not is_older(unit, claim), claim.status == EXPIRED and not is_older(unit, claim)
    return replace(
        claim,
        evidence=bounded((*claim.evidence, *new)),
        status=ACTIVE if revived else claim.status,
        until=None if revived else claim.until,
        since=min(unit.day, claim.since or unit.day),
        seen=unit.day if later else claim.seen,
        minute=unit.minute if later else claim.minute,
        confidence=round(min(0.99, (1 + claim.confidence) / 2), 2),
        challenger="" if later else claim.challenger,
        echo=False,
    )


def bounded(evidence: tuple[Cite, ...]) -> tuple[Cite, ...]:
    """The first and the latest."""
    return evidence if len(evidence) <= _MOST_EVIDENCE else (evidence[0], *evidence[1 - _MOST_EVIDENCE :])
