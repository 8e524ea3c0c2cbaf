"""Put dates in the place of words such as "yesterday". Pure."""

import re
from datetime import date

from remefs.nlp.verbatim import rewritten
from remefs.notes.periods import Period, find_periods
from remefs.notes.terms import is_unspaced

TIME_WORDS = re.compile(
    r"\b(?:yesterday|today|tonight|tomorrow|last|next|ago|since|recently|lately|just|weekend|week|month|years?"
    r"|(?:mon|tues|wednes|thurs|fri|satur|sun)days?)\b|[昨今明前后][天晚年]|[上下这]个?(?:周|星期|月)|周[一二三四五六日末]|最近"
    r"|去年|[月年][底初末]",
    re.IGNORECASE,
)
_HAS_A_PREPOSITION = re.compile(r"\b(?:on|in|since|until|from|by|for|of|before|after) $", re.IGNORECASE)


def with_dates(text: str, day: date) -> str:
    return rewritten(text, lambda words: _dated(words, day))


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def _dated(text: str, day: date) -> str:
    for period in reversed(find_periods(text, day)):
        if period.relative:
            words = _spelled(period, is_unspaced(text[period.end - 1]))
            if _HAS_A_PREPOSITION.search(text[: period.start]) or text[period.end : period.end + 2] == "'s":
                words = words.partition(" ")[2] or words
            elif re.search(r"(?:^|[.!?] )$", text[: period.start]):
                words = capitalised(words)
            text = text[: period.start] + words + text[period.end :]
    return text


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
