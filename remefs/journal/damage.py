"""A damaged journal is set aside at once if that shows at the start, and else at the next."""

import contextlib
import itertools
import os
import time
from pathlib import Path

DAMAGED = "the history is damaged, and none is kept until remefs starts again; if the vault is mounted, mount it again"


def is_damage(error: BaseException) -> bool:
    return getattr(error, "sqlite_errorname", "").startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB"))


def condemn(file: Path) -> None:
    with contextlib.suppress(OSError):
        _verdict(file).touch()


def is_condemned(file: Path) -> bool:
    return _verdict(file).exists()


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
