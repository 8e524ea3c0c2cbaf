"""The extractor that asks a chat model, and keeps only what the cited lines bear out."""

import re
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

from remefs.capture.neighbours import Neighbours
from remefs.capture.spans import Span, clipped
from remefs.memory.cards import CardDraft, Refused, Statement
from remefs.memory.schemas import TEXT, array, as_line, as_list, choice, from_row, record
from remefs.memory.skills.skill import Skill, listing
from remefs.memory.sources import Remark
from remefs.memory.token_budget import TokenBudget
from remefs.models.chat import BadAnswer, Chat, TooMuch
from remefs.nlp.dating import with_dates
from remefs.nlp.language import Language
from remefs.nlp.quotations import find_quotation
from remefs.nlp.support import BORNE_OUT, is_about_the_user, objection, share
from remefs.nlp.voice import own_sentences
from remefs.notes.masks import without_keys
from remefs.notes.statements import KINDS

_INSTRUCTIONS, _AS_OBJECTS, _AS_ROWS = files(__package__).joinpath("cards_prompt.txt").read_text("utf-8").split("---\n")
_ROW = ("lines", "quote", "text", "kind")
_ANSWER_TOKENS = 1500
_EARLIER = 560
"""Bytes. With a span of the default size, the skills and the answer, a request fits a context of 4,000 tokens."""
_MOST_CARDS, _MOST_STATEMENTS, _LONGEST = 12, 30, 600
_KNOWN = 120
"""Bytes of each statement that is shown as known."""

_STATEMENT = record(lines=array({"type": "integer"}), quote=TEXT, text=TEXT, kind=choice(KINDS))
_CARD = record(topic=TEXT, description=TEXT, keywords=array(TEXT), tags=array(TEXT), statements=array(_STATEMENT))
_SCHEMA = record(cards=array(_CARD))


