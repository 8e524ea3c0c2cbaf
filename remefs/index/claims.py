"""The claims that have an id, so that none need be looked for in the notes."""

import json
import os
import sqlite3
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from remefs.index.graph import link_key
from remefs.notes.anchors import line_range
from remefs.notes.claims import SUPERSEDED, Claim, parse_claim
from remefs.notes.links import Link

Span = tuple[str, int, int]
"""A file's `link_key`, and a first and a last line."""


def cited_span(link: Link) -> Span:
    return link_key(link.target), *(line_range(link.anchor) or (0, 1 << 40))


class Placed(NamedTuple):
    path: str
    line: int
    claim: Claim


class ClaimTable:
    """Not thread-safe: the index's lock guards it."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def put(self, file: int, claims: Sequence[tuple[int, Claim, str]]) -> None:
        """Each claim comes between its line's number and its line."""
        if self._db.execute("DELETE FROM claims WHERE file = ?", (file,)).rowcount:
            self._db.execute("DELETE FROM overruled WHERE file = ?", (file,))
        if not claims:
            return
        cited = ((n, cite.target) for n, c, _ in claims if c.status == SUPERSEDED for cite in c.evidence)
        self._db.executemany(
            "INSERT INTO overruled VALUES (?, ?, ?, ?, ?)", {(file, n, *cited_span(link)) for n, link in cited if link}
        )
        self._db.executemany(
            "INSERT INTO claims VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            [
                (file, n, c.id, c.status, c.kind, f" {' '.join(c.tags)} ", c.seen.toordinal() if c.seen else 0, line)
                for n, c, line in claims
            ],
        )

    def named(self, claim_id: str) -> Placed | None:
        return next(iter(self.select("c.id = ?", claim_id)), None)

    def any_superseded(self) -> bool:
        return bool(self._db.execute("SELECT 1 FROM claims WHERE status = ? LIMIT 1", (SUPERSEDED,)).fetchone())

    def superseded_citing(self, spans: Iterable[Span]) -> list[Placed]:
        citing = (
            "SELECT file, line FROM json_each(?) CROSS JOIN overruled ON link_key = json_extract(value, '$[0]')"
            " AND first_cited <= json_extract(value, '$[2]') AND last_cited >= json_extract(value, '$[1]')"
        )
        return self.select(f"(c.file, line) IN ({citing})", json.dumps(list(spans)))

    def between(self, file: int, first: int, last: int, status: str = "%") -> list[Placed]:
        return self.select("c.file = ? AND line BETWEEN ? AND ? AND status LIKE ?", file, first, last, status)

    def select(self, where: str, *values: object) -> list[Placed]:
        """`where` may use `c.id`, `status`, `kind`, `c.tags` (with spaces around each), `seen` and `path`."""
        sql = f"SELECT path, line, written FROM claims AS c JOIN files AS f ON f.id = c.file WHERE {where}"
        rows = self._db.execute(sql, values).fetchall()
        return [Placed(os.fsdecode(path), n, claim) for path, n, line in rows if (claim := parse_claim(line))]
