"""The parts of the journal put together, with the thread that records in the background."""

import contextlib
import logging
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from remefs.errors import RemefsError
from remefs.journal.checkout import Checkout
from remefs.journal.damage import is_damage
from remefs.journal.erase.eraser import Eraser
from remefs.journal.guard import LossGuard
from remefs.journal.history import History
from remefs.journal.journal import Journal
from remefs.journal.pending import QUIET, PendingChanges
from remefs.journal.recorder import Recorder
from remefs.journal.undo import Undo
from remefs.vault.throttle import Throttle
from remefs.vault.vault import Vault
from remefs.worker import Worker

log = logging.getLogger(__name__)

_COLLECT_EVERY = 3600.0
_RETRY = 2.0
_DAY = 86400

# A version that is unsent, or on a path that waits for a merge, may still be needed as a base; so may its parents.
_UNREACHED = """
WITH RECURSIVE reached (digest) AS (
    SELECT digest FROM versions WHERE superseded IS NULL OR superseded > :cutoff
        OR path IN (SELECT path FROM unsettled)
        OR :shared AND path IN (SELECT path FROM versions WHERE segment IS NULL)
    UNION
    SELECT base FROM pieces JOIN reached USING (digest)
)
SELECT rowid, segment FROM pieces WHERE digest NOT IN (SELECT digest FROM reached WHERE digest IS NOT NULL)
"""


class Archive:
    def __init__(self, vault: Vault, file: Path, days: float = 0, clock: Callable[[], float] = time.time) -> None:
        """Finishes a changeset that a crash cut short. `days` is how long history is kept; 0 is for ever."""
        self.vault = vault
        self.journal = Journal(file, vault.lock, clock)
        self._worker = Worker("recorder", self._step)
        pending = PendingChanges(lambda: self.journal.clock(), self._worker.wake)
        self.recorder = Recorder(vault, self.journal, pending)
        vault.changes.follow(pending.note)
        vault.version_hook = LossGuard(vault.folder, self.journal, pending, self.recorder)
        self.checkout = Checkout(vault, self.journal, self.recorder)
        self.history = History(self.journal)
        self.undo = Undo(self.history, self.checkout)
        self.eraser = Eraser(vault, self.journal, self.recorder, self.checkout)
        self.taking_in = threading.RLock()
        """Held by whoever stores contents that no version names yet, so that they are not collected."""
        self._days = days
        self._collected = -_COLLECT_EVERY
        self._throttle = Throttle()
        with self._reporting():
            if not self.eraser.unfinished:  # Its files may have changed, and `finish` settles them.
                self.checkout.settle()

    @property
    def problem(self) -> str | None:
        return self.recorder.problem or self.journal.problem

    def start(self, throttle: Throttle) -> None:
        self._throttle = throttle
        self._worker.start()

    def close(self) -> None:
        self._worker.stop()
        with self._reporting():
            self.recorder.flush()
        self.journal.close()

    def catch_up(self, path: str | None = None) -> None:
        """Record for a reader, whom a full disk must not stop. With a `path`, only as far as is quick."""
        with self._reporting():
            if path is None:
                self.recorder.flush()
            else:
                self.recorder.catch_up(path)

    @contextlib.contextmanager
    def explaining(self) -> Iterator[None]:
        """Turns the journal's failures into messages."""
        try:
            yield
        except sqlite3.Error as error:
            self.recorder.report(error)
            raise RemefsError(self.recorder.problem) from None

    def collect(self) -> int:
        """Drop the pieces of versions that were replaced longer ago than history is kept. Returns how many."""
        journal = self.journal
        with self.taking_in, self.recorder.paused():  # No content may be on its way into the journal meanwhile.
            if not self._days or journal.value("SELECT 1 FROM waiting"):
                return 0
            with journal.writing():
                limits = {"cutoff": journal.clock() - self._days * _DAY, "shared": journal.get("vault") is not None}
                dropped = journal.db.execute(_UNREACHED, limits).fetchall()
                journal.contents.note_loss()
                journal.db.executemany("DELETE FROM pieces WHERE rowid = ?", [(row,) for row, _ in dropped])
                journal.db.executemany("UPDATE segments SET stale = 1 WHERE name = ?", {(name,) for _, name in dropped})
            if dropped:
                journal.db.executescript("PRAGMA incremental_vacuum")  # `execute` stops after one page.
            return len(dropped)

    def _step(self) -> float | None:
        if not self._worker.pause(_RETRY if self.recorder.problem else QUIET / 3):
            return None
        with self._reporting():
            self.recorder.record_due(between=self._next_batch_size)
            self.recorder.problem = None
            if self.checkout.can_go_on:
                self._write_what_waited()
            if not self.recorder.pending and self._days and time.monotonic() - self._collected > _COLLECT_EVERY:
                self._collected = time.monotonic()
                self.collect()
        if self.recorder.pending or self.recorder.problem:
            return 0
        return _RETRY if self.checkout.blocked else _COLLECT_EVERY

    def _next_batch_size(self) -> int:
        self._throttle.breathe()
        return 0 if self._worker.stopping else 2 if self._throttle.busy else 64

    def _write_what_waited(self) -> None:
        """Edits of files that a program had open. If a round of sync is running, the next pass does it."""
        if self.taking_in.acquire(blocking=False):
            try:
                if not self.eraser.unfinished:
                    self.checkout.settle()
            finally:
                self.taking_in.release()

    @contextlib.contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if not (isinstance(error, sqlite3.OperationalError | OSError) or is_damage(error)):
                log.exception("recording failed")
            self.recorder.report(error)
