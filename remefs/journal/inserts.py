"""Many rows in one statement. `executemany` would give up the interpreter lock, and wait for it, at each."""

import itertools
import sqlite3
from collections.abc import Sequence


def insert_all(db: sqlite3.Connection, into: str, rows: Sequence[Sequence[object]]) -> None:
    """`into` is the statement up to `VALUES`. SQLite takes 32,766 values at most."""
    if rows:
        marks = ", ".join([f"({', '.join('?' * len(rows[0]))})"] * len(rows))
        db.execute(f"{into} VALUES {marks}", list(itertools.chain.from_iterable(rows)))
