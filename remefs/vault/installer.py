"""Put files and folders of remefs's own making in place."""

import contextlib
import errno
import os
import stat
from collections.abc import Collection
from pathlib import Path

from remefs.vault.changes import Change
from remefs.vault.layout import FOLDERS, parent
from remefs.vault.vault import Vault


class Installer:
    def __init__(self, vault: Vault) -> None:
        self._vault = vault
        self._folder = vault.folder

    def lay_out(self) -> None:
        """Add the standard folders that are missing."""
        for name in FOLDERS:
            with contextlib.suppress(OSError):
                self.make_folder(name)

    def install(self, path: str, draft: Path | None) -> None:
        """Put a finished file in place in one step, or remove the file if there is no draft. Nothing is kept."""
        old = self._folder.find(path)
        if draft and (obstacle := self.obstacle(path, ())):
            raise OSError(errno.EEXIST, obstacle)
        if draft:
            if old and stat.S_ISDIR(old.st_mode):
                self._remove_empty(path)
            elif old:
                draft.chmod(stat.S_IMODE(old.st_mode))
            if not self._folder.find(parent(path)):
                self.make_folder(parent(path))
            if os.geteuid() == 0:
                owner = old or self._folder.stat(parent(path))
                os.chown(draft, owner.st_uid, owner.st_gid)
            with self._folder.place(path) as (fd, name):
                os.rename(draft, name, dst_dir_fd=fd)
        elif old and stat.S_ISREG(old.st_mode):
            with self._folder.place(path) as (fd, name):
                os.unlink(name, dir_fd=fd)
            with contextlib.suppress(OSError):
                above = path
                while (above := parent(above)) and above not in FOLDERS:
                    self._vault.rmdir(above)
        self._vault.changes.publish(Change(path, outside=True, installed=True))

    def add(self, path: str, draft: Path) -> os.stat_result:
        """A quicker `install` for a name that is free. Raises `OSError` if it is not."""
        try:
            place = self._folder.place(path)
        except FileNotFoundError:
            self.install(path, draft)
            return self._folder.stat(path)
        with place as (fd, name):
            with contextlib.suppress(FileNotFoundError):
                os.stat(name, dir_fd=fd, follow_symlinks=False)
                raise FileExistsError(errno.EEXIST, "that name is taken", path)
            if os.geteuid() == 0:
                owner = os.fstat(fd)
                os.chown(draft, owner.st_uid, owner.st_gid)
            os.rename(draft, name, dst_dir_fd=fd)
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
        if not (above := self._folder.find(parent(path))):
            self.make_folder(parent(path))
            above = self._folder.stat(parent(path))
        with self._folder.place(path) as (fd, name):
            os.mkdir(name, dir_fd=fd)
        self._vault.give(path, above.st_uid, above.st_gid)

    def _remove_empty(self, folder: str) -> None:
        for name in [entry.name for entry in self._folder.entries(folder)]:
            self._remove_empty(f"{folder}/{name}")
        self._vault.rmdir(folder)
