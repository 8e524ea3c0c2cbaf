"""The judge that asks a chat model. Of its answer, only choices and the statements' own words are used."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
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
    ClaimPlace,
    Decision,
    Judge,
    JudgeContext,
)
from remefs.dream.digest import AREAS, Digest
from remefs.dream.note import NoteLine
from remefs.dream.units import Unit
from remefs.memory.schemas import TEXT, array, as_list, choice, from_row, record
from remefs.memory.skills.skill import for_dream, listing
from remefs.memory.token_budget import TokenBudget
from remefs.models.chat import AtLimit, BadAnswer, Chat, TooMuch
from remefs.nlp.language import Language, Relation
from remefs.nlp.verbatim import verbatim_spans
from remefs.nlp.wording import gist, without_dates, without_speaker
from remefs.notes.claims import ACTIVE, ENDED, FORGOTTEN, HABIT, PINNED, Claim
from remefs.notes.encoding import clean
from remefs.notes.masks import without_keys
from remefs.notes.statements import KINDS, as_plain_text
from remefs.notes.terms import terms

_INSTRUCTIONS, _AS_OBJECTS, _AS_ROWS = files(__package__).joinpath("prompt.txt").read_text("utf-8").split("---\n")
_ROW = ("statement", "action", "area", "subject", "subject_kind", "tags", "confidence")
_DECISION = record(
    statement={"type": "integer"},
    action=choice(ACTIONS),
    target={"type": "integer"},
    also_ends=array({"type": "integer"}),
    closes=array({"type": "integer"}),
    text=TEXT,
    area=choice(AREAS),
    subject=TEXT,
    subject_kind=choice(ENTITY_KINDS),
    links=array(record(type=TEXT, name=TEXT, kind=choice(ENTITY_KINDS))),
    tags=array(TEXT),
    confidence={"type": "number"},
)
_SCHEMA = record(decisions=array(_DECISION))
_BATCH, _RECALLED, _MOST_KNOWN, _SHOWN = 10, 4, 24, 240
_OPEN_ITEMS = 4
"""The newest are always shown, since the news that one is done may share no word with it."""
_SURE = 0.5
_ANSWER_TOKENS = 2000


class ModelJudge:
    """Asks a chat model about what the `fallback` does not know already, and checks the answer."""

    takes_skills = True

    def __init__(
        self, chat: Chat, token_budget: TokenBudget, language: Language, fallback: Judge, *, room: int, waits: bool
    ) -> None:
        """A request has `room` times the size that a small model takes.

        Unless it `waits` at a limit, the `fallback` decides meanwhile.
        """
        self.batch_size = _BATCH * room
        self._room = room
        self._waits = waits
        self._chat = chat
        self._token_budget = token_budget
        self._language = language
        self._fallback = fallback
        self._answers: dict[str, Any] = {}
        self._shown: dict[tuple[str, ...], list[tuple[str, Claim]]] = {}
        """For the keys of a batch, the claims that the model was shown, each after its note's path."""

    def forget_answers(self) -> None:
        self._answers.clear()
        self._shown.clear()

    def decide(self, units: list[Unit], context: JudgeContext) -> list[Decision]:
        plain = dict(zip(units, self._fallback.decide(units, context), strict=True))
        asked = [unit for unit in units if plain[unit].action != CORROBORATE]
        try:
            judged = dict(zip(asked, self._judge(asked, plain, context) if asked else (), strict=True))
        except AtLimit:
            if self._waits:
                raise
            judged = {}
        return [judged.get(unit, plain[unit]) for unit in units]

    def _judge(self, units: list[Unit], plain: dict[Unit, Decision], context: JudgeContext) -> list[Decision]:
        known = self._known(units, context.digest)
        numbered: list[NoteLine | Unit] = [*known, *units]
        claims, news = _listed(known, 1) or ["(none)"], _listed(units, len(known) + 1)
        request = ["Claims:", *claims, "", "New statements:", *news]
        if skills := for_dream(context.skills, "\n".join(unit.text for unit in units)):
            request.append(f"\nSkills to apply:\n{without_keys(listing(skills))}")
        try:
            answer = self._ask("\n".join(request))
        except TooMuch:
            if len(units) == 1:
                raise
            half = len(units) // 2
            return self._judge(units[:half], plain, context) + self._judge(units[half:], plain, context)
        rows = answer.get("decisions") if isinstance(answer, dict) else answer
        rows = [from_row(row, _ROW) for row in rows] if isinstance(rows, list) else None
        if rows is None or not all(isinstance(row, dict) for row in rows):
            raise BadAnswer("the model's JSON is not a list of decisions")
        given = {_whole(row.get("statement")): row for row in rows}
        return [
            _checked(given[n], unit, numbered[: n - 1], plain[unit], self._language) if n in given else plain[unit]
            for n, unit in enumerate(units, len(known) + 1)
        ]

    def _known(self, units: list[Unit], digest: Digest) -> list[NoteLine]:
        """The claims to show. What search finds moves as the index catches up, so a retry shows the same ones again.

        Its prompt is then the same, and is not paid for twice, unless a person has changed or added one meanwhile.
        """
        batch, recalled = tuple(unit.key for unit in units), _recalled(units, digest)
        if (before := self._shown.get(batch)) is not None:
            found = [digest.find(path, claim.id, claim.text) for path, claim in before]
            same = [line for line, (_, claim) in zip(found, before, strict=True) if line and line.claim == claim]
            if len(same) == len(before) and all(line in same or line.claim.made for line in recalled):
                return same
        self._shown[batch] = [(line.note.path, line.claim) for line in recalled]
        return recalled

    def _ask(self, request: str) -> Any:
        if request not in self._answers:
            with self._token_budget.spending() as spent:
                instructions = _INSTRUCTIONS + (_AS_OBJECTS if self._chat.takes_schema else _AS_ROWS)
                most = _ANSWER_TOKENS * self._room
                self._answers[request] = self._chat.ask(instructions, request, _SCHEMA, most, spent)
        return self._answers[request]


