"""Spans of days that a question or a passage speaks of, in English and Chinese."""

import re
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from typing import NamedTuple

from remefs.notes.dates import MONTH, MONTHS, locate_date, month_span
from remefs.patterns import regex

Span = tuple[date, date]


class Period(NamedTuple):
    """The days that some words in a text refer to."""

    first: date
    last: date
    start: int
    end: int
    """Where its words are in the text."""
    relative: bool
    """It was counted from the day on which it was said."""


_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()
_SHORT_WEEKDAYS = r"mon|tues?|wed|thur?s?|fri|sat|sun"
_COUNTS = {"a": 1, "an": 1, "a couple of": 2, "a couple": 2, "a few": 3, "few": 3, "几": 3, "两": 2}
_COUNTS |= dict(
    zip("one two three four five six seven eight nine ten eleven twelve".split(), range(1, 13), strict=True)
)
_DIGITS = "一二三四五六七八九"
_TENS = ("十", *(f"{digit}十" for digit in _DIGITS[1:]))
_COUNTS |= {word: n for n, word in enumerate(ten + one for ten in ("", *_TENS) for one in ("", *_DIGITS)) if n}
_COUNT = r"\d{1,3}|" + "|".join(sorted(filter(str.isascii, _COUNTS), key=len, reverse=True))
_NUMBER = rf"(?<![\d十百{_DIGITS}])(\d{{1,3}}|[{_DIGITS}]?十[{_DIGITS}]?|[几两{_DIGITS}]) ?"
_DAYS = {"day before yesterday": -2, "day after tomorrow": 2, "yesterday": -1, "last night": -1, "tomorrow": 1}
_DAYS |= dict.fromkeys(
    ("today", "tonight", "this morning", "this afternoon", "this evening", "今天", "今晚", "今早"), 0
)
_DAYS |= {"大前天": -3, "前天": -2, "昨天": -1, "昨晚": -1, "昨日": -1, "明天": 1, "明晚": 1, "大后天": 3, "后天": 2}
_STEPS = {"last": -1, "this past": -1, "previous": -1, "this": 0, "next": 1, "上上": -2, "上": -1, "下下": 2, "下": 1}
_STEPS |= {"这": 0, "本": 0, "前": -2, "去": -1, "今": 0, "明": 1}
_UNITS = {"天": "day", "周": "week", "星期": "week", "礼拜": "week", "周末": "weekend", "月": "month", "年": "year"}
_LENGTHS = {"week": 7, "month": 31, "year": 365}
_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
_YEAR = r"((?:19|20)\d\d)"
_WORD, _DIGIT, _CHINESE_TIME = regex("[a-z]+"), regex("[0-9]"), regex("[天晚早日周期拜月年]")
_A_DIGIT, _CHINESE = "<digit>", "<chinese>"
_NARROW = str.maketrans("０１２３４５６７８９\n\xa0\u3000", "0123456789   ")
_OTHER_WORDS = regex("[目之以当提]前(?=[天年])|[然以之最]后(?=天)|[说证聪]明(?=[天年])|过去(?=年)|[马晚早]上(?=[周月])")
"""Their last character and the next look like a time: `目前天气` is not `前天`."""


def find_periods(text: str, today: date) -> list[Period]:
    """In the order of the text. `today` is the day on which it was written or asked."""
    found: list[Period] = []
    rest = _OTHER_WORDS.sub("\0\0", text[:2000].translate(_NARROW))
    while len(found) < 8 and (dated := locate_date(rest)):
        found.append(Period(dated[0], dated[0], *dated[1].span(), False))
        rest = _blank(rest, dated[1])
    cues = _cues(rest)
    for pattern, read, relative in [rule for needed, rule in _RULES if not cues.isdisjoint(needed)] if cues else ():
        for match in pattern.finditer(rest):
            try:
                found.append(Period(*read(match, today), *match.span(), relative))
                rest = _blank(rest, match)
            except (ValueError, OverflowError, KeyError):
                continue
    return sorted(found, key=lambda period: period.start)


def _cues(text: str) -> set[str]:
    """What in the text a rule may need. Few texts are worth a look by more than two or three rules."""
    cues = _CUES.intersection(_WORD.findall(text.lower()))
    if _DIGIT.search(text):
        cues.add(_A_DIGIT)
    return {*cues, _CHINESE} if _CHINESE_TIME.search(text) else cues


def _blank(text: str, match: re.Match[str]) -> str:
    return text[: match.start()] + "\0" * len(match[0]) + text[match.end() :]


def _shift(today: date, unit: str, by: int) -> Span:
    unit = _UNITS.get(unit, unit.lower())
    monday = today - timedelta(today.weekday() - 7 * by)
    if unit == "day":
        return today + timedelta(by), today + timedelta(by)
    if unit.startswith("week"):
        return monday + timedelta(5 if unit == "weekend" else 0), monday + timedelta(6)
    if unit == "month":
        year, month = divmod(today.year * 12 + today.month - 1 + by, 12)
        return month_span(year, month + 1)
    return date(today.year + by, 1, 1), date(today.year + by, 12, 31)


def _count(word: str) -> int:
    return int(word) if word.isdigit() else _COUNTS[word.lower()]


def _weekday(match: re.Match[str], today: date) -> Span:
    """`last Friday` is the one before today, and `next Friday` the one after."""
    wanted = next(n for n, name in enumerate(_WEEKDAYS) if name.startswith(match[2].lower()[:3]))
    step, ahead = _STEPS[match[1].lower()], (wanted - today.weekday()) % 7
    return _shift(today, "day", ahead - 7 if step < 0 else ahead or 7 * step)


