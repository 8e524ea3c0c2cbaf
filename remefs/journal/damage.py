"""Damage that shows only once the journal is in use. The journal is set aside at the next start."""

import contextlib
import os
import time
from pathlib import Path

DAMAGED = "the history is damaged, and none is kept until remefs starts again; if the vault is mounted, mount it again"


def is_damage(error: BaseException) -> bool:
    return getattr(error, "sqlite_errorname", "").startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB"))


def condemn(file: Path) -> None:
    with contextlib.suppress(OSError):
        _verdict(file).touch()


def set_aside_if_condemned(file: Path) -> str | None:
    """Returns what to tell the user, if it was."""
    if not _verdict(file).exists():
        return None
    aside = f"{file}.damaged-{int(time.time())}"
    for ending in ("-wal", ""):
        with contextlib.suppress(FileNotFoundError):
            os.rename(f"{file}{ending}", aside + ending)
    _verdict(file).unlink()
    return f"the history was damaged and has been started again; the old one is {aside}"


def _verdict(file: Path) -> Path:
    return file.with_suffix(".condemned")
