"""Changing a vault's files. What a change would destroy is kept first, and each change is published."""

import enum
import errno
import os
import stat
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from remefs.layout import DERIVED, is_under, parent
from remefs.spaces import ROOT, Space
from remefs.vault.access import Access
from remefs.vault.appends import Appends
from remefs.vault.changes import Author, Change, Changes
from remefs.vault.displaced import Displaced
from remefs.vault.folder import ABSENT, Folder, signature
from remefs.vault.open_files import has_writer
from remefs.vault.space_folders import spaces_are_on
from remefs.vault.watcher import Watcher

_KEPT_AT_EVERY_REWRITE = 1 << 20


class Loss(enum.Enum):
    """What is about to happen to a file's present content."""

    NONE = enum.auto()
    OVERWRITE = enum.auto()
    REMOVAL = enum.auto()


class VersionHook(Protocol):
    """Whoever keeps versions."""

    def is_slow_to_keep(self, path: str) -> bool: ...

    def keep(self, path: str, loss: Loss) -> None: ...

    def keep_all(self, top: str) -> None: ...

    def keep_before_move(self, old: str, new: str) -> None: ...

    def moved(self, old: str, new: str, by: Author) -> None: ...


@dataclass(slots=True)
class _Held:
    """A file that is open for writing."""

    inode: int
    descriptors: int = 0
    start: int = 0
    end: int = 0
    """The span written, through any descriptor, since the file was last kept."""


@dataclass(slots=True)
class _Writing:
    by: Author
    appends: bool
    file: _Held


