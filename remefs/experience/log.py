"""The file of events on this machine, kept within a size."""

import contextlib
import os
import threading
from collections import deque
from collections.abc import Callable
from pathlib import Path

from remefs.errors import cause
from remefs.experience.events import SEARCH, Event, encode
from remefs.vault.home import write_state

LARGEST = 4 << 20
_MOST_WAITING = 2000
_PLAIN = f'"kind":"{SEARCH}"'
LineFilter = Callable[[list[str]], list[str]]


class Log:
    def __init__(self, file: Path, largest: int = LARGEST) -> None:
        self._file = file
        self._largest = largest
        self._new: deque[Callable[[], Event]] = deque(maxlen=_MOST_WAITING)
        self._unwritten: list[str] = []
        self._lock = threading.RLock()
        self.writes = 0
        self.problem: str | None = None

    def add(self, make: Callable[[], Event]) -> None:
        """It takes no lock and touches no disk. The event is made at the next flush."""
        self._new.append(make)

    def flush(self) -> None:
        """What cannot be written waits in memory."""
        with self._lock:
            if new := [encode(self._new.popleft()()) for _ in range(len(self._new))]:
                self._unwritten = [*self._unwritten, *new][-_MOST_WAITING:]
            if self._unwritten:
                try:
                    size = self._append(self._unwritten)
                    self._unwritten, self.problem = [], None
                    if size > self._largest:
                        self._replace(_trimmed(self._read(), self._largest * 3 // 4))
                except OSError as error:
                    self.problem = f"the log of searches cannot be written: {cause(error)}"
                self.writes += 1

    def lines(self) -> list[str]:
        with self._lock:
            self.flush()
            return self._read() + self._unwritten

    def sift(self, keep: LineFilter) -> None:
        """Raises `OSError`."""
        with self._lock:
            self.flush()
            self._unwritten = keep(self._unwritten)
            if (kept := keep(old := self._read())) != old:
                self._replace(kept)
            self._remove_drafts()

    def _read(self) -> list[str]:
        try:
            return self._file.read_text("utf-8-sig", "replace").splitlines()
        except (FileNotFoundError, IsADirectoryError):
            return []

    def _append(self, lines: list[str]) -> int:
        with open(os.open(self._file, os.O_RDWR | os.O_APPEND | os.O_CREAT, 0o600), "ab", buffering=0) as file:
            size = os.fstat(file.fileno()).st_size
            torn = size > 0 and os.pread(file.fileno(), 1, size - 1) != b"\n"
            data = rest = (("\n" if torn else "") + "\n".join(lines) + "\n").encode()
            try:
                while rest:
                    rest = rest[file.write(rest) :]
            except OSError:
                with contextlib.suppress(OSError):
                    file.truncate(size)
                raise
        return size + len(data)

    def _replace(self, lines: list[str]) -> None:
        try:
            write_state(self._file, "".join(f"{line}\n" for line in lines))
        finally:
            self._remove_drafts()

    def _remove_drafts(self) -> None:
        for draft in self._file.parent.glob(f"{self._file.name}.*"):
            draft.unlink(missing_ok=True)


def _trimmed(lines: list[str], room: int) -> list[str]:
    """The newest. Plain searches get a third of the room, so that a flood of them pushes out no feedback."""
    left, kept = {True: room // 3, False: room - room // 3}, []
    for line in reversed(lines):
        left[plain := _PLAIN in line] -= len(line) + 1
        if left[plain] >= 0:
            kept.append(line)
    return kept[::-1]
