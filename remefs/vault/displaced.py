"""Carry over what is written to a file after remefs has replaced or removed it.

No file is replaced while it is known to have a writer. But a program can open it just after that was checked, and then
writes to a file that has no name any more. It is treated as if it had opened the new one.
"""

import contextlib
import hashlib
import json
import logging
import os
import secrets
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, NamedTuple

from remefs.errors import cause
from remefs.layout import LOCAL, parent
from remefs.vault.changes import Change, Changes
from remefs.vault.folder import ABSENT, Folder
from remefs.vault.open_files import has_writer
from remefs.worker import Worker

log = logging.getLogger(__name__)

_POLL = 0.05
_GRACE = 1.0
"""For an `open` that had found the old file, and was then kept waiting for a processor."""
_GRACE_IF_UNKNOWN = 24 * 3600.0
_MOST_CLOSED = 128
_COMPARED = 1 << 20


class Extent(NamedTuple):
    """How much of a file has been dealt with, and how to tell whether that part is still the same."""

    size: int
    modified: int
    ending: str


NOTHING = Extent(0, 0, hashlib.sha256().hexdigest())


@dataclass(slots=True)
class _Old:
    path: str
    file: BinaryIO
    extent: Extent
    link: Path | None
    """Its name in the state folder, by which it outlasts this process."""
    quiet_since: float
    has_writer: bool | None = False


class Displaced:
    def __init__(self, folder: Folder, changes: Changes, lock: threading.RLock, keep: Callable[[str], None]) -> None:
        """`lock` is the vault's, and `keep` saves a version of a file that is about to be overwritten."""
        self._folder = folder
        self._changes = changes
        self._lock = lock
        self._keep = keep
        self._links = folder.root / LOCAL / "displaced"
        self._followed: list[_Old] = []
        self._worker = Worker("displaced", self._step)

    def measure(self, path: str) -> Extent:
        try:
            with self._folder.reader(path) as file:
                return _extent(file)
        except (*ABSENT, PermissionError):
            return NOTHING

    @contextlib.contextmanager
    def following(self, path: str, seen: Extent, draft: Path | None) -> Iterator[None]:
        """For use around the call that takes a file's name away, with the lock held. `draft` will take its place."""
        try:
            old = _Old(path, self._folder.reader(path), seen, None, time.monotonic())
        except (*ABSENT, PermissionError):
            yield
            return
        try:
            if draft and (now := _extent(old.file)).size > seen.size and _only_grew(old):
                with draft.open("ab") as new:  # Now, so that these lines stay ahead of later ones.
                    _copy(old.file, new, seen.size, now.size)
                old.extent = now
                self._changes.publish(Change(path, outside=True))
            old.link = self._link(path)
            yield
        except BaseException:
            self._drop(old)
            raise
        old.has_writer = has_writer(old.file.fileno())
        if old.has_writer or _has_changed(old) or _may_have_an_unseen_writer(old):
            _note(old)
        else:
            _unlink(old)
        self._follow(old)

    def resume(self) -> None:
        """Carry over what was written while remefs was not running."""
        with self._lock:
            for link in self._links.glob("*.old"):
                try:
                    path, *extent = json.loads(link.with_suffix(".json").read_bytes())
                    old = _Old(path, link.open("rb"), Extent(*extent), link, time.monotonic())
                except (OSError, ValueError, TypeError):  # A crash came before the file was replaced, or just after.
                    link.unlink()
                else:
                    self._follow(old)
            self._pass()

    def clear(self) -> None:
        """Leave no old file in the state folder. Each is still followed for as long as this process runs."""
        with self._lock:
            self._pass()
            for old in self._followed:
                _unlink(old)

    def close(self) -> None:
        self._worker.stop(0)  # It may be waiting for the lock, and then finds nothing to follow.
        with self._lock:
            for old in self._followed:
                if self._catch_up(old) and not old.has_writer and not _may_have_an_unseen_writer(old):
                    _unlink(old)
                old.file.close()
            self._followed.clear()

    def _link(self, path: str) -> Path | None:
        link = self._links / f"{secrets.token_hex(8)}.old"
        try:
            self._links.mkdir(0o700, exist_ok=True)
            with self._folder.place(path) as (fd, name):
                os.link(name, link, src_dir_fd=fd, follow_symlinks=False)
        except OSError:  # It is followed all the same, by its descriptor.
            return None
        return link

    def _follow(self, old: _Old) -> None:
        if not self._followed:
            self._worker.start()
            self._worker.wake()
        self._followed.append(old)
        if len(self._followed) > _MOST_CLOSED:  # A large sync would otherwise run out of descriptors.
            oldest = next((other for other in self._followed if not other.has_writer), old)
            if self._catch_up(oldest) and not oldest.has_writer:
                self._drop(oldest)

    def _step(self) -> float | None:
        self._worker.pause(_POLL)
        with self._lock:
            self._pass()
            if not self._followed:
                return None
            return 0 if any(_quiet_for(old) < _GRACE for old in self._followed) else _GRACE

    def _pass(self) -> None:
        for old in list(self._followed):
            grace = _GRACE_IF_UNKNOWN if _may_have_an_unseen_writer(old) else _GRACE
            if self._catch_up(old) and not old.has_writer and _quiet_for(old) >= grace:
                self._drop(old)

    def _catch_up(self, old: _Old) -> bool:
        """False if something could not be carried over yet."""
        try:
            old.has_writer = has_writer(old.file.fileno())  # First, or a last line could come between the two.
            if _has_changed(old):
                self._carry(old)
        except OSError as error:
            log.debug("cannot carry late lines over to %r yet: %s", old.path, cause(error))
            return False
        return True

    def _carry(self, old: _Old) -> None:
        now = _extent(old.file)
        start = old.extent.size if _only_grew(old) else None
        if start is None:  # As with `>`, it takes the place of what is there, which stays in history.
            self._keep(old.path)
        if start != now.size:
            self._make_folder(parent(old.path))
            flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND | (os.O_TRUNC if start is None else 0)
            mode = os.fstat(old.file.fileno()).st_mode & 0o777
            with open(self._folder.open(old.path, flags, mode), "ab") as new:
                _copy(old.file, new, start or 0, now.size)
            self._changes.publish(Change(old.path, outside=True))
        old.extent, old.quiet_since = now, time.monotonic()
        _note(old)

    def _make_folder(self, path: str) -> None:
        """It went with its last file."""
        if not self._folder.find(path):
            self._make_folder(parent(path))
            with self._folder.place(path) as (fd, name):
                os.mkdir(name, dir_fd=fd)

    def _drop(self, old: _Old) -> None:
        if old in self._followed:
            self._followed.remove(old)
        old.file.close()
        _unlink(old)


