"""The index on disk: the catalog and tantivy, kept in step across crashes, and replaced when damaged."""

import contextlib
import errno
import logging
import shutil
import sqlite3
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path

from remefs.errors import cause
from remefs.index.catalog import Catalog, Entry
from remefs.index.graph import Graph
from remefs.index.keywords import Keywords, KeywordsFailed, Unsealed
from remefs.vault.home import make_ignored_folder
from remefs.vault.integrity import refuse_damaged

log = logging.getLogger(__name__)

FAILURES = (sqlite3.DatabaseError, KeywordsFailed, OSError)
_IN_USE = "in-use"
"""A file that only a crash leaves behind. The catalog's own log would tell too, but may have been lost."""


def is_disk_full(error: BaseException) -> bool:
    if isinstance(error, sqlite3.Error):
        return getattr(error, "sqlite_errorname", "") in ("SQLITE_FULL", "SQLITE_IOERR_WRITE")
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EDQUOT)
    return any(
        f"{lead} {code}" in str(error) for lead in ("os error", "code:") for code in (errno.ENOSPC, errno.EDQUOT)
    )


class Store:
    """The index's files, opened. Hold `lock` to use `catalog`, `keywords` or `graph`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.lock = threading.RLock()
        self.epoch = 0
        """Rises whenever the index starts again from nothing."""
        self._puts = 0
        self.problem: str | None = None
        self._sealed = 0
        self._sealing = threading.RLock()
        self._stand_in: tempfile.TemporaryDirectory[str] | None = None
        try:
            self._open()
        except FAILURES as error:
            self._start_again(error)

    @property
    def version(self) -> tuple[int, int]:
        """Differs once any block has come or gone."""
        return self.epoch, self._puts

    @contextlib.contextmanager
    def writing(self) -> Iterator[Catalog]:
        with self.lock, self.catalog.db:
            yield self.catalog

    def put(self, entries: dict[str, Entry | None]) -> None:
        """Replace what is known of some files, all or none. None stands for a file that is gone."""
        added: dict[int, Unsealed] = {}
        with self.lock:
            self._puts += bool(entries)
            with self.writing() as catalog:
                for path, entry in entries.items():
                    if entry is None:
                        catalog.remove(path)
                    else:
                        added |= {block: Unsealed(path, draft) for block, draft in catalog.put(path, entry).items()}
            unsealed = self.keywords.unsealed
            if unsealed:
                for block in self.catalog.dropped(after=next(iter(unsealed)) - 1):
                    unsealed.pop(block, None)
            unsealed |= added

    def seal(self) -> None:
        """Move the blocks that are held in memory into tantivy."""
        with self._sealing:
            with self.lock:
                added, dropped = dict(self.keywords.unsealed), self.catalog.dropped()
            if added or dropped:
                self.keywords.write(added, dropped)
                with self.lock:
                    self.keywords.show(added)
                    self._sealed = max([self._sealed, *added])
                    with self.writing() as catalog:
                        catalog.sealed(self._sealed, dropped)

    @property
    def has_lost_blocks(self) -> bool:
        """Whether any that was sealed has gone. The keyword index may still count its words."""
        return self.keywords.sealed_count != self._sealed

    def copy_to(self, folder: Path) -> None:
        """Make a new folder that opens as this index. What is not sealed is read again there."""
        with self._sealing, self.lock:
            self.keywords.close()  # Or a merge could replace its files meanwhile.
            make_ignored_folder(folder)
            shutil.copytree(self.folder / "keywords", folder / "keywords")
            with contextlib.closing(sqlite3.connect(folder / "catalog.db")) as db:
                db.execute("PRAGMA synchronous = OFF")
                self.catalog.db.backup(db)

    def is_missing(self) -> bool:
        with self.lock:  # A purge removes files and makes them again.
            return not ((self.folder / "catalog.db").exists() and (self.folder / "keywords/meta.json").exists())

    def rebuild(self, error: BaseException) -> None:
        with self._sealing, self.lock:
            self._close()
            self._start_again(error)

    def empty(self) -> None:
        with self._sealing, self.lock:
            self._close()
            shutil.rmtree(self.folder)
            self.epoch += 1
            self._open()

    def purge(self) -> None:
        """Leave no trace of what has left the index. Only the vectors and texts of what is still there stay."""
        with self._sealing, self.lock:
            with self.writing() as catalog:
                for table in ("vectors", "shelved"):
                    catalog.db.execute(f"DELETE FROM {table} WHERE text_digest NOT IN (SELECT text_digest FROM blocks)")
                catalog.set("nearest", None)
            (self.folder / "nearest.bin").unlink(missing_ok=True)
            catalog.db.execute("PRAGMA user_version = 0")  # An index of another format starts again, with its vectors.
            self._close()
            self.epoch += 1
            self._open()
            self.catalog.db.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE);")

    def close(self) -> None:
        with self._sealing, self.lock:
            with contextlib.suppress(*FAILURES):  # What is not sealed is read again at the next start.
                self.seal()
            self._close()
            if self._stand_in:
                self._stand_in.cleanup()

    def _open(self) -> None:
        make_ignored_folder(self.folder)
        self.catalog = Catalog(self.folder / "catalog.db")
        try:
            if (in_use := self.folder / _IN_USE).exists():
                refuse_damaged(self.catalog.db)
            in_use.touch()
            self.graph = Graph(self.catalog.db)
            if self.catalog.get("sealed") is None:  # Whatever is there may be of another format.
                shutil.rmtree(self.folder / "keywords", ignore_errors=True)
            self.keywords = Keywords(self.folder / "keywords")
            self._agree()
        except BaseException:
            self.catalog.db.close()
            raise

    def _agree(self) -> None:
        """After a crash either side may be ahead. Take both back to the last seal that the catalog recorded."""
        self._sealed = self.catalog.get("sealed") or 0
        with self.writing() as catalog:
            catalog.forget_blocks_after(self._sealed)
        self.files_at_start: int = catalog.db.execute("SELECT count(*) FROM files").fetchone()[0]
        dropped, count = catalog.dropped(), catalog.db.execute("SELECT count(*) FROM blocks").fetchone()[0]
        if dropped or self.keywords.sealed_count != count:
            self.keywords.write({}, dropped, drop_after=self._sealed)
            self.keywords.show({})
            with self.writing():
                catalog.sealed(self._sealed, dropped)
            if self.keywords.sealed_count != count:
                self.keywords.close()
                raise KeywordsFailed("the keyword index does not match the catalog")

    def _start_again(self, error: BaseException) -> None:
        self.epoch += 1
        if not is_disk_full(error):
            log.warning("rebuilding the index: %s", cause(error))
            if self._reopen_with_vectors(error):
                return
            try:
                if self.folder.is_dir():
                    shutil.rmtree(self.folder)
                self.folder.unlink(missing_ok=True)
                self._open()
                return
            except FAILURES as again:
                error = again
        self.problem = f"cannot write {self.folder} ({cause(error)}); the index is in a temporary folder until remount"
        self._stand_in = tempfile.TemporaryDirectory(prefix="remefs-index-")
        self.folder = Path(self._stand_in.name)
        self._open()

    def _reopen_with_vectors(self, error: BaseException) -> bool:
        """Vectors may have been paid for, so they outlast damage to anything but the catalog."""
        file = self.folder / "catalog.db"
        if isinstance(error, sqlite3.Error) or not file.is_file():
            return False
        try:
            with contextlib.closing(sqlite3.connect(file, timeout=0)) as db:
                db.execute("PRAGMA user_version = 0")
            self._open()
        except FAILURES:
            return False
        return True

    def _close(self) -> None:
        self.keywords.close()
        self.catalog.db.close()
        with contextlib.suppress(OSError):
            (self.folder / _IN_USE).unlink()
