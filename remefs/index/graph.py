"""The link graph. Links are stored as written and resolved when asked, so a new note mends the links to it."""

import contextlib
import itertools
import os
import posixpath
import sqlite3
import unicodedata
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

from remefs.layout import DIGEST, SPACES, split_base
from remefs.notes.encoding import clean
from remefs.spaces import Space

# For `base IN (?, '')` SQLite builds a temporary table each time, which takes as long as the look-up itself.
_NEARBY = (
    "SELECT path FROM files WHERE link_key = ?1 AND base = ''"
    " UNION ALL SELECT path FROM files WHERE link_key = ?1 AND base = ?2 AND ?2 != ''"
)
_LINKING = " UNION ALL ".join(
    "SELECT f.path, line, target, anchor, markdown, l.base FROM links AS l JOIN files AS f ON f.id = l.file"
    f" WHERE l.link_key = ?1 AND l.base = {base} AND target != '' AND (?3 OR anchor = '')"
    for base in ("''", "?2")
)
_IN_DEGREE = (
    "SELECT count(*) FROM (SELECT 1 FROM links WHERE link_key = ?1 AND base = ''"
    " UNION ALL SELECT 1 FROM links WHERE link_key = ?1 AND base = ?2 LIMIT 100)"
)


@dataclass(frozen=True, slots=True)
class Edge:
    source: str
    line: int
    written: str
    anchor: str
    target: str | None
    """None if the link leads nowhere."""


def link_key(target: str) -> str:
    """What a link and the file that it names have in common."""
    return _comparable(clean(target).rpartition("/")[2]).removesuffix(".md")


def base_key(path: str) -> str:
    """What the files of one space have in common."""
    return clean(split_base(path)[0])


def resolve(source: str, written: str, markdown: bool, namesakes: Collection[str]) -> str | None:
    """The file that a link in `source` names, among the files with its `link_key`. It never leaves a space."""
    base, within = split_base(source)
    if base:
        own = [rest for its_base, rest in map(split_base, namesakes) if its_base == base]
        own += [path[len(base) :] for path in namesakes if path.startswith(base) and not split_base(path)[0]]
        return base + found if (found := _resolve(within, written, markdown, own)) else None
    own = [path for path in namesakes if not split_base(path)[0]]
    return _resolve(source, written, markdown, own) or _resolve(source, written, markdown, namesakes)


def _resolve(source: str, written: str, markdown: bool, namesakes: Collection[str]) -> str | None:
    if not written:
        return source
    if not markdown and written in namesakes:
        return written
    paths = sorted(namesakes, key=lambda path: (path.count("/"), len(path), path))
    beside = posixpath.normpath(posixpath.join(posixpath.dirname(source), written))
    rooted = posixpath.normpath(written).lstrip("/")
    relative = written.startswith(("./", "../"))
    places = (
        [beside] if relative else [rooted] if written.startswith("/") else [rooted, beside][:: -1 if markdown else 1]
    )
    for place in places:
        for same in (str, _comparable):
            for spelling in (place, place + ".md"):
                if found := next((path for path in paths if same(path) == same(spelling)), None):
                    return found
    if relative or written.startswith("/"):
        return None
    ending = "/" + _comparable(rooted)
    return next((path for path in paths if _comparable(path).endswith((ending, ending + ".md"))), None)


