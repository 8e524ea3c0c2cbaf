"""Turn changes on disk into versions: soon after they happen, and at once if they are about to be overwritten."""

import contextlib
import errno
import logging
import os
import sqlite3
import stat
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from remefs.errors import cause
from remefs.journal.journal import Journal, OnDisk
from remefs.journal.versions import DELETED, Content, Kind, Stamp, make_version, new_change
from remefs.vault.changes import OUTSIDE, Change, Writer
from remefs.vault.folder import ABSENT, lasting_signature, signature
from remefs.vault.layout import STATE, holds_kept, is_kept
from remefs.vault.vault import Loss, Vault

log = logging.getLogger(__name__)

QUIET = 0.25
_LONGEST_WAIT = 5.0
_APPENDS_TOLD_APART = 8
_SMALL = 1 << 20
_BATCH = 64


@dataclass(slots=True)
class _Pending:
    by: Writer
    change: str | None
    time: float
    first: float
    last: float


@dataclass(frozen=True, slots=True)
class _Seen:
    path: str
    was: OnDisk
    content: Content
    signature: str
    pending: _Pending | None


class Recorder:
    def __init__(self, vault: Vault, journal: Journal) -> None:
        self._vault = vault
        self._journal = journal
        self._pending: dict[str, _Pending] = {}
        self._folders: set[str] = {""}
        self._resting: dict[str, float] = {}
        self._appends: Counter[str] = Counter()
        self._removal = (OUTSIDE, "", 0.0)
        self._looking = 0
        self._noting = threading.Lock()
        self._passing = threading.RLock()
        self._found_until: float | None = None if journal.get("found all") else time.time()
        self.wake = threading.Event()
        self.problem: str | None = None
        vault.changes.follow(self._note)
        vault.keeper = self
        self.wake.set()

    @property
    def pending(self) -> int:
        return len(self._pending) + len(self._folders)

    def is_nearly_idle(self, files: int) -> bool:
        return self.pending <= files and "" not in self._folders and not self._resting

    def flush(self) -> None:
        """Record everything that has changed so far."""
        self._vault.watcher.drain()
        with self._noting:
            self._folders.add(STATE)  # Settings are kept too, and their folder is not watched.
        self.record_due(everything=True)

    def record_due(self, *, everything: bool = False, between: Callable[[], int] = lambda: _BATCH) -> None:
        """Record the files that have gone quiet. `between` is called between batches and gives the next one's size."""
        with self._passing:
            self._scan_folders()
            self._appends.clear()
            now = time.monotonic()
            self._resting = {path: until for path, until in self._resting.items() if until > now}
            with self._noting:
                due = [
                    path
                    for path, pending in self._pending.items()
                    if everything
                    or path not in self._resting
                    and (now - pending.last >= QUIET or now - pending.first >= _LONGEST_WAIT)
                ]
            # What is gone is looked at with what is new, since together they may be a rename.
            gone = {path for path in due if self._is_outside(path) and self._is_gone(path)}
            departed = {self._journal.on_disk(path).digest: path for path in gone}
            due = [path for path in due if path not in gone]
            while due and (size := between()):
                batch, due = due[:size], due[size:]
                self._record(batch, departed)
            if not due:
                self._record(gone)
                if self._found_until and not self._folders and not self._resting and not self.pending:
                    self._journal.set("found all", 1)
                    self._found_until = None

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        """Waits until no content is stored that lacks its version, and keeps it so."""
        while True:
            with self._journal.lock:
                if not self._looking:
                    yield
                    return
            time.sleep(0.01)

    @contextlib.contextmanager
    def _in_flight(self) -> Iterator[None]:
        with self._journal.lock:
            self._looking += 1
        try:
            yield
        finally:
            with self._journal.lock:
                self._looking -= 1

    def record(self, path: str) -> None:
        """Record one path now, if it has changed."""
        if self._journal.on_disk(path).digest or not self._is_gone(path):
            self._record([path], even_if_open=True)

    def is_slow_to_keep(self, path: str) -> bool:
        status = self._vault.folder.find(path)
        if status is None or stat.S_ISDIR(status.st_mode):
            return status is not None and holds_kept(path)
        return status.st_size > _SMALL and is_kept(path)

    def keep(self, path: str, loss: Loss) -> None:
        if not is_kept(path):
            return
        if loss is Loss.NONE:
            # One `echo >>` can be undone by itself, but a transcript or a flood of appends shares versions.
            self._appends[path] += 1
            crowded = path.endswith(".jsonl") or self._appends[path] > _APPENDS_TOLD_APART
            if crowded and self._journal.on_disk(path).digest and not self._is_outside(path):
                return
        try:
            if not self._is_gone(path):
                self._record([path], even_if_open=True)
        except sqlite3.Error as error:
            self.problem = f"history is not being kept: {cause(error)}"
            if loss is Loss.OVERWRITE:  # Removing stays possible, or a full disk could never be cleared.
                raise OSError(errno.ENOSPC if "full" in str(error) else errno.EIO, self.problem) from None

    def keep_before_move(self, old: str) -> None:
        status = self._vault.folder.stat(old)
        if stat.S_ISDIR(status.st_mode):
            for path, _ in self._vault.folder.walk(old, holds_kept):
                self.keep(path, Loss.REMOVAL)
        elif self._journal.on_disk(old).digest or self._is_outside(old) or self._lost_by_moving(old):
            self.keep(old, Loss.REMOVAL)

    def moved(self, old: str, new: str, by: Writer) -> None:
        stamp = self._journal.stamp(by)
        inside = self._journal.signatures(old)
        try:
            for source in inside or [old]:
                target = new + source[len(old) :]
                was = self._journal.on_disk(source)
                if was.digest and is_kept(target) and (seen := self._look(target, even_if_open=True)):
                    with self._journal.writing():
                        if self._is_gone(source) and self._journal.on_disk(target) == seen.was:
                            self._add_move(source, seen, stamp)
        except sqlite3.Error as error:  # Both paths are pending, and will be recorded as they are found.
            self.problem = f"history is not being kept: {cause(error)}"

    def _lost_by_moving(self, path: str) -> bool:
        """A file that is renamed moments after it was made is an editor's draft, whatever its name."""
        pending = self._pending.get(path)
        return pending is None or time.monotonic() - pending.first > _LONGEST_WAIT

    def _note(self, change: Change) -> None:
        if change.installed or not (holds_kept(change.path) if change.folder else is_kept(change.path)):
            return
        now = time.monotonic()
        with self._noting:
            if change.folder:
                self._folders.add(change.path)
            else:
                self._mark(change, now)
        if not self.wake.is_set():
            self.wake.set()

    def _mark(self, change: Change, now: float) -> None:
        old = self._pending.get(change.path)
        by, group, when = change.by or OUTSIDE, None, self._journal.clock()
        if old and not change.by:  # The watcher repeats what the mount has told already.
            by, group, when = old.by, old.change, old.time
        elif change.removed:  # One `rm -r` is one change.
            remover, group, last = self._removal
            group = group if remover == by and now - last < 1 else new_change()
            self._removal = by, group, now
        self._pending[change.path] = _Pending(by, group, when, old.first if old else now, now)

    def _scan_folders(self) -> None:
        for top in list(self._folders):
            with self._noting:
                self._folders.discard(top)
            known = self._journal.signatures(top)
            walk = self._vault.folder.walk(top, holds_kept)
            stale = [path for path, status in walk if known.pop(path, None) != signature(status) and is_kept(path)]
            with self._noting:
                for path in (*stale, *known):
                    if path not in self._pending:
                        self._mark(Change(path, removed=path in known), time.monotonic() - QUIET)

    def _is_outside(self, path: str) -> bool:
        pending = self._pending.get(path)
        return pending is None or pending.by is OUTSIDE

    def _is_gone(self, path: str) -> bool:
        try:
            status = self._vault.folder.find(path)
        except OSError:  # A folder that may not be entered has not lost its files.
            return False
        return status is None or not stat.S_ISREG(status.st_mode)

    def _record(
        self, paths: Iterable[str], departed: dict[str | None, str] | None = None, *, even_if_open: bool = False
    ) -> None:
        with self._in_flight():
            looked = [seen for path in paths if (seen := self._look(path, even_if_open=even_if_open))]
            with self._journal.writing():
                for seen in looked:
                    # Another thread may have recorded it meanwhile, and perhaps an older state.
                    current = self._journal.on_disk(seen.path) == seen.was
                    if latest := seen if current else self._look(seen.path, even_if_open=even_if_open):
                        self._add(latest, departed or {})
        with self._noting:
            for seen in looked:
                if self._pending.get(seen.path) is seen.pending:
                    self._pending.pop(seen.path, None)

    def _look(self, path: str, *, even_if_open: bool) -> _Seen | None:
        """Store a file's content. None if it is in the middle of being written."""
        with self._journal.lock:
            pending, was = self._pending.get(path), self._journal.on_disk(path)
        started = time.monotonic()
        try:
            with self._vault.folder.reader(path) as file:
                status = os.fstat(file.fileno())
                if was.signature == signature(status):
                    return _Seen(path, was, Content(was.digest), was.signature, pending)
                if not status.st_size and self._vault.is_being_written(status):
                    return None
                only_grew = self._vault.appends.only_grew(was.signature, status)
                digest, size = self._journal.contents.store(file, was.digest, only_grew=only_grew)
                if not even_if_open and self._vault.was_rewritten(status, os.fstat(file.fileno())):
                    return None
        except ABSENT:
            return _Seen(path, was, DELETED, "", pending)
        except OSError as error:
            log.warning("cannot keep a version of %r: %s", path, cause(error))
            return _Seen(path, was, Content(was.digest), was.signature, pending)
        if size > _SMALL:  # A large file that keeps changing gets a twentieth of the time at most.
            self._resting[path] = time.monotonic() + 20 * (time.monotonic() - started)
        lasting = lasting_signature(status) if size <= _SMALL else signature(status)
        return _Seen(
            path,
            was,
            Content(digest, size, status.st_mtime, status.st_mode & 0o777),
            lasting if size == status.st_size else "",
            pending,
        )

    def _add(self, seen: _Seen, departed: dict[str | None, str]) -> None:
        journal, path, content = self._journal, seen.path, seen.content
        if content.digest == seen.was.digest:
            if seen.signature != seen.was.signature:
                journal.set_on_disk(path, seen.was._replace(signature=seen.signature))
            return
        # A crash may have come between putting a version on disk and noting so.
        if journal.value("SELECT 1 FROM unsettled WHERE path = ?", os.fsencode(path)):
            heads = [head.id for head in journal.heads(path) if head.digest == content.digest]
            if heads and not set(heads) & set(seen.was.versions):
                journal.set_on_disk(path, OnDisk(tuple(heads), content.digest, seen.signature))
                return
        pending = seen.pending
        by = pending.by if pending else OUTSIDE
        stamp = journal.stamp(by, pending.change, pending.time) if pending else journal.stamp(by)
        if by is OUTSIDE and self._found_until and not seen.was.versions and self._predates_journal(path):
            stamp = stamp._replace(time=min(content.modified, stamp.time))
            journal.add(make_version(path, (), content, stamp, Kind.FOUND), on_disk=seen.signature)
        elif content.size and not seen.was.digest and (source := departed.pop(content.digest, None)):
            self._add_move(source, seen, stamp)
        else:
            journal.add(make_version(path, seen.was.versions, content, stamp), on_disk=seen.signature)

    def _predates_journal(self, path: str) -> bool:
        status = self._vault.folder.find(path)
        return status is not None and status.st_mtime <= (self._found_until or 0)

    def _add_move(self, source: str, seen: _Seen, stamp: Stamp) -> None:
        left = self._journal.on_disk(source).versions
        arrival = make_version(seen.path, seen.was.versions, seen.content, stamp, link=left[0])
        self._journal.add(arrival, on_disk=seen.signature)
        self._journal.add(make_version(source, left, DELETED, stamp, link=arrival.id), on_disk="")
