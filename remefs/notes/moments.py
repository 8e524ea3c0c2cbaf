"""A point in time, as typed in a command or a path."""

from datetime import date, datetime, time, timedelta

from remefs.errors import RemefsError
from remefs.notes.dates import locate_date
from remefs.patterns import regex

_AGO = regex(r"(\d{1,6}) ?(s|sec|second|m|min|minute|h|hour|d|day|w|week)s?(?:[ -]ago)?")
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_UNIX = regex(r"\d{9,11}(?:\.\d+)?")
_CLOCK = regex(r"\d\d?:\d\d.*")
_DAY_AND_CLOCK = regex(r"\d{4}-?\d\d-?\d\d[t _]\d.*")
_LONE_HOUR = regex(r"(?:^|(?<=[t _]))(?=\d:)")


def parse_moment(text: str, now: float, *, end_of_day: bool) -> float:
    """Unix time. A day alone stands for its start, or its end; a time with no zone is this machine's."""
    word = text.strip().lower()
    if word == "now":
        return now
    if ago := _AGO.fullmatch(word):
        return now - int(ago[1]) * _SECONDS[ago[2][0]]
    if _UNIX.fullmatch(word):
        return float(word)
    today = date.fromtimestamp(now)
    try:
        iso = _LONE_HOUR.sub("0", word).upper()
        if _CLOCK.fullmatch(word):
            return datetime.combine(today, time.fromisoformat(iso)).timestamp()
        if _DAY_AND_CLOCK.fullmatch(word):
            return datetime.fromisoformat(iso).timestamp()
        if day := {"today": today, "yesterday": today - timedelta(1)}.get(word) or _day(word):
            return datetime.combine(day, time.max if end_of_day else time.min).timestamp()
    except (ValueError, OverflowError):
        pass
    raise RemefsError(f"{text!r} is not a time; write 2026-03-10T14:05:00, 2026-03-10, 14:05, yesterday, 10m, 2h or 3d")


def _day(word: str) -> date | None:
    """Only if it is all that was typed: to drop the `3pm` after a date would undo a whole day's work."""
    found = locate_date(word)
    return found[0] if found and found[1][0] == word and not (word.isdigit() and len(word) > 8) else None
