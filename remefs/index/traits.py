"""What kind of passage each is, as bits that ranking can use without reading its text."""

import re
from collections import Counter

from remefs.notes import scanning
from remefs.notes.terms import terms
from remefs.patterns import regex

SPOKEN, ASKS, SUPERSEDED, NAMES_ONE, NAMES_SEVERAL, TELLS_WHEN, FIRST_PERSON = (1 << bit for bit in range(7))
CLAIM, ECHO, PROPERTIES = 1 << 7, 1 << 8, 1 << 9
CLOCK_SHIFT = 16
"""The bits from here up hold 1 plus the minute of the day at which a message was sent."""

_SPEAKER = regex(r"[-*\s]{0,4}([A-Z][\w.'-]*(?: [A-Z][\w.'-]*){0,2}|user|assistant|[^\x00-\x7f：]{1,6})\**[:：]")
_WITHDRAWN = regex(
    r"^[-*+>\s]*(?:\d+[.)] )?(?:\[.\] )?~~(?:(?!~~).)*~~[.。\s]*(?:\[\[[^\]]*\]\]\s*|\^[\w-]+\s*)*$"
    r"|\bstatus:: ?(?:superseded|expired)",
    re.IGNORECASE | re.DOTALL,
)
_TIMES = frozenset(
    terms("yesterday today tonight tomorrow last next ago since recently just week weekend month year")
    + terms("monday tuesday wednesday thursday friday saturday sunday")
    + ["昨天", "今天", "明天", "前天", "上周", "下周", "周末", "个月", "去年", "今年", "最近"]
)
_FIRST_PERSON = frozenset([*terms("I my me we our"), "我"])
_TELLING = dict.fromkeys(_TIMES, bytes([TELLS_WHEN])) | dict.fromkeys(_FIRST_PERSON, bytes([FIRST_PERSON]))
_TRAITS_OF_TERMS = scanning.Chunks(lambda term: ("", _TELLING.get(term, b"")))
_TURNS = 3


def speakers(texts: list[str]) -> list[str | None]:
    """Who says each passage, if they are a conversation. One `Note:` among paragraphs is no speaker."""
    labels = [match[1] if (match := _SPEAKER.match(text)) else None for text in texts]
    turns = Counter(filter(None, labels))
    talk = len(turns) > 1 and max(turns.values()) >= min(_TURNS, len(texts) // 2) and 2 * turns.total() > len(texts)
    return labels if talk and 2 * len(turns) <= max(4, turns.total()) else [None] * len(texts)


def speaker_term(name: str) -> str:
    """Indexed beside a conversation's words, so that a question can tell a speaker's name from any other."""
    return "".join(terms(name)[:1]) + ":"


def traits_of(text: str, words: str) -> int:
    """`words` are its terms."""
    traits, names = 0, scanning.count_names(text)
    for trait in _TRAITS_OF_TERMS.map(words)[1]:
        traits |= trait
    if names:
        traits |= NAMES_ONE | NAMES_SEVERAL if names > 2 else NAMES_ONE
    if "?" in text or "？" in text:
        traits |= ASKS
    if ("~~" in text or "::" in text) and _WITHDRAWN.search(text):
        traits |= SUPERSEDED
    return traits
