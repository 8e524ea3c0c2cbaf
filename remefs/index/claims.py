"""The claims that have an id, so that none need be looked for in the notes."""

import os
import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from remefs.notes.claims import Claim, parse_claim


class Placed(NamedTuple):
    path: str
    line: int
    claim: Claim


class ClaimTable:
    """Not thread-safe: the index's lock guards it."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def put(self, file: int, claims: Iterable[tuple[int, Claim, str]]) -> None:
        """Each claim comes between its line's number and its line."""
        self._db.execute("DELETE FROM claims WHERE file = ?", (file,))
        self._db.executemany(
            "INSERT INTO claims VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            [
                (file, n, c.id, c.status, c.kind, f" {' '.join(c.tags)} ", c.seen.toordinal() if c.seen else 0, line)
                for n, c, line in claims
            ],
        )

    def named(self, claim_id: str) -> Placed | None:
        return next(iter(self.select("c.id = ?", claim_id)), None)

    def select(self, where: str, *values: object) -> list[Placed]:
        """`where` may use `c.id`, `status`, `kind`, `c.tags` (with spaces around each), `seen` and `path`."""
        sql = f"SELECT path, line, written FROM claims AS c JOIN files AS f ON f.id = c.file WHERE {where}"
        rows = self._db.execute(sql, values).fetchall()
        return [Placed(os.fsdecode(path), n, claim) for path, n, line in rows if (claim := parse_claim(line))]
