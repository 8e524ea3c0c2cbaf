"""The index's own record, in SQLite: files, blocks and links. tantivy and hnswlib are filled from it."""

import bisect
import contextlib
import json
import operator
import os
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib.resources import files
from pathlib import Path
from typing import Any

from remefs.index.blocks import Block, Draft
from remefs.index.claims import ClaimTable
from remefs.index.graph import base_key, link_key
from remefs.index.names import Names
from remefs.notes.claims import Claim
from remefs.notes.links import Link

FORMAT = 18
"""Raise it whenever the same files would give a different index. An index of another format is rebuilt."""
_SCHEMA = files(__package__).joinpath("schema.sql").read_text("utf-8")
_STORED_OF_A_DRAFT = operator.attrgetter(
    "digest", "text_digest", "first_day", "last_day", "passages", "last_line", "echo", "rows", "codes", "text"
)
_READ_AGAIN = "UPDATE files SET signature = '', digest = NULL, bookmark = NULL"
_LASTING_TABLES = ("vectors", "shelves", "shelved", "meta")


@dataclass(frozen=True, slots=True)
class Entry:
    """What was read from one file."""

    signature: str
    digest: bytes | None = None
    blocks: Sequence[Draft] = ()
    links: Sequence[Link] = ()
    tags: Sequence[str] = ()
    problem: str | None = None
    names: Sequence[bytes] = ()
    first_position: int = 0
    """Blocks before this one stay as they are."""
    bookmark: str | None = None
    said: Mapping[int, int] = field(default_factory=dict)
    finished: bool = True
    claims: Sequence[tuple[int, Claim, str]] = ()
    first_line: int = 0
    """Links above this line stay as they are."""