def _recalled(units: list[Unit], digest: Digest) -> list[NoteLine]:
    """The active claims that bear on a batch, the oldest first."""
    most = _MOST_KNOWN * max(_BATCH, len(units)) // _BATCH
    recalled = [digest.recall(unit.text, _RECALLED, by_meaning=True) for unit in units]
    ranked = sorted(((n, line) for lines in recalled for n, line in enumerate(lines)), key=lambda pair: pair[0])
    known = list(dict.fromkeys(line for _, line in ranked if line.claim.status == ACTIVE))[:most]
    indexed = digest.lookup.claims(lambda claims: list(itertools.islice(claims.open_items(), _OPEN_ITEMS)))
    newest = [*digest.lines_at([(placed.path, placed.line) for placed in indexed]), *digest.touched]
    to_do = [line for line in newest if not line.gone and _is_open(line)][-_OPEN_ITEMS:]
    return sorted({*known, *to_do}, key=lambda x: (_day_of(x) or date.min, x.claim.minute, x.claim.text, x.note.path))


def _day_of(item: NoteLine | Unit) -> date | None:
    return item.day if isinstance(item, Unit) else item.claim.seen or item.claim.since


def _is_open(item: NoteLine | Unit) -> bool:
    if isinstance(item, Unit):
        return item.kind == "open-item" and not item.box.strip()
    return item.claim.kind == "open-item" and item.claim.status == ACTIVE and not item.claim.box.strip()


def _listed(items: Sequence[NoteLine | Unit], first: int) -> list[str]:
    """A day is given where it changes."""
    lines, above = [], ""
    for n, item in enumerate(items, first):
        day, text = str(_day_of(item) or "undated"), without_keys(_text_of(item))[:_SHOWN]
        label = f"({day}, open item) " if _is_open(item) else f"({day}) " if day != above or text[:1] == "(" else ""
        lines.append(f"[{n}] {label}{text}")
        above = day
    return lines


def _checked(
    row: dict[str, Any], unit: Unit, earlier: list[NoteLine | Unit], plain: Decision, language: Language
) -> Decision:
    """The row's action, with the further claims that it ends or closes."""
    decision = _action(row, unit, earlier, plain, language)
    if decision is plain or not unit.trusted:
        return decision

    def listed(field: str) -> list[NoteLine | Unit]:
        numbers = dict.fromkeys(map(_whole, as_list(row.get(field))))
        items = (earlier[n - 1] for n in numbers if 0 < n <= len(earlier))
        return [x for x in items if (_day_of(x) or date.min) <= unit.day]

    closes = tuple(filter(_is_open, listed("closes")))
    others = [line for line in listed("also_ends") if line is not decision.target and line not in closes]
    relations = language.relate([(unit.text, _text_of(line)) for line in others])
    ends = tuple(line for line, found in zip(others, relations, strict=True) if Relation.COMPATIBLE not in found)
    if decision.confidence < _SURE:
        return replace(decision, challenges=ends)
    if (closes or ends) and (decision.action == SKIP or decision.target in closes):
        # The statement is the evidence that they have ended, and an item that is done is ticked, not struck out.
        decision = replace(decision, action=CREATE, target=None, text="")
    return replace(decision, also_ends=ends, closes=closes)


