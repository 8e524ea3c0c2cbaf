"""Notes by their titles, so that a passage which mentions one without a link still leads to it."""

import contextlib
import itertools
import os
import re
import sqlite3
from collections.abc import Callable, Iterable

import numpy as np

from remefs.layout import ABOVE, SPACES
from remefs.notes.terms import analyse

Bearers = list[tuple[int, int]]
"""The notes of one name, each with its first block."""

_QUALIFIER = re.compile(r"[(（][^()（）]*[)）]$")
_LONGEST = 4 * 24
_NAMESAKES = 3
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
        self._lengths: dict[bytes, tuple[int, ...]] | None = None
        self._sieve = Sieve(21)
        self._known: set[int] = set()

    def put(self, file: int, names: Iterable[bytes], base: str = "") -> None:
        self._db.execute("DELETE FROM names WHERE file = ?", (file,))
        for name in names:
            self._db.execute("INSERT INTO names VALUES (?, ?, ?)", (name, base, file))
            self._remember(name)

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
        if self._lengths is None:
            self._lengths = {}
            # The first search waits for this. Names that start alike need only their hashes beside the first one.
            names = [name for (name,) in self._db.execute("SELECT name FROM names").fetchall()]
            self._known.update(map(hash, names))
            for name in {(name[:8], len(name)): name for name in names}.values():
                self._remember(name)
        found, covered, known = {}, 0, self._lengths
        seen = {} if seen is None else seen
        reach = ("", _LAST) if base is None else within_reach(base)
        for start in self._sieve.places(codes):
            lengths = known.get(codes[start : start + 8], ()) + known.get(codes[start : start + 4], ())
            for length in sorted(lengths, reverse=True) if len(lengths) > 1 else lengths:
                name = codes[start : start + length]
                if start + len(name) > covered and hash(name) in self._known:
                    if name not in seen:
                        seen[name] = self._bearers(name, admits, reach)
                    if 0 < len(seen[name]) <= _NAMESAKES:
                        found[name], covered = seen[name], start + len(name)
        return found

    def _bearers(self, name: bytes, admits: Callable[[str], bool] | None, reach: tuple[str, str]) -> Bearers:
        with contextlib.closing(self._db.execute(_BEARERS, (name, *reach))) as rows:
            admitted = ((file, first) for file, first, path in rows if not admits or admits(os.fsdecode(path)))
            return list(itertools.islice(admitted, _NAMESAKES + 1))

    def _remember(self, name: bytes) -> None:
        """Memory holds only enough to rule most runs out. A name that has gone costs one query."""
        if self._lengths is not None:
            if len(name) not in (lengths := self._lengths.get(name[:8], ())):
                self._lengths[name[:8]] = (*lengths, len(name))
            self._known.add(hash(name))
            self._sieve.add(name)


class Sieve:
    """Finds in one pass where any of many runs of codes may start."""

    def __init__(self, bits: int) -> None:
        self._last = np.uint32((1 << bits) - 1)
        self._marks = np.zeros(1 << bits, bool)
        self._has_single = False

    def add(self, run: bytes) -> None:
        first, second = int.from_bytes(run[:4], "little"), int.from_bytes(run[4:8], "little")
        self._marks[(first + 3 * second) & int(self._last)] = True
        self._has_single |= len(run) == 4

    def places(self, codes: bytes) -> list[int]:
        """In bytes."""
        values = np.frombuffer(codes, "<u4")
        marked = self._marks.take(values & self._last) if self._has_single else np.zeros(len(values), bool)
        marked[:-1] |= self._marks.take((values[:-1] + 3 * values[1:]) & self._last)
        return list((4 * marked.nonzero()[0]).tolist())