class Catalog:
    """The index's tables of files and blocks. Not thread-safe: the index's lock guards it."""

    def __init__(self, file: Path) -> None:
        fresh = not file.exists()
        self.db = sqlite3.connect(file, check_same_thread=False, timeout=0)
        self.names = Names(self.db)
        self.claims = ClaimTable(self.db)
        try:
            # One process owns the file, which spares every read its locks and the log its shared memory.
            self.db.executescript(
                "PRAGMA locking_mode = EXCLUSIVE; PRAGMA page_size = 16384; PRAGMA journal_mode = WAL;"
                "PRAGMA synchronous = NORMAL; PRAGMA cache_size = -16000; PRAGMA journal_size_limit = 16000000;"
            )
            if fresh:
                self.db.executescript(f"BEGIN; {_SCHEMA} PRAGMA user_version = {FORMAT}; COMMIT;")
            if self.db.execute("PRAGMA user_version").fetchone() != (FORMAT,):
                self._start_again_but_for_vectors()
        except BaseException:
            self.db.close()
            raise

    def _start_again_but_for_vectors(self) -> None:
        """Vectors are slow to make or were paid for, and they are found by their text, which no format changes."""
        tables = self.db.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'")
        drops = "".join(f'DROP TABLE "{name}";' for (name,) in tables.fetchall() if name not in _LASTING_TABLES)
        self.db.executescript(
            f"BEGIN; {drops} {_SCHEMA} DELETE FROM meta WHERE key = 'sealed';"
            "INSERT INTO orphans SELECT text_digest FROM vectors UNION SELECT text_digest FROM shelved;"
            f"PRAGMA user_version = {FORMAT}; COMMIT;"
        )

    def copy_vectors(self, file: Path) -> None:
        """Make a catalog that has only these vectors, for an index of a copy of the files."""
        with contextlib.closing(Catalog(file).db) as copy, copy:
            copy.executemany("INSERT INTO vectors VALUES (?, ?, ?)", self.db.execute("SELECT * FROM vectors"))
            whose = self.db.execute("SELECT * FROM meta WHERE key IN ('model', 'sample', 'multilingual')")
            copy.executemany("INSERT INTO meta VALUES (?, ?)", whose)

    def get(self, key: str) -> Any:
        return next(iter(self._column("SELECT value FROM meta WHERE key = ?", key)), None)

    def set(self, key: str, value: object) -> None:
        self.db.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", (key, value))

    def signatures(self, folder: str) -> dict[str, str]:
        low, high = (os.fsencode(folder) + b"/", os.fsencode(folder) + b"0") if folder else (b"", b"\xff" * 256)
        rows = self.db.execute("SELECT path, signature FROM files WHERE path > ? AND path < ?", (low, high))
        return {os.fsdecode(path): signature for path, signature in rows}

    def unchanged(self, path: str, digest: bytes, signature: str) -> bool:
        """Whether the file's content is indexed already. If so, note its new signature."""
        sql = "SELECT id FROM files WHERE path = ? AND digest = ?"
        if found := self.db.execute(sql, (os.fsencode(path), digest)).fetchone():
            self.db.execute("UPDATE files SET signature = ? WHERE id = ?", (signature, *found))
        return found is not None

    def put(self, path: str, entry: Entry) -> dict[int, Draft]:
        """Store a file, keeping the blocks that did not change. Returns the new ones."""
        if (entry.first_position or entry.first_line) and not self.digest(path):
            # It goes on from what a rebuild has since removed, so the file is to be read again.
            entry = replace(entry, signature="", digest=None, bookmark=None)
        base = base_key(path)
        state = (entry.signature, entry.digest, "\n".join(entry.tags), entry.problem, entry.bookmark)
        file = self.db.execute(
            "INSERT INTO files VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) ON CONFLICT (path) DO UPDATE"
            " SET signature = ?3, digest = ?4, tags = ?5, problem = ?6, bookmark = ?7 RETURNING id",
            (os.fsencode(path), link_key(path), *state, base),
        ).fetchone()[0]
        rows = self.db.execute(
            "SELECT position, digest, id FROM blocks WHERE file = ? AND position >= ?", (file, entry.first_position)
        )
        old = {(position, digest): block for position, digest, block in rows}
        added = {}
        for position, draft in enumerate(entry.blocks, entry.first_position):
            if old.pop((position, draft.digest), None) is None:
                row = (file, position, *_STORED_OF_A_DRAFT(draft))
                sql = "INSERT INTO blocks VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
                added[self.db.execute(sql, row).lastrowid or 0] = draft
        self.db.executemany("DELETE FROM blocks WHERE id = ?", [(block,) for block in old.values()])
        self.db.execute("DELETE FROM links WHERE file = ? AND line >= ?", (file, entry.first_line))
        self.db.executemany(
            "INSERT INTO links VALUES (?, ?, ?, ?, ?, ?, ?)",
            [
                (file, link.line, link.target, link.anchor, link.markdown, link_key(link.target), base)
                for link in entry.links
            ],
        )
        self.names.put(file, entry.names, base)
        self.claims.put(file, entry.claims, base)
        if entry.bookmark:
            if not entry.first_position:
                self.db.execute("DELETE FROM said WHERE file = ?", (file,))
            self.db.executemany(
                "INSERT OR IGNORE INTO said VALUES (?, ?, ?)", [(file, *pair) for pair in entry.said.items()]
            )
        return added

    def remove(self, path: str) -> None:
        for file in self._column("DELETE FROM files WHERE path = ? RETURNING id", os.fsencode(path)):
            for table in ("blocks", "links", "said"):
                self.db.execute(f"DELETE FROM {table} WHERE file = ?", (file,))
            self.names.put(file, ())
            self.claims.put(file, ())

    def is_unread(self, path: str) -> bool:
        """Whether a file is listed, and has given neither text nor a problem."""
        sql = "SELECT 1 FROM files WHERE path = ? AND digest IS NULL AND problem IS NULL"
        return bool(self._column(sql, os.fsencode(path)))

    def digest(self, path: str) -> bytes | None:
        return next(iter(self._column("SELECT digest FROM files WHERE path = ?", os.fsencode(path))), None)

    def bookmark(self, path: str) -> str | None:
        return next(iter(self._column("SELECT bookmark FROM files WHERE path = ?", os.fsencode(path))), None)

    def first_said(self, path: str, key: int) -> int | None:
        sql = "SELECT line FROM said WHERE file = (SELECT id FROM files WHERE path = ?) AND key = ?"
        return next((line for (line,) in self.db.execute(sql, (os.fsencode(path), key))), None)

    def read_again_if_changed(self, zone: str) -> None:
        """A message's day depends on the vault's time zone."""
        if self.get("zone") != zone:
            self.db.execute(_READ_AGAIN)
            self.set("zone", zone)

    def forget_blocks_after(self, block: int) -> None:
        """Have their files read again."""
        self.db.execute(f"{_READ_AGAIN} WHERE id IN (SELECT file FROM blocks WHERE id > ?)", (block,))
        self.db.execute("DELETE FROM blocks WHERE id > ?", (block,))

    def dropped(self, after: int = 0) -> list[int]:
        return self._column("SELECT block FROM dropped WHERE block > ?", after)

    def sealed(self, last: int, dropped: list[int]) -> None:
        """Record that tantivy has every block up to `last`, and none of `dropped`."""
        self.set("sealed", last)
        self.db.executemany("DELETE FROM dropped WHERE block = ?", [(block,) for block in dropped])

    def blocks(self, ids: Iterable[int], *, vectors: bool) -> list[Block]:
        """Those that still exist, in no order."""
        data = "(SELECT data FROM vectors WHERE text_digest = b.text_digest)" if vectors else "NULL"
        rows = self.db.execute(
            f"SELECT f.path, b.id, file, position, base, rows, codes, text, echo, {data} FROM json_each(?) AS wanted"
            " CROSS JOIN blocks AS b ON b.id = wanted.value CROSS JOIN files AS f ON f.id = file",
            (json.dumps(list(ids)),),
        )
        return [Block._make((os.fsdecode(row[0]), *row[1:])) for row in rows]

    def block_at(self, path: str, line: int) -> tuple[int, int | None]:
        """A listed file's id, and the block that holds a line, or else the next one."""
        block = "SELECT id FROM blocks WHERE file = files.id AND last_line >= ? ORDER BY position LIMIT 1"
        found = self.db.execute(f"SELECT id, ({block}) FROM files WHERE path = ?", (line, os.fsencode(path)))
        return found.fetchone() or (0, None)

    def blocks_of_claim(self, file: int, line: int) -> list[int]:
        """Echoes lie in blocks of their own, so a claim is in one of two."""
        sql = "SELECT id, min(position) FROM blocks WHERE file = ? AND last_line >= ? GROUP BY echo"
        return self._column(sql, file, line)

    def tags(self, file: int) -> list[str]:
        return "".join(self._column("SELECT tags FROM files WHERE id = ?", file)).splitlines()

    def has_days(self, file: int, first: int, last: int) -> bool:
        sql = "SELECT 1 FROM blocks WHERE file = ? AND last_day >= ? AND first_day <= ? LIMIT 1"
        return self.db.execute(sql, (file, first, last)).fetchone() is not None

    def sample(self, count: int, length: int = 400) -> list[str]:
        """The starts of blocks from all over the vault."""
        step = 1 + (self.db.execute("SELECT max(id) FROM blocks").fetchone()[0] or 0) // count
        sql = "SELECT (SELECT substr(text, 1, ?) FROM blocks WHERE id >= value ORDER BY id LIMIT 1) FROM json_each(?)"
        return list(filter(None, self._column(sql, length, json.dumps([1 + n * step for n in range(count)]))))

    def problems(self) -> list[tuple[str, str]]:
        sql = "SELECT path, problem FROM files WHERE problem IS NOT NULL ORDER BY digest IS NULL, path"
        return [(os.fsdecode(path), problem) for path, problem in self.db.execute(sql)]

    def some_problems(self, enough: int) -> tuple[list[tuple[str, str]], int]:
        """The first few of every cause, `enough` in all if there are so many, and how many are left out."""
        counts = dict(self.db.execute("SELECT problem, count(*) FROM files WHERE problem IS NOT NULL GROUP BY problem"))
        each = bisect.bisect_left(range(enough), enough, key=lambda n: sum(min(n, count) for count in counts.values()))
        sql = "SELECT digest IS NULL, path, problem FROM files WHERE problem = ? ORDER BY digest IS NULL, path LIMIT ?"
        rows = sorted(row for cause in counts for row in self.db.execute(sql, (cause, each)))
        return [(os.fsdecode(path), problem) for _, path, problem in rows], sum(counts.values()) - len(rows)

    def counts(self) -> dict[str, int]:
        queries = {
            "notes": "SELECT count(digest) FROM files",
            "passages": "SELECT total(passages) FROM blocks INDEXED BY blocks_by_text",
            "links": "SELECT count(*) FROM links",
        }
        return {name: int(self.db.execute(sql).fetchone()[0]) for name, sql in queries.items()}

    def _column(self, sql: str, *values: object) -> list[Any]:
        return [row[0] for row in self.db.execute(sql, values)]
