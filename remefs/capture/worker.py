"""Runs capture: when a source has gone quiet, and when asked. A failure leaves the source pending and visible."""

import logging
import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from remefs.capture.backlog import SourceBacklog
from remefs.capture.pipeline import Capture, CaptureOutcome
from remefs.errors import RemefsError, Unreadable
from remefs.journal.journal import Journal
from remefs.layout import RECEIPTS, SOURCES, STATE, holds_memory, is_under, picture_texts_path, receipts_path
from remefs.memory.skills.bank import Bank
from remefs.memory.sources import is_source
from remefs.models.chat import Outage
from remefs.notes.documents import EDITION
from remefs.notes.documents.convert import document_kind
from remefs.search.engine import SearchEngine
from remefs.vault.changes import Change
from remefs.vault.folder import ABSENT, signature
from remefs.vault.modes import EVERYONE, readers
from remefs.vault.throttle import Throttle
from remefs.vault.vault import Vault
from remefs.worker import Worker

log = logging.getLogger(__name__)

_BREATH = 0.2
"""Seconds between two steps, so that a burst of changes is taken in one."""
LEFT_TO_ITS_MACHINE = 3600.0
_WRITTEN_ELSEWHERE = "SELECT 1 FROM versions WHERE path = ? AND superseded IS NULL AND NOT own AND +time > ?"


class _Stopped(Exception):
    """The worker is closing."""


