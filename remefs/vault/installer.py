"""Put files and folders of remefs's own making in place."""

import contextlib
import errno
import os
import stat
from collections.abc import Collection
from pathlib import Path

from remefs.errors import RemefsError
from remefs.layout import FOLDERS, parent
from remefs.vault.changes import Change
from remefs.vault.displaced import NOTHING, Extent
from remefs.vault.vault import Vault


class OpenForWriting(RemefsError):
    """A file cannot be replaced now, since its writer's next lines would go to the old one."""


class Installer:
    def __init__(self, vault: Vault) -> None:
        self._vault = vault
        self._folder = vault.folder

    def lay_out(self) -> None:
        """Add the standard folders that are missing."""
        for name in FOLDERS:
            with contextlib.suppress(OSError):
                self.make_folder(name)

    def look(self, path: str) -> Extent:
        """Call it before reading a file that is to be replaced. Raises `OpenForWriting`."""
        extent = self._vault.displaced.measure(path)
        if self._vault.has_writer(path):
            raise OpenForWriting(f"{path} is open for writing here")
        return extent

    def install(self, path: str, draft: Path | None, seen: Extent | None = None, mode: int = 0o777) -> None:
        """Put a finished file in place in one step, or remove the file if there is no draft. No version is kept.

        What was written to the old file since `look` gave `seen` goes to the new one. Without `seen` it looks now, and
        so may raise `OpenForWriting`. The file keeps its mode, but is closed to those whom `mode` does not let read.
        """
        with self._vault.lock:
            self._install(path, draft, seen or self.look(path), mode)
        self._vault.changes.publish(Change(path, outside=True, installed=True))

    def _install(self, path: str, draft: Path | None, seen: Extent, mode: int) -> None:
        old, displaced = self._folder.find(path), self._vault.displaced
        if draft and (obstacle := self.obstacle(path, ())):
            raise OSError(errno.EEXIST, obstacle)
        if draft:
            if old and stat.S_ISDIR(old.st_mode):
                self._remove_empty(path)
            elif old:
                closed = (0 if mode & stat.S_IRGRP else stat.S_IRWXG) | (0 if mode & stat.S_IROTH else stat.S_IRWXO)
                draft.chmod(stat.S_IMODE(old.st_mode) & ~closed)
            self.make_folder(parent(path))
            if os.geteuid() == 0:
                owner = old or self._folder.stat(parent(path))
                os.chown(draft, owner.st_uid, owner.st_gid)
            with self._folder.place(path) as (fd, name):
                if not _take_free_name(draft, fd, name):
                    with displaced.following(path, seen, draft):
                        os.rename(draft, name, dst_dir_fd=fd)
        elif old and stat.S_ISREG(old.st_mode):
            with self._folder.place(path) as (fd, name), displaced.following(path, seen, None):
                os.unlink(name, dir_fd=fd)
            with contextlib.suppress(OSError):
                self._prune(path)

    def _prune(self, path: str) -> None:
        """Remove the folders that a file has left empty. A space goes with its last file. Raises `OSError`."""
        space = self._vault.space_of(path)
        if space and not any(self._folder.walk(space.folder, lambda _: True)):
            self._remove_empty(path := space.folder)
        while (path := parent(path)) and path not in FOLDERS:
            self._vault.rmdir(path)

    def add(self, path: str, draft: Path) -> os.stat_result:
        """A quicker `install` for a name that is free. Raises `OSError` if it is not."""
        try:
            place = self._folder.place(path)
        except FileNotFoundError:
            self.install(path, draft, NOTHING)
            return self._folder.stat(path)
        with place as (fd, name):
            if os.geteuid() == 0:
                owner = os.fstat(fd)
                os.chown(draft, owner.st_uid, owner.st_gid)
            if not _take_free_name(draft, fd, name):
                raise FileExistsError(errno.EEXIST, "that name is taken", path)
            self._vault.changes.publish(Change(path, outside=True, installed=True))
            return os.stat(name, dir_fd=fd, follow_symlinks=False)

    def obstacle(self, path: str, leaving: Collection[str]) -> str | None:
        """Why no regular file can be put at `path` once the files in `leaving` have gone."""
        found = self._folder.find(path)
        if found and stat.S_ISDIR(found.st_mode):
            inside = (name for name, _ in self._folder.walk(path, lambda _: True) if name not in leaving)
            return "a folder has that name" if next(inside, None) else None
        if found:
            return None if stat.S_ISREG(found.st_mode) else "a symlink or a special file has that name"
        while not found:
            found = self._folder.find(path := parent(path))
        return None if stat.S_ISDIR(found.st_mode) or path in leaving else f"{path} is not a folder"

    def make_folder(self, path: str) -> None:
        """With those above it, unless it is there."""
        if self._folder.find(path):
            return
        self.make_folder(parent(path))
        above = self._folder.stat(parent(path))
        with self._folder.place(path) as (fd, name):
            os.mkdir(name, dir_fd=fd)
        self._vault.give(path, above.st_uid, above.st_gid)

    def _remove_empty(self, folder: str) -> None:
        for name in [entry.name for entry in self._folder.entries(folder)]:
            self._remove_empty(f"{folder}/{name}")
        with self._folder.place(folder) as (fd, name):  # The vault would refuse a space's state.
            os.rmdir(name, dir_fd=fd)


def _take_free_name(draft: Path, fd: int, name: str) -> bool:
    """A link, unlike a rename, cannot replace a file that someone has only just made."""
    try:
        os.link(draft, name, dst_dir_fd=fd)
    except FileExistsError:
        return False
    except OSError:  # The filesystem has no hard links.
        if os.access(name, os.F_OK, dir_fd=fd, follow_symlinks=False):
            return False
        os.rename(draft, name, dst_dir_fd=fd)
    else:
        draft.unlink()
    return True
