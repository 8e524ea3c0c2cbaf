"""What the hooks or imports have copied, as hashes under a key that is kept outside the vault.

Whoever has the vault but not the key can use none of them to confirm a guess at a secret or an erased line.
"""

import hashlib
import json
import os
import sqlite3
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_state_path

from remefs.errors import RemefsError, cause

_SCHEMA = """
PRAGMA synchronous = OFF;
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS places (path TEXT PRIMARY KEY, place TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS lines (key TEXT PRIMARY KEY) WITHOUT ROWID;
"""


@dataclass
class CopyProgress:
    """How far one transcript has been copied."""

    offset: int
    tail: str
    """A hash of the bytes before `offset`, which tells a transcript that grew from one that was rewritten."""
    said: list[str]
    """Hashes of the lines of text that the agent has written in this turn."""
    early: list[str]
    """The same for replies that were recorded before the transcript had them."""


class Ledger:
    """The database of what has been copied."""

    def __init__(self, file: Path) -> None:
        self._key = _users_key()
        self._db = sqlite3.connect(file, timeout=4, isolation_level=None)
        try:
            self._db.executescript(_SCHEMA)
        except sqlite3.Error:
            self._db.close()
            raise

    def close(self) -> None:
        self._db.close()

    def begin(self) -> None:
        """Other hooks wait until `commit`."""
        self._db.execute("BEGIN IMMEDIATE")
        if self._db.execute("SELECT 1 FROM sqlite_master WHERE name = 'copied'").fetchone():
            self._convert_format_1()
            self._db.execute("COMMIT")
            self._db.execute("BEGIN IMMEDIATE")

    def commit(self, path: str, place: CopyProgress) -> None:
        self._put(path, place)
        self._db.execute("COMMIT")

    def hash(self, text: str) -> str:
        return self._keyed(hashlib.blake2b(text.encode(errors="backslashreplace"), digest_size=10).hexdigest())

    def place(self, path: str) -> CopyProgress | None:
        """None also if it was noted under another key, since its hashes then say nothing."""
        row = self._db.execute("SELECT place FROM places WHERE path = ?", (self.hash(path),)).fetchone()
        return CopyProgress(**json.loads(row[0])) if row else None

    def has(self, hash: str) -> bool:
        return bool(self._db.execute("SELECT 1 FROM lines WHERE key = ?", (hash,)).fetchone())

    def add(self, hashes: Iterable[str]) -> bool:
        """Whether any was new."""
        return self._db.executemany("INSERT OR IGNORE INTO lines VALUES (?)", zip(hashes)).rowcount > 0

    def _put(self, path: str, place: CopyProgress) -> None:
        self._db.execute("REPLACE INTO places VALUES (?, ?)", (self.hash(path), json.dumps(vars(place))))

    def _keyed(self, plain_hash: str) -> str:
        return hashlib.blake2b(plain_hash.encode(), key=self._key, digest_size=10).hexdigest()

    def _convert_format_1(self) -> None:
        """It had the same hashes without the key."""
        self.add(sorted(self._keyed(key) for (key,) in self._db.execute("SELECT key FROM copied")))
        for path, text in self._db.execute("SELECT path, place FROM sessions").fetchall():
            old = CopyProgress(**json.loads(text))
            said, early = (list(map(self._keyed, hashes)) for hashes in (old.said, old.early))
            self._put(path, CopyProgress(old.offset, self._keyed(old.tail), said, early))
        for table in ("copied", "sessions"):
            self._db.execute(f"DROP TABLE {table}")


def _users_key() -> bytes:
    file = user_state_path("remefs") / "hooks.key"
    try:
        if not file.exists():
            file.parent.mkdir(parents=True, exist_ok=True)
            # Linked into place whole, so that hooks which start together agree on one key.
            with tempfile.NamedTemporaryFile(dir=file.parent, buffering=0) as draft:
                draft.write(os.urandom(32))
                os.fsync(draft.fileno())
                os.link(draft.name, file)
    except OSError as error:
        if not file.exists():
            raise RemefsError(f"cannot make {file} ({cause(error)}); set XDG_STATE_HOME to a writable folder") from None
    return file.read_bytes()[:64]
