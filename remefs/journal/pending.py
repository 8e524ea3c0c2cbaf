"""What has changed on disk and is not recorded yet, who changed it, and when it is due."""

import threading
import time
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass

from remefs.journal.versions import new_change
from remefs.layout import MARKER, STATE, holds_kept, is_kept
from remefs.spaces import Space
from remefs.vault.changes import OUTSIDE, Author, Change

QUIET = 0.25
_LONGEST_WAIT = 5.0
_BETWEEN_REMOVALS = 1.0


@dataclass(slots=True)
class PendingChange:
    """Who changed a file, and when."""

    by: Author
    change: str | None
    """Set if it is one of several that make up a change."""
    time: float
    removed: bool
    first: float
    last: float


class PendingChanges:
    def __init__(self, clock: Callable[[], float], wake: Callable[[], None]) -> None:
        """The whole vault is pending at first. `wake` tells whoever records that there is more."""
        self._clock = clock
        self._files: dict[str, PendingChange] = {}
        self._folders = {"": Change("", folder=True)}
        self._parked: dict[str, PendingChange] = {}
        self._resting: dict[str, float] = {}
        self._removal: tuple[Author | None, str, float] = (None, "", 0.0)
        self._lock = threading.Lock()
        self.wake = wake

    def __len__(self) -> int:
        with self._lock:
            parked = sum(self._files.get(path) is mark for path, mark in self._parked.items())
            return len(self._files) - parked + len(self._folders)

    def get(self, path: str) -> PendingChange | None:
        return self._files.get(path)

    def is_outside(self, path: str) -> bool:
        """Whether no write through the mount accounts for what it holds."""
        mark = self._files.get(path)
        return mark is None or mark.by is OUTSIDE

    def is_recent(self, path: str) -> bool:
        """Whether it was written through the mount, and only in the last moments."""
        mark = self._files.get(path)
        return mark is not None and mark.by is not OUTSIDE and time.monotonic() - mark.first <= _LONGEST_WAIT

    def note(self, change: Change) -> None:
        path = change.path
        if change.installed or not (holds_kept(path) if change.folder else path in self._files or is_kept(path)):
            return
        with self._lock:
            if change.folder:
                old = self._folders.get(path)
                self._folders[path] = change._replace(by=change.by or (old.by if old else None))
            else:
                self._mark(change)
            # A space's state is not watched. A hook that makes a space writes a note too, and a copy makes folders.
            if not change.by and (space := Space.of(path)):
                if change.folder:
                    self._folders[space.outer(STATE)] = Change(space.outer(STATE), folder=True)
                elif space.outer(MARKER) not in self._files:
                    self._mark(Change(space.outer(MARKER)))
        self.wake()

    def add_folder(self, path: str) -> None:
        """Like `note`, for a caller that goes on to record."""
        with self._lock:
            self._folders[path] = Change(path, folder=True)

    def folders(self) -> list[Change]:
        with self._lock:
            return list(self._folders.values())

    def scanned(self, folder: Change, differing: Iterable[str]) -> None:
        """Put the files that differ in the place of their folder. They are due at once."""
        by, group = folder.by or OUTSIDE, new_change() if folder.by else None
        when, quiet = self._clock(), time.monotonic() - QUIET
        with self._lock:
            for path in differing:
                if path not in self._files or (folder.by and self.is_outside(path)):
                    self._files[path] = PendingChange(by, group, when, False, quiet, quiet)
            if self._folders.get(folder.path) is folder:
                del self._folders[folder.path]

    def due(self, *, everything: bool) -> list[str]:
        now = time.monotonic()
        with self._lock:
            self._resting = {path: until for path, until in self._resting.items() if until > now}
            self._parked = {path: mark for path, mark in self._parked.items() if self._files.get(path) is mark}
            return [
                path
                for path, mark in self._files.items()
                if everything
                or path not in self._resting
                and (now - mark.last >= QUIET or now - mark.first >= _LONGEST_WAIT)
            ]

    def rest(self, path: str, seconds: float) -> None:
        with self._lock:
            self._resting[path] = time.monotonic() + seconds

    def park(self, path: str, mark: PendingChange | None) -> None:
        """It cannot be recorded until it changes again or is closed, so nobody should wait for it."""
        if mark:
            with self._lock:
                self._parked[path] = mark

    def clear(self, recorded: Collection[tuple[str, PendingChange | None]]) -> None:
        """Those that have changed again since their mark was read stay."""
        with self._lock:
            for path, mark in recorded:
                if mark and self._files.get(path) is mark:
                    del self._files[path]

    def _mark(self, change: Change) -> None:
        old, now = self._files.get(change.path), time.monotonic()
        if old and not change.by:  # The watcher repeats what the mount has told already.
            when = self._clock() if old.by is OUTSIDE else old.time
            self._files[change.path] = PendingChange(old.by, old.change, when, old.removed, old.first, now)
            return
        remover, group, last = self._removal
        if change.removed:  # One `rm -r` is one change.
            group = group if remover == change.by and now - last < _BETWEEN_REMOVALS else new_change()
            self._removal = change.by, group, now
        elif remover and remover == change.by:
            self._removal = None, "", 0.0
        first = old.first if old and not old.removed else now
        by, shared = change.by or OUTSIDE, group if change.removed else None
        self._files[change.path] = PendingChange(by, shared, self._clock(), change.removed, first, now)
