"""Find the claims that a new statement replaces, may have replaced, or says are done."""

import re
from dataclasses import dataclass

from remefs.dream.digest import Digest
from remefs.dream.note import NoteLine
from remefs.dream.revising import is_older
from remefs.dream.units import Unit
from remefs.nlp.language import Effect, Language

_COMPARED, _BY_WORDS, _MOST_ENDED = 3, 2, 4


@dataclass(frozen=True, slots=True)
class Changes:
    """What a statement does to the claims."""

    ended: tuple[NoteLine, ...] = ()
    """The surest first. If the statement is older than the first, it is the statement that has ended."""
    challenged: tuple[NoteLine, ...] = ()
    closed: tuple[NoteLine, ...] = ()
    only_ends: bool = False
    """It gives no new value, as "I sold the car" does not."""


def find_changes(unit: Unit, digest: Digest, language: Language) -> Changes | None:
    """None if the language cannot tell, or the words are not a person's."""
    if not unit.trusted or not language.can_weigh(unit.text):
        return None
    said = {cite.key for cite in unit.evidence}
    held = digest.held()
    places = [place for place, claim in held.items() if _is_about(claim.text, unit.speaker)]
    texts = [_as_the_users(held[place].text, unit.speaker) for place in places]
    text = _as_the_users(unit.text, unit.speaker)
    near = [digest.line_of(places[n]) for n in language.nearest(text, texts, _COMPARED)]
    lines = [
        line
        for line in dict.fromkeys((*near, *digest.recall(unit.text, _BY_WORDS)))
        if line and digest.holds(line) and _is_about(line.claim.text, unit.speaker)
        if said.isdisjoint(cite.key for cite in line.claim.evidence)  # One message does not take itself back.
    ]
    pairs = [(_as_the_users(line.claim.text, unit.speaker), text) for line in lines]
    in_order = [pair[::-1] if is_older(unit, line.claim) else pair for line, pair in zip(lines, pairs, strict=True)]
    return _chosen(unit, dict(zip(lines, language.effects(in_order), strict=True)))


def _chosen(unit: Unit, effects: dict[NoteLine, Effect]) -> Changes:
    # Who changes a fact on the day of telling it says so.
    effects |= {
        line: x._replace(ends=False) for line, x in effects.items() if x.implied and line.claim.since == unit.day
    }
    ranked = sorted(effects, key=lambda line: (not effects[line].ends, -effects[line].likelihood))
    earlier = [line for line in ranked if not is_older(unit, line.claim)]
    if ranked and ranked[0] not in earlier and effects[ranked[0]].ends:
        return Changes((ranked[0],))
    closed = tuple(line for line in earlier if line.claim.box == " " and effects[line].finishes)[:1]
    ended = tuple(line for line in earlier if effects[line].ends and line not in closed)[:_MOST_ENDED]
    # A statement that has found what it replaces is no longer a reason to doubt its other neighbours.
    challenged = tuple(line for line in earlier if effects[line].may_end and not (ended or closed))[:1]
    return Changes(ended, challenged, closed, bool(ended) and effects[ended[0]].only_ends)


def _is_about(text: str, speaker: str) -> bool:
    return not speaker or bool(re.search(rf"(?<![A-Za-z]){re.escape(speaker)}(?![A-Za-z])", text))


def _as_the_users(text: str, speaker: str) -> str:
    """A named speaker's statements are compared with each other as the user's are."""
    return re.sub(rf"\b{re.escape(speaker)}\b", "the user", text) if speaker else text