def _chinese_weekday(match: re.Match[str], today: date) -> Span:
    day = _shift(today, "week", _STEPS[match[1]])[0] + timedelta(min(6, "一二三四五六日天".index(match[2])))
    return day, day


def _month(name: str, year: str | int | None, today: date, day: str | None = None) -> Span:
    """With no year, it is the last time that it came round, or this month."""
    month = MONTHS.get(name.lower()) or _count(name)
    number = int(year) if year else today.year - (month > today.month)
    return (date(number, month, _count(day)),) * 2 if day else month_span(number, month)


def _chinese_month(match: re.Match[str], today: date) -> Span:
    return _month(match[3], match[1] or match[2] and today.year + _STEPS[match[2]], today, match[4])


def _season(name: str, year: int) -> Span:
    start = date(year, _SEASONS[name.lower()], 1)
    return start, _shift(start, "month", 2)[1]


def _last_season(match: re.Match[str], today: date) -> Span:
    return next(span for back in range(3) if (span := _season(match[1], today.year - back))[1] < today)


_Reading = Callable[[re.Match[str], date], Span]


def _rules() -> Iterator[tuple[str, str, _Reading, bool]]:
    """The cues of which a text must have one, the pattern, how a match is read, and whether it is relative."""
    unit, chinese_unit = "(day|weekend|week|month|year)s?", "个?(天|周|星期|月|年)"
    steps, chinese_steps = "(last|this past|previous|this|next)", "(上上|上|这|本|下下|下)个?"
    day, capital_month = r"(\d\d?)(?:st|nd|rd|th)?", f"((?=(?-i:[A-Z]))(?:{MONTH}))"
    months, stepping, seasons = " ".join(MONTHS), "last previous this next", "|".join(_SEASONS)
    yield months, rf"\b({MONTH})\.?,? (?:of )?{_YEAR}\b", lambda m, t: _month(m[1], m[2], t), False
    near_year = rf"\b({MONTH}),? (?:of )?(last|this|next) year\b"
    yield months, near_year, lambda m, t: _month(m[1], t.year + _STEPS[m[2].lower()], t), True
    yield _A_DIGIT, rf"\b{_YEAR}-(\d\d?)\b", lambda m, t: _month(m[2], m[1], t), False
    yield _CHINESE, rf"(?:(?:{_YEAR} ?|([前去今明]))年的? ?)?{_NUMBER}月(?: ?{_NUMBER}[日号])?", _chinese_month, False
    yield " ".join(_SEASONS), rf"\b({seasons}) (?:of )?{_YEAR}\b", lambda m, _: _season(m[1], int(m[2])), False
    yield " ".join(_SEASONS), rf"\blast ({seasons})\b", _last_season, True
    whole_year = rf"\b(?:in|during|of) {_YEAR}\b|{_YEAR} ?年"
    yield _A_DIGIT, whole_year, lambda m, t: _shift(t, "year", int(m[1] or m[2]) - t.year), False
    yield months, rf"\b{capital_month} {day}\b", lambda m, t: _month(m[1], None, t, m[2]), False
    yield months, rf"\b{day} (?:of )?{capital_month}\b", lambda m, t: _month(m[2], None, t, m[1]), False
    yield months, rf"\blast ({MONTH})\b", lambda m, t: _month(m[1], None, _shift(t, "month", -1)[0]), True
    yield months, rf"\b(?:in|during) ({MONTH})\b", lambda m, t: _month(m[1], None, t), False
    words = "|".join(rf"\b{word}\b" if word.isascii() else word for word in _DAYS)
    last_words = " ".join(word.split()[-1] if word.isascii() else _CHINESE for word in _DAYS)
    yield last_words, words, lambda m, t: _shift(t, "day", _DAYS[m[0].lower()]), True
    recent = rf"\b(?:last|past) ({_COUNT}) {unit}\b", f"(?:最近|过去)的? ?{_NUMBER}{chinese_unit}"
    for cues, pattern in zip(("last past", _CHINESE), recent, strict=True):
        yield cues, pattern, lambda m, t: (_shift(t, m[2], -_count(m[1]))[0], t), True
    for cue, ago in (("ago", rf"\b({_COUNT}) {unit} ago\b"), (_CHINESE, f"{_NUMBER}{chinese_unit}[以之]?前")):
        yield cue, ago, lambda m, t: _shift(t, m[2], -_count(m[1])), True
    yield stepping, rf"\b{steps} ({'|'.join(_WEEKDAYS)}|{_SHORT_WEEKDAYS})\b", _weekday, True
    yield stepping, rf"\b{steps} (weekend|week|month|year)\b", lambda m, t: _shift(t, m[2], _STEPS[m[1].lower()]), True
    yield "past", r"\bthe past (week|month|year)\b", lambda m, t: (t - timedelta(_LENGTHS[m[1].lower()]), t), True
    weekday = f"{chinese_steps}(?:周|星期|礼拜)(一(?![起直共])|[二三四五六日]|天(?![气天]))"
    yield _CHINESE, weekday, _chinese_weekday, True
    for stepped in (f"{chinese_steps}(周末|周|星期|礼拜|月)", "(前|去|今|明)(年)"):
        yield _CHINESE, stepped, lambda m, t: _shift(t, m[2], _STEPS[m[1]]), True


# ASCII, so that a word ends where Chinese begins, and a Turkish `ı` is no `i`.
_RULES = [
    (set(cues.split()), (regex(pattern, re.IGNORECASE | re.ASCII), read, relative))
    for cues, pattern, read, relative in _rules()
]
_CUES = set[str]().union(*(cues for cues, _ in _RULES))