def _action(
    row: dict[str, Any], unit: Unit, earlier: list[NoteLine | Unit], plain: Decision, language: Language
) -> Decision:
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
    (relation,) = language.relate([(unit.text, old)])
    if action in (CORRECT, INVALIDATE):
        unfounded = Relation.COMPATIBLE in relation
    elif action == REFINE:
        own = gist(unit.text) | gist(old)
        figures = set(re.findall(r"\d+", text)) <= set(re.findall(r"\d+", f"{unit.text} {old}"))
        keeps = len(gist(text) & own) >= 0.8 * len(own)
        intact = all(said[start:end] in text for said in (unit.text, old) for start, end in verbatim_spans(said))
        unfounded = not (gist(text) <= own and figures and keeps and intact and len(text) <= 800)
    else:
        unfounded = Relation.CONTRADICTS in relation or _adds_particulars(unit.text, old, language)
    if unfounded:
        return replace(decision, action=CREATE, target=None)
    if action == INVALIDATE:
        return replace(decision, place=replace(decision.place, tags=(*decision.place.tags, ENDED)))
    return replace(decision, text=text) if action == REFINE else decision


def _adds_particulars(text: str, known: str, language: Language) -> bool:
    """Whether it has a figure or a name that `known` lacks."""
    figures = set(re.findall(r"\d+", without_dates(text))) - set(re.findall(r"\d+", known))
    names = filter(None, (language.subject(text), *language.names(without_speaker(text))))
    return bool(figures) or any(name.lower() not in known.lower() for name in names)


def _place(row: dict[str, Any], unit: Unit, plain: ClaimPlace) -> ClaimPlace:
    def named(value: Any) -> str:
        name = _plain(value)[:60]
        return name if terms(name) and set(terms(name)) <= set(terms(f"{unit.text} {unit.topic}")) else ""

    def kind(value: Any) -> str:
        return str(value) if value in ENTITY_KINDS else "thing"

    links = [link for link in as_list(row.get("links")) if isinstance(link, dict)][:4]
    relations = tuple(
        (_label(link.get("type"), " ") or "mentions", name, kind(link.get("kind")))
        for link in links
        if (name := named(link.get("name"))) and name.lower() not in ("user", "the user", "用户")
    )
    labels = [_label(tag, "-") for tag in as_list(row.get("tags"))[:3]]
    tags = tuple(tag for tag in labels if tag and tag not in (*KINDS, HABIT, PINNED, FORGOTTEN) and not tag.isdigit())
    # Whether it only ends something is the model's to say, by its action.
    tags = tuple(tag for tag in dict.fromkeys((*plain.tags, *tags)) if tag != ENDED)
    place, area, subject = replace(plain, tags=tags, relations=relations), row.get("area"), named(row.get("subject"))
    if area == "personal" and unit.trusted and not unit.speaker:
        return place if plain.area == area else replace(place, area=area, subject="about", kind="profile")
    if area == "procedure" and unit.may_teach:
        return replace(place, area=area, subject=subject or unit.topic or "lessons", kind=area)
    if area == "wiki" and subject and subject.lower() not in ("user", "the user", "用户"):
        return replace(place, area=area, subject=subject, kind=kind(row.get("subject_kind")))
    return place


def _text_of(item: NoteLine | Unit) -> str:
    return item.text if isinstance(item, Unit) else item.claim.text


def _whole(value: Any) -> int:
    return int(value) if re.fullmatch(r"[0-9]{1,6}", str(value)) else 0


def _plain(value: Any) -> str:
    return as_plain_text(clean(value)).lstrip("[") if isinstance(value, str) else ""


def _label(value: Any, between: str) -> str:
    return between.join(re.findall(r"[^\W_]+", _plain(value).lower())[:3])[:24].strip(" -")
