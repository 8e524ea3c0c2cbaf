"""Mass deletes, which wait for a person's word before they reach other machines."""

import os

from remefs.journal.journal import Journal
from remefs.journal.versions import Version
from remefs.sync.plan import is_mass_delete

_WINDOW = 600
_DELETIONS = "own AND kind = 'edit' AND digest IS NULL AND link IS NULL AND +superseded IS NULL AND +n > ?"


def held_deletes(journal: Journal) -> list[Version]:
    """This replica's own. A rename is not a deletion."""
    allowed = journal.get("deletes allowed to") or 0
    unsent = journal.select(f"segment IS NULL AND {_DELETIONS}", allowed)
    if not unsent:
        return []
    # A slow `rm -r` reaches sync in parts, so those just sent count too.
    sql = f"SELECT count(*) FROM versions WHERE time > ? AND +segment IS NOT NULL AND {_DELETIONS}"
    recent = journal.value(sql, min(deletion.stamp.time for deletion in unsent) - _WINDOW, allowed)
    return unsent if is_mass_delete(len(unsent) + recent, live_files(journal)) else []


def allow_deletes(journal: Journal) -> None:
    """Those made so far."""
    journal.set("deletes allowed to", journal.value("SELECT max(n) FROM versions"))


def gone_from_bucket(journal: Journal) -> list[str]:
    """Files that another tool deleted from the bucket, and that are still here. A new receipt ends the hold."""
    return journal.paths("SELECT path FROM mirror WHERE gone")


def hold_gone_from_bucket(journal: Journal, paths: list[str]) -> None:
    with journal.writing():
        journal.rows("UPDATE mirror SET gone = 0 WHERE gone")
        journal.db.executemany("UPDATE mirror SET gone = 1 WHERE path = ?", [(os.fsencode(path),) for path in paths])


def live_files(journal: Journal) -> int:
    return int(journal.value("SELECT count(digest) FROM files"))