def _extent(file: BinaryIO) -> Extent:
    status = os.fstat(file.fileno())
    return Extent(status.st_size, status.st_mtime_ns, _ending(file, status.st_size))


def _ending(file: BinaryIO, size: int) -> str:
    return hashlib.sha256(os.pread(file.fileno(), min(size, _COMPARED), max(0, size - _COMPARED))).hexdigest()


def _has_changed(old: _Old) -> bool:
    status = os.fstat(old.file.fileno())
    return (status.st_size, status.st_mtime_ns) != old.extent[:2]


def _only_grew(old: _Old) -> bool:
    return _ending(old.file, old.extent.size) == old.extent.ending


def _may_have_an_unseen_writer(old: _Old) -> bool:
    return old.has_writer is None and os.geteuid() not in (0, os.fstat(old.file.fileno()).st_uid)


def _quiet_for(old: _Old) -> float:
    return time.monotonic() - old.quiet_since


def _copy(source: BinaryIO, target: BinaryIO, start: int, end: int) -> None:
    for offset in range(start, end, _COMPARED):
        target.write(os.pread(source.fileno(), min(_COMPARED, end - offset), offset))


def _note(old: _Old) -> None:
    if old.link:
        with contextlib.suppress(OSError):  # The disk may be full, and the file has been replaced already.
            draft = old.link.with_suffix(".new")
            draft.write_text(json.dumps([old.path, *old.extent]))
            draft.replace(old.link.with_suffix(".json"))


def _unlink(old: _Old) -> None:
    if old.link:
        for ending in (".old", ".json", ".new"):
            old.link.with_suffix(ending).unlink(missing_ok=True)
        old.link = None
