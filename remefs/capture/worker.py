"""Runs capture: when a source has gone quiet, and when asked. A failure leaves the source pending and visible."""

import logging
import os
import sqlite3
import threading
import time
from collections.abc import Callable

from remefs.capture.backlog import Backlog
from remefs.capture.pipeline import Capture, Outcome
from remefs.errors import RemefsError, Unreadable
from remefs.journal.journal import Journal
from remefs.layout import RECEIPTS, SOURCES, holds_memory, is_under, receipts_path
from remefs.memory.skills.bank import Bank
from remefs.memory.sources import is_source
from remefs.models.chat import Outage
from remefs.notes.statements import EXTRACTIVE
from remefs.vault.changes import Change
from remefs.vault.folder import ABSENT, signature
from remefs.vault.modes import EVERYONE, readers
from remefs.vault.throttle import Throttle
from remefs.vault.vault import Vault

log = logging.getLogger(__name__)

_LEFT_TO_ITS_MACHINE = 3600.0
_WRITTEN_ELSEWHERE = "SELECT 1 FROM versions WHERE path = ? AND superseded IS NULL AND NOT own AND +time > ?"


class _Stopped(Exception):
    pass


class CaptureWorker:
    def __init__(
        self, vault: Vault, journal: Journal, capture: Capture, throttle: Throttle, quiet: float, *, read_only: bool
    ) -> None:
        self._read_only = read_only
        self.capture = capture
        self._vault = vault
        self._journal = journal
        self._throttle = throttle
        self._backlog = Backlog(quiet)
        self._unscanned = True
        self.turn = threading.Lock()
        """Held while a source is captured."""
        self._wake = threading.Event()
        self._thread: threading.Thread | None = None
        self._stopping = False
        self._hurried = False
        self.left = 0
        """Sources still to do in the run that is under way."""
        vault.changes.follow(self._note)

    @property
    def problems(self) -> dict[str, str]:
        return self._backlog.problems | Bank(self._vault.folder).problems

    @property
    def outage(self) -> str | None:
        return self._backlog.outage

    def start(self, indexed: Callable[[], bool]) -> None:
        """Nothing is captured until `indexed`, since only the index knows which sources others have carded."""
        self._thread = threading.Thread(target=self._run, args=(indexed,), name="capture", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._stopping = True
        self._wake.set()
        if self._thread:
            self._thread.join(5)  # A model's answer is not waited for. Its span stays pending.

    def hurry(self) -> bool:
        """Stop waiting for sources to go quiet. Returns whether nothing is left that can be done now."""
        if self._thread is None:
            return True
        busy = self.turn.locked() or self._unscanned or bool(self._backlog.due(hurried=True))
        if busy:
            self._hurried = True
            self._wake.set()
        return not busy

    def now(self, *, redo: bool) -> Outcome:
        """Do all that is pending, failures too. Raises `RemefsError` if some is left."""
        if self._read_only:
            raise RemefsError("the vault is read-only, so no cards can be written; mount it without -o ro")
        if redo and self.capture.writer.name == EXTRACTIVE:
            raise RemefsError(
                "--redo needs a chat model; set LLM_MODEL, LLM_BASE_URL and LLM_API_KEY where remefs runs"
            )
        self._vault.watcher.drain()
        with self.turn:
            self._scan()
            self._backlog.pause(0)
            outcome = Outcome()
            self._work(sorted({*self._backlog.paths, *(self._to_redo() if redo else ())}), outcome, redo=redo)
        if (
            failures := [f"capture is paused: {self.outage}"]
            if self.outage
            else [f"{p}: {why}" for p, why in self._backlog.problems.items()]
        ):
            raise RemefsError(
                failures[0] + (f" (and {len(failures) - 1} more; see `remefs status`)" if len(failures) > 1 else "")
            )
        return outcome

    def first(self, path: str, *, wait: bool) -> None:
        """Capture one source ahead of its time; here if it may `wait` for a model, or none is used. Never fails."""
        if self._read_only or not is_source(path):
            return
        if not wait and self.capture.writer.name != EXTRACTIVE:
            threading.Thread(target=self.first, args=(path,), kwargs={"wait": True}, daemon=True).start()
            return
        try:
            with self.turn:
                if not (self._stopping or self.outage or self._backlog.item(path).problem):
                    self.capture.receipts.refresh()
                    self._work([path], Outcome(), redo=False)
        except Exception:
            if not self._stopping:
                log.exception("capture of %s failed", path)

    def pending(self) -> tuple[dict[str, int], list[str]]:
        """The sources that are not captured, each with its first new line; and those with extractive cards."""
        self._vault.watcher.drain()
        if not self.turn.acquire(timeout=2):
            return dict.fromkeys(self._backlog.paths, 1), []
        try:
            self._scan()
            lines = {path: self._first_new_line(path) for path in self._backlog.paths}
            return {path: line for path, line in lines.items() if line}, self._extractive()
        finally:
            self.turn.release()

    def waiting(self) -> int:
        return len(self._backlog)

    def _first_new_line(self, path: str) -> int | None:
        try:
            return self.capture.first_new_line(path)
        except (OSError, Unreadable):
            return None

    def _note(self, change: Change) -> None:
        if change.folder or is_under(change.path, RECEIPTS):
            own = change.installed and self.turn.locked()
            if own or change.path.partition("/")[0] not in ("", ".remefs", *SOURCES):
                return
            self._unscanned = True
        elif is_source(change.path):
            self._backlog.add(change.path)
        else:
            return
        if not self._wake.is_set():
            self._wake.set()

    def _scan(self) -> None:
        if not self._unscanned:
            return
        self._unscanned = False
        self.capture.receipts.refresh()
        # The journal remembers which files have been looked at. It spares reading them, and decides nothing else.
        for path, status in (found for top in SOURCES for found in self._vault.folder.walk(top, holds_memory)):
            if (
                is_source(path)
                and path not in self._backlog
                and self._journal.get(_memo(path)) != self._state(path, status)
            ):
                self._backlog.add(path)

    def _state(self, path: str, status: os.stat_result) -> str:
        receipts = self._vault.folder.find(receipts_path(path))
        # A folder's mode can make a source private, and that does not show in its signature.
        private = "" if readers(self._vault.folder, path) == EVERYONE else " private"
        return f"{signature(status)} {signature(receipts) if receipts else ''}{private}"

    def _to_redo(self) -> list[str]:
        if not self.capture.look_for_moved():
            return self._extractive()
        found = (path for top in SOURCES for path, _ in self._vault.folder.walk(top, holds_memory))
        return list(filter(is_source, found))

    def _extractive(self) -> list[str]:
        found = self.capture.receipts.sources().items()
        return sorted(
            s
            for s, rs in found
            if any(r.writer == EXTRACTIVE for r in rs) and is_source(s) and self._vault.folder.find(s)
        )

    def _run(self, indexed: Callable[[], bool]) -> None:
        while not self._stopping and not indexed():
            time.sleep(0.05)
        while not self._stopping:
            self._wake.clear()
            try:
                with self.turn:
                    hurried, self._hurried = self._hurried, False
                    self._scan()
                    self._work(
                        [path for path in self._backlog.due(hurried=hurried) if self._is_ours(path)],
                        Outcome(),
                        redo=False,
                    )
            except Exception:
                if not self._stopping:
                    log.exception("capture failed")
                    self._backlog.pause()
            self._wake.wait(self._backlog.time_to_next())
            time.sleep(0 if self._hurried or self._stopping else 0.2)

    def _is_ours(self, path: str) -> bool:
        """The machine that wrote a source gets an hour to capture it, so that two do not both pay for it."""
        item = self._backlog.item(path)
        if (
            not item.tries
            and self._journal.value(_WRITTEN_ELSEWHERE, os.fsencode(path), time.time() - _LEFT_TO_ITS_MACHINE)
            and self._first_new_line(path)
        ):
            self._backlog.put_off(item, _LEFT_TO_ITS_MACHINE)
            return False
        return True

    def _work(self, paths: list[str], outcome: Outcome, *, redo: bool) -> None:
        if paths or not self._backlog:
            self._backlog.outage = None
        try:
            for n, path in enumerate(self._backlog.in_turn(paths)):
                self.left = len(paths) - n
                self._one(path, outcome, redo=redo)
        except (Outage, _Stopped):
            pass
        finally:
            self.left = 0

    def _one(self, path: str, outcome: Outcome, *, redo: bool) -> None:
        item, spans = self._backlog.item(path), outcome.spans
        try:
            status = self._vault.folder.stat(path)
            try:
                self.capture.run(path, outcome, self._between, redo=redo)
            finally:
                if outcome.spans > spans:
                    self._backlog.answered()
            self._journal.set(_memo(path), self._state(path, status))
        except Outage as error:
            self._backlog.met_outage(item, error)
            raise
        except (*ABSENT, Unreadable):  # The index names what cannot be read.
            pass
        except (RemefsError, OSError, sqlite3.Error) as error:
            self._backlog.failed(item, error)
            return
        except _Stopped:
            raise
        except Exception as error:  # A fault that one source brings out must not hold up the others.
            if self._stopping:
                raise
            log.exception("capture of %s failed", path)
            self._backlog.failed(item, error)
            return
        self._backlog.done(path, item)

    def _between(self) -> None:
        if self._stopping:
            raise _Stopped
        self._throttle.breathe()


def _memo(path: str) -> str:
    return f"captured {receipts_path(path)}"
