"""Turn what is on disk into versions."""

import contextlib
import logging
import os
import posixpath
import stat
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from remefs.errors import cause
from remefs.journal.damage import DAMAGED, condemn, is_damage
from remefs.journal.journal import Journal, OnDisk
from remefs.journal.pending import PendingChange, PendingChanges
from remefs.journal.versions import DELETED, Content, Kind, Stamp, Version, make_version, new_change
from remefs.layout import STATE, holds_kept, is_kept, is_under
from remefs.vault.changes import OUTSIDE, Author
from remefs.vault.folder import ABSENT, lasting_signature, signature
from remefs.vault.vault import Vault

log = logging.getLogger(__name__)

SMALL = 1 << 20
_TINY = 32 << 10
_BATCH, _FEW = 64, 2
_WALKED_AT_ONCE = 2000
_QUICK_FILES, _QUICK_BYTES, _QUICK_SECONDS = 200, 16 << 20, 0.5


@dataclass(frozen=True, slots=True)
class _Seen:
    path: str
    was: OnDisk
    content: Content
    signature: str
    mark: PendingChange | None


@dataclass(frozen=True, slots=True)
class _Departures:
    """The files that have just left the source folder, by digest. They and their renames are one change."""

    paths: dict[str | None, list[str]] = field(default_factory=dict)
    change: str | None = None

    def take(self, digest: str | None, arrival: str) -> str | None:
        twins, name = self.paths.get(digest, []), posixpath.basename(arrival)
        namesake = next((n for n, path in enumerate(twins) if posixpath.basename(path) == name), 0)
        return twins.pop(namesake) if twins else None


_NO_DEPARTURES = _Departures()


