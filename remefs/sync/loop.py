"""Runs rounds of sync: soon after a write, on a poll, and when asked."""

import contextlib
import logging
import sqlite3
import threading
import time
from dataclasses import dataclass
from pathlib import Path

from remefs_backends.folder import FolderStore
from remefs_backends.store import Store, StoreError

from remefs.errors import RemefsError, cause
from remefs.journal.archive import Archive
from remefs.journal.damage import is_damage
from remefs.sync.deletes import gone_from_bucket, held_deletes
from remefs.sync.mirror import left_owing
from remefs.sync.plan import collisions
from remefs.sync.replica import WRITING, Replica, SyncOptions
from remefs.vault.throttle import Throttle
from remefs.worker import Worker

log = logging.getLogger(__name__)

_GATHER, _LONGEST_GATHER = 0.05, 3.0
_LONGEST_RETRY = 60.0
_IN_USE_FOR = 120.0
_POLLS_A_PAUSE = 6
_IDLE_POLL_FACTOR, _LONGEST_IDLE_POLL = 12, 120.0
_IDLE_SCAN_FACTOR = 4
_BULK = 100
_FOR_A_BATCH, _FOR_A_REQUEST = 1.0, 0.03
_JOINING, _PARTING, _NOTHING_LEFT = 10.0, 30.0, 2.0


@dataclass(frozen=True)
class SyncStatus:
    remote: str
    unsent: int
    """Files with changes that other machines cannot get yet."""
    last_sync: float | None
    error: str | None
    held_deletes: int


class _Interrupted(Exception):
    pass


