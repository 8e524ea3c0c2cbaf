"""The judge that needs no chat model. If its language cannot weigh a change, a person is asked about it."""

from dataclasses import replace

from remefs.dream.changes import Changes, find_changes
from remefs.dream.decisions import CORRECT, CORROBORATE, CREATE, INVALIDATE, REFINE, ClaimPlace, Decision, JudgeContext
from remefs.dream.rules import can_join
from remefs.dream.units import Unit
from remefs.nlp.language import Language, Relation, Trait
from remefs.nlp.text import content_terms
from remefs.nlp.wording import has_date, in_third_person, is_correction_of, overlap, without_speaker
from remefs.notes.claims import ACTIVE, ENDED, HABIT, HEALTH, SUPERSEDED, Claim

_RECALLED = 6
_RETOLD = 0.5
_PERSONAL_NOTES = {"fact": "about", "event": "events", "open-item": "open items"}
_LIKES = ("preference", "implied-preference")


class RuleJudge:
    """Decides by how its `Language` relates a statement to the claims that are most like it."""

    batch_size = 1
    takes_skills = False

    def __init__(self, language: Language) -> None:
        self._language = language

    def decide(self, units: list[Unit], context: JudgeContext) -> list[Decision]:
        return [self._decide(unit, context) for unit in units]

    def forget_answers(self) -> None:
        pass

    def _place(self, unit: Unit, context: JudgeContext) -> ClaimPlace:
        said = without_speaker(unit.text)
        name, names = self._language.subject(unit.text), self._language.names(said)
        (about_user,) = self._language.detect(Trait.ABOUT_USER, [said])
        essential = self._language.essential(unit.text) if unit.trusted and not unit.speaker else ""
        if essential == HEALTH and about_user:
            name = ""  # "Doc upped the user's dose" only seems to start with a name.
        elif name:
            essential = ""
        topic = unit.topic or next(iter(names), "notes")
        if unit.may_teach and unit.kind == "lesson":
            area, subject, kind = "procedure", topic, "procedure"
        elif unit.speaker and unit.speaker in in_third_person(unit.text):
            area, subject, kind = "wiki", unit.speaker, "person"
        elif name and (name in context.mentions or context.digest.entity(name) or not name.endswith("s")):
            area, subject, kind = "wiki", name, "thing"
        elif unit.trusted and not unit.speaker and (about_user or essential or unit.kind in (*_LIKES, "open-item")):
            area, subject, kind = "personal", _PERSONAL_NOTES.get(unit.kind, "preferences"), "profile"
        else:
            area, subject, kind = "wiki", topic, "topic"
        # A name gets a note once it has come up twice.
        named = [n for n in names[:4] if n != subject and (context.mentions[n] > 1 or context.digest.entity(n))]
        tags = (essential,) if essential else ()
        return ClaimPlace(area, subject, kind, tags, tuple(("mentions", n, "thing") for n in named))

    def _decide(self, unit: Unit, context: JudgeContext) -> Decision:
        place, text = self._place(unit, context), unit.text
        if done := context.digest.written_by_hand(text, unit.evidence):
            return Decision(CORROBORATE, place, done)
        confidence = 0.6 if unit.kind == "implied-preference" or not unit.trusted else 0.8
        lines = [line for line in context.digest.recall(text, _RECALLED) if line.claim.kind != HABIT]
        relations = dict(zip(lines, self._language.relate([(text, line.claim.text) for line in lines]), strict=True))
        for line in lines:
            claim = line.claim
            same = relations[line] & (Relation.SAME | Relation.SHORTENS)
            held = claim.status != SUPERSEDED or claim.held_on(unit.day)
            if same and held and can_join(unit, claim) and not _is_another_time(unit, claim) and content_terms(text):
                return Decision(CORROBORATE, place, line)
        changes = find_changes(unit, context.digest, self._language)
        if unit.of_a_document:  # Its likeness to another document must not hide that it contradicts a person.
            lines.sort(key=lambda line: not line.claim.trusted)
        for line in (line for line in lines if line.claim.status == ACTIVE):
            claim = line.claim
            if is_correction_of(text, claim.text):
                return Decision(CORRECT, place, line, confidence=confidence)
            retold = unit.key in context.retold and {c.key for c in unit.evidence} & {c.key for c in claim.evidence}
            fuller = Relation.EXTENDS in relations[line] and not _is_another_time(unit, claim)
            if can_join(unit, claim) and (fuller or (retold and overlap(text, claim.text) >= _RETOLD)):
                return Decision(REFINE, place, line, text, confidence)
            happened = "event" in (unit.kind, claim.kind) and not self._language.slot(text)
            weighed = changes and claim.trusted
            if not (happened or weighed) and Relation.CONTRADICTS in relations[line]:
                return Decision(CORRECT, place, line, confidence=confidence, doubt="it looks like a contradiction")
        return _with_changes(Decision(CREATE, place, confidence=confidence), changes or Changes())


def _with_changes(decision: Decision, changes: Changes) -> Decision:
    decision = replace(decision, challenges=changes.challenged, closes=changes.closed)
    if not changes.ended:
        return decision
    # A claim that only a person may end would hold up the others, and the new claim, in review.
    target, *others = sorted(changes.ended, key=lambda line: line.claim.protected)
    if changes.only_ends:
        decision = replace(decision, place=replace(decision.place, tags=(*decision.place.tags, ENDED)))
    return replace(
        decision, action=INVALIDATE if changes.only_ends else CORRECT, target=target, also_ends=tuple(others)
    )


def _is_another_time(unit: Unit, claim: Claim) -> bool:
    return unit.kind == "event" and not has_date(unit.text) and unit.day != claim.since
