"""The sources that wait for capture, and when each may be tried."""

import errno
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date

from remefs.errors import cause
from remefs.journal.checkout import Moved
from remefs.models.chat import Outage

_TRIES_A_DAY = 3
_TRUSTED_WAITS = 3
"""A server that keeps asking for a short wait is then given longer ones."""
_FIRST_PAUSE, _LONGEST_PAUSE = 30.0, 3600.0


@dataclass
class Waiting:
    """When a source is due, and how its last tries went."""

    due: float
    tries: int = 0
    day: date | None = None
    problem: str | None = None
    last_outage: float = 0.0


class SourceBacklog:
    """The sources that wait. Any thread may `add` and read. The rest is for one thread at a time."""

    def __init__(self, quiet: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._quiet = quiet
        self._clock = clock
        self._items: dict[str, Waiting] = {}
        self._paused_until, self._outages = 0.0, 0
        self.outage: str | None = None

    def __len__(self) -> int:
        return len(self._items)

    def __contains__(self, path: str) -> bool:
        return path in self._items

    @property
    def paths(self) -> list[str]:
        return sorted(self._items)

    @property
    def problems(self) -> dict[str, str]:
        return {path: f"not captured: {item.problem}" for path, item in list(self._items.items()) if item.problem}

    def add(self, path: str) -> None:
        self._items[path] = Waiting(self._clock() + self._quiet)

    def item(self, path: str) -> Waiting:
        return self._items.setdefault(path, Waiting(0))

    def due(self, *, hurried: bool) -> list[str]:
        now = self._clock()
        waiting = list(self._items.items()) if now >= self._paused_until else []
        return sorted(path for path, item in waiting if now >= item.due or (hurried and not item.tries))

    def time_to_next(self) -> float | None:
        soonest = min((item.due for item in list(self._items.values())), default=None)
        return None if soonest is None else max(0.05, max(soonest, self._paused_until) - self._clock())

    def in_turn(self, paths: Iterable[str]) -> list[str]:
        """A source that met an outage may have caused it, so the others go first."""
        return sorted(paths, key=lambda path: self._items.get(path, Waiting(0)).last_outage)

    def put_off(self, item: Waiting, seconds: float) -> None:
        item.due, item.tries = self._clock() + seconds, 1

    def done(self, path: str, item: Waiting) -> None:
        """It stays if it has changed since `item` was taken."""
        if self._items.get(path) is item:
            del self._items[path]

    def failed(self, item: Waiting, error: Exception) -> None:
        item.tries, item.day = (item.tries if item.day == date.today() else 0) + 1, date.today()
        spent = item.tries >= _TRIES_A_DAY and not (isinstance(error, Moved) or _is_a_full_disk(error))
        item.due = self._clock() + (86400 if spent else min(_FIRST_PAUSE * item.tries**2, _LONGEST_PAUSE))
        item.problem = f"{cause(error)}; `remefs capture` tries again"

    def answered(self) -> None:
        self._outages = 0

    def met_outage(self, item: Waiting, error: Outage) -> None:
        self._outages += 1
        item.last_outage, self.outage = self._clock(), str(error)
        own = min(_FIRST_PAUSE * 2.0 ** min(self._outages - 1, 10), _LONGEST_PAUSE)
        trusted = error.retry_after and self._outages <= _TRUSTED_WAITS
        self.pause(error.retry_after if trusted else max(error.retry_after, own))

    def pause(self, seconds: float = _FIRST_PAUSE) -> None:
        self._paused_until = self._clock() + seconds


def _is_a_full_disk(error: Exception) -> bool:
    """That is no fault of the source's, so it does not use up the day's tries."""
    in_sqlite = getattr(error, "sqlite_errorname", "") == "SQLITE_FULL"
    return in_sqlite or getattr(error, "errno", 0) in (errno.ENOSPC, errno.EDQUOT)
