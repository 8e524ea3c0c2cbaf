"""What the journal knows of a space: its size, its last use, and its other memos."""

import contextlib
import sqlite3
from datetime import date
from typing import NamedTuple

from remefs.journal.journal import Journal, under
from remefs.journal.subarchive import SubJournal
from remefs.layout import SOURCES, SPACES, STATE
from remefs.spaces import ROOT, Space

_LAST_CALL = "last call"
_SIZE = """
SELECT count(*), total((
    SELECT size FROM main.versions WHERE id = substr(f.versions, 1, instr(f.versions || ' ', ' ') - 1)
))
FROM files AS f WHERE digest IS NOT NULL AND NOT (path > ? AND path < ?)
"""


class Usage(NamedTuple):
    files: int
    bytes: int
    last_used: str | None
    """The day of the last call on this machine, or of the last change to a transcript or a document on any."""


def usage(whole: Journal, space: Space) -> Usage:
    """Without its state and its children."""
    journal = SubJournal(whole, space)
    [(files, size)] = journal.rows(_SIZE, *under(STATE))
    sql = "SELECT max(time) FROM main.versions WHERE path > ? AND path < ?"
    times = filter(None, (whole.value(sql, *under(space.outer(folder))) for folder in SOURCES))
    days = [journal.get(_LAST_CALL) or "", *(date.fromtimestamp(time).isoformat() for time in times)]
    return Usage(files, int(size), max(days) or None)


def note_use(whole: Journal, space: Space) -> None:
    """It writes once a day, and never for a space that has no files: the memo would be all that names it."""
    journal, today = SubJournal(whole, space), date.today().isoformat()
    with contextlib.suppress(sqlite3.Error), whole.lock:  # A full disk stops no reader.
        if journal.get(_LAST_CALL) != today and journal.value("SELECT 1 FROM files WHERE digest IS NOT NULL"):
            journal.set(_LAST_CALL, today)


def split_memo(key: str) -> tuple[str, Space]:
    """A memo's name, and the space that it is about."""
    name, found, rest = key.rpartition(f" @{SPACES}/")
    return (name, Space.of(f"{SPACES}/{rest}/")) if found else (key, ROOT)


def renamed(space: Space, old: Space, new: Space) -> Space:
    """What `old`, or a space below it, is after a move."""
    return Space(new.segments + space.segments[len(old.segments) :])


def move_memos(whole: Journal, old: Space, new: Space) -> None:
    """What tells of use follows a space. The rest only saves work, and is of the old files."""
    with whole.writing():
        for key, value in whole.rows("SELECT key, value FROM meta"):
            name, space = split_memo(key)
            if old.contains(space):
                whole.rows("DELETE FROM meta WHERE key = ?", key)
                if name == _LAST_CALL or name.startswith("used "):
                    SubJournal(whole, renamed(space, old, new)).set(name, value)
