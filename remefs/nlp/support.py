"""Whether the lines that a statement cites bear it out: its words, figures, dates and denials. Pure."""

import re
from collections.abc import Sequence
from datetime import date

from remefs.nlp.dating import TIME_WORDS, with_dates
from remefs.nlp.language import Turn
from remefs.nlp.text import content_terms
from remefs.notes.periods import find_periods
from remefs.notes.terms import terms

BORNE_OUT = 0.5
_WEEKDAY = re.compile(r"(?:mon|tues|wednes|thurs|fri|satur|sun)day|(?:周|星期)[一二三四五六日天]", re.IGNORECASE)
_CLAUSE = re.compile(r"[.,;:!?\n，。；！？]|\b(?:but|and|so|because)\b|但")
_ISO_DATE = re.compile(r"\d{4}-\d\d(?:-\d\d)?")
_DENIAL = re.compile(r"\b(?:not|never|no longer)\b|n[’']t\b|[不没]", re.IGNORECASE)
_ANY_DENIAL = re.compile(
    rf"{_DENIAL.pattern}|\b(?:no|cannot|without|stop\w*|quit|hate|dislike|avoid\w*|too|allergic)\b|[别无太]",
    re.IGNORECASE,
)
_OF_ANY_STATEMENT = frozenset(terms("user assistant prefers said says wants plans 用户 助手"))


def is_borne_out(text: str, span: Sequence[Turn], cited: list[int]) -> bool:
    """`cited` are places in `span`."""
    day, own = span[0].day, "\n".join(span[n].text for n in cited)
    # A short answer is read with the question before it.
    nearby = [turn for n in cited for turn in span[max(0, n - 1) : n + 1]]
    around = " ".join(f"{r.speaker} {r.text} {with_dates(r.text, day)} {day}" for r in nearby)
    figures = set(re.findall(r"\d+", _ISO_DATE.sub("", text)))
    return (
        share(text, around) >= BORNE_OUT
        and (share(text, own) > 0 or len(content_terms(own)) <= 3)
        and figures <= {digits.lstrip(zeros) for digits in re.findall(r"\d+", around) for zeros in ("", "0")}
        and all(found in around or _may_be_meant(found, nearby, day) for found in _ISO_DATE.findall(text))
        and not (_DENIAL.search(text) and not _ANY_DENIAL.search(around))
        and not _drops_a_denial(text, own)
    )


def share(text: str, source: str) -> float:
    """How much of what `text` is about is in `source`."""
    wanted = set(content_terms(_ISO_DATE.sub("", text))) - _OF_ANY_STATEMENT
    return len(wanted.intersection(terms(source))) / len(wanted) if wanted else 0.0


def _may_be_meant(written: str, turns: Sequence[Turn], day: date) -> bool:
    """A date or a month is in a period that the turns name, or near their day if their words are vague."""
    for turn in turns:
        periods = find_periods(turn.text, day)
        if any(str(p.first)[: len(written)] <= written <= str(p.last)[: len(written)] for p in periods):
            return True
        # A bare weekday may look back or ahead.
        is_vague = _WEEKDAY.search(turn.text) or (not periods and TIME_WORDS.search(turn.text))
        if is_vague and abs(int(written[:4]) - day.year) <= 1:
            return True
    return False


def _drops_a_denial(text: str, source: str) -> bool:
    """Whether the clause that it is closest to denies the very word that it affirms."""
    if _ANY_DENIAL.search(text):
        return False
    wanted = set(terms(text))
    closest = max(_CLAUSE.split(source), key=lambda c: (len(wanted.intersection(terms(c))), not _DENIAL.search(c)))
    return any(wanted.intersection(terms(closest[denial.end() :])[:1]) for denial in _DENIAL.finditer(closest))
