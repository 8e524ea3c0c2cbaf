"""How large a space is and when it was last used, by which an owner decides what to erase."""

from datetime import date
from typing import NamedTuple

from remefs.journal.journal import Journal, under
from remefs.journal.subarchive import SubJournal
from remefs.layout import SOURCES, STATE
from remefs.spaces import Space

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
