"""The ids of the versions that this folder's files have held, kept beside the journal so that they outlast it.

A journal that is lost, or falls back with its WAL, gets its versions again from the remote. Without footprints the
files would look like rivals of their own past, and a merge would bring back lines that had been removed.
"""

import contextlib
import os
import re
from collections.abc import Iterable
from pathlib import Path

from remefs.vault.home import write_state

_LARGEST = 8 << 20
_ID = re.compile(rb"^(?:[0-9a-f]{20}){1,2}$", re.MULTILINE)
_TAIL = 64 << 10


class Footprints:
    """One that is missing costs no more than such a merge, so none is fsynced and no failure is raised."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self._fd: int | None = None

    def leave(self, versions: Iterable[str]) -> None:
        with contextlib.suppress(OSError):
            if self._fd is None:
                self._fd = os.open(self._file, os.O_RDWR | os.O_APPEND | os.O_CREAT | os.O_NOFOLLOW, 0o600)
                os.write(self._fd, b"\n")  # The last line may be torn.
            os.write(self._fd, "".join(f"{version}\n" for version in versions).encode())
            if (size := os.lseek(self._fd, 0, os.SEEK_CUR)) > _LARGEST:
                newest = os.pread(self._fd, size, size - _LARGEST // 2)
                os.ftruncate(self._fd, 0)
                os.write(self._fd, newest)

    def replace(self, versions: Iterable[str]) -> None:
        """For an erase, after which no old id may be left. Raises `OSError`."""
        self.close()
        write_state(self._file, "".join(f"{version}\n" for version in versions))

    def recent(self) -> list[str]:
        return self._read(_TAIL)

    def all(self) -> list[str]:
        return self._read(2 * _LARGEST)

    def close(self) -> None:
        if self._fd is not None:
            os.close(self._fd)
            self._fd = None

    def _read(self, at_most: int) -> list[str]:
        try:
            with self._file.open("rb") as file:
                file.seek(max(0, os.fstat(file.fileno()).st_size - at_most))
                return [found.decode() for found in _ID.findall(file.read())]
        except OSError:
            return []