@dataclass
class ModelExtractor:
    """Has a chat model write the statements in its own words."""

    chat: Chat
    token_budget: TokenBudget
    neighbours: Neighbours
    language: Language
    span_bytes: int
    room: int
    """An answer may have so many times the size that a small model gives."""
    metered = takes_skills = True
    verbatim = False

    def __post_init__(self) -> None:
        self.name = self.chat.name

    def extract(self, span: Span, skills: list[Skill]) -> list[CardDraft]:
        instructions = _INSTRUCTIONS + (_AS_OBJECTS if self.chat.takes_schema else _AS_ROWS)
        instructions += f"\nSkills to apply:\n{without_keys(listing(skills))}" if skills else ""
        span = Span(span.remarks, clipped(span.earlier, _EARLIER))
        try:
            with self.token_budget.spending() as spent:
                answer = self.chat.ask(instructions, self._request(span), _SCHEMA, _ANSWER_TOKENS * self.room, spent)
        except TooMuch:
            if not (half := len(span.remarks) // 2):
                raise
            first, rest = span.remarks[:half], span.remarks[half:]
            return self.extract(Span(first, span.earlier), skills) + self.extract(Span(rest, first[-2:]), skills)
        cards = answer.get("cards") if isinstance(answer, dict) else answer
        if not isinstance(cards, list) or not all(
            isinstance(c, dict) and isinstance(c.get("statements"), list) for c in cards
        ):
            raise BadAnswer("the model's JSON is not a list of cards")
        topics = [_topic(card, span, self.language, fits=n < _MOST_CARDS * self.room) for n, card in enumerate(cards)]
        refused = [refusal for topic in topics for refusal in topic.refused]
        if refused and not any(topic.statements for topic in topics):
            raise BadAnswer(f"no statement of the model's is borne out by the lines that it cites ({refused[0]})")
        return topics

    def _request(self, span: Span) -> str:
        kind, day = "conversation" if span.remarks[0].speaker else "document", span.remarks[0].day
        known = self.neighbours.known_about(" ".join(remark.text for remark in span.remarks))
        lines = [
            f"[{n}] {r.speaker + ': ' if r.speaker else ''}{' '.join(r.text.split())}"
            for n, r in zip(_places(span), [*span.earlier, *span.remarks], strict=True)
        ]
        if span.earlier:
            lines.insert(0, "(Lines below 0 are on cards already. Cite one only together with a new line.)")
        shown = [f"- ({said}) {without_keys(text).encode()[:_KNOWN].decode(errors='ignore')}" for said, text in known]
        already = ["Already known:", *shown, ""] if known else []
        return "\n".join([*already, f"A {kind} of {day:%A} {day}:", *lines])


def _places(span: Span) -> dict[int, int]:
    """From a line's number to its place among the earlier remarks and the new ones."""
    return {n: place for place, n in enumerate([*range(-len(span.earlier), 0), *range(1, len(span.remarks) + 1)])}


def _numbers(given: Any) -> list[int]:
    """The lines that a statement cites; none if any is no number."""
    lines = as_list(given.get("lines")) if isinstance(given, dict) else []
    numbers = [int(n) if isinstance(n, str) and re.fullmatch(r"-?\d{1,8}", n) else n for n in lines]
    return numbers if all(type(n) is int for n in numbers) else []


def _topic(card: dict[str, Any], span: Span, language: Language, *, fits: bool) -> CardDraft:
    """It may have no statements, and then makes no card."""
    checked = [
        item
        for n, given in enumerate(from_row(row, _ROW) for row in card["statements"])
        if not _only_repeats(given, span)
        for item in _checked(given, span, language, fits=fits and n < _MOST_STATEMENTS)
    ]
    statements = tuple(item for item in checked if isinstance(item, Statement))
    refused = tuple(item for item in checked if isinstance(item, Refused))
    if not statements:
        return CardDraft("", "", (), (), (), refused)
    keywords, tags = (_words(card.get(key)) for key in ("keywords", "tags"))
    description = as_line(card.get("description"))
    # A description cites nothing, so it must keep to the statements.
    if share(description, " ".join(statement.text for statement in statements)) < BORNE_OUT / 2:
        description = statements[0].text
    title = as_line(card.get("topic")) or " ".join(keywords[:3])
    return CardDraft(title, description[:200], keywords, tags, statements, refused)


def _only_repeats(given: Any, span: Span) -> bool:
    """A statement about the earlier lines alone is on a card already, so nothing is lost with it."""
    return bool(span.earlier) and max(_numbers(given), default=0) < 0


def _checked(given: Any, span: Span, language: Language, *, fits: bool) -> list[Statement | Refused]:
    """The statement; or its refusal, perhaps with the source's own sentence in its place."""
    numbers, places, seen = _numbers(given), _places(span), [*span.earlier, *span.remarks]
    if not numbers or not all(n in places for n in numbers):
        return [Refused(span.remarks[0].anchor, "it cites no line that exists")]
    named = sorted({places[n] for n in numbers})[:5]
    # A correction means nothing without what it corrects, whether or not the model cited that.
    cited = list(dict.fromkeys([*named, *(found[0] for n in named if (found := language.corrected(seen, n)))]))
    evidence, day = tuple(seen[n] for n in cited), seen[0].day
    text = with_dates(as_line(given.get("text")), day)
    quote = given["quote"] if isinstance(given.get("quote"), str) else ""
    if not fits:
        why = "the answer has too many statements"
    elif not 0 < len(text) <= _LONGEST:
        why = f"it is empty, or longer than {_LONGEST} characters"
    elif "[key]" in text:
        why = "it holds a secret"
    elif is_about_the_user(text) and all(remark.by_machine for remark in evidence):
        why = "it speaks for the user, and cites no line of theirs"
    else:
        why = objection(text, quote, seen, cited)
    if why:
        own_words = _as_said(quote, [r for r in evidence if r in span.remarks], language) if fits else []
        return [Refused(seen[named[-1]].anchor, why), *own_words]
    kind = str(given.get("kind")).lower().replace("_", "-").replace(" ", "-")
    return [Statement(text, kind if kind in KINDS and (seen[0].speaker or kind == "event") else "fact", evidence)]


def _as_said(quote: str, cited: list[Remark], language: Language) -> list[Statement]:
    """The sentence that a person's quotation is from, so that a good paraphrase that fails a check loses no fact."""
    for remark in (remark for remark in cited if remark.speaker and not remark.by_machine):
        for sentence in own_sentences(remark.text):
            parts = find_quotation(quote, [sentence])
            if not parts or any(part.is_borrowed or part.only_supposes("") for part in parts):
                continue
            text = as_line(language.standalone(sentence, remark.speaker, remark.day))
            if len(text) <= _LONGEST and "[key]" not in text and language.worth([sentence])[0]:
                return [Statement(text, language.kinds([sentence])[0], (remark,))]
    return []


def _words(value: Any) -> tuple[str, ...]:
    return tuple(dict.fromkeys(word[:40] for item in as_list(value)[:8] if (word := as_line(item))))
