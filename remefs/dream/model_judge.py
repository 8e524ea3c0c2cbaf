"""The judge that asks a chat model. Of its answer, only choices and the statements' own words are used."""

import re
from collections.abc import Callable
from dataclasses import replace
from importlib.resources import files
from typing import Any

from remefs.dream.decisions import (
    ACTIONS,
    CORRECT,
    CORROBORATE,
    CREATE,
    ENTITY_KINDS,
    INVALIDATE,
    REFINE,
    SKIP,
    Decision,
    Place,
)
from remefs.dream.digest import AREAS, Digest
from remefs.dream.note import Line
from remefs.dream.rule_judge import RuleJudge
from remefs.dream.units import Unit
from remefs.memory.schemas import TEXT, array, choice, record
from remefs.memory.skills.controller import for_dream, listing
from remefs.memory.skills.skill import Skill
from remefs.models.chat import BadAnswer, TooMuch
from remefs.nlp.rules import relations as likeness
from remefs.nlp.rules.verbatim import verbatim_spans
from remefs.notes.claims import ACTIVE, HABIT, PINNED
from remefs.notes.encoding import clean
from remefs.notes.masks import without_keys
from remefs.notes.statements import KINDS, as_plain_text
from remefs.notes.terms import terms

INSTRUCTIONS = files(__package__).joinpath("prompt.txt").read_text("utf-8")
SCHEMA = record(
    decisions=array(
        record(
            statement={"type": "integer"},
            action=choice(ACTIONS),
            target={"type": "integer"},
            text=TEXT,
            area=choice(AREAS),
            subject=TEXT,
            subject_kind=choice(ENTITY_KINDS),
            links=array(record(type=TEXT, name=TEXT, kind=choice(ENTITY_KINDS))),
            tags=array(TEXT),
            confidence={"type": "number"},
        )
    )
)
_RECALLED, _MOST_KNOWN, _SHOWN = 4, 24, 240
_SURE = 0.5


class ModelJudge:
    batch_size = 10

    def __init__(self, ask: Callable[[str], Any], digest: Digest, by_words: RuleJudge, skills: list[Skill]) -> None:
        self._skills = skills
        self._ask = ask
        self._digest = digest
        self._by_words = by_words

    def decide(self, units: list[Unit]) -> list[Decision]:
        plain = dict(zip(units, self._by_words.decide(units), strict=True))
        asked = [unit for unit in units if plain[unit].action != CORROBORATE]
        judged = dict(zip(asked, self._judge(asked, plain) if asked else (), strict=True))
        return [judged.get(unit, plain[unit]) for unit in units]

    def _judge(self, units: list[Unit], plain: dict[Unit, Decision]) -> list[Decision]:
        recalled = [self._digest.recall(unit.text, _RECALLED, by_meaning=True) for unit in units]
        ranked = sorted(((n, line) for lines in recalled for n, line in enumerate(lines)), key=lambda pair: pair[0])
        known = list(dict.fromkeys(line for _, line in ranked if line.claim.status == ACTIVE))[:_MOST_KNOWN]
        numbered: list[Line | Unit] = [*known, *units]
        shown = [f"[{n}] {without_keys(_text_of(item))[:_SHOWN]}" for n, item in enumerate(numbered, 1)]
        request = ["Claims:", *(shown[: len(known)] or ["(none)"]), "", "New statements:", *shown[len(known) :]]
        if skills := for_dream(self._skills, "\n".join(unit.text for unit in units)):
            request.append(f"\nSkills to apply:\n{without_keys(listing(skills))}")
        try:
            answer = self._ask("\n".join(request))
        except TooMuch:
            if len(units) == 1:
                raise
            half = len(units) // 2
            return self._judge(units[:half], plain) + self._judge(units[half:], plain)
        rows = answer.get("decisions") if isinstance(answer, dict) else answer
        if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
            raise BadAnswer("the model's JSON is not a list of decisions")
        given = {_whole(row.get("statement")): row for row in rows}
        return [
            _checked(given[n], unit, numbered[: n - 1], plain[unit]) if n in given else plain[unit]
            for n, unit in enumerate(units, len(known) + 1)
        ]


