"""A damaged journal is set aside at once if that shows at the start, and else at the next."""

import contextlib
import itertools
import os
import sqlite3
import time
from pathlib import Path

DAMAGED = "the history is damaged, and none is kept until remefs starts again; if the vault is mounted, mount it again"
_CHECKED = 128 << 20


class _Unsound(sqlite3.DatabaseError):
    sqlite_errorname = "SQLITE_CORRUPT"


def is_damage(error: BaseException) -> bool:
    return getattr(error, "sqlite_errorname", "").startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB"))


def condemn(file: Path) -> None:
    with contextlib.suppress(OSError):
        _verdict(file).touch()


def is_condemned(file: Path) -> bool:
    return _verdict(file).exists()


def refuse_damaged(db: sqlite3.Connection) -> None:
    """It reads every page, so a large journal is left to show its damage in use."""
    size = db.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size").fetchone()[0]
    if size <= _CHECKED and db.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
        raise _Unsound


def set_aside(file: Path) -> str:
    """Returns what to tell the user."""
    names = (f"{file}.damaged-{number}" for number in itertools.count(int(time.time())))
    aside = next(name for name in names if not os.path.exists(name))
    for ending in ("-wal", ""):  # In this order, or a crash would leave the old WAL to a new journal.
        with contextlib.suppress(FileNotFoundError):
            os.rename(f"{file}{ending}", aside + ending)
    _verdict(file).unlink(missing_ok=True)
    return f"the history was damaged and has been started again; the old one is {aside}"


def _verdict(file: Path) -> Path:
    return file.with_suffix(".condemned")
