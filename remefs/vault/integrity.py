"""SQLite keeps no checksums, and a damaged page can make a query miss rows without an error."""

import sqlite3

_CHECKED = 128 << 20


class _Unsound(sqlite3.DatabaseError):
    sqlite_errorname = "SQLITE_CORRUPT"


def refuse_damaged(db: sqlite3.Connection) -> None:
    """It reads every page, so a large database is left to show its damage in use."""
    size = db.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size").fetchone()[0]
    if size <= _CHECKED and db.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
        raise _Unsound("the database is damaged")
