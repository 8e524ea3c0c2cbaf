"""The claims that have an id, so that none need be looked for in the notes."""

import functools
import json
import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from typing import NamedTuple

from remefs.index.graph import base_key, link_key
from remefs.notes.anchors import line_range
from remefs.notes.claims import ACTIVE, SUPERSEDED, Claim, parse_claim
from remefs.notes.links import Link

Span = tuple[str, int, int]
"""A file's `base_key` and `link_key` joined, and a first and a last line."""


# The same few claims lie behind most searches, and parsing one takes ten times as long as fetching it.
_parsed = functools.lru_cache(2048)(parse_claim)


def cited_span(link: Link, base: str = "") -> Span:
    """`base` is that of the note with the link."""
    return base + base_key(link.target) + link_key(link.target), *(line_range(link.anchor) or (0, 1 << 40))


def is_overruled(claim: Claim) -> bool:
    """Whether a later claim has replaced it, or may have."""
    return claim.status == SUPERSEDED or (claim.status == ACTIVE and bool(claim.challenger))


def _cited_spans(claim: Claim, base: str) -> list[Span]:
    """A claim that cites nothing gets an empty span, so that every overruled claim has a row."""
    return [cited_span(link, base) for cite in claim.evidence if (link := cite.target)] or [("", 0, 0)]


class Placed(NamedTuple):
    path: str
    line: int
    claim: Claim


class ClaimTable:
    """The index's table of claims. Not thread-safe: the index's lock guards it."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def put(self, file: int, claims: Sequence[tuple[int, Claim, str]], base: str = "") -> None:
        """Each claim comes between its line's number and its line."""
        if self._db.execute("DELETE FROM claims WHERE file = ?", (file,)).rowcount:
            self._db.execute("DELETE FROM overruled WHERE file = ?", (file,))
        if not claims:
            return
        self._db.executemany(
            "INSERT INTO overruled VALUES (?, ?, ?, ?, ?)",
            {(file, n, *span) for n, c, _ in claims if is_overruled(c) for span in _cited_spans(c, base)},
        )
        self._db.executemany(
            "INSERT INTO claims VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            [
                (file, n, c.id, c.status, c.kind, f" {' '.join(c.tags)} ", c.seen.toordinal() if c.seen else 0, line)
                for n, c, line in claims
            ],
        )

    def named(self, claim_id: str, base: str | None = None) -> Placed | None:
        """Two spaces can have one id, so `base` says which is meant."""
        return next(iter(self._select("c.id = ? AND f.base = coalesce(?, f.base)", claim_id, base)), None)

    def any_overruled(self) -> bool:
        sql = "SELECT 1 FROM overruled UNION ALL SELECT 1 FROM claims WHERE status = ? LIMIT 1"
        return bool(self._db.execute(sql, (SUPERSEDED,)).fetchone())

    def overruled_between(self, file: int, first: int, last: int) -> list[Placed]:
        where = "c.file = ? AND line BETWEEN ? AND ? AND (status = ? OR instr(written, ' maybe='))"
        return [placed for placed in self._select(where, file, first, last, SUPERSEDED) if is_overruled(placed.claim)]

    def overruled_citing(self, spans: Iterable[Span]) -> list[Placed]:
        citing = (
            "SELECT file, line FROM json_each(?) CROSS JOIN overruled ON link_key = json_extract(value, '$[0]')"
            " AND first_cited <= json_extract(value, '$[2]') AND last_cited >= json_extract(value, '$[1]')"
        )
        return self._select(f"(c.file, line) IN ({citing})", json.dumps(list(spans)))

    def between(self, file: int, first: int, last: int, status: str = "%") -> list[Placed]:
        return self._select("c.file = ? AND line BETWEEN ? AND ? AND status LIKE ?", file, first, last, status)

    def made_by_dreams(self) -> list[Placed]:
        return self._select("instr(written, ' made=')")

    def superseded(self) -> list[Placed]:
        return self._select("status = ?", SUPERSEDED)

    def newest(self, kind: str, limit: int) -> list[Placed]:
        """The active claims of a kind that were last mentioned latest."""
        return self._select("status = ? AND kind = ? ORDER BY seen DESC, c.id LIMIT ?", ACTIVE, kind, limit)

    def newest_active(self, limit: int) -> list[Placed]:
        return self._select("status = ? ORDER BY seen DESC, c.id LIMIT ?", ACTIVE, limit)

    def open_items(self) -> Iterator[Placed]:
        """The latest first. Each is parsed only when it is taken."""
        unticked = "status = ? AND kind = 'open-item' AND NOT instr(written, '[x] ')"
        return self._each(f"{unticked} ORDER BY seen DESC", ACTIVE)

    def last_seen_by(self, day: date, tag: str) -> list[Placed]:
        """The active claims with this kind or tag that nobody has mentioned after `day`."""
        where = "status = ? AND seen <= ? AND (kind = ? OR instr(c.tags, ?))"
        return self._select(where, ACTIVE, day.toordinal(), tag, f" {tag}")

    def made_and_last_seen_by(self, day: date, kind: str) -> list[Placed]:
        made = "substr(written, instr(written, ' made=') + 6, 10)"
        where = f"status = ? AND kind = ? AND seen <= ? AND {made} <= ?"
        return self._select(where, ACTIVE, kind, day.toordinal(), str(day))

    def has_ended(self, words: str) -> bool:
        """Whether a superseded or expired claim has these words."""
        return bool(self._select("status IN ('superseded', 'expired') AND instr(written, ?)", words))

    def not_superseded(self) -> list[Placed]:
        return self._select("status != ?", SUPERSEDED)

    def _select(self, where: str, *values: object) -> list[Placed]:
        return list(self._each(where, *values))

    def _each(self, where: str, *values: object) -> Iterator[Placed]:
        """`where` may use `c.id`, `status`, `kind`, `c.tags` (with spaces around each), `seen` and `path`."""
        sql = f"SELECT path, line, written FROM claims AS c JOIN files AS f ON f.id = c.file WHERE {where}"
        rows = self._db.execute(sql, values).fetchall()
        return (Placed(os.fsdecode(path), n, claim) for path, n, line in rows if (claim := _parsed(line)))