class SyncLoop:
    def __init__(self, archive: Archive, remote: str, throttle: Throttle) -> None:
        self._archive = archive
        self._journal = archive.journal
        self._remote = remote
        self._throttle = throttle
        self._replica: Replica | None = None
        self._turn = threading.Lock()
        self._worker = Worker("sync", self._step, self._send_the_rest)
        self._poll = self._scan = 0.0
        self._failures = 0
        self._grew = False
        """Whether this replica has made a version since the last round began."""
        self._resting = False
        """Between a round that went well and the next. Only then does a new version start one."""
        self._last_use = time.monotonic()
        self._dozing = False
        """Whether the next poll is far off for want of use."""
        self._deadline = float("inf")
        self._wanted = 0
        self._yielding = False
        self._rounds = 0
        self._new = self._journal.get("vault") is None
        self._last_sync: float | None = self._journal.get("last sync")
        self.step: tuple[str, int] | None = None
        """What the running round is doing, and how much of that is left."""
        self.error: str | None = None
        self._journal.on_own_version = self._note_version
        throttle.on_touch = self.note_use

    @property
    def fetching(self) -> bool:
        """Whether much is on its way here, or a new replica has yet to get anything."""
        arriving = self.step is not None and self.step[0] == WRITING and self.step[1] > _BULK
        return arriving or (self._new and self._worker.running and not self.error and not self._caught_up)

    @property
    def _caught_up(self) -> bool:
        return bool(self._replica and self._replica.caught_up)

    @property
    def idle(self) -> bool:
        if not self._worker.running or (self.error and not self.step):
            return True
        return bool(self._rounds) and not self._turn.locked() and not self._grew

    @property
    def problems(self) -> dict[str, str]:
        paths = self._journal.paths("SELECT path FROM files WHERE digest IS NOT NULL")
        alike = "differs from {} only in letter case or Unicode form; both are kept, but macOS and Windows cannot"
        return {path: alike.format(other) for other, path in collisions(paths)} | (
            self._replica.problems if self._replica else {}
        )

    @property
    def warnings(self) -> list[str]:
        warnings = [f"sync is paused: {self.error}"] if self.error else []
        if held := self.status().held_deletes:
            warnings.append(
                f"the deletion of {held} files is held, and nothing was deleted elsewhere;"
                " `remefs sync --allow-deletes` lets it through, `remefs sync --restore` brings the files back"
            )
        if self._journal.get("sweep") and not self.step:
            warnings.append("the bucket may still hold what was erased; `remefs sync` removes it")
        if refusal := self._journal.get("old objects"):
            warnings.append(f"the bucket still holds what was erased: {refusal}")
        if stuck := self._archive.checkout.stuck:
            warnings.append(f"changes to {stuck} files could not be written here; `remefs status` says why")
        if behind := self._plain_files_behind:
            warnings.append(f"{behind} plain files in the bucket are out of date; `remefs sync` sends them")
        return warnings

    @property
    def _plain_files_behind(self) -> int:
        return self._replica.plain_files_behind if self._replica else left_owing(self._journal)

    def status(self) -> SyncStatus:
        unsent = self._journal.value("SELECT count(DISTINCT path) FROM versions WHERE segment IS NULL")
        unsent = max(unsent, self._journal.get("unannounced") or 0)
        held = len(held_deletes(self._journal)) + len(gone_from_bucket(self._journal))
        return SyncStatus(self._remote, unsent, self._last_sync, self.error, held)

    def trouble(self, sending: float | None) -> str:
        """Why this replica is out of step, if it is. It waits `sending` seconds for what is unsent, or ignores that."""
        if sending is None:
            return self.error or ""
        deadline = time.monotonic() + sending
        while not (self.idle or self.error) and time.monotonic() < deadline:
            time.sleep(0.02)
            if self._resting and not self.status().unsent:
                break
        if not self.status().unsent:
            return ""
        return self.error or "; ".join(self.warnings) or "it is still being sent"

    def start(self, poll: float, scan: float) -> None:
        self._poll, self._scan = poll, scan
        self._worker.start()

    def join(self) -> None:
        """Raises `RemefsError` if this replica has never reached its store, and cannot now."""
        deadline = time.monotonic() + _JOINING
        while self._new and not self._caught_up and not self.error:
            if time.monotonic() > deadline and self._journal.get("vault"):
                return
            time.sleep(0.01)
        if self.error and not self._journal.get("vault"):
            raise RemefsError(self.error)

    def sync(self, order: SyncOptions) -> None:
        """Run a round now, in place of any that is running. Raises `RemefsError` with the cause."""
        self._wanted += 1
        with self._turn:
            self._wanted -= 1
            self._round(order)
            if self.error:
                raise RemefsError(f"sync failed: {self.error}")
            if self._failures:
                self._worker.wake()
        if warnings := self.warnings:
            raise RemefsError(warnings[0])

    def close(self) -> None:
        """Tries, for a while, to send what is left."""
        if not self._worker.running:
            return
        self._deadline = time.monotonic() + _PARTING
        self._worker.stop(_NOTHING_LEFT)
        if self._worker.running:
            # A poll that hangs on a dead network is not worth waiting for.
            with contextlib.suppress(OSError, sqlite3.Error):
                self._archive.recorder.flush()
            if self.step or self._has_more_to_send():
                self._worker.stop(_PARTING)
        self._deadline = 0
        if unsent := self.status().unsent:
            log.warning("%d files were not sent: %s", unsent, "; ".join(self.warnings) or "there was no time")
        elif behind := self._plain_files_behind:
            log.warning("%d plain files in the bucket are out of date, and go with the next sync", behind)

    def note_use(self) -> None:
        """Someone is using the vault. After an idle spell this starts a round, and does not wait for it."""
        self._last_use = time.monotonic()
        if self._dozing:
            self._dozing = False
            self._worker.wake()

    @property
    def _in_use(self) -> bool:
        return time.monotonic() < self._last_use + _IN_USE_FOR

    def _note_version(self) -> None:
        self._last_use = time.monotonic()
        self._grew = True
        if self._resting:
            self._worker.wake()

    def _step(self) -> float | None:
        rested, self._resting = self._resting, False
        self._dozing = False
        if rested and self._grew:
            self._let_a_burst_end()
        while self._wanted and self._worker.pause(_GATHER):
            pass
        if self._worker.stopping:
            return None
        with self._turn:
            self._grew = False
            scan = self._scan if self._in_use else self._scan * _IDLE_SCAN_FACTOR
            full = not 0 <= time.time() - (self._journal.get("last scan") or 0) < scan
            self._round(SyncOptions(full=full, thorough=not self._rounds), yielding=True)
            self._failures = self._failures + 1 if self.error else 0
        if self._failures:
            return min(2.0 ** min(self._failures - 1, 10), _LONGEST_RETRY, max(self._poll, 1) * 4)
        self._resting = True
        return 0 if self._grew else self._until_next_poll()

    def _until_next_poll(self) -> float | None:
        """Polls thin out with the time since the last use, so a short pause leaves the next answer little behind."""
        if not self._poll:
            return None
        self._dozing = True  # Before the last use is read, so that one at this very moment is not missed.
        pause = time.monotonic() - self._last_use
        delay = max(self._poll, min(pause / _POLLS_A_PAUSE, self._poll * _IDLE_POLL_FACTOR, _LONGEST_IDLE_POLL))
        if delay == self._poll:
            self._dozing = False
        return delay

    def _send_the_rest(self) -> None:
        # If `close` has given up on this thread, the journal is closed too.
        with contextlib.suppress(OSError, sqlite3.Error), self._turn:
            self._archive.recorder.flush()
            if self._has_more_to_send():
                self._round(SyncOptions(thorough=True))

    def _has_more_to_send(self) -> bool:
        reached = self._journal.get("vault") is not None
        owing = self._journal.value("SELECT 1 FROM owed") or self._journal.get("sweep")
        return reached and bool(self.status().unsent or (owing and not self.error))

    def _let_a_burst_end(self) -> None:
        deadline = time.monotonic() + _LONGEST_GATHER
        while self._archive.recorder.pending and time.monotonic() < deadline and self._worker.pause(_GATHER):
            pass

    def _round(self, order: SyncOptions, *, yielding: bool = False) -> None:
        self._yielding = yielding
        try:
            self._replica = self._replica or Replica(self._archive, open_store(self._remote), progress=self._progress)
            self._replica.round(order)
            self.error, self._last_sync = None, time.time()
            if order.full:
                self._journal.set("last scan", time.time())
            if order.thorough or self._last_sync - (self._journal.get("last sync") or 0) > 60:
                self._journal.set("last sync", self._last_sync)
        except _Interrupted:
            self.error = self.error if yielding else "it was taking too long"
        except (StoreError, RemefsError) as error:
            self.error = str(error)
        except (OSError, sqlite3.Error) as error:
            self.error = f"cannot write here: {cause(error)}"
            if is_damage(error):
                self._archive.recorder.report(error)
        except Exception as error:
            log.exception("sync failed")
            self.error = cause(error)
        finally:
            self.step = None
            self._throttle.reserve(0)
            self._rounds += 1

    def _progress(self, step: str, left: int) -> None:
        self.step = step, left
        # A long step of a background round gives way to a person's, and to the last one before unmounting.
        give_way = self._yielding and left > _BULK and (self._wanted or self._worker.stopping)
        if give_way or time.monotonic() > self._deadline:
            raise _Interrupted
        if left > _BULK:  # On a slow network each reservation runs out, and the indexer has the time between.
            self._throttle.reserve(_FOR_A_BATCH if step == WRITING else _FOR_A_REQUEST)
        self._throttle.let_people_pass()


def open_store(remote: str) -> Store:
    if remote.startswith("s3://"):
        from remefs_backends.s3 import S3Store  # boto3 is slow to import and takes memory.

        return S3Store(remote)
    return FolderStore(Path(remote))
