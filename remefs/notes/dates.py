"""Dates as people spell them."""

import calendar
import re
import unicodedata
from datetime import date, datetime

from remefs.patterns import regex

_NAMES = "january february march april may june july august september october november december".split()
MONTHS = {spelling: n for n, name in enumerate(_NAMES, 1) for spelling in (name, name[:3])} | {"sept": 9}
# ASCII only, or ignoring case would let a Turkish `ı` or `İ` match a spelling that `MONTHS` does not have.
MONTH = f"(?a:{'|'.join(sorted(MONTHS, key=len, reverse=True))})"
_YEAR = r"(?P<y>(?:19|20)\d\d)(?!\d)"
_SPELLINGS = tuple(
    regex(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?<!\d){_YEAR}\s?[-/._年]\s?(?P<m>\d\d?)\s?[-/._月]\s?(?P<d>\d\d?)(?!\d)[日号]?",
        rf"(?<![\d.])(?P<d>\d\d?)(?:st|nd|rd|th)?(?: of|\.)?[ -]?(?P<m>{MONTH})\b\.?,?[ -]?{_YEAR}",
        rf"\b(?P<m>{MONTH})\.?[ -]?(?P<d>\d\d?)(?:st|nd|rd|th)?(?:, ?|[ -]){_YEAR}",
        rf"(?<![\d.])(?P<d>\d\d?)\.(?P<m>\d\d?)\.{_YEAR}",
        r"(?<![0-9a-z])(?P<y>(?:19|20)\d\d)(?P<m>[01]\d)(?P<d>[0-3]\d)(?:\d{4}|\d{6})?(?!\d)",
    )
)
_EITHER_ORDER = regex(rf"(?<![\d/-])(\d\d?)[/-](\d\d?)[/-]{_YEAR}")
_HAS_YEAR = regex(r"(?:19|20)\d\d")
_EPOCH = regex(r"(1\d{9})(?:\d{3})?(?:\.\d+)?")


def locate_date(text: str) -> tuple[date, re.Match[str]] | None:
    """A full date in `text`, and where it is. `01/02/2024` could be two days, so it is neither."""
    if not _HAS_YEAR.search(text):
        return None
    for spelling in _SPELLINGS:
        for match in spelling.finditer(text):
            month = match["m"]
            if day := _valid(
                int(match["y"]), int(month) if month.isdigit() else MONTHS[month.casefold()], int(match["d"])
            ):
                return day, match
    if either := _EITHER_ORDER.search(text):
        a, b, year = map(int, either.groups())
        readings = {day for day in (_valid(year, a, b), _valid(year, b, a)) if day}
        if len(readings) == 1:
            return readings.pop(), either
    return None


def find_date(text: str) -> date | None:
    found = locate_date(unicodedata.normalize("NFKC", text[:1000]))
    return found[0] if found else None


def parse_date(value: str) -> date | None:
    """The day of a value that is meant to be a date, which may also be a Unix time."""
    if match := _EPOCH.fullmatch(value.strip()):
        return datetime.fromtimestamp(int(match[1])).date()
    return find_date(value)


def month_span(year: int, month: int) -> tuple[date, date]:
    return date(year, month, 1), date(year, month, calendar.monthrange(year, month)[1])


def _valid(year: int, month: int, day: int) -> date | None:
    try:
        return date(year, month, day)
    except ValueError:
        return None
