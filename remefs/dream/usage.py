"""When each claim was last found by a search, since one that is still found does not fade."""

import contextlib
import sqlite3
from datetime import date

from remefs.journal.journal import Journal


class ClaimUsage:
    """The day of each claim's last use. It is kept in the journal, and written once a day at most."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._noted: dict[str, date] = {}

    def note(self, claim_id: str, today: date) -> None:
        if self._noted.get(claim_id) != today:
            self._noted[claim_id] = today
            with contextlib.suppress(sqlite3.Error):  # A full disk must not stop a search.
                self._journal.set(f"used {claim_id}", today.toordinal())

    def last(self, claim_id: str) -> date | None:
        saved = self._journal.get(f"used {claim_id}")
        return date.fromordinal(saved) if saved else None
