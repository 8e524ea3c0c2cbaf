"""Notes by their titles, so that a passage which mentions one without a link still leads to it."""

import contextlib
import itertools
import os
import sqlite3
from collections.abc import Callable, Iterable

from remefs.index import runs
from remefs.layout import ABOVE, SPACES
from remefs.notes.terms import analyse
from remefs.patterns import regex

Bearers = list[tuple[int, int]]
"""The notes of one name, each with its first block."""

_QUALIFIER = regex(r"[(（][^()（）]*[)）]$")
_LONGEST = 4 * 24
_NAMESAKES = 3
_MOST_RECENT = 4096
_BEARERS = """
SELECT file, (SELECT id FROM blocks WHERE blocks.file = names.file ORDER BY position LIMIT 1), path FROM names
CROSS JOIN files ON files.id = file WHERE name = ? AND names.base BETWEEN ? AND ?
"""
_LAST = "\U0010ffff"


def within_reach(base: str) -> tuple[str, str]:
    """The first and last base whose titles a passage can mean: its own space's, and those passed down to it."""
    return base, base if base.startswith(SPACES) else ABOVE + _LAST


def name_codes(names: Iterable[str]) -> list[bytes]:
    """Each name as the codes of its terms. People leave off a qualifier, as in `Mercury (planet)`."""
    codes = (analyse(_QUALIFIER.sub("", name).replace("_", " "))[1] for name in names)
    return [name for name in dict.fromkeys(codes) if 0 < len(name) <= _LONGEST]


class Names:
    """The index's table of titles. Not thread-safe: the index's lock guards it."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._runs: runs.Runs | None = None
        """Every name, once a search has needed them. One that has gone costs a query."""
        self._recent: dict[bytes, tuple[tuple[str, str], Bearers]] = {}
        """For names that were met lately, the reach that was last asked for and its bearers."""

    def put(self, file: int, names: Iterable[bytes], base: str = "") -> None:
        for (name,) in self._db.execute("DELETE FROM names WHERE file = ? RETURNING name", (file,)).fetchall():
            self._recent.pop(name, None)
        for name in names:
            self._db.execute("INSERT INTO names VALUES (?, ?, ?)", (name, base, file))
            self._recent.pop(name, None)
            if self._runs:
                self._runs.add(name)

    def of(self, file: int) -> list[bytes]:
        return [name for (name,) in self._db.execute("SELECT name FROM names WHERE file = ?", (file,))]

    def mentioned(
        self,
        codes: bytes,
        admits: Callable[[str], bool] | None = None,
        base: str | None = None,
        seen: dict[bytes, Bearers] | None = None,
    ) -> dict[bytes, Bearers]:
        """The names in a run of codes, the longest at each place, with their notes and those notes' first blocks.

        A note whose path `admits` refuses is as good as absent. So is one out of reach of `base`, if that is given.
        Calls that differ only in `codes` can share `seen` while they hold the lock, and then look each name up once.
        """
        if self._runs is None:
            self._runs = runs.Runs([name for (name,) in self._db.execute("SELECT DISTINCT name FROM names").fetchall()])
        found, covered = {}, 0
        seen = {} if seen is None else seen
        reach = ("", _LAST) if base is None else within_reach(base)
        for start, name in self._runs.find(codes):
            if (end := start + len(name) // 4) > covered:
                if (bearers := seen.get(name)) is None:
                    bearers = seen[name] = self._bearers(name, admits, reach) if admits else self._all(name, reach)
                if 0 < len(bearers) <= _NAMESAKES:
                    found[name], covered = bearers, end
        return found

    def _all(self, name: bytes, reach: tuple[str, str]) -> Bearers:
        if (known := self._recent.get(name)) is None or known[0] != reach:
            if len(self._recent) >= _MOST_RECENT:
                self._recent.clear()
            known = self._recent[name] = reach, self._bearers(name, None, reach)
        return known[1]

    def _bearers(self, name: bytes, admits: Callable[[str], bool] | None, reach: tuple[str, str]) -> Bearers:
        with contextlib.closing(self._db.execute(_BEARERS, (name, *reach))) as rows:
            admitted = ((file, first) for file, first, path in rows if not admits or admits(os.fsdecode(path)))
            return list(itertools.islice(admitted, _NAMESAKES + 1))