class Recorder:
    def __init__(self, vault: Vault, journal: Journal, pending: PendingChanges) -> None:
        self._vault = vault
        self._journal = journal
        self._pending = pending
        self._looking = 0
        self._passing = threading.RLock()
        self._found_until: float | None = None if journal.get("found all") else time.time()
        self._held_until = 0.0
        self.problem: str | None = None

    @property
    def pending(self) -> int:
        return len(self._pending)

    def report(self, error: Exception) -> None:
        self.problem = f"history is not being kept: {cause(error)}"
        if is_damage(error):
            self.problem = self._journal.problem = DAMAGED
            condemn(self._journal.file)
        self._pending.wake()  # The next pass that succeeds takes the problem back.

    def hold_back(self, seconds: float) -> None:
        """Put off the background's work. Whoever needs history current is not held up."""
        self._held_until = time.monotonic() + seconds

    def flush(self, *folders: str) -> None:
        """Record everything that has changed so far. The `folders` are walked, for the state of the spaces in them."""
        self._vault.watcher.drain()
        for folder in (STATE, *folders):  # Settings are kept too, and their folder is not watched.
            self._pending.add_folder(folder)
        self.record_due(everything=True)

    def catch_up(self, top: str) -> None:
        """Like `flush`, but always quick. Behind a backlog it records one file at or under `top`, so that it shows."""
        self._vault.watcher.drain()
        if self.pending <= _QUICK_FILES and self._passing.acquire(timeout=_QUICK_SECONDS):
            try:
                if is_under(STATE, top) or is_under(top, STATE):
                    self._pending.add_folder(STATE)
                self._scan_folders()
                if self.pending <= _QUICK_FILES:
                    self._record_all(list(filter(self._is_quick, self._pending.due(everything=True))), lambda: _BATCH)
                    return
            finally:
                self._passing.release()
        inside = (path for path, _ in self._vault.folder.walk(top, holds_kept) if is_kept(path))
        if is_kept(path := next(inside, top)) and self._is_quick(path):
            self.record_present(path)

    def record_due(self, *, everything: bool = False, between: Callable[[], int] = lambda: _BATCH) -> None:
        """Record the files that have gone quiet. `between` is called between batches and gives the next one's size."""
        if not everything and time.monotonic() < self._held_until:
            return
        with self._passing:
            self._scan_folders(between)
            self._record_all(self._pending.due(everything=everything), between)

    def record(self, path: str) -> None:
        """Record one path now, if it has changed."""
        if self._journal.on_disk(path).digest or not self._is_gone(path):
            self._record([path], even_if_open=True)

    def record_present(self, path: str) -> None:
        """Like `record`, but a file that is missing may be in the middle of an editor's save, and is left."""
        if not self._is_gone(path):
            self._record([path], even_if_open=True)

    def record_move(self, old: str, new: str, by: Author) -> None:
        """A file or a folder has just been renamed."""
        stamp = self._journal.stamp(by)
        with self._journal.writing():
            for source in self._journal.signatures(old) or [old]:
                was, target = self._journal.on_disk(source), new + source[len(old) :]
                if was.digest and is_kept(target) and self._is_gone(source):
                    seen = self._look_at_moved(was, target) or self._look(target, even_if_open=True)
                    if seen and seen.content.digest:
                        self._add_move(source, seen, stamp)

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

    def _scan_folders(self, between: Callable[[], int] = lambda: _BATCH) -> None:
        for folder in self._pending.folders():
            known, stale = self._journal.signatures(folder.path), []
            for count, (path, status) in enumerate(self._vault.folder.walk(folder.path, holds_kept), 1):
                if known.pop(path, None) != signature(status) and is_kept(path):
                    stale.append(path)
                if not count % _WALKED_AT_ONCE and not between():
                    return  # The vault is closing, and the folder stays pending.
            self._pending.scanned(folder, [*stale, *known])

    def _is_gone(self, path: str) -> bool:
        try:
            status = self._vault.folder.find(path)
        except OSError:  # A folder that may not be entered has not lost its files.
            return False
        return status is None or not stat.S_ISREG(status.st_mode)

    def _is_tiny(self, path: str) -> bool:
        with contextlib.suppress(OSError):
            return self._vault.folder.stat(path).st_size <= _TINY
        return False

    def _is_quick(self, path: str) -> bool:
        with contextlib.suppress(OSError):
            status = self._vault.folder.stat(path)
            grew = self._vault.appends.only_grew
            return status.st_size <= _QUICK_BYTES or grew(self._journal.on_disk(path).signature, status)
        return True

    def _record_all(self, paths: list[str], between: Callable[[], int]) -> None:
        # What is gone is looked at with what is new, since together they may be a rename.
        gone = {path: None for path in paths if self._pending.is_outside(path) and self._is_gone(path)}
        departures = _Departures(change=new_change())
        for path in gone:
            departures.paths.setdefault(self._journal.on_disk(path).digest, []).append(path)
        due = deque(path for path in paths if path not in gone)
        while due and (size := between()):
            batch = [due.popleft() for _ in range(min(size, len(due)))]
            # A new file may be the other end of a rename.
            self._record(batch if gone or len(batch) <= _FEW else self._record_new(batch), departures)
        if not due:
            self._record(gone, departures)
            if self._found_until and not self.pending:
                self._journal.set("found all", 1)
                self._found_until = None

    def _record_new(self, paths: list[str]) -> list[str]:
        """Record the tiny files that are new to the journal, all at once, as an import needs. Returns the rest."""
        journal = self._journal
        with journal.writing():
            marks = {path: self._pending.get(path) for path in journal.unheard_of(paths)}
            found = {path: read for path in marks if (read := self._read_tiny(path))}
            if not found:
                return paths
            versions, digests = [], journal.contents.store_small([data for data, _, _ in found.values()])
            for (path, (data, status, kept)), digest in zip(found.items(), digests, strict=True):
                seen = _Seen(path, OnDisk(), _content(digest, len(data), status), kept, marks[path])
                stamp = self._stamp(seen.mark)
                versions.append((self._as_found(seen, stamp) or make_version(path, (), seen.content, stamp), kept))
            journal.add_first(versions)
        self._pending.clear([(path, marks[path]) for path in found])
        return [path for path in paths if path not in found]

    def _read_tiny(self, path: str) -> tuple[bytes, os.stat_result, str] | None:
        """With its status, and the signature to keep. None if it is empty, larger, changing or not to be read."""
        with contextlib.suppress(OSError), self._vault.folder.reader(path) as file:
            status = os.fstat(file.fileno())
            if 0 < status.st_size <= _TINY:
                kept, data = lasting_signature(status), file.read(status.st_size)
                if len(data) == status.st_size and signature(status) == signature(os.fstat(file.fileno())):
                    return data, status, kept
        return None

    def _record(
        self, paths: Iterable[str], departures: _Departures = _NO_DEPARTURES, *, even_if_open: bool = False
    ) -> None:
        paths = list(paths)
        # A commit for each content would take most of a first scan. But the lock is not held over a long read.
        together = len(paths) > _FEW and all(map(self._is_tiny, paths))
        with self._in_flight(), self._journal.writing() if together else contextlib.nullcontext():
            looked = [seen for path in paths if (seen := self._look(path, even_if_open=even_if_open))]
            recorded = []
            with self._journal.writing():
                for seen in looked:
                    # Another thread may have recorded it meanwhile, and perhaps an older state.
                    current = self._journal.on_disk(seen.path) == seen.was
                    if latest := seen if current else self._look(seen.path, even_if_open=even_if_open):
                        self._add(latest, departures)
                        recorded.append((latest.path, latest.mark))
        self._pending.clear(recorded)

    def _look(self, path: str, *, even_if_open: bool) -> _Seen | None:
        """Store a file's content. None if it is in the middle of being written."""
        with self._journal.lock:
            mark, was = self._pending.get(path), self._journal.on_disk(path)
        started = time.monotonic()
        try:
            with self._vault.folder.reader(path) as file:
                status = os.fstat(file.fileno())
                if was.signature == signature(status):
                    return _Seen(path, was, Content(was.digest), was.signature, mark)
                if not status.st_size and self._vault.is_being_written(status):
                    self._pending.park(path, mark)
                    return None
                only_grew = self._vault.appends.only_grew(was.signature, status)
                digest, size = self._journal.contents.store(file, was.digest, only_grew=only_grew)
                if not even_if_open and self._vault.was_rewritten(status, os.fstat(file.fileno())):
                    return None
        except ABSENT:
            return _Seen(path, was, DELETED, "", mark)
        except OSError as error:
            log.warning("cannot keep a version of %r: %s", path, cause(error))
            return _Seen(path, was, Content(was.digest), was.signature, mark)
        if size > SMALL:  # A large file that keeps changing gets a twentieth of the time at most.
            self._pending.rest(path, 20 * (time.monotonic() - started))
        return _Seen(path, was, _content(digest, size, status), _signature_to_keep(status), mark)

    def _look_at_moved(self, source: OnDisk, path: str) -> _Seen | None:
        """A rename alters only the change time, so the file need not be read again."""
        status = self._vault.folder.find(path)
        if not status or signature(status).rpartition(":")[0] != source.signature.rpartition(":")[0]:
            return None
        content = _content(source.digest, status.st_size, status)
        return _Seen(path, self._journal.on_disk(path), content, _signature_to_keep(status), None)

    def _add(self, seen: _Seen, departures: _Departures) -> None:
        journal, path, content, mark = self._journal, seen.path, seen.content, seen.mark
        if content.digest == seen.was.digest:
            self._refresh(seen)
            return
        # A crash may have come between putting a version on disk and noting so.
        if journal.value("SELECT 1 FROM unsettled WHERE path = ?", os.fsencode(path)):
            heads = [head.id for head in journal.heads(path) if head.digest == content.digest]
            if heads and not set(heads) & set(seen.was.versions):
                journal.set_on_disk(path, OnDisk(tuple(heads), content.digest, seen.signature))
                return
        stamp = self._stamp(mark)
        departure = stamp._replace(change=departures.change or stamp.change) if _is_outside(mark) else stamp
        if found := self._as_found(seen, stamp):
            journal.add(found, on_disk=seen.signature)
        elif content.size and not seen.was.digest and (source := self._origin(seen, departures)):
            self._add_move(source, seen, departure)
        else:
            stamp = stamp if content.digest else departure
            journal.add(make_version(path, seen.was.versions, content, stamp), on_disk=seen.signature)

    def _stamp(self, mark: PendingChange | None) -> Stamp:
        return self._journal.stamp(mark.by, mark.change, mark.time) if mark else self._journal.stamp(OUTSIDE)

    def _as_found(self, seen: _Seen, stamp: Stamp) -> Version | None:
        """Its first version, if it was there before the journal was."""
        content, until = seen.content, self._found_until
        if not (_is_outside(seen.mark) and until and not seen.was.versions and content.modified <= until):
            return None
        return make_version(seen.path, (), content, stamp._replace(time=min(content.modified, stamp.time)), Kind.FOUND)

    def _refresh(self, seen: _Seen) -> None:
        """The content is as it was. A `chmod` makes no version, but a private file must not come back readable."""
        if seen.signature != seen.was.signature:
            self._journal.set_on_disk(seen.path, seen.was._replace(signature=seen.signature))
        for version in seen.was.versions if seen.content.modified else ():
            self._journal.rows("UPDATE versions SET mode = ?1 WHERE id = ?2 AND mode != ?1", seen.content.mode, version)

    def _origin(self, seen: _Seen, departures: _Departures) -> str | None:
        """The path that it was renamed from in the source folder, unless something has taken that since."""
        source = departures.take(seen.content.digest, seen.path)
        left = source and self._is_gone(source) and self._journal.on_disk(source).digest == seen.content.digest
        return source if left else None

    def _add_move(self, source: str, seen: _Seen, stamp: Stamp) -> None:
        left = self._journal.on_disk(source).versions
        arrival = make_version(seen.path, seen.was.versions, seen.content, stamp, link=left[0])
        self._journal.add(arrival, on_disk=seen.signature)
        self._journal.add(make_version(source, left, DELETED, stamp, link=arrival.id), on_disk="")


def _is_outside(mark: PendingChange | None) -> bool:
    return mark is None or mark.by is OUTSIDE


def _content(digest: str | None, size: int, status: os.stat_result) -> Content:
    return Content(digest, size, status.st_mtime, status.st_mode & 0o777)


def _signature_to_keep(status: os.stat_result) -> str:
    """A large file keeps even a fresh one, since that is what spares reading it again after an append."""
    return lasting_signature(status) if status.st_size <= SMALL else signature(status)