class Graph:
    """The links between notes. Not thread-safe: the index's lock guards it."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def file(self, path: str) -> int | None:
        row = self._db.execute("SELECT id FROM files WHERE path = ?", (os.fsencode(path),)).fetchone()
        return row[0] if row else None

    def outgoing(self, path: str, limit: int = -1, lines: tuple[int, int] = (0, 1 << 40)) -> list[Edge]:
        rows = self._db.execute(
            "SELECT line, target, anchor, markdown FROM links AS l JOIN files AS f ON f.id = l.file"
            " WHERE f.path = ? AND line BETWEEN ? AND ? ORDER BY line, l.rowid LIMIT ?",
            (os.fsencode(path), *lines, limit),
        ).fetchall()
        targets = {link: self.target(path, *link) for link in {(row[1], row[3]) for row in rows}}
        return [
            Edge(path, line, written, anchor, targets[written, markdown]) for line, written, anchor, markdown in rows
        ]

    def target(self, source: str, written: str, markdown: bool) -> str | None:
        """The file that a link names. Every space may have a file of that name, so the source's own is asked first."""
        key, base = link_key(written), base_key(source)
        return self._target(source, written, markdown, self._nearby(key, base))

    def _nearby(self, key: str, base: str) -> list[str]:
        """The namesakes in one space and at the root."""
        return [os.fsdecode(path) for (path,) in self._db.execute(_NEARBY, (key, base))]

    def _target(self, source: str, written: str, markdown: bool, nearby: list[str]) -> str | None:
        found = resolve(source, written, markdown, nearby)
        if found or base_key(source):
            return found
        return resolve(source, written, markdown, self.namesakes(link_key(written)))

    def incoming(
        self, path: str, limit: int = -1, *, anchored: bool = True, admits: Callable[[str], bool] | None = None
    ) -> list[Edge]:
        """Without `anchored`, only the links to the file as a whole. Only sources that `admits` takes count."""
        rows = self._linking(path, limit, anchored, admits)
        nearby = {base: self._nearby(link_key(path), base) for base in {row[-1] for row in rows}}
        return [
            Edge(os.fsdecode(source), line, written, anchor, path)
            for source, line, written, anchor, markdown, base in sorted(rows)
            if self._target(os.fsdecode(source), written, markdown, nearby[base]) == path
        ]

    def in_degree(self, path: str, admits: Callable[[str], bool] | None = None) -> int:
        """About how many links lead to a note, up to a hundred."""
        if admits:
            return len(self._linking(path, 100, True, admits))
        return int(self._db.execute(_IN_DEGREE, _linked_as(path)).fetchone()[0])

    def _linking(self, path: str, limit: int, anchored: bool, admits: Callable[[str], bool] | None) -> list[Any]:
        if not admits:
            return self._db.execute(f"{_LINKING} LIMIT ?4", (*_linked_as(path), anchored, limit)).fetchall()
        with contextlib.closing(self._db.execute(_LINKING, (*_linked_as(path), anchored))) as rows:
            admitted = (row for row in rows if admits(os.fsdecode(row[0])))
            return list(itertools.islice(admitted, None if limit < 0 else limit))

    def busiest(self, limit: int) -> list[str]:
        """The notes with most links in them, lasting notes first."""
        rows = self._db.execute(
            "SELECT path FROM (SELECT file, count(*) AS n FROM links GROUP BY file) JOIN files ON id = file"
            " ORDER BY instr(path, ?) = 1 DESC, n DESC LIMIT ?",
            (f"{DIGEST}/".encode(), limit),
        )
        return [os.fsdecode(path) for (path,) in rows]

    def sources(self, key: str) -> list[str]:
        """The notes with a link whose `link_key` is `key`, wherever it leads."""
        sql = "SELECT DISTINCT f.path FROM links AS l JOIN files AS f ON f.id = l.file WHERE l.link_key = ?"
        return [os.fsdecode(path) for (path,) in self._db.execute(sql, (key,))]

    def namesakes(self, key: str) -> list[str]:
        return [os.fsdecode(path) for (path,) in self._db.execute("SELECT path FROM files WHERE link_key = ?", (key,))]


def _linked_as(path: str) -> tuple[str, str]:
    """The key of the links that may lead to a file, and the base that they have, unless they are the root's."""
    folder = Space.of(path).folder if path.startswith(SPACES) else ""
    return link_key(path), base_key(path) or clean(f"{folder}/")


def _comparable(name: str) -> str:
    return name.lower() if name.isascii() else unicodedata.normalize("NFC", name.casefold())
