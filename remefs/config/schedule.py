"""When a dream is due: a cron line, and the quiet hours that it waits for."""

import re
import unicodedata
from datetime import datetime, time, timedelta, tzinfo

from cronsim import CronSim, CronSimError

from remefs.errors import RemefsError
from remefs.patterns import regex

_CLOCK = r"([01]?\d|2[0-3]|24(?!:(?!00)))(?::([0-5]\d))?"
_HOURS = regex(rf"{_CLOCK} *[-–—~] *{_CLOCK}", re.ASCII)
_NAMED = {"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@midnight": "0 0 * * *", "@weekly": "0 0 * * 0"}


class Schedule:
    """Times are Unix times. With no `zone`, the line and the hours are read on this machine's clock."""

    def __init__(self, line: str, quiet_hours: str, zone: tzinfo | None) -> None:
        self._line = read_cron(line)
        self._hours = read_hours(quiet_hours)
        self._zone = zone

    def due(self, last: float, earliest: float) -> float | None:
        """When the dream that follows the one at `last` may start, at `earliest` or later. None is never."""
        turn = next(CronSim(self._line, self._clock(last)), None) if self._line else None
        return self._opening(max(turn.timestamp(), earliest)) if turn else None

    def is_quiet(self, moment: float) -> bool:
        if not self._hours:
            return True
        (start, end), now = self._hours, self._clock(moment).time()
        return start <= now < end if start < end else now >= start or now < end

    def spell(self, moment: float) -> str:
        return self._clock(moment).astimezone(self._zone).isoformat(timespec="seconds")

    def _opening(self, moment: float) -> float:
        if not self._hours or self.is_quiet(moment):
            return moment
        today = datetime.combine(self._clock(moment).date(), self._hours[0], self._zone)
        return (today if today.timestamp() > moment else today + timedelta(1)).timestamp()

    def _clock(self, moment: float) -> datetime:
        return datetime.fromtimestamp(moment, self._zone)


def read_cron(line: str) -> str | None:
    if line == "off":
        return None
    spelled = _NAMED.get(line.strip().lower(), line)
    try:
        if next(CronSim(spelled, datetime(2024, 1, 1)), None):
            return spelled
        reason = "that day never comes"
    except (CronSimError, ValueError) as error:
        reason = str(error).lower()
    raise RemefsError(f'dream: {line!r} is not a cron line ({reason}); write one such as "0 3 * * *", or "off"')


def read_hours(hours: str) -> tuple[time, time] | None:
    if hours in ("", "off"):
        return None
    match = _HOURS.fullmatch(unicodedata.normalize("NFKC", hours).strip())
    ends = [time(int(match[n]) % 24, int(match[n + 1] or 0)) for n in (1, 3)] if match else []
    if match and (match[1].strip("0"), match[3], ends[0]) == ("", "24", ends[1]):
        return None
    if len(set(ends)) != 2:
        raise RemefsError(f'quiet_hours: {hours!r} is not a span of the day; write one such as "23:00-06:00", or "off"')
    return ends[0], ends[1]
