"""Copies that follow one another in one folder share a replica's id, so that the bucket does not collect their heads.

A copy takes the id only once it has all that the head lists. Otherwise its own head would drop the rest.
"""

import hashlib
import os
import socket

from remefs.journal.journal import Journal
from remefs.vault.home import Home, make_ignored_folder, write_state

_FILE = "lineage"


def set_lineage(home: Home, lineage: str) -> None:
    """`lineage` is random, and no other process may use it."""
    make_ignored_folder(home.local)
    write_state(home.local / _FILE, lineage)


def predecessor_of(journal: Journal) -> str:
    """The id that the earlier copies had, or nothing."""
    try:
        lineage = journal.file.with_name(_FILE).read_bytes()
    except FileNotFoundError:
        return ""
    return hashlib.sha256(os.fsencode(f"{socket.gethostname()} {journal.file} ") + lineage).hexdigest()[:16]


def has_written(journal: Journal, replica: str) -> bool:
    listed = "SELECT 1 FROM replicas WHERE id = ? UNION SELECT 1 FROM segments WHERE replica = ?"
    return bool(journal.value(listed, replica, replica) or journal.value("SELECT 1 FROM garbage"))
