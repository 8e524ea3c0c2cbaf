"""What a caller asks for: a question and its options."""

import posixpath
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import date, timedelta

from remefs.config.folders import split_folders
from remefs.config.presets import LIMITS, Preset
from remefs.config.settings import Settings
from remefs.config.values import unknown
from remefs.errors import RemefsError
from remefs.index.scope import Scope
from remefs.notes.dates import month_span, parse_date
from remefs.notes.encoding import clean
from remefs.notes.masks import Mask
from remefs.patterns import regex
from remefs.vault.access import Access

OPTIONS = ("in", "tag", "since", "until", "asof", "k", "budget", "hops", "preset")
MAX_QUESTION = 4000
_PERIOD = regex(r"(\d{4})(?:-(\d\d?))?")
_AGO = regex(r"(\d{1,4})([dw])")


@dataclass(frozen=True, slots=True)
class Query:
    text: str
    scope: Scope = field(default_factory=Scope)
    preset: Preset = field(default_factory=Preset)
    mask: Mask = field(default_factory=Mask)
    k: int | None = None
    budget: int = 2000
    """In tokens, counted as four bytes of UTF-8 each."""
    hops: int = 2
    synonyms: Mapping[str, list[str]] = field(default_factory=dict)
    """For a term of the question, others to search for as well."""
    favoured: tuple[str, ...] = ()
    """Folders that get candidates of their own."""
    folder_bonus: Mapping[str, float] = field(default_factory=dict)
    """Added to the score of each passage in a folder."""
    asof: date | None = None
    """Search what held on this day. The scope then ends on it, or sooner."""


def parse_query(text: str, options: Iterable[tuple[str, str]], settings: Settings) -> Query:
    if len(text) > MAX_QUESTION:
        raise RemefsError(f"the question has {len(text)} characters, and the limit is {MAX_QUESTION}")
    options = [(key, clean(value).strip()) for key, value in options]
    if long := next((key for key, value in options if len(value) > MAX_QUESTION), None):
        raise RemefsError(f"{long[:40]}= has more than {MAX_QUESTION} characters")
    name = dict(options).get("preset", settings.preset).lower()
    if name not in settings.presets:
        raise RemefsError(unknown("preset", name, settings.presets))
    preset = settings.presets[name]
    mask = standing_mask(settings, preset)
    query = Query(clean(text).strip(), Scope(tags=_tags(preset.tags)), preset, mask, None, preset.budget, preset.hops)
    for key, value in options:
        query = _with_option(query, key, value)
    if query.asof and query.scope.since > query.asof:
        raise RemefsError(f"since={query.scope.since} is after asof={query.asof}")
    if query.asof:
        query = replace(query, scope=replace(query.scope, until=min(query.scope.until, query.asof)))
    if query.scope.since > query.scope.until:
        raise RemefsError(f"since={query.scope.since} is after until={query.scope.until}")
    if not query.text:
        raise RemefsError("the question is empty; read search/YOUR QUESTION.md")
    return query


def standing_mask(settings: Settings, *chosen: Preset) -> Mask:
    """A question's own preset can add to the mount's masks, and never lifts them."""
    presets = (settings.presets[settings.preset], *chosen)
    return Mask(
        {kind for p in presets for kind in p.masks}, dict.fromkeys(text for p in presets for text in p.mask_patterns)
    )


def within_limits(query: Query, access: Access) -> Query:
    """Narrow the query to its preset's folders, unless it names its own, and always to those that `access` shows."""
    folders = query.scope.folders or _folders(query.preset.folders)
    return replace(query, scope=replace(query.scope, folders=() if "." in folders else folders, access=access))


def _folders(values: Iterable[str]) -> tuple[str, ...]:
    return tuple(posixpath.normpath(name) for value in values if (name := value.casefold().strip(" /")))


def _tags(values: Iterable[str]) -> tuple[str, ...]:
    return tuple(name for value in values if (name := value.casefold().strip(" /#")))


def _with_option(query: Query, key: str, value: str) -> Query:
    scope = query.scope
    if key not in OPTIONS:
        raise RemefsError(unknown("option", key, OPTIONS))
    if not value:
        raise RemefsError(f"{key}= needs a value")
    if key in LIMITS:
        low, high = LIMITS[key]
        if not (value.isascii() and value.isdigit() and len(value) < 10 and low <= int(value) <= high):
            raise RemefsError(f"{key}={value} must be a whole number from {low} to {high}")
        return replace(query, **{key: int(value)})  # type: ignore[arg-type]
    if key == "in":
        folders = _folders(split_folders(value)) or (".",)
        scope = replace(scope, folders=() if "." in folders else (*scope.folders, *folders))
    elif key == "tag":
        scope = replace(scope, tags=scope.tags + _tags(re.split("[:,]", value)))
    elif key == "since":
        scope = replace(scope, since=_days(key, value)[0])
    elif key == "until":
        scope = replace(scope, until=_days(key, value)[1])
    elif key == "asof":
        return replace(query, asof=_days(key, value)[1])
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
