"""Write the plain files in the bucket.

Replicas never learn of each other's edits from them, so a lost race on a plain file loses none.
"""

import json
import os
import time
from collections.abc import Sequence
from typing import NamedTuple

from remefs_backends.store import ABSENT, Changed, Refused, Store

from remefs.journal.contents import ContentMissing
from remefs.journal.erase.applier import epoch_of, erasure_ids
from remefs.journal.journal import Journal
from remefs.journal.versions import Version
from remefs.sync.conditions import Conditions, delete_if, probe, put_if
from remefs.sync.external_changes import ExternalChanges
from remefs.sync.format import tag_of
from remefs.sync.mirror_state import MirrorState, PlainFile
from remefs.sync.modes import Modes
from remefs.sync.transfers import SMALL, TransferPool, spool

_BYTES_A_SECOND = 100_000


class _Terms(NamedTuple):
    """What holds for all the plain files of one update."""

    conditions: Conditions
    vault: str
    epoch: str


def left_owing(journal: Journal) -> int:
    """How many plain files an earlier process could have written, and did not."""
    waiting = "SELECT path FROM versions WHERE segment IS NULL UNION ALL SELECT path FROM unsettled"
    gone = "SELECT path FROM mirror WHERE gone"
    return int(journal.value(f"SELECT count(*) FROM owed WHERE path NOT IN ({waiting} UNION ALL {gone})"))


class Mirror:
    def __init__(
        self, journal: Journal, store: Store, modes: Modes, pool: TransferPool, external_changes: ExternalChanges
    ) -> None:
        self._modes = modes
        self._journal = journal
        self._receipts = MirrorState(journal)
        self._store = store
        self._pool = pool
        self._external_changes = external_changes
        self._resting: dict[str, float] = {}
        self._again = False
        self._unwritten: set[str] = set()
        self.problems: dict[str, str] = {}
        self.behind = 0
        """How many plain files the last update set out to write, and did not."""

    def owe_what_is_stale(self) -> None:
        """Take on the plain files that other replicas have left behind."""
        self._journal.rows(
            "INSERT OR IGNORE INTO owed SELECT v.path FROM versions AS v LEFT JOIN mirror AS m USING (path)"
            " WHERE v.superseded IS NULL AND v.id IS NOT m.version AND (v.digest IS NOT NULL OR m.etag != '')"
        )

    def update(self, *, large_too: bool, leave: Sequence[str]) -> bool:
        """Write the plain files that this replica owes. Returns whether some were not as expected."""
        now = time.monotonic()
        self._resting = {path: until for path, until in self._resting.items() if until > now and not large_too}
        waiting = {*self._resting, *leave}
        paths = [path for path in self._journal.paths("SELECT path FROM owed") if path not in waiting]
        owed = {path: head for path in paths if (head := self._ready(path))}
        self._again, self._unwritten = False, set(owed)
        try:
            if owed:
                self._write_all(owed)
        finally:
            self.behind = len(self._unwritten)
        return self._again

    def _write_all(self, heads: dict[str, Version]) -> None:
        terms = _Terms(self._conditions(), self._journal.get("vault"), epoch_of(erasure_ids(self._journal)))
        # Deletions go first: some stores cannot hold a file and a folder of one name.
        deleted = [path for path, head in heads.items() if not head.digest]
        notes = [path for path, head in heads.items() if head.digest and head.size <= SMALL]
        large = [path for path, head in heads.items() if head.digest and head.size > SMALL]
        for paths in (deleted, notes, large):
            self._pool.each(
                "Sending files", lambda path: self._write(heads[path], terms), paths, small=paths is not large
            )

    def _ready(self, path: str) -> Version | None:
        """The version to mirror, once it is merged and other replicas can know of it."""
        heads = self._journal.heads(path)
        unsent = self._journal.value(
            "SELECT 1 FROM versions WHERE path = ? AND superseded IS NULL AND +segment IS NULL", os.fsencode(path)
        )
        return heads[0] if len({head.digest for head in heads}) == 1 and not unsent else None

    def _write(self, head: Version, terms: _Terms) -> None:
        path, receipt = head.path, None
        try:
            receipt = self._replace(head, terms)
            self.problems.pop(path, None)
        except Changed:
            if self._external_changes.inspect(path):
                self._again = True
                return
        except ContentMissing:
            return
        except Refused as error:
            self.problems[path] = f"synced, but not a plain file in the bucket: {error}"
        self._unwritten.discard(path)
        with self._journal.writing():
            if receipt:
                self._receipts.note(path, receipt)
            if self._journal.heads(path)[0] == head:
                self._journal.rows("DELETE FROM owed WHERE path = ?", os.fsencode(path))

    def _replace(self, head: Version, terms: _Terms) -> PlainFile | None:
        """Returns what the plain file now holds, if that is news."""
        held = self._receipts.held(head.path)
        there = self._receipts.version(head.path) if held.etag else None
        etag = held.etag
        if head.digest is None:
            if etag:
                delete_if(self._store, terms.conditions, head.path, etag)
            etag = ABSENT
        elif there is None or there.digest != head.digest:
            with spool(self._journal) as data:
                for chunk in self._journal.contents.stream(head.digest):
                    data.write(chunk)
                data.seek(0)
                tag = tag_of(head.digest, terms.vault, head.path, terms.epoch)
                etag = put_if(self._store, terms.conditions, head.path, data, tag, self._modes.of([head]), etag)
            if head.size > _BYTES_A_SECOND:  # A growing transcript is not sent whole again after every line.
                self._resting[head.path] = time.monotonic() + head.size / _BYTES_A_SECOND
        return PlainFile(head.id, etag) if held != (head.id, etag) else None

    def _conditions(self) -> Conditions:
        known = json.loads(self._journal.get("conditions") or "[null]")
        if known[0] != self._store.name:
            known = [self._store.name, *probe(self._store)]
            self._journal.set("conditions", json.dumps(known))
        return Conditions(*known[1:])
