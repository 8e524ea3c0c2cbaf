"""The subindexes that are open or kept on disk, and the thread that finishes a large one."""

import contextlib
import hashlib
import os
import shutil
import threading
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from remefs.index.reader import Reader
from remefs.index.store import FAILURES, Store
from remefs.index.subindex import Subindex
from remefs.index.vectors import VectorIndex
from remefs.layout import ABOVE
from remefs.spaces import Space
from remefs.vault.changes import Change
from remefs.vault.subvault import Sight, SubFolder
from remefs.vault.throttle import Throttle
from remefs.vault.vault import Vault
from remefs.vault.withholding import withheld
from remefs.worker import Worker

_OPEN = 16
_MOST_BYTES = 2 << 30
"""Of those that are closed."""
_SLICE, _GAP = 0.1, 0.005
_NOBODY = ".nobody"
_ROOT = Sight()
"""Its subindex can be as large as the vault, and serves every context at the root, so it is never put away."""


class Subindexes:
    """Keeps the latest few open."""

    def __init__(
        self, vault: Vault, place: Path, main: Store, reader: Reader, vectors: VectorIndex | None, throttle: Throttle
    ) -> None:
        self._vault = vault
        self._place = place
        self._lent = main, reader, vectors
        self._throttle = throttle
        self._open: dict[Sight, Subindex] = {}
        """The longest unused first. It is replaced and never changed, since `_note` takes no lock."""
        self._users = Counter[Sight]()
        self._unfinished: dict[Sight, None] = {}
        self._state = threading.Condition()
        self._closing = 0
        self._worker = Worker("subindexes", self._finish)
        vault.changes.follow(self._note)

    @contextlib.contextmanager
    def using(self, folder: SubFolder) -> Iterator[Subindex]:
        """It has heard of every change so far, and `catch_up` reads them. Calls do not nest."""
        self._vault.watcher.drain()
        sight = folder.sight
        if sight.above and not (sight.project or sight.folders) and self._is_new(sight):
            self._seed(folder)
        with self._holding(folder) as subindex:
            yield subindex

    def is_open(self, sight: Sight) -> bool:
        return sight in self._open

    def finish_later(self, sight: Sight) -> None:
        """Go on in the background where a caller could wait no longer."""
        with self._state:
            self._unfinished[sight] = None
            self._worker.start()
        self._worker.wake()

    def clear(self) -> None:
        """Leave nothing of any on disk."""
        with self._state:
            self._close_all()
            shutil.rmtree(self._place, ignore_errors=True)

    def close(self) -> None:
        self._worker.stop()
        with self._state:
            self._close_all()

    @contextlib.contextmanager
    def _holding(self, folder: SubFolder) -> Iterator[Subindex]:
        sight = folder.sight
        with self._state:
            self._state.wait_for(lambda: not self._closing)
            subindex = self._open.get(sight) or Subindex(self._place / _name(sight), folder, *self._lent)
            self._open = {key: other for key, other in self._open.items() if key != sight} | {sight: subindex}
            self._users[sight] += 1
        try:
            yield subindex
        finally:
            self._release(sight)

    def _is_new(self, sight: Sight) -> bool:
        return sight not in self._open and not os.path.exists(self._place / _name(sight))

    def _seed(self, folder: SubFolder) -> None:
        """Start a person's subindex as a copy of one that holds only what passes down, and that its siblings share."""
        common = Sight(Space((*folder.sight.space.segments[:-1], _NOBODY)), above=True, folders=(ABOVE,))
        with self._holding(SubFolder(folder.whole, common, withheld(folder.whole, common))) as seed:
            try:
                if not seed.catch_up(_SLICE):
                    self._copy(seed, folder.sight)
                if seed.store.has_lost_blocks:  # A newcomer must get no trace of what is no longer shared.
                    seed.empty()
            except FAILURES as error:
                seed.rebuild(error)
            if seed.pending:
                self.finish_later(common)

    def _copy(self, seed: Subindex, sight: Sight) -> None:
        with self._state:
            try:
                if self._is_new(sight):
                    seed.copy_to(self._place / _name(sight))
            except FAILURES:
                shutil.rmtree(self._place / _name(sight), ignore_errors=True)
                raise

    def _finish(self) -> float | None:
        with self._state:
            if self._closing or not self._unfinished:
                return None
            del self._unfinished[sight := next(iter(self._unfinished))]
            if not (subindex := self._open.get(sight)):
                return 0
            self._users[sight] += 1
        try:
            with contextlib.suppress(*FAILURES):  # Its next caller meets the failure, and mends it.
                if subindex.catch_up(_SLICE):
                    self.finish_later(sight)
        finally:
            self._release(sight)
        self._throttle.breathe()
        self._worker.pause(_GAP)  # A lock is not fair, and a search may be waiting for its turn.
        return 0

    def _release(self, sight: Sight) -> None:
        with self._state:
            self._users -= Counter([sight])
            self._state.notify_all()
            self._close([key for key in list(self._open)[:-_OPEN] if key not in self._users and key != _ROOT])

    def _close_all(self) -> None:
        self._closing += 1
        try:
            self._state.wait_for(lambda: not self._users)
            self._close(list(self._open))
        finally:
            self._closing -= 1
            self._state.notify_all()

    def _close(self, sights: list[Sight]) -> None:
        kept = False
        for sight in sights:
            subindex = self._open[sight]
            self._open = {key: other for key, other in self._open.items() if key != sight}
            kept |= subindex.close()
        if kept:
            with contextlib.suppress(OSError):  # Somebody is deleting them already.
                self._trim()

    def _trim(self) -> None:
        """Delete the closed ones that were used longest ago, until the rest are within the bound."""
        spared, room = {_name(sight) for sight in (*self._open, _ROOT)}, _MOST_BYTES
        closed = [folder for folder in self._place.iterdir() if folder.is_dir() and folder.name not in spared]
        for folder in sorted(closed, key=lambda folder: -folder.stat().st_mtime_ns):
            room -= sum(file.stat().st_size for file in folder.rglob("*"))
            if room < 0:
                shutil.rmtree(folder)

    def _note(self, change: Change) -> None:
        for subindex in self._open.values():
            subindex.note(change)


def _name(sight: Sight) -> str:
    key = (sight.space.segments, sight.above, sight.project, sight.folders)
    return hashlib.sha256(ascii(key).encode()).hexdigest()[:24]