def _checked(row: dict[str, Any], unit: Unit, earlier: list[Line | Unit], plain: Decision) -> Decision:
    """Where the answer makes no sense, the words decide."""
    action, number = str(row.get("action")).lower(), _whole(row.get("target"))
    target = earlier[number - 1] if 0 < number <= len(earlier) else None
    if action not in ACTIONS or (target is None and action not in (CREATE, SKIP)):
        return plain
    given = row.get("confidence")
    confidence = round(float(given), 2) if isinstance(given, int | float) and 0 <= given <= 1 else plain.confidence
    doubt = "the model is unsure of it" if confidence < _SURE and action != SKIP else ""
    decision = Decision(action, _place(row, unit, plain.place), target, confidence=confidence, doubt=doubt)
    if target is None or action in (CREATE, SKIP):
        return replace(decision, target=None)
    old, text = _text_of(target), _plain(row.get("text")) or unit.text
    if action in (CORRECT, INVALIDATE):
        unfounded = likeness.can_both_hold(unit.text, old)
    elif action == REFINE:
        own = likeness.gist(unit.text) | likeness.gist(old)
        figures = set(re.findall(r"\d+", text)) <= set(re.findall(r"\d+", f"{unit.text} {old}"))
        keeps = len(likeness.gist(text) & own) >= 0.8 * len(own)
        intact = all(said[start:end] in text for said in (unit.text, old) for start, end in verbatim_spans(said))
        unfounded = not (likeness.gist(text) <= own and figures and keeps and intact and len(text) <= 800)
    else:
        unfounded = likeness.contradicts(unit.text, old) or likeness.adds_particulars(unit.text, old)
    return (
        replace(decision, action=CREATE, target=None)
        if unfounded
        else replace(decision, text=text * (action == REFINE))
    )


def _place(row: dict[str, Any], unit: Unit, plain: Place) -> Place:
    def named(value: Any) -> str:
        name = _plain(value)[:60]
        return name if terms(name) and set(terms(name)) <= set(terms(f"{unit.text} {unit.topic}")) else ""

    def kind(value: Any) -> str:
        return str(value) if value in ENTITY_KINDS else "thing"

    links = [link for link in _listed(row.get("links")) if isinstance(link, dict)][:4]
    relations = tuple(
        (_label(link.get("type"), " ") or "mentions", name, kind(link.get("kind")))
        for link in links
        if (name := named(link.get("name"))) and name.lower() not in ("user", "the user", "用户")
    )
    labels = [_label(tag, "-") for tag in _listed(row.get("tags"))[:3]]
    tags = tuple(tag for tag in labels if tag and tag not in (*KINDS, HABIT, PINNED) and not tag.isdigit())
    place, area, subject = replace(plain, tags=tags, relations=relations), row.get("area"), named(row.get("subject"))
    if area == "personal" and unit.trusted and not unit.speaker:
        return place if plain.area == area else replace(place, area=area, subject="about", kind="profile")
    if area == "procedure" and unit.trusted:
        return replace(place, area=area, subject=subject or unit.topic or "lessons", kind=area)
    if area == "wiki" and subject and subject.lower() not in ("user", "the user", "用户"):
        return replace(place, area=area, subject=subject, kind=kind(row.get("subject_kind")))
    return place


def _text_of(item: Line | Unit) -> str:
    return item.text if isinstance(item, Unit) else item.claim.text


def _whole(value: Any) -> int:
    return int(value) if re.fullmatch(r"[0-9]{1,6}", str(value)) else 0


def _plain(value: Any) -> str:
    return as_plain_text(clean(value)).lstrip("[") if isinstance(value, str) else ""


def _label(value: Any, between: str) -> str:
    return between.join(re.findall(r"[^\W_]+", _plain(value).lower())[:3])[:24].strip(" -")


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
