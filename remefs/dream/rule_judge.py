"""The judge that needs no model. It acts where the words leave no doubt, and asks a person about contradictions."""

import re
from collections import Counter
from collections.abc import Iterable

from remefs.dream.decisions import CORRECT, CORROBORATE, CREATE, REFINE, Decision, Place
from remefs.dream.digest import Digest
from remefs.dream.rules import can_join
from remefs.dream.units import Unit
from remefs.nlp.rules import relations as likeness
from remefs.nlp.rules.corrections import is_correction_of
from remefs.nlp.rules.cues import content_terms
from remefs.notes.claims import ACTIVE, HABIT, SUPERSEDED, Claim

_RECALLED = 6
_RETOLD = 0.5
_OF_THE_USER = re.compile(r"\b(?:[Tt]he user|User|I|[Mm]y|me)\b|用户|我")
_PERSONAL_NOTES = {"fact": "about", "event": "events", "open-item": "open items"}
_LIKES = ("preference", "implied-preference")


class RuleJudge:
    batch_size = 1

    def __init__(self, digest: Digest, units: Iterable[Unit], retold: set[str]) -> None:
        """`retold` are the keys of units whose evidence an earlier dream has used."""
        self._digest = digest
        self._retold = retold
        self._mentions = Counter(name for unit in units for name in likeness.names_in(unit.text))

    def decide(self, units: list[Unit]) -> list[Decision]:
        return [self._decide(unit) for unit in units]

    def place(self, unit: Unit) -> Place:
        said = likeness.without_speaker(unit.text)
        name, names = likeness.leading_name(unit.text), likeness.names_in(said)
        topic = unit.topic or next(iter(names), "notes")
        if unit.trusted and unit.kind == "lesson":
            area, subject, kind = "procedure", topic, "procedure"
        elif unit.speaker and unit.speaker in likeness.in_third_person(unit.text):
            area, subject, kind = "wiki", unit.speaker, "person"
        elif name and (name in self._mentions or self._digest.entity(name) or not name.endswith("s")):
            area, subject, kind = "wiki", name, "thing"
        elif unit.trusted and not unit.speaker and (_OF_THE_USER.search(said) or unit.kind in (*_LIKES, "open-item")):
            area, subject, kind = "personal", _PERSONAL_NOTES.get(unit.kind, "preferences"), "profile"
        else:
            area, subject, kind = "wiki", topic, "topic"
        # A name gets a note once it has come up twice.
        named = [n for n in names[:4] if n != subject and (self._mentions[n] > 1 or self._digest.entity(n))]
        return Place(area, subject, kind, relations=tuple(("mentions", n, "thing") for n in named))

    def _decide(self, unit: Unit) -> Decision:
        place, text = self.place(unit), unit.text
        if done := self._digest.written_by_hand(text, unit.evidence):
            return Decision(CORROBORATE, place, done)
        confidence = 0.6 if unit.kind == "implied-preference" or not unit.trusted else 0.8
        lines = [line for line in self._digest.recall(text, _RECALLED) if line.claim.kind != HABIT]
        for line in lines:
            claim = line.claim
            same = likeness.wording(text) == likeness.wording(claim.text) or likeness.extends(claim.text, text)
            held = claim.status != SUPERSEDED or claim.held_on(unit.day)
            if same and held and can_join(unit, claim) and not _is_another_time(unit, claim) and content_terms(text):
                return Decision(CORROBORATE, place, line)
        for line in (line for line in lines if line.claim.status == ACTIVE):
            claim = line.claim
            if is_correction_of(text, claim.text):
                return Decision(CORRECT, place, line, confidence=confidence)
            retold = unit.key in self._retold and {c.key for c in unit.evidence} & {c.key for c in claim.evidence}
            fuller = likeness.extends(text, claim.text) and not _is_another_time(unit, claim)
            if can_join(unit, claim) and (fuller or (retold and likeness.overlap(text, claim.text) >= _RETOLD)):
                return Decision(REFINE, place, line, text, confidence)
            happened = "event" in (unit.kind, claim.kind) and not likeness.slot(text)
            if not happened and likeness.contradicts(text, claim.text):
                return Decision(CORRECT, place, line, confidence=confidence, doubt="it looks like a contradiction")
        return Decision(CREATE, place, confidence=confidence)


def _is_another_time(unit: Unit, claim: Claim) -> bool:
    return unit.kind == "event" and not likeness.has_date(unit.text) and unit.day != claim.since
