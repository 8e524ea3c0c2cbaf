"""What the journal tells a dream: which files have changed since the last one, and what the ledger has lost."""

import contextlib
import json
from collections.abc import Iterator

from remefs.journal.archive import Archive
from remefs.journal.contents import ContentMissing
from remefs.journal.hand_edits import LEDGER
from remefs.vault.changes import OUTSIDE

# Under a name of its own since format 2, whose first dream must look at every note for twins.
_MEMO = "dreamt 2"
_NOT_BY_REMEFS = "path = ? AND (program = ? OR program LIKE 'another tool%')"


class ChangedFiles:
    """The files that have changed since the last dream."""

    def __init__(self, archive: Archive) -> None:
        journal = self._journal = archive.journal
        archive.recorder.flush()
        with journal.lock:
            self._latest = next(iter(journal.rows("SELECT n, id FROM versions ORDER BY n DESC LIMIT 1")), (0, None))
            self._settled = not journal.value("SELECT 1 FROM unsettled")
            n, version, ledger, own = json.loads(journal.get(_MEMO) or "[0, 0, 0, 0]")
            # An undo, an erase or another machine's dream changes the ledger, and then every card is read.
            same_history = version == journal.value("SELECT id FROM versions WHERE n = ?", n)
            whole = same_history and ledger == journal.on_disk(LEDGER).digest
            self.ledger_changed = not whole
            since = "SELECT DISTINCT path FROM versions WHERE n > ? AND change IS NOT ?"
            everything = "SELECT path FROM files WHERE digest IS NOT NULL"
            self.paths = sorted(journal.paths(since, n, own) if whole else journal.paths(everything))
            self.edited = journal.paths(f"{since} AND parents != ''", n, own) if whole else []
            """Those of them that were there before."""

    def harmed_ledgers(self) -> Iterator[str]:
        """What the ledger held each time before something other than remefs changed or removed it."""
        journal = self._journal
        for version in journal.select(_NOT_BY_REMEFS, LEDGER.encode(), OUTSIDE.program):
            for before in filter(None, map(journal.version, version.parents)):
                with contextlib.suppress(ContentMissing):
                    yield journal.contents.read(before.digest).decode(errors="replace") if before.digest else ""

    def dealt_with(self, change: str | None) -> None:
        """`change` is the dream's own."""
        if self._settled:
            self._journal.set(_MEMO, json.dumps([*self._latest, self._journal.on_disk(LEDGER).digest, change]))
