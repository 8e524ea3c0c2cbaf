"""The writer that asks a chat model, and keeps only what the cited lines bear out."""

from collections.abc import Callable
from importlib.resources import files
from typing import Any

from remefs.memory.allowance import Allowance
from remefs.memory.drafts import Statement, Topic
from remefs.memory.schemas import TEXT, array, choice, record
from remefs.memory.sources import Remark
from remefs.memory.standalone import with_dates
from remefs.memory.support import BORNE_OUT, is_borne_out, share
from remefs.models.chat import BadAnswer, Chat, TooMuch
from remefs.notes.encoding import clean
from remefs.notes.masks import Mask
from remefs.notes.statements import KINDS

_INSTRUCTIONS = files(__package__).joinpath("cards_prompt.txt").read_text("utf-8")
_ANSWER_TOKENS = 1500
_MOST_CARDS, _MOST_STATEMENTS, _LONGEST = 12, 30, 600
_WITHOUT_KEYS = Mask(["key"])

_STATEMENT = record(text=TEXT, kind=choice(KINDS), lines=array({"type": "integer"}))
_SCHEMA = record(
    cards=array(
        record(topic=TEXT, description=TEXT, keywords=array(TEXT), tags=array(TEXT), statements=array(_STATEMENT))
    )
)


class ModelWriter:
    span_size = 5000  # With the instructions and the answer, it fits a context of 4,000 tokens.

    def __init__(self, chat: Chat, allowance: Allowance, known_about: Callable[[str], list[str]]) -> None:
        """`known_about` gives statements that the vault already has about a text."""
        self.name = chat.name
        self._chat = chat
        self._allowance = allowance
        self._known_about = known_about

    def write(self, span: list[Remark]) -> list[Topic]:
        try:
            with self._allowance.spending() as spent:
                answer = self._chat.ask(_INSTRUCTIONS, self._request(span), _SCHEMA, _ANSWER_TOKENS, spent)
        except TooMuch:
            if len(span) == 1:
                raise
            return self.write(span[: len(span) // 2]) + self.write(span[len(span) // 2 :])
        cards = answer.get("cards") if isinstance(answer, dict) else answer
        if not isinstance(cards, list) or not all(
            isinstance(c, dict) and isinstance(c.get("statements"), list) for c in cards
        ):
            raise BadAnswer("the model's JSON is not a list of cards")
        topics = [topic for card in cards[:_MOST_CARDS] if (topic := _topic(card, span))]
        if cards and not topics:
            raise BadAnswer("no statement of the model's is borne out by the lines that it cites")
        return topics

    def _request(self, span: list[Remark]) -> str:
        kind, day = "conversation" if span[0].speaker else "document", span[0].day
        known = self._known_about(" ".join(remark.text for remark in span))
        lines = [
            f"[{n}] {r.speaker + ': ' if r.speaker else ''}{' '.join(r.text.split())}" for n, r in enumerate(span, 1)
        ]
        already = ["Already known:", *(f"- {_WITHOUT_KEYS(text)[:150]}" for text in known), ""] if known else []
        return "\n".join([*already, f"A {kind} of {day:%A} {day}:", *lines])


def _topic(card: dict[str, Any], span: list[Remark]) -> Topic | None:
    statements = tuple(found for given in card["statements"][:_MOST_STATEMENTS] if (found := _statement(given, span)))
    if not statements:
        return None
    keywords, tags = (_words(card.get(key)) for key in ("keywords", "tags"))
    description = _line(card.get("description"))
    # A description cites nothing, so it must keep to the statements.
    if share(description, " ".join(statement.text for statement in statements)) < BORNE_OUT / 2:
        description = statements[0].text
    return Topic(_line(card.get("topic")) or " ".join(keywords[:3]), description[:200], keywords, tags, statements)


def _statement(given: Any, span: list[Remark]) -> Statement | None:
    if not isinstance(given, dict) or not isinstance(numbers := given.get("lines"), list) or not numbers:
        return None
    numbers = [int(n) if isinstance(n, str) and n.isdecimal() and len(n) < 9 else n for n in numbers]
    if not all(type(n) is int and 1 <= n <= len(span) for n in numbers):
        return None
    cited = sorted(set(numbers))[:5]
    evidence, day = tuple(span[n - 1] for n in cited), span[0].day
    text = with_dates(_line(given.get("text")), day)
    if not 0 < len(text) <= _LONGEST or "[key]" in text or not is_borne_out(text, span, [n - 1 for n in cited]):
        return None
    kind = str(given.get("kind")).lower().replace("_", "-").replace(" ", "-")
    return Statement(text, kind if kind in KINDS and (span[0].speaker or kind == "event") else "fact", evidence)


def _line(value: Any) -> str:
    return _WITHOUT_KEYS(" ".join(clean(value).split())) if isinstance(value, str) else ""


def _words(value: Any) -> tuple[str, ...]:
    return tuple(
        dict.fromkeys(word[:40] for item in (value if isinstance(value, list) else [])[:8] if (word := _line(item)))
    )
