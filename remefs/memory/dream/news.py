"""Which files have changed since the last dream. The journal spares reading the rest, and decides nothing else."""

import json

from remefs.journal.archive import Archive
from remefs.memory.dream.ledger import LEDGER

_MEMO = "dreamt"


class News:
    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        journal = self._journal = archive.journal
        archive.recorder.flush()
        with journal.lock:
            self._latest = next(iter(journal.rows("SELECT n, id FROM versions ORDER BY n DESC LIMIT 1")), (0, None))
            self._settled = not journal.value("SELECT 1 FROM unsettled")
            n, version, ledger, own = json.loads(journal.get(_MEMO) or "[0, 0, 0, 0]")
            # An undo, an erase or another machine's dream changes the ledger, and then every card is read.
            whole = ledger == journal.on_disk(LEDGER).digest and version == journal.value(
                "SELECT id FROM versions WHERE n = ?", n
            )
            since = "SELECT DISTINCT path FROM versions WHERE n > ? AND change IS NOT ?"
            self.paths = sorted(
                journal.paths(since, n, own)
                if whole
                else journal.paths("SELECT path FROM files WHERE digest IS NOT NULL")
            )
            self.edited = journal.paths(f"{since} AND parents != ''", n, own) if whole else []
            """Those of them that were there before."""

    def dealt_with(self, change: str | None) -> None:
        """`change` is the dream's own."""
        if self._settled:
            self._journal.set(_MEMO, json.dumps([*self._latest, self._journal.on_disk(LEDGER).digest, change]))
