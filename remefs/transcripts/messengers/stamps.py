"""The date and time of a message, as phones in any region write them."""

import itertools
import re
from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from remefs.notes.dates import MONTH, find_date
from remefs.patterns import regex

_MORNING = r"a\.?\s?m\.?|vorm\.|morgens|in the morning|da manhã|de la mañana|(?:da|de la) madrugada|öö|π\.μ\.|ص"
_MORNING += r"|上午|早上|清晨|凌晨|午前|오전"
_LATER = r"p\.?\s?m\.?|nachm\.|abends|in the (?:afternoon|evening)|(?:da|de la) tarde|ös|μ\.μ\.|م|下午|傍晚|午後|오후"
_NOON = r"中午|mittags|noon|del mediodía|meio-dia"
_NIGHT = r"晚上|半夜|午夜|nachts|at night|midnight|da noite|de la noche"
_HALF = f"(?:{_MORNING}|{_LATER}|{_NOON}|{_NIGHT})"
_NUMBERS = r"(\d{1,4})([./年-]) ?(\d\d?)[./月-] ?(\d{1,4})"
_OFFSET = r"Z|(?: ?UTC)?[+-]\d\d:?\d\d"
DATE = (
    rf"(?:{_NUMBERS}[日.]?|\d\d?(?:st|nd|rd|th|\.)?[ -]{MONTH}\.?,?[ -]\d{{4}}"
    rf"|{MONTH}\.? \d\d?(?:st|nd|rd|th)?,? \d{{4}})"
)
CLOCK = rf"(?:{_HALF}\s?)?\d\d?[:.h]\d\d(?:[:.]\d\d(?:\.\d{{1,6}})?)?(?:\s?{_HALF})?(?:{_OFFSET})?"
STAMP = rf"(?:{DATE}(?:[,،]?\s{{1,3}}(?:(?:klo|kl\.?|às?|um|at)\s)?|[T,]){CLOCK}|{CLOCK}, {DATE})"
_DATE, _CLOCK = regex(rf"(?<![\d:]){DATE}(?![\d:])", re.IGNORECASE), regex(CLOCK, re.IGNORECASE)
_EPOCH = regex(r"(\d{9,10})(?:\d{3})?(?:\.\d+)?")
_SERIAL = regex(r"[45]\d{4}(?:\.\d+)?")
"""A spreadsheet's count of days."""
_BUDDHIST_ERA = 543


def read_stamps(stamps: Sequence[str], zone: tzinfo | None) -> list[datetime | None]:
    """All those of one file, since any of them may show whether the day or the month comes first.

    If none does, and they are in order either way, one that could be two days is None.
    """
    pairs = [_readings(stamp.strip(), zone) for stamp in stamps]
    day_first, month_first = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
    if (faults := _faults(day_first)) != (others := _faults(month_first)):
        return day_first if faults < others else month_first
    return [one if one == other else None for one, other in pairs]


def _faults(moments: list[datetime | None]) -> tuple[int, int]:
    """How many are no date, and how often time runs backward."""
    days = [moment.date() for moment in moments if moment]
    return len(moments) - len(days), sum(a > b for a, b in itertools.pairwise(days))


def _readings(stamp: str, zone: tzinfo | None) -> tuple[datetime | None, datetime | None]:
    """With the day first, and with the month first."""
    if epoch := _EPOCH.fullmatch(stamp):
        moment = datetime.fromtimestamp(int(epoch[1]), UTC).astimezone(zone).replace(tzinfo=None)
        return moment, moment
    if _SERIAL.fullmatch(stamp):
        moment = datetime(1899, 12, 30) + timedelta(seconds=round(float(stamp) * 86400))
        return moment, moment
    if not (found := _DATE.search(stamp)):
        return None, None
    clock = _clock(f"{stamp[: found.start()]} {stamp[found.end() :]}")
    one, other = (_moment(day, clock, zone) for day in _days(found))
    return one, other


def _moment(day: date | None, clock: time | None, zone: tzinfo | None) -> datetime | None:
    if day is None or clock is None:
        return None
    moment = datetime.combine(day, clock)
    return moment.astimezone(zone).replace(tzinfo=None) if moment.tzinfo else moment


def _days(found: re.Match[str]) -> tuple[date | None, date | None]:
    first, mark, second, third = found.groups()
    if not first:
        return (day := find_date(found[0])), day
    if len(first) > 2 or mark == "年":
        return (day := _day(first, second, third)), day
    day = _day(third, second, first)
    return day, day if mark == "." else _day(third, first, second)


def _day(year: str, month: str, day: str) -> date | None:
    number = int(year) + (2000 if len(year) == 2 else -_BUDDHIST_ERA if int(year) > 2500 else 0)
    try:
        return date(number, int(month), int(day)) if 1970 < number < 2100 else None
    except ValueError:
        return None


def _clock(text: str) -> time | None:
    if not (found := _CLOCK.search(text)):
        return time.min
    written, offset = found[0], re.search(r"(Z|[+-]\d\d:?\d\d)$", found[0])
    hour, minute, *seconds = map(int, re.findall(r"\d+", written[: offset.start()] if offset else written))
    if hour <= 12 and (half := re.search(_HALF, written, re.IGNORECASE)):
        hour = hour % 12 + (12 if _is_after_noon(half[0], hour) else 0)
    try:
        zone = datetime.strptime(offset[0], "%z").tzinfo if offset else None
        return time(hour, minute, seconds[0] if seconds else 0, tzinfo=zone)
    except ValueError:
        return None


def _is_after_noon(half: str, hour: int) -> bool:
    if re.fullmatch(_NIGHT, half, re.IGNORECASE):
        return 6 <= hour < 12
    if re.fullmatch(_NOON, half, re.IGNORECASE):
        return hour not in (10, 11)
    return not re.fullmatch(_MORNING, half, re.IGNORECASE)
