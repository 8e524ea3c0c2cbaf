"""Notes by their titles, so that a passage which mentions one without a link still leads to it."""

import re
import sqlite3
from collections.abc import Iterable

from remefs.index.terms import analyse

_QUALIFIER = re.compile(r"\s*[(（][^()（）]*[)）]$")
_LONGEST = 4 * 24


def name_codes(names: Iterable[str]) -> list[bytes]:
    """Each name as the codes of its terms. People leave off a qualifier, as in `Mercury (planet)`."""
    codes = (analyse(_QUALIFIER.sub("", name).replace("_", " "))[1] for name in names)
    return [name for name in dict.fromkeys(codes) if 0 < len(name) <= _LONGEST]


class Names:
    """Not thread-safe: the index's lock guards it."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._lengths: dict[bytes, set[int]] | None = None
        self._known: set[int] = set()

    def put(self, file: int, names: Iterable[bytes]) -> None:
        self._db.execute("DELETE FROM names WHERE file = ?", (file,))
        for name in names:
            self._db.execute("INSERT INTO names VALUES (?, ?)", (name, file))
            self._remember(name)

    def of(self, file: int) -> list[bytes]:
        return [name for (name,) in self._db.execute("SELECT name FROM names WHERE file = ?", (file,))]

    def mentioned(self, codes: bytes, most_namesakes: int) -> dict[bytes, list[int]]:
        """The names in a run of codes, the longest at each place, with the notes that bear them."""
        if self._lengths is None:
            self._lengths = {}
            for (name,) in self._db.execute("SELECT name FROM names"):
                self._remember(name)
        found, covered = {}, 0
        known = self._lengths
        for start in [n for n in range(0, len(codes), 4) if codes[n : n + 8] in known or codes[n : n + 4] in known]:
            lengths = known.get(codes[start : start + 8], set()) | known.get(codes[start : start + 4], set())
            for length in sorted(lengths, reverse=True):
                name = codes[start : start + length]
                if start + len(name) > covered and hash(name) in self._known:
                    rows = self._db.execute("SELECT file FROM names WHERE name = ? LIMIT ?", (name, most_namesakes + 1))
                    if 0 < len(files := [file for (file,) in rows]) <= most_namesakes:
                        found[name], covered = files, start + len(name)
        return found

    def _remember(self, name: bytes) -> None:
        """Memory holds only enough to rule most runs out. A name that has gone costs one query."""
        if self._lengths is not None:
            self._lengths.setdefault(name[:8], set()).add(len(name))
            self._known.add(hash(name))
