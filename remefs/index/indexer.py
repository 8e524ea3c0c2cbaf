"""Keeps the store current: follows the stream of changes in the background, and catches up before a search."""

import contextlib
import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator

from remefs.errors import cause
from remefs.index.batches import store_batch, unfinished
from remefs.index.catalog import Entry
from remefs.index.read_ahead import read_ahead, still_true
from remefs.index.reader import Reader
from remefs.index.scan import Scan
from remefs.index.store import FAILURES, Store, is_disk_full
from remefs.layout import DERIVED, holds_memory, is_indexed, is_under
from remefs.vault.changes import Backlog, Change
from remefs.vault.throttle import Throttle
from remefs.vault.vault import Vault
from remefs.worker import Worker

log = logging.getLogger(__name__)

BULK = 2000
"""A search waits for this many changed files. Behind more, it takes the newest and says that it is early."""
PATIENCE, BULK_PATIENCE = 5.0, 0.05
_BATCH = 32
_MOST_UNSEALED = 600
_QUIET = 0.1
_RETRY = 2.0
_A_MOMENT = 100


class Indexer:
    def __init__(self, vault: Vault, store: Store, reader: Reader, throttle: Throttle) -> None:
        self._vault = vault
        self._store = store
        self._reader = reader
        self._throttle = throttle
        self._files = Backlog()
        self._folders = Backlog()
        self._reading = threading.Lock()
        self._in_hand = 0
        self._epoch = store.epoch
        """The store's, when it was last known to have been filled."""
        self._may_be_deleted = False
        self._wanted = 0
        self._announced = 0
        self.scan = Scan(vault.folder, store, reader.zone, self._files)
        self._worker = Worker("indexer", self._step)
        self.on_settled: Callable[[], None] = lambda: None
        """Called each time the backlog has been worked off."""
        self._progressed = threading.Condition()
        self.problem: str | None = None
        reader.texts.on_ready = lambda path: self._note(Change(path))
        reader.texts.on_idle = self.announce
        vault.changes.follow(self._note)

    def start(self) -> None:
        self._worker.start()

    def close(self) -> None:
        self._worker.stop()
        self.announce()

    @property
    def pending(self) -> int:
        """Files that wait. A folder that has yet to be looked through counts as one."""
        is_unscanned = not self.scan.done or self._epoch != self._store.epoch
        return is_unscanned + len(self._folders) + len(self._files) + self._in_hand

    @property
    def is_nearly_current(self) -> bool:
        """Whether a read would catch up at once."""
        return self.scan.done and self.pending < _A_MOMENT

    @property
    def idle(self) -> bool:
        return not self._reader.texts.pending and not self.pending and not self._store.keywords.unsealed

    def wait_until(self, reached: Callable[[], bool], seconds: float | None) -> bool:
        """Block until `reached`, a failure, the close or the end of `seconds`. Returns whether it was reached."""
        deadline = time.monotonic() + seconds if seconds is not None else None
        while True:
            seen = self._announced
            if (done := reached()) or self.problem or self._worker.stopping:  # Unlocked: it may read the store.
                return done
            with self._progressed:
                left = deadline - time.monotonic() if deadline else None
                if (left is not None and left <= 0) or (seen == self._announced and not self._progressed.wait(left)):
                    return False

    def announce(self) -> None:
        """Have those in `wait_until` look again. Whoever works on the index calls it after each piece of work."""
        with self._progressed:
            self._announced += 1
            self._progressed.notify_all()

    def catch_up(self, *, early: bool = False) -> int:
        """Index what has changed so far, newest first. Returns how much of it is left.

        With `early`, only what has changed since the start is waited for, and not the scan.
        """
        self._vault.watcher.drain()
        if not (self.pending or self._may_be_deleted):
            return 0
        start = time.monotonic()
        self._wanted += 1
        try:
            surveyed = self.scan.done if early else self.scan.run(PATIENCE)
            if not self._reading.acquire(timeout=PATIENCE):
                return self.pending
            try:
                return self._catch_up(start) + (not surveyed)
            finally:
                self._reading.release()
        except FAILURES as error:
            self.recover(error)
            return self.pending
        except Exception as error:  # Searches and status go on with what is indexed.
            self._failed(error)
            return self.pending
        finally:
            self._wanted -= 1
            self.announce()

    def purge(self) -> None:
        """Build the index again, so that nothing which has left the files stays in it."""
        self._note(Change("", folder=True))
        self._vault.watcher.drain()
        with self._reading:
            self._scan_folders()
            paths = deque(self._files.newest_first())
            while paths:  # Only a current index knows which vectors are still in use.
                paths.extend(self._index(paths, _BATCH))
            with self._store.lock:
                self._reader.texts.keep_only(self._store.catalog.signatures(""))
            self._note(Change("", folder=True))
            self._store.purge()

    def recover(self, error: BaseException) -> None:
        """Deal with a failure of the store: wait for room on a full disk, and rebuild after anything else."""
        if is_disk_full(error):
            self.problem = "indexing is paused because the disk is full"
        else:
            self._store.rebuild(error)
            self._worker.wake()

    def _failed(self, error: Exception) -> None:
        log.exception("the indexer failed")
        self.problem = f"the indexer failed and will try again: {cause(error)}"

    def _rebuild_if_deleted(self) -> None:
        """Hold `_reading`. A search does this too, or the index could be emptied just after it has caught up."""
        if self._store.is_missing():
            self._store.rebuild(FileNotFoundError("its files were deleted"))

    def _catch_up(self, start: float) -> int:
        if self._may_be_deleted:
            self._may_be_deleted = False
            self._rebuild_if_deleted()
        self._scan_folders()
        paths = deque(self._files.newest_first())
        deadline = start + (PATIENCE if len(paths) <= BULK else BULK_PATIENCE)
        while paths:
            paths.extend(self._index(paths, _BATCH))
            if len(self._store.keywords.unsealed) >= 4 * _MOST_UNSEALED or time.monotonic() > deadline:
                break
        return len(paths)

    def _note(self, change: Change) -> None:
        if is_derived := is_under(DERIVED, change.path):
            self._may_be_deleted = True
        if change.folder and holds_memory(change.path):
            self._folders.add(change.path)
        elif not change.folder and is_indexed(change.path):
            self._files.add(change.path)
        elif not is_derived:
            return
        self._worker.wake()

    def _step(self) -> float | None:
        epoch = self._store.epoch
        try:
            try:
                self._work()
                self.problem = None
                return None
            except FAILURES as error:
                with self._reading:
                    # A search may have rebuilt it meanwhile, and be about to read what it has caught up with.
                    if epoch == self._store.epoch or is_disk_full(error):
                        self.recover(error)
        except Exception as error:
            self._failed(error)
        finally:
            self.announce()
        self._worker.pause(_RETRY if self.problem else _QUIET)
        return 0

    def _work(self) -> None:
        if self._store.is_missing():
            self._worker.pause(_QUIET)  # Let an `rm -r` finish.
            with self._reading:
                self._rebuild_if_deleted()
        self.scan.run(go_on=self._give_way)
        with self._reading:
            self._scan_folders()
        paths, folder = self._files.newest_first(), self._vault.folder
        runs = read_ahead(paths, folder, self._reader.zone, self._store, lambda: not self._worker.stopping)
        with contextlib.closing(runs):
            for run, ready in runs:
                if not self._work_off(deque(run), ready):
                    return
        self.announce()
        # A file that is being written changes many times, and a seal is worth sharing among several.
        self._worker.pause(_QUIET)
        if not self._worker.woken:
            self._store.seal()
            self.on_settled()

    def _work_off(self, paths: deque[str], ready: dict[str, Entry]) -> bool:
        """Returns whether to go on."""

        def read(path: str) -> Entry | None:
            entry = ready.get(path)
            return entry if entry and still_true(entry, path, self._vault.folder) else self._reader.entry(path)

        while paths:
            self.announce()
            while self._wanted:
                time.sleep(0.002)
            if self._worker.stopping:
                return False
            with self._reading:
                self._index(paths, len(paths), read)
            self._throttle.breathe()
            if len(self._store.keywords.unsealed) >= _MOST_UNSEALED:
                self._store.seal()
        return True

    def _give_way(self) -> bool:
        if not self._wanted:
            self._throttle.breathe()
        return not self._worker.stopping

    def _scan_folders(self) -> None:
        if self._epoch != (epoch := self._store.epoch):
            self._folders.add("")
            self._epoch = epoch
        for top in self._folders.newest_first():
            self._in_hand = 1
            try:
                self._folders.take(top)
                self._files.add_behind(self.scan.stale_files(top))
            except BaseException:
                self._folders.add(top)
                raise
            finally:
                self._in_hand = 0

    def _index(self, paths: deque[str], most: int, read: Callable[[str], Entry | None] | None = None) -> list[str]:
        """Takes from the front. Returns the long files of which more is left to read. They are back in the backlog.

        With `read`, it is background work, and ends as soon as somebody waits.
        """

        def taken() -> Iterator[str]:
            while paths and self._in_hand < most:
                if read and self._in_hand >= 2 and (self._wanted or self._throttle.busy):
                    return
                self._in_hand += 1
                yield paths.popleft()

        try:
            left = unfinished(store_batch(taken(), self._files, read or self._reader.entry, self._store))
        finally:
            self._in_hand = 0
        if left:
            self._worker.wake()
        return left
