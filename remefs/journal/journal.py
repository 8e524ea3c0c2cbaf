"""The journal: every version, and which of them the files on disk stand on. It lives in SQLite."""

import contextlib
import logging
import os
import socket
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

from remefs.errors import RemefsError, cause
from remefs.journal.contents import Contents
from remefs.journal.damage import is_condemned, is_damage, set_aside
from remefs.journal.footprints import Footprints
from remefs.journal.inserts import insert_all
from remefs.journal.upgrade import upgrade
from remefs.journal.versions import Stamp, Version, new_change
from remefs.vault.changes import Author

log = logging.getLogger(__name__)

FORMAT = 2
_COLUMNS = "id, path, parents, digest, size, modified, mode, link, kind, change, time, machine, user, program"


class OnDisk(NamedTuple):
    versions: tuple[str, ...] = ()
    digest: str | None = None
    signature: str = ""


def under(folder: str) -> tuple[bytes, bytes]:
    """The bounds, both excluded, of the stored paths inside a folder."""
    name = os.fsencode(folder)
    return (name + b"/", name + b"0") if folder else (b"", b"\xff" * 256)


def _row(version: Version, segment: str | None) -> tuple[object, ...]:
    path, parents = os.fsencode(version.path), " ".join(version.parents)
    return version.id, path, parents, *version[3:9], *version.stamp, segment is None, segment


