"""A folder on disk, reached so that no path and no symlink leads out of it."""

import ctypes
import errno
import os
import stat
import time
from collections.abc import Callable, Iterator
from datetime import date, datetime, tzinfo
from pathlib import Path
from typing import BinaryIO

from remefs.layout import join
from remefs.vault.beneath import FOLDER_FLAGS, open_beneath

_CLOCK_TICK_NS = 20_000_000
_FLUSHED_ONE_BY_ONE = 30
ABSENT = (FileNotFoundError, NotADirectoryError)


def signature(status: os.stat_result) -> str:
    """Changes whenever the file does. The change time catches an edit that keeps the size and mtime."""
    return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def lasting_signature(status: os.stat_result) -> str:
    """Empty for a file that has only just changed: a second edit within the clock's tick would not show."""
    return signature(status) if time.time_ns() - status.st_ctime_ns > _CLOCK_TICK_NS else ""


def day_changed(status: os.stat_result, zone: tzinfo | None) -> date:
    """It dates what has no date of its own. A file's time can lie outside the calendar."""
    return datetime.fromtimestamp(min(max(status.st_mtime, 0), 1e11), zone).date()


def flush_to_disk(files: list[Path]) -> None:
    """Make files on one filesystem safe from a power cut. For many, one flush of it all is far quicker."""
    syncfs = getattr(ctypes.CDLL(None), "syncfs", None) if len(files) > _FLUSHED_ONE_BY_ONE else None
    for file in files:
        fd = os.open(file, os.O_RDONLY)
        try:
            if syncfs and syncfs(fd) == 0:
                return
            os.fsync(fd)
        finally:
            os.close(fd)


def _checked(path: str) -> str:
    fenced = f"/{path}/"
    if path and ("/../" in fenced or "//" in fenced or "\0" in path):
        raise FileNotFoundError(errno.ENOENT, "not a path inside the vault", path)
    return path or "."


class Place:
    """A name in an open folder, for the `dir_fd` forms of the system calls: `with place as (fd, name)`."""

    __slots__ = ("_fd", "_name", "_root")

    def __init__(self, root: int, path: str) -> None:
        folder, _, name = _checked(path).rpartition("/")
        self._root = root
        self._fd = open_beneath(root, folder, FOLDER_FLAGS, 0) if folder else root
        self._name = name

    def __enter__(self) -> tuple[int, str]:
        return self._fd, self._name

    def __exit__(self, *_: object) -> None:
        if self._fd != self._root:
            os.close(self._fd)


class Folder:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._fd = os.open(root, os.O_RDONLY | os.O_DIRECTORY)

    def close(self) -> None:
        os.close(self._fd)

    def place(self, path: str) -> Place:
        return Place(self._fd, path)

    def stat(self, path: str) -> os.stat_result:
        with self.place(path) as (fd, name):
            return os.stat(name, dir_fd=fd, follow_symlinks=False)

    def find(self, path: str) -> os.stat_result | None:
        """Like `stat`, but None if nothing is there."""
        try:
            return self.stat(path)
        except OSError as error:
            if isinstance(error, ABSENT) or error.errno in (errno.ENAMETOOLONG, errno.ELOOP):
                return None
            raise

    def has_any_case(self, path: str) -> bool:
        """Whether something is at `path`, whatever its letter case."""
        found = [""]
        for name in path.casefold().split("/") if not self.find(path) else ():
            found = [
                join(up, entry.name)
                for up in found
                for entry in self.entries(up)
                if entry.name.encode(errors="replace").decode().casefold() == name
            ]
        return bool(found)

    def open(self, path: str, flags: int, mode: int = 0o666) -> int:
        return open_beneath(self._fd, _checked(path), flags, mode)

    def _open_unnoticed(self, path: str, flags: int) -> int:
        """remefs's own reads leave the access time alone. Only root and the file's owner may ask for that."""
        try:
            return self.open(path, flags | getattr(os, "O_NOATIME", 0))
        except PermissionError:
            return self.open(path, flags)

    def reader(self, path: str) -> BinaryIO:
        """Open a regular file. Anything else is as good as absent, and a FIFO does not block."""
        try:
            fd = self._open_unnoticed(path, os.O_RDONLY | os.O_NONBLOCK)
        except OSError as error:
            if error.errno not in (errno.ELOOP, errno.ENXIO, errno.ENAMETOOLONG):
                raise
        else:
            if stat.S_ISREG(os.fstat(fd).st_mode):
                return open(fd, "rb")
            os.close(fd)
        raise FileNotFoundError(errno.ENOENT, "not a regular file", path)

    def read(self, path: str) -> bytes:
        with self.reader(path) as file:
            return file.read()

    def entries(self, folder: str) -> Iterator[os.DirEntry[str]]:
        """What is in a folder; nothing if it has gone or may not be read."""
        try:
            fd = self._open_unnoticed(folder, os.O_RDONLY | os.O_DIRECTORY)
        except (*ABSENT, PermissionError):
            return
        try:
            with os.scandir(fd) as entries:
                yield from entries
        finally:
            os.close(fd)

    def walk(self, top: str, enter: Callable[[str], bool]) -> Iterator[tuple[str, os.stat_result]]:
        """Every regular file under `top`, in the folders that `enter` accepts."""
        folders = [top] if enter(top) else []
        while folders:
            folder = folders.pop()
            for entry in self.entries(folder):
                path = join(folder, entry.name)
                try:
                    status = entry.stat(follow_symlinks=False)
                except (*ABSENT, PermissionError):
                    continue
                if stat.S_ISREG(status.st_mode):
                    yield path, status
                elif stat.S_ISDIR(status.st_mode) and enter(path):
                    folders.append(path)
