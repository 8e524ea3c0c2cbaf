"""What a caller asks for: a question and its options."""

import posixpath
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date, timedelta

from remefs.config import unknown
from remefs.errors import RemefsError
from remefs.index.scope import Scope
from remefs.notes.dates import month_span, parse_date
from remefs.notes.encoding import clean

OPTIONS = ("in", "tag", "since", "until", "k", "budget")
MAX_QUESTION = 4000
_LIMITS = {"k": (1, 1000), "budget": (50, 100_000)}
_PERIOD = re.compile(r"(\d{4})(?:-(\d\d?))?")
_AGO = re.compile(r"(\d{1,4})([dw])")


@dataclass(frozen=True, slots=True)
class Query:
    text: str
    scope: Scope = Scope()
    k: int | None = None
    budget: int = 2000
    """In tokens, counted as four bytes of UTF-8 each."""


def parse_query(text: str, options: Iterable[tuple[str, str]] = ()) -> Query:
    if len(text) > MAX_QUESTION:
        raise RemefsError(f"the question has {len(text)} characters, and the limit is {MAX_QUESTION}")
    query = Query(clean(text).strip())
    for key, value in options:
        query = _with_option(query, key, clean(value).strip())
    if query.scope.since > query.scope.until:
        raise RemefsError(f"since={query.scope.since} is after until={query.scope.until}")
    if not query.text:
        raise RemefsError("the question is empty; read search/YOUR QUESTION.md")
    return query


def _with_option(query: Query, key: str, value: str) -> Query:
    scope = query.scope
    if key not in OPTIONS:
        raise RemefsError(unknown("option", key, OPTIONS))
    if not value:
        raise RemefsError(f"{key}= needs a value")
    if key in _LIMITS:
        low, high = _LIMITS[key]
        if not (value.isascii() and value.isdigit() and len(value) < 10 and low <= int(value) <= high):
            raise RemefsError(f"{key}={value} must be a whole number from {low} to {high}")
        return replace(query, k=int(value)) if key == "k" else replace(query, budget=int(value))
    names = tuple(name for part in re.split("[:,]", value.casefold()) if (name := part.strip(" /#")))
    if key == "in":
        folders = [posixpath.normpath(name) for name in (*names, value.casefold().strip("/"))]
        scope = replace(scope, folders=() if "." in folders else (*scope.folders, *folders))
    elif key == "tag":
        scope = replace(scope, tags=scope.tags + names)
    elif key == "since":
        scope = replace(scope, since=_days(key, value)[0])
    else:
        scope = replace(scope, until=_days(key, value)[1])
    return replace(query, scope=scope)


def _days(key: str, value: str) -> tuple[date, date]:
    """The first and last day that a value stands for."""
    if (period := _PERIOD.fullmatch(value)) and int(period[1]) and 1 <= int(period[2] or 1) <= 12:
        year = int(period[1])
        return month_span(year, int(period[2])) if period[2] else (date(year, 1, 1), date(year, 12, 31))
    day = parse_date(value)
    if ago := _AGO.fullmatch({"today": "0d", "yesterday": "1d"}.get(value.lower(), value)):
        day = date.today() - timedelta(int(ago[1]) * (7 if ago[2] == "w" else 1))
    if day is None:
        raise RemefsError(f"{key}={value} is not a date; write 2024-03-10, 2024-03, 2024, today, 7d or 2w")
    return day, day
