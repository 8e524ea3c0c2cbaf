"""Put dates in the place of words such as "yesterday". Pure."""

import re
from datetime import date, timedelta

from remefs.nlp.verbatim import rewritten
from remefs.nlp.verbs import ADVERB, is_past
from remefs.notes.periods import Period, find_periods
from remefs.notes.terms import is_unspaced
from remefs.patterns import regex

TIME_WORDS = regex(
    r"\b(?:yesterday|today|tonight|tomorrow|last|next|ago|since|recently|lately|just|weekend|week|month|years?"
    r"|(?:mon|tues|wednes|thurs|fri|satur|sun)days?)\b|[昨今明前后][天晚年]|[上下这]个?(?:周|星期|月)|周[一二三四五六日末]|最近"
    r"|去年|[月年][底初末]",
    re.IGNORECASE,
)
_HAS_A_PREPOSITION = regex(r"\b(?:on|in|since|until|from|by|for|of|before|after) $", re.IGNORECASE)
_EITHER_WAY = regex(r"this (?!week$|month|year)", re.IGNORECASE)
_CLAUSE_END = regex(r"[.,;:!?\n]| [-–—] |\b(?:and|but|so|because|as|though)\b", re.IGNORECASE)
# "I booked a table for this Saturday" is in the past tense, and the day is still to come.
_LOOKS_AHEAD = regex(
    r"\b(?:will|won't|would|can|am|is|are|going to|gonna|meant|due|said|told|thought|tickets?|signed up|(?:book|plann"
    r"|schedul|arrang|decid|agre|promis|want|hop|suppos|invit|ask|intend|offer|reserv|cancell?|postpon)(?:ed|ing))\b"
    r"|['’](?:ll|m|re|d)\b|\b(?:for|until|till|by|to|from|before) \0",
    re.IGNORECASE,
)
_SUBJECTS_VERB = regex(rf"\b(?:i|we|he|she|they)(?: {ADVERB}\b)* ([a-z']+)")


def with_dates(text: str, day: date) -> str:
    return rewritten(text, lambda words: _dated(words, day))


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def _dated(text: str, day: date) -> str:
    for period in reversed([_in_its_tense(period, text, day) for period in find_periods(text, day)]):
        if period.relative:
            words = _spelled(period, is_unspaced(text[period.end - 1]))
            if _HAS_A_PREPOSITION.search(text[: period.start]) or text[period.end : period.end + 2] == "'s":
                words = words.partition(" ")[2] or words
            elif re.search(r"(?:^|[.!?] )$", text[: period.start]):
                words = capitalised(words)
            text = text[: period.start] + words + text[period.end :]
    return text


def _in_its_tense(period: Period, text: str, day: date) -> Period:
    """In the past tense, "this Saturday" and "this weekend" are the ones just gone."""
    if period.first <= day or not _EITHER_WAY.match(text[period.start : period.end]):
        return period
    before = _CLAUSE_END.split(text[: period.start])[-1]
    after = _CLAUSE_END.split(text[period.end :] if before.strip() else text[period.end :].lstrip(","), maxsplit=1)[0]
    clause = f"{before}\0{after}".lower().replace("’", "'")
    # With no pronoun to point at the verb, it is among the first words.
    verbs = (
        _SUBJECTS_VERB.findall(clause)[-1:]
        or re.findall(r"[a-z']+", re.sub(r"\b(?:an?|the|my|our) \w+", "", clause))[:2]
    )
    if _LOOKS_AHEAD.search(clause) or not any(map(is_past, verbs)):
        return period
    return period._replace(first=period.first - timedelta(7), last=period.last - timedelta(7))


def _spelled(period: Period, chinese: bool) -> str:
    first, last = period.first, period.last
    days = (last - first).days + 1
    if days == 1:
        return f" {first} " if chinese else f"on {first}"
    if (first.month, first.day, last.month, last.day) == (1, 1, 12, 31) and first.year == last.year:
        return f"{first.year}年" if chinese else f"in {first.year}"
    if first.day == 1 and 28 <= days <= 31:
        return f"{first.year}年{first.month}月" if chinese else f"in {first:%Y-%m}"
    if days in (2, 7):
        lead = "on the weekend of" if days == 2 else "in the week of"
        return f" {first} 那{'个周末' if days == 2 else '一周'}" if chinese else f"{lead} {first}"
    return f" {first} 至 {last} " if chinese else f"from {first} to {last}"