class Vault:
    version_hook: VersionHook

    def __init__(self, folder: Folder, access: Access | None = None) -> None:
        self.folder = folder
        self.access = access or Access()
        self.spaces_on = spaces_are_on(folder)
        self.changes = Changes()
        self.watcher = Watcher(folder, self.changes)
        self.appends = Appends()
        self.lock = threading.RLock()
        """While it is held, no file is opened for writing, removed or renamed."""
        self.displaced = Displaced(
            folder, self.changes, self.lock, lambda path: self.version_hook.keep(path, Loss.OVERWRITE)
        )
        self._writing: dict[int, _Writing] = {}
        self._held: dict[int, _Held] = {}

    def space_of(self, path: str) -> Space:
        return Space.of(path) if self.spaces_on else ROOT

    def open(self, path: str, flags: int, by: Author, mode: int = 0o666) -> tuple[int, os.stat_result]:
        """Open for writing, or create. The descriptor goes back to `close_file`."""
        self._refuse_hidden(path)
        with self.lock:
            if not flags & os.O_EXCL:
                only_appends = flags & (os.O_APPEND | os.O_TRUNC) == os.O_APPEND
                self.version_hook.keep(path, Loss.NONE if only_appends else Loss.OVERWRITE)
            fd = self.folder.open(path, flags, mode)
            status = self.adopt(fd, flags, by)
        if flags & (os.O_CREAT | os.O_TRUNC):
            self.touched([path], by)
        return fd, status

    def adopt(self, fd: int, flags: int, by: Author) -> os.stat_result:
        status = os.fstat(fd)
        file = self._held.setdefault(status.st_ino, _Held(status.st_ino))
        file.descriptors += 1
        self._writing[fd] = _Writing(by, bool(flags & os.O_APPEND), file)
        return status

    def close_file(self, fd: int) -> None:
        if writing := self._writing.pop(fd, None):
            writing.file.descriptors -= 1
            if not writing.file.descriptors:
                del self._held[writing.file.inode]
        os.close(fd)

    def is_being_written(self, status: os.stat_result) -> bool:
        """Whether it is open for writing through remefs. `has_writer` knows of the source folder's users too."""
        return status.st_ino in self._held

    def has_writer(self, path: str) -> bool:
        """Whether any program has it open for writing, through the mount or in the source folder."""
        try:
            # An open through the mount would fail if it met the lease that asks the question.
            with self.lock, self.folder.reader(path) as file:
                return self.is_being_written(os.fstat(file.fileno())) or bool(has_writer(file.fileno()))
        except ABSENT:
            return False
        except PermissionError:
            return bool((status := self.folder.find(path)) and self.is_being_written(status))

    def was_rewritten(self, before: os.stat_result, after: os.stat_result) -> bool:
        """Whether what was read between the two may be part old and part new."""
        return signature(before) != signature(after) and not self.appends.only_grew(signature(before), after)

    def write(self, fd: int, paths: list[str], offset: int, data: bytes) -> tuple[int, os.stat_result, os.stat_result]:
        """Write to an open file that is known by `paths`: several if hard-linked, none if unlinked.

        Returns the bytes written, and the file's status before and after.
        """
        writing, before = self._writing[fd], os.fstat(fd)
        file, offset = writing.file, before.st_size if writing.appends else offset
        # A database rewrites its pages all the time, and cannot be kept at each.
        if offset < before.st_size and (not file.end or before.st_size <= _KEPT_AT_EVERY_REWRITE):
            self._keep_rewritten(file, paths, offset, offset + len(data))
        written = os.pwrite(fd, data, offset)
        file.start, file.end = min(file.start, offset) if file.end else offset, max(file.end, offset + written)
        after = os.fstat(fd)
        self.appends.note(before, after, appended=offset == before.st_size == after.st_size - written)
        self.touched(paths, writing.by)
        return written, before, after

    def truncate(self, fd: int, paths: list[str], size: int) -> None:
        writing, before = self._writing[fd], os.fstat(fd)
        if size < before.st_size:
            self._keep_rewritten(writing.file, paths, size, before.st_size)
        os.ftruncate(fd, size)
        self.touched(paths, writing.by)

    def make(self, path: str, how: Callable[[int, str], None], by: Author | None) -> None:
        """Create a folder, link or node with `how(dir_fd, name)`. Only a regular file has a writer."""
        if not self.access.lets_through(path):
            self._refuse_hidden(path)
        with self.lock, self.folder.place(path) as (fd, name):
            how(fd, name)
        self.touched([path], by)

    def unlink(self, path: str, by: Author) -> None:
        self._refuse_hidden(path)
        with self.lock, self.folder.place(path) as (fd, name):
            self.version_hook.keep(path, Loss.REMOVAL)
            os.unlink(name, dir_fd=fd)
        self.changes.publish(Change(path, by=by, removed=True))

    def rmdir(self, path: str) -> None:
        self._refuse_hidden(path)
        with self.folder.place(path) as (fd, name):
            os.rmdir(name, dir_fd=fd)

    def rename(self, old: str, new: str, by: Author) -> None:
        for path in (old, new):
            self._refuse_hidden(path)
            if is_under(DERIVED, path):
                raise OSError(errno.EBUSY, "the index lives here", path)
        folder = stat.S_ISDIR(self.folder.stat(old).st_mode)
        with self.lock, self.folder.place(old) as (old_fd, old_name), self.folder.place(new) as (new_fd, new_name):
            self.version_hook.keep_before_move(old, new)
            self.version_hook.keep(new, Loss.OVERWRITE)
            os.rename(old_name, new_name, src_dir_fd=old_fd, dst_dir_fd=new_fd)
            self.changes.publish(Change(old, folder, by=by, removed=True))
            self.changes.publish(Change(new, folder, by=by))
            self.version_hook.moved(old, new, by)

    def give(self, path: str, uid: int, gid: int) -> None:
        """When remefs runs as root, what it creates belongs to the user it acts for."""
        if (uid or gid) and os.geteuid() == 0:
            inherits_group = self.folder.stat(parent(path)).st_mode & stat.S_ISGID
            with self.folder.place(path) as (fd, name):
                os.chown(name, uid, -1 if inherits_group else gid, dir_fd=fd, follow_symlinks=False)

    def touched(self, paths: list[str], by: Author | None) -> None:
        """Without `by`, only their attributes have changed, and the content is still its last writer's."""
        for path in paths:
            self.changes.publish(Change(path, by=by))

    def close(self) -> None:
        self.displaced.close()
        self.watcher.close()
        self.folder.close()

    def _keep_rewritten(self, file: _Held, paths: list[str], start: int, end: int) -> None:
        """A program that holds a file open may write over what it, or another, wrote since the file was opened."""
        if not file.end or (start < file.end and end > file.start):
            for path in paths:
                self.version_hook.keep(path, Loss.OVERWRITE)
            file.start = file.end = 0

    def _refuse_hidden(self, path: str) -> None:
        if not self.access.shows(path):
            raise PermissionError(errno.EPERM, "this name is remefs's own, or outside only=", path)