class Journal:
    def __init__(self, file: Path, lock: threading.RLock, clock: Callable[[], float] = time.time) -> None:
        """`lock` is the vault's, so that a file and its record change together."""
        self.file = file
        self.lock = lock
        self.clock = clock
        self.machine = socket.gethostname()
        self.problem: str | None = None
        self.on_own_version: Callable[[], None] = lambda: None
        """Called when this replica has made a version."""
        self.footprints = Footprints(file.with_name("footprints"))
        try:
            if is_condemned(file):
                self._start_again()
            else:
                self._open_or_start_again()
        except (sqlite3.Error, OSError) as error:
            raise RemefsError(f"cannot open the history in {file}: {cause(error)}") from None
        self.contents = Contents(self.db, lock)

    def close(self) -> None:
        with self.lock:
            self.db.close()
            self.footprints.close()

    @contextlib.contextmanager
    def writing(self) -> Iterator[None]:
        """One transaction. Calls may nest."""
        with self.lock:
            self.db.execute("SAVEPOINT change")
            try:
                yield
                self.db.execute("RELEASE change")
            except BaseException:
                self.contents.note_loss()
                if self.db.in_transaction:
                    self.db.execute("ROLLBACK TO change")
                    self.db.execute("RELEASE change")
                raise

    def make_durable(self) -> None:
        """What is committed survives `kill -9`. After this it survives a power cut too."""
        with self.lock, contextlib.suppress(FileNotFoundError), open(f"{self.file}-wal", "rb") as wal:
            os.fsync(wal.fileno())

    def rows(self, sql: str, *values: object) -> list[Any]:
        with self.lock:
            return self.db.execute(sql, values).fetchall()

    def value(self, sql: str, *values: object) -> Any:
        """Of the first row. No other is read."""
        with self.lock, contextlib.closing(self.db.execute(sql, values)) as rows:
            return next((row[0] for row in rows), None)

    def get(self, key: str) -> Any:
        return self.value("SELECT value FROM meta WHERE key = ?", key)

    def set(self, key: str, value: object) -> None:
        self.rows("INSERT OR REPLACE INTO meta VALUES (?, ?)", key, value)

    @property
    def is_incomplete(self) -> bool:
        """Whether it has lost versions, and has not yet got back those that a remote has."""
        return bool(self.get("incomplete"))

    def stamp(self, by: Author, change: str | None = None, when: float | None = None) -> Stamp:
        return Stamp(change or new_change(), when or self.clock(), self.machine, by.user, by.program)

    def select(self, where: str, *values: object) -> list[Version]:
        rows = self.rows(f"SELECT {_COLUMNS} FROM versions WHERE {where}", *values)
        return [Version._make((r[0], os.fsdecode(r[1]), tuple(r[2].split()), *r[3:9], Stamp(*r[9:]))) for r in rows]

    def version(self, version: str) -> Version | None:
        return next(iter(self.select("id = ?", version)), None)

    def id_of(self, name: str) -> str | None:
        """Of a version that has been through an erase."""
        found: str | None = self.value("SELECT id FROM versions WHERE id > ?1 AND id < ?1 || 'g'", name)
        return found

    def heads(self, path: str) -> list[Version]:
        return sorted(self.select("path = ? AND superseded IS NULL", os.fsencode(path)))

    def versions_of(self, path: str) -> list[Version]:
        """Parents come before their children."""
        return self.select("path = ? ORDER BY n", os.fsencode(path))

    def add(self, version: Version, segment: str | None = None, *, on_disk: str | None = None) -> bool:
        """Add a version whose parents are known. `on_disk` is the file's signature if it holds this version."""
        path, row = os.fsencode(version.path), _row(version, segment)
        with self.lock:
            sql = f"INSERT OR IGNORE INTO versions ({_COLUMNS}, own, segment) VALUES ({', '.join('?' * len(row))})"
            if not self.db.execute(sql, row).rowcount:
                return False
            for parent in version.parents:
                sql = "UPDATE versions SET superseded = ? WHERE id = ? AND +path = ? AND superseded IS NULL"
                self.db.execute(sql, (self.clock(), parent, path))
            if on_disk is None:
                sql = "INSERT INTO unsettled VALUES (?1, ?2) ON CONFLICT DO UPDATE SET arriving = arriving AND ?2"
                self.db.execute(sql, (path, segment is not None))
            else:
                self.set_on_disk(version.path, OnDisk((version.id,), version.digest, on_disk))
            if segment is None:
                self.db.execute("INSERT OR IGNORE INTO owed VALUES (?)", (path,))
                self.on_own_version()
        return True

    def unheard_of(self, paths: list[str]) -> list[str]:
        """Those that no file has stood at, and no version is on its way to."""
        among = f"WHERE path IN ({', '.join(f'?{n + 1}' for n in range(len(paths)))})"
        sql = f"SELECT path FROM files {among} UNION SELECT path FROM unsettled {among}"
        known = set(self.paths(sql, *map(os.fsencode, paths)))
        return [path for path in paths if path not in known]

    def add_first(self, versions: list[tuple[Version, str]]) -> None:
        """Like `add` for each, with its file's signature. They are this replica's, of paths that are `unheard_of`."""
        on_disk = [(os.fsencode(version.path), version.id, version.digest, seen) for version, seen in versions]
        with self.lock:
            rows = [_row(version, None) for version, _ in versions]
            insert_all(self.db, f"INSERT INTO versions ({_COLUMNS}, own, segment)", rows)
            insert_all(self.db, "INSERT INTO files", on_disk)
            insert_all(self.db, "INSERT OR IGNORE INTO owed", [row[:1] for row in on_disk])
            self.footprints.leave(version.id for version, _ in versions)
            self.on_own_version()

    def on_disk(self, path: str) -> OnDisk:
        rows = self.rows("SELECT versions, digest, signature FROM files WHERE path = ?", os.fsencode(path))
        return OnDisk(tuple(rows[0][0].split()), *rows[0][1:]) if rows else OnDisk()

    def set_on_disk(self, path: str, state: OnDisk) -> None:
        with self.lock:
            row = (os.fsencode(path), " ".join(state.versions), *state[1:])
            self.db.execute("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?)", row)
            self.footprints.leave(state.versions)

    def signatures(self, folder: str) -> dict[str, str]:
        """Of the files that are recorded as being in a folder."""
        sql = "SELECT path, signature FROM files WHERE path > ? AND path < ? AND digest IS NOT NULL"
        return {os.fsdecode(path): signature for path, signature in self.rows(sql, *under(folder))}

    def paths(self, sql: str, *values: object) -> list[str]:
        return [os.fsdecode(path) for (path,) in self.rows(sql, *values)]

    def _open_or_start_again(self) -> None:
        try:
            self._open()
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:  # SQLite's message may quote the garbage.
            if isinstance(error, sqlite3.Error) and not is_damage(error):
                raise
            self._start_again()

    def _start_again(self) -> None:
        self.problem = set_aside(self.file)
        log.warning(self.problem)
        self._open()

    def _open(self) -> None:
        crashed = os.path.exists(f"{self.file}-wal")
        self.db = db = sqlite3.connect(self.file, check_same_thread=False, isolation_level=None, timeout=0)
        try:
            db.execute("PRAGMA locking_mode = EXCLUSIVE")
            if not db.execute("PRAGMA page_count").fetchone()[0]:  # Setting it writes, which a full disk refuses.
                db.execute("PRAGMA auto_vacuum = INCREMENTAL")
            db.executescript(
                "PRAGMA journal_mode = WAL;"
                "PRAGMA synchronous = NORMAL; PRAGMA cache_size = -4000; PRAGMA journal_size_limit = 0;"
                "PRAGMA temp_store = MEMORY;"
            )
            found = db.execute("PRAGMA user_version").fetchone()[0]
            if not found:
                schema = files(__package__).joinpath("schema.sql").read_text("utf-8")
                db.executescript(f"BEGIN; {schema} PRAGMA user_version = {FORMAT}; COMMIT;")
            elif found == 1:
                upgrade(db)
            elif found != FORMAT:
                raise RemefsError(f"{self.file} has format {found}, and this remefs reads {FORMAT}; upgrade remefs")
            for table in ("meta", "unsettled", "erasures"):  # No vault opens without them.
                db.execute(f"SELECT * FROM {table} LIMIT 100").fetchall()
            self.footprints.find_forgotten(db, crashed=crashed)
        except BaseException:
            db.close()
            raise
