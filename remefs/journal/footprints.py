"""The ids of the versions that this folder's files have held, kept beside the journal so that they outlast it.

A journal that is lost, or falls back with its WAL, gets its versions again from the remote. Without footprints the
files would look like rivals of their own past, and a merge would bring back lines that had been removed.
"""

import contextlib
import itertools
import json
import os
import re
import sqlite3
from collections.abc import Callable, Iterable
from pathlib import Path

from remefs.journal.versions import Kind, Version, name_of
from remefs.vault.home import write_state
from remefs.vault.integrity import refuse_damaged

_LARGEST = 8 << 20
_ID = re.compile(rb"^(?:[0-9a-f]{20}){1,2}$", re.MULTILINE)
_TAIL = 64 << 10


class Footprints:
    """The file of ids. A missing one costs no more than such a merge, so none is fsynced and no failure is raised."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self._fd: int | None = None
        self.forgotten: frozenset[str] = frozenset()
        """The names of versions that the files have held, of which the journal lost the record."""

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

    def leave_merged(self, heads: list[Version], unsent: Callable[[str], list[Version]]) -> None:
        """A file that holds a merge holds its parents too. They may come back from the remote when it does not."""
        waiting, seen = list(heads), set[str]()
        while waiting:
            if (version := waiting.pop()).kind == Kind.MERGE and (new := sorted(set(version.parents) - seen)):
                seen.update(new)
                self.leave(new)
                waiting += [found for name in new for found in unsent(name)]

    def find_forgotten(self, db: sqlite3.Connection, *, crashed: bool) -> None:
        """They are noted in the journal's `db`, since the remote may be out of reach until after the next start."""
        noted = db.execute("SELECT value FROM meta WHERE key = 'forgotten'").fetchone()
        self.forgotten = frozenset((noted and noted[0] or "").split())
        # A WAL that is lost leaves no sign of a crash. And the very last footprint may be of an old version.
        if crashed or _unknown(db, self._read(_TAIL)) - self.forgotten:
            refuse_damaged(db)
            held = self.all()
            if lost := _unknown(db, held) - self.forgotten:
                # What the files have held since may be known, and yet not be known to have reached them.
                names = list(map(name_of, held))
                since = itertools.dropwhile(lambda name: name not in lost, names)
                self.forgotten = self.forgotten.intersection(names).union(since)
                with contextlib.suppress(sqlite3.OperationalError):  # The disk may be full.
                    sql = "INSERT OR REPLACE INTO meta VALUES ('forgotten', ?), ('incomplete', 1)"
                    db.execute(sql, (" ".join(self.forgotten),))

    def replace(self, versions: Iterable[str]) -> None:
        """For an erase, after which no old id may be left. Raises `OSError`."""
        self.close()
        write_state(self._file, "".join(f"{version}\n" for version in versions))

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


def _unknown(db: sqlite3.Connection, ids: list[str]) -> frozenset[str]:
    """The names of those that the journal lacks, even under the id that an erase gave them."""
    lacking = "SELECT value FROM json_each(?) WHERE value NOT IN (SELECT id FROM versions)"
    erased = "SELECT 1 FROM versions WHERE id > ?1 AND id < ?1 || 'g' LIMIT 1"
    names = [name_of(version) for (version,) in db.execute(lacking, (json.dumps(ids),))]
    return frozenset(name for name in names if not db.execute(erased, (name,)).fetchall())
