"""Pass erasures between replicas, and rid the bucket of the segments that were written before them.

Any such segment may hold the words, whoever wrote it. So a replica takes in all that they hold, sends it again
without them in segments of its own, and only then deletes them.
"""

import io

from remefs_backends.store import Entry, Refused, Store

from remefs.journal.erase.applier import epoch_of, erasure_ids
from remefs.journal.erase.eraser import Eraser
from remefs.journal.erase.order import Copy, EraseOrder
from remefs.journal.erase.traces import Traces
from remefs.journal.journal import Journal
from remefs.sync.deletes import allow_deletes, held_deletes
from remefs.sync.format import INDEX, LOG, Damaged, erasure_key, read_erasure_key
from remefs.sync.inbox import Inbox, replace_segments


class Erasures:
    def __init__(self, journal: Journal, eraser: Eraser, store: Store, inbox: Inbox, replica: str) -> None:
        self._inbox = inbox
        self._listed: dict[str, int] = {}
        """The orders in the bucket, with their sizes."""
        self._journal = journal
        self._eraser = eraser
        self._store = store
        self._replica = replica

    def exchange(self, index: list[Entry]) -> None:
        """Apply the orders that are new here, and publish those that the bucket lacks."""
        self._listed = {name: entry.size for entry in index if (name := read_erasure_key(entry.key))}
        known = erasure_ids(self._journal)
        new = [order for name in sorted(self._listed.keys() - known) if (order := self._fetch(name))]
        new += self._eraser.records.unsent([*known, *self._listed])
        if new:
            self._eraser.receive(new, self._listed, self._as_format_1_left_them(new, known))
        self._eraser.finish()
        self.publish()

    def publish(self) -> None:
        """In the order in which they were applied. One of format 1 is replaced, since it holds hashes of words."""
        records, blank = self._eraser.records, len(EraseOrder(legacy=True).encode())
        for name, size in self._journal.rows("SELECT id, length(record) FROM erasures ORDER BY rowid"):
            if name not in self._listed or size == blank != self._listed[name]:
                if name in self._listed:
                    records.keep_traces([Traces()])
                    self._journal.set("sweep", 1)
                self._store.put(erasure_key(name), io.BytesIO(records.encoded(name)))
                self._listed[name] = size
        records.note_sent(self._listed)

    def _fetch(self, name: str) -> EraseOrder | None:
        if not self._store.get(erasure_key(name), data := io.BytesIO()):
            return None
        try:
            return EraseOrder.decode(name, data.getvalue())
        except ValueError:
            advice = "delete it, and run `remefs sync` on a machine that has applied it"
            raise Damaged(f"{erasure_key(name)} is damaged in the bucket; {advice}") from None

    def _as_format_1_left_them(self, new: list[EraseOrder], known: list[str]) -> dict[str, Copy]:
        legacy = {order.id for order in new if order.legacy}
        if not legacy or not self._journal.value("SELECT 1 FROM versions WHERE segment IS NOT NULL"):
            return {}
        copies = self._inbox.copies(bool, [*known, *(order.id for order in new)])
        return {copy.name: copy for copy in copies if legacy <= copy.applied}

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
        """Call it after a push, and after the plain files have been looked at and written."""
        journal, traces = self._journal, self._eraser.records.traces()
        stale = journal.paths("SELECT path FROM owed")
        if epoch != self._epoch() or any(one.has_path(path) for one in traces for path in stale):
            return
        for key in keys:
            self._store.delete(key)
        try:
            if traces or keys:
                self._store.purge(lambda key: key.startswith((LOG, INDEX)) or any(one.has_path(key) for one in traces))
        except Refused as error:
            journal.set("old objects", str(error))
        else:
            if traces or journal.get("sweep") or journal.get("old objects"):
                journal.set("old objects", None)
                self._eraser.applier.forget_traces()
        if journal.get("sweep"):
            journal.set("sweep", 0)

    def _epoch(self) -> str:
        return epoch_of(erasure_ids(self._journal))
