"""Pass erasures between replicas, and rid the bucket of the segments that were written before them.

Any such segment may hold the words, whoever wrote it. So a replica takes in all that they hold, sends it again
scrubbed in segments of its own, and only then deletes them.
"""

import io

from remefs_backends.store import Entry, Store

from remefs.journal.erase.eraser import Eraser, epoch_of, erasure_ids
from remefs.journal.erase.order import Erasure
from remefs.journal.journal import Journal
from remefs.sync.deletes import allow_deletes, held_deletes
from remefs.sync.format import Damaged, erasure_key, read_erasure_key
from remefs.sync.inbox import replace_segments


class Erasures:
    def __init__(self, journal: Journal, eraser: Eraser, store: Store, replica: str) -> None:
        self._journal = journal
        self._eraser = eraser
        self._store = store
        self._replica = replica

    def exchange(self, index: list[Entry]) -> bool:
        """Apply those that are new here, and publish those that the bucket lacks. Returns whether any was new."""
        listed = {name for entry in index if (name := read_erasure_key(entry.key))}
        new = sorted(listed - set(erasure_ids(self._journal)))
        for name in new:
            if self._store.get(erasure_key(name), data := io.BytesIO()):
                try:
                    erasure = Erasure.decode(name, data.getvalue())
                except ValueError:
                    advice = "delete it, and run `remefs sync` on a machine that has applied it"
                    raise Damaged(f"{erasure_key(name)} is damaged in the bucket; {advice}") from None
                self._eraser.receive(erasure)
        self._eraser.finish()
        if set(erasure_ids(self._journal)) - listed:
            for erasure in self._eraser.known():
                if erasure.id not in listed:
                    self._store.put(erasure_key(erasure.id), io.BytesIO(erasure.encode().encode()))
        return bool(new)

    def disown_outdated(self) -> None:
        """What only outdated segments hold counts as unsent."""
        journal = self._journal
        if not (epoch := self._epoch()):
            return
        with journal.writing():
            if rows := journal.rows("SELECT name, replica FROM segments WHERE name NOT LIKE '%' || ?", epoch):
                if not held_deletes(journal):  # Old deletions that are sent again are no mass delete.
                    allow_deletes(journal)
                replace_segments(journal, [name for name, _ in rows], None)
                if any(replica == self._replica for _, replica in rows):
                    journal.set("unannounced", 1)

    def sweep_is_due(self, *, full: bool) -> bool:
        return bool(self._journal.get("sweep") or (full and self._epoch()))

    def outdated(self, keys: list[str]) -> tuple[str, list[str]]:
        epoch = self._epoch()
        return epoch, [key for key in keys if not key.endswith(epoch)]

    def sweep(self, epoch: str, keys: list[str]) -> None:
        """Call it after a push."""
        for key in keys:
            self._store.delete(key)
        if epoch == self._epoch() and self._journal.get("sweep"):
            self._journal.set("sweep", 0)

    def _epoch(self) -> str:
        return epoch_of(erasure_ids(self._journal))