@dataclass
class CaptureWorker:
    """Keeps the backlog of sources, and works it off in the background or on a caller's thread."""

    vault: Vault
    journal: Journal
    engine: SearchEngine
    capture: Capture
    throttle: Throttle
    quiet: float
    read_only: bool
    turn: threading.Lock = field(default_factory=threading.Lock)
    """Held while a source is captured."""

    def __post_init__(self) -> None:
        self._backlog = SourceBacklog(self.quiet)
        self.captured: Callable[[str, set[int]], None] = lambda source, lines: None
        """Told of each source that had new remarks, and their lines. If it raises, the source stays pending."""
        self._unscanned = True
        self._arrived: set[str] = set()
        """Files of receipts that something else has changed, such as another machine."""
        self._worker = Worker("capture", self._step)
        self._indexed = False
        self._hurried = False
        self.left = 0
        """Sources still to do in the run that is under way."""
        self.vault.changes.follow(self._note)

    @property
    def problems(self) -> dict[str, str]:
        return self._backlog.problems | Bank(self.vault.folder).problems

    @property
    def outage(self) -> str | None:
        return self._backlog.outage

    def start(self) -> None:
        self._worker.start()

    def close(self) -> None:
        self._worker.stop(5)  # A model's answer is not waited for. Its span stays pending.

    def hurry(self) -> bool:
        """Stop waiting for sources to go quiet. Returns whether nothing is left that can be done now."""
        if not self._worker.running:
            return True
        if busy := self.turn.locked() or self._unscanned or bool(self._arrived or self._backlog.due(hurried=True)):
            self._hurried = True
            self._worker.wake()
        return not busy

    def now(self, *, redo: bool) -> CaptureOutcome:
        """Do all that is pending, failures too. Raises `RemefsError` if some is left."""
        if self.read_only:
            raise RemefsError("the vault is read-only, so no cards can be written; mount it without -o ro")
        if redo and self.capture.extractor.verbatim:
            raise RemefsError(
                "--redo needs a chat model; set LLM_MODEL, LLM_BASE_URL and LLM_API_KEY where remefs runs"
            )
        self.vault.watcher.drain()
        with self.turn:
            self._scan()
            self._backlog.pause(0)
            outcome = CaptureOutcome()
            self._work(sorted({*self._backlog.paths, *(self._to_redo() if redo else ())}), outcome, redo=redo)
        failures = [f"{path}: {why}" for path, why in self._backlog.problems.items()]
        if self.outage:
            raise RemefsError(f"capture is paused: {self.outage}")
        if failures:
            more = f" (and {len(failures) - 1} more; see `remefs status`)" if len(failures) > 1 else ""
            raise RemefsError(failures[0] + more)
        return outcome

    def first(self, path: str, *, wait: bool) -> None:
        """Capture one source ahead of its time; here if it may `wait` for a model, or none is used. Never fails."""
        if self.read_only or not is_source(path):
            return
        if not wait and self.capture.extractor.metered:
            threading.Thread(target=self.first, args=(path,), kwargs={"wait": True}, daemon=True).start()
            return
        try:
            with self.turn:
                if not (self._worker.stopping or self.outage or self._backlog.item(path).problem):
                    self.capture.receipts.refresh()
                    self._work([path], CaptureOutcome())
        except Exception:
            if not self._worker.stopping:
                log.exception("capture of %s failed", path)

    def pending(self) -> tuple[dict[str, int], list[str]]:
        """The sources that are not captured, each with its first new line; and those with extractive cards."""
        self.vault.watcher.drain()
        if not self.turn.acquire(timeout=2):
            return dict.fromkeys(self._backlog.paths, 1), []
        try:
            self._scan()
            lines = {path: self._first_new_line(path) for path in self._backlog.paths}
            return {path: line for path, line in lines.items() if line}, self._with_verbatim_cards()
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
            if own or change.path.partition("/")[0] not in ("", STATE, *SOURCES):
                return
            if change.folder:
                self._unscanned = True
            else:
                self._arrived.add(change.path)
        elif is_source(change.path):
            self._backlog.add(change.path)
        else:
            return
        self._worker.wake()

    def _scan(self) -> None:
        sources: Iterable[tuple[str, os.stat_result]] = self._with_new_receipts()
        if self._unscanned:
            self._unscanned = False
            self.capture.receipts.refresh()
            sources = self._sources()
        # The journal remembers which files have been looked at. It spares reading them, and decides nothing else.
        for path, status in sources:
            if path not in self._backlog and self.journal.get(_memo(path)) != self._state(path, status):
                self._backlog.add(path)

    def _with_new_receipts(self) -> list[tuple[str, os.stat_result]]:
        found = []
        while self._arrived:
            path = self._arrived.pop()
            if self._unscanned or not (source := self.capture.receipts.source_of(path)):
                self._unscanned = True
            elif is_source(source) and (status := self.vault.folder.find(source)):
                found.append((source, status))
        return found

    def _sources(self) -> Iterator[tuple[str, os.stat_result]]:
        for top in SOURCES:
            yield from ((path, status) for path, status in self.vault.folder.walk(top, holds_memory) if is_source(path))

    def _state(self, path: str, status: os.stat_result) -> str:
        receipts = self.vault.folder.find(receipts_path(path))
        # A folder's mode can make a source private, and that does not show in its signature.
        private = "" if readers(self.vault.folder, path) == EVERYONE else " private"
        edition = f" {EDITION}" if document_kind(path) else ""
        read = self.vault.folder.find(picture_texts_path(path)) if document_kind(path) == "pdf" else None
        scans = f" {signature(read)}" if read else ""
        return f"{signature(status)} {signature(receipts) if receipts else ''}{private}{edition}{scans}"

    def _to_redo(self) -> list[str]:
        return [path for path, _ in self._sources()] if self.capture.look_for_moved() else self._with_verbatim_cards()

    def _with_verbatim_cards(self) -> list[str]:
        found = (path for path, its in self.capture.receipts.sources().items() if any(r.verbatim for r in its))
        return sorted(path for path in found if is_source(path) and self.vault.folder.find(path))

    def _step(self) -> float | None:
        if not self._indexed:  # Only the index knows which sources others have carded.
            self._indexed = self.engine.wait_current(_BREATH)
            if not self._indexed:
                return _BREATH
        elif not self._hurried and not self._worker.pause(_BREATH):
            return None
        with self.turn:
            hurried, self._hurried = self._hurried, False
            try:
                self._scan()
                due = list(filter(self._is_ours, self._backlog.due(hurried=hurried)))
                self._work(due, CaptureOutcome())
            except Exception:
                self._backlog.pause()
                raise
        return self._backlog.time_to_next()

    def _is_ours(self, path: str) -> bool:
        """The machine that wrote a source gets an hour to capture it, so that two do not both pay for it."""
        item = self._backlog.item(path)
        recent = os.fsencode(path), time.time() - LEFT_TO_ITS_MACHINE
        if not item.tries and self.journal.value(_WRITTEN_ELSEWHERE, *recent) and self._first_new_line(path):
            self._backlog.put_off(item, LEFT_TO_ITS_MACHINE)
            return False
        return True

    def _work(self, paths: list[str], outcome: CaptureOutcome, *, redo: bool = False) -> None:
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

    def _one(self, path: str, outcome: CaptureOutcome, *, redo: bool) -> None:
        item, spans = self._backlog.item(path), outcome.spans
        try:
            status = self.vault.folder.stat(path)
            try:
                self.capture.run(path, outcome, self._between, redo=redo)
            finally:
                if outcome.spans > spans:
                    self._backlog.answered()
            if lines := self.capture.taken.get(path):
                self.captured(path, lines)
            self.capture.taken.pop(path, None)
            self.journal.set(_memo(path), self._state(path, status))
            self._backlog.done(path, item)
        except Outage as error:
            self._backlog.met_outage(item, error)
            raise
        except (*ABSENT, Unreadable):  # The index names what cannot be read.
            self._backlog.done(path, item)
        except (RemefsError, OSError, sqlite3.Error) as error:
            self._backlog.failed(item, error)
        except Exception as error:  # A fault that one source brings out must not hold up the others.
            if self._worker.stopping:
                raise
            log.exception("capture of %s failed", path)
            self._backlog.failed(item, error)

    def _between(self) -> None:
        if self._worker.stopping:
            raise _Stopped
        self.throttle.breathe()


def _memo(path: str) -> str:
    return f"captured {receipts_path(path)}"
