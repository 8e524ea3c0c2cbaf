"""Tell a reader who follows a hit from a program that opens everything."""

import time
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from remefs.experience.events import Event

_AROUND, _LATELY = 1.0, 60.0
_MOST_AT_ONCE, _MOST_STRAYS_AT_ONCE, _MOST_STRAYS_LATELY = 5, 2, 8


class Open(NamedTuple):
    time: float
    reader: int | str
    """A process, or a program's name."""
    path: str
    """Empty if it listed a folder."""
    search: Event | None = None
    """The one that offered the file."""
    lines: tuple[int, int] | None = None


class Opens:
    def __init__(self) -> None:
        # What a flood pushes out is never judged, and so never counts.
        self._seen: deque[Open] = deque(maxlen=256)
        self._judged = 0.0
        self.add = self._seen.append

    def followed(self, *, hurry: bool) -> Iterator[Open]:
        """The new ones that count. Unless in a `hurry`, each waits until it is known what came just after it."""
        seen, since = list(self._seen), self._judged
        until = self._judged = max(since, time.monotonic() - (0 if hurry else _AROUND))
        return (one for one in seen if one.search and since < one.time <= until and not _is_swept(one, seen))


def _is_swept(one: Open, seen: list[Open]) -> bool:
    # `find -exec` starts a process for each file, so all processes are taken together.
    peers = [x for x in seen if x.reader == one.reader or (isinstance(x.reader, int) and isinstance(one.reader, int))]
    near = [x for x in peers if abs(x.time - one.time) <= _AROUND]
    own = [x for x in peers if x.reader == one.reader and abs(x.time - one.time) <= _LATELY]
    return (
        any(not x.path and x.reader == one.reader for x in near)
        or len({x.path for x in near if x.path and x.search is one.search}) > _MOST_AT_ONCE
        or len({x.path for x in near if x.path and not x.search}) > _MOST_STRAYS_AT_ONCE
        or len({x.path for x in own if x.path and not x.search}) > _MOST_STRAYS_LATELY
    )
