"""Changing a vault's files. Every change is published before the call returns."""

import contextlib
import errno
import os
import stat
from collections.abc import Callable

from remefs.vault.changes import Change, Changes
from remefs.vault.folder import Folder
from remefs.vault.layout import DERIVED, FOLDERS, is_private, is_under, parent
from remefs.vault.watcher import Watcher


class Vault:
    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self.changes = Changes()
        self.watcher = Watcher(folder, self.changes)

    def lay_out(self) -> None:
        """Add the standard folders that are missing."""
        owner = self.folder.stat("")
        for name in FOLDERS:
            with contextlib.suppress(OSError), self.folder.place(name) as (fd, _):
                os.mkdir(name, dir_fd=fd)
                self.give(name, owner.st_uid, owner.st_gid)

    def open(self, path: str, flags: int, mode: int = 0o666) -> int:
        _refuse_private(path)
        fd = self.folder.open(path, flags, mode)
        if flags & (os.O_CREAT | os.O_TRUNC):
            self.touched(path)
        return fd

    def write(self, fd: int, paths: list[str], offset: int, data: bytes) -> int:
        """Write to an open file that is known by `paths`: several if hard-linked, none if unlinked."""
        written = os.pwrite(fd, data, offset)
        self.touched(*paths)
        return written

    def truncate(self, fd: int, paths: list[str], size: int) -> None:
        os.ftruncate(fd, size)
        self.touched(*paths)

    def make(self, path: str, how: Callable[[int, str], None]) -> None:
        """Create a folder, link or node with `how(dir_fd, name)`."""
        _refuse_private(path)
        with self.folder.place(path) as (fd, name):
            how(fd, name)
        self.touched(path)

    def unlink(self, path: str) -> None:
        _refuse_private(path)
        with self.folder.place(path) as (fd, name):
            os.unlink(name, dir_fd=fd)
        self.touched(path)

    def rmdir(self, path: str) -> None:
        _refuse_private(path)
        with self.folder.place(path) as (fd, name):
            os.rmdir(name, dir_fd=fd)

    def rename(self, old: str, new: str) -> None:
        for path in (old, new):
            _refuse_private(path)
            if is_under(DERIVED, path):
                raise OSError(errno.EBUSY, "the index lives here", path)
        folder = stat.S_ISDIR(self.folder.stat(old).st_mode)
        with self.folder.place(old) as (old_fd, old_name), self.folder.place(new) as (new_fd, new_name):
            os.rename(old_name, new_name, src_dir_fd=old_fd, dst_dir_fd=new_fd)
        self.changes.publish(Change(old, folder))
        self.changes.publish(Change(new, folder))

    def give(self, path: str, uid: int, gid: int) -> None:
        """When remefs runs as root, what it creates belongs to the user it acts for."""
        if (uid or gid) and os.geteuid() == 0:
            inherits_group = self.folder.stat(parent(path)).st_mode & stat.S_ISGID
            with self.folder.place(path) as (fd, name):
                os.chown(name, uid, -1 if inherits_group else gid, dir_fd=fd, follow_symlinks=False)

    def touched(self, *paths: str) -> None:
        for path in paths:
            self.changes.publish(Change(path))

    def close(self) -> None:
        self.watcher.close()
        self.folder.close()


def _refuse_private(path: str) -> None:
    if is_private(path):
        raise PermissionError(errno.EPERM, "this name is kept for remefs's own state", path)
