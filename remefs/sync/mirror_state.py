"""What each plain file in the bucket is known to hold, by this replica's own sight or another's word."""

import os
from typing import NamedTuple

from remefs_backends.store import ABSENT

from remefs.journal.journal import Journal
from remefs.journal.versions import Version
from remefs.sync.format import MirrorReceipt


class PlainFile(NamedTuple):
    version: str | None = None
    etag: str = ABSENT


class MirrorState:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal

    def held(self, path: str) -> PlainFile:
        rows = self._journal.rows("SELECT version, etag FROM mirror WHERE path = ?", os.fsencode(path))
        return PlainFile(*rows[0]) if rows else PlainFile()

    def version(self, path: str) -> Version | None:
        """None also if the receipt came ahead of its version, or names another path's."""
        version = self._journal.version(self.held(path).version or "")
        return version if version and version.path == path else None

    def select(self, where: str = "1", *values: object) -> list[MirrorReceipt]:
        rows = self._journal.rows(f"SELECT path, version, etag FROM mirror WHERE {where}", *values)
        return [MirrorReceipt(os.fsdecode(path), version, etag) for path, version, etag in rows]

    def note(self, path: str, held: PlainFile) -> None:
        self._journal.rows("INSERT OR REPLACE INTO mirror VALUES (?, ?, ?, NULL, 0)", os.fsencode(path), *held)

    def take(self, receipt: MirrorReceipt, segment: str) -> None:
        # Segments of different replicas come in any order, so a receipt for an earlier version does not win.
        self._journal.rows(
            "INSERT INTO mirror VALUES (?1, ?2, ?3, ?4, 0) ON CONFLICT (path)"
            " DO UPDATE SET version = ?2, etag = ?3, segment = ?4, gone = 0 WHERE NOT coalesce("
            "(SELECT n FROM versions WHERE id = ?2) < (SELECT n FROM versions WHERE id = version), 0)",
            *(os.fsencode(receipt.path), receipt.version, receipt.etag, segment),
        )

    def put_back(self, paths: list[str]) -> None:
        """These plain files are gone, and this replica is to write them again."""
        with self._journal.writing():
            for path in paths:
                self.note(path, self.held(path)._replace(etag=ABSENT))
                self._journal.rows("INSERT OR IGNORE INTO owed VALUES (?)", os.fsencode(path))
