"""Take in the segments that other replicas have written."""

import functools
import io
import json
import os
from collections.abc import Callable, Mapping
from typing import TypeVar

from remefs_backends.store import Entry, Store

from remefs.journal.erase.eraser import Eraser, epoch_of, erasure_ids
from remefs.journal.erase.order import GRAVES
from remefs.journal.journal import Journal
from remefs.journal.versions import Kind, Version
from remefs.sync.format import (
    LARGEST_OBJECT,
    Damaged,
    Listed,
    Segment,
    decode_head,
    decode_segment,
    decode_version,
    head_key,
    segment_key,
)
from remefs.sync.receipts import Receipts
from remefs.vault.layout import is_kept, is_safe, is_under

T = TypeVar("T")
_AT_ONCE = 200
_IN_SEGMENTS = ("versions", "pieces", "mirror", "waiting")


class _Bounded(io.BytesIO):
    def write(self, data: bytes, /) -> int:  # type: ignore[override]
        if self.tell() + len(data) > LARGEST_OBJECT:
            raise Damaged("it is too large")
        return super().write(data)


def replace_segments(journal: Journal, old: list[str], new: str | None) -> None:
    """What the bucket had in `old` is now in `new`; or nowhere, and then it counts as unsent."""
    for name in old:
        for table in _IN_SEGMENTS:
            if new or table != "waiting":
                journal.rows(f"UPDATE {table} SET segment = ? WHERE segment = ?", new, name)
        if new:
            sql = "UPDATE segments SET stale = 1 WHERE name = ? AND (SELECT stale FROM segments WHERE name = ?)"
            journal.rows(sql, new, name)
        else:
            journal.rows("DELETE FROM waiting WHERE segment = ?", name)
            journal.set("recheck", 1)
        journal.rows("DELETE FROM segments WHERE name = ?", name)


def note_segment(journal: Journal, replica: str, listed: Listed) -> None:
    row = (listed.name, replica, listed.size, " ".join(listed.replaces))
    journal.rows("INSERT OR IGNORE INTO segments (name, replica, size, replaces) VALUES (?, ?, ?, ?)", *row)


class Inbox:
    def __init__(
        self, journal: Journal, eraser: Eraser, store: Store, replica: str, progress: Callable[[str, int], None]
    ) -> None:
        self._journal = journal
        self._eraser = eraser
        self._receipts = Receipts(journal)
        self._store = store
        self._replica = replica
        self._progress = progress
        self.problems: dict[str, str] = {}

    def pull(self, heads: Mapping[str, Entry]) -> None:
        known = dict(self._journal.rows("SELECT id, etag FROM replicas"))
        for replica in sorted(known.keys() - heads.keys()):
            with self._journal.writing():
                replace_segments(self._journal, self._segments_of(replica), None)
                self._journal.rows("DELETE FROM replicas WHERE id = ?", replica)
            self._forget_problems(replica)
        for replica, head in heads.items():
            if known.get(replica) != head.etag:
                self._pull(replica)
        self._admit_waiting()
        self._take_back_collected()
        if self._journal.get("litter"):
            self._eraser.scrub_versions()
        self._journal.rows("UPDATE unsettled SET arriving = 0 WHERE arriving")

    def is_whole(self) -> bool:
        """Whether the last pull got all that the replicas had listed."""
        return not self._journal.value("SELECT 1 FROM replicas WHERE etag = '' UNION ALL SELECT 1 FROM waiting")

    def _pull(self, replica: str) -> None:
        journal, own = self._journal, replica == self._replica
        if own:  # A write whose answer was lost, or a clone of this machine: take what it lists, then write it again.
            journal.set("unannounced", 1)
        self._forget_problems(replica)
        found = self._fetch(head_key(replica), decode_head)
        if found is None:
            journal.rows("INSERT OR REPLACE INTO replicas VALUES (?, '')", replica)
            return
        etag, listed = found
        garbage = {name for (name,) in journal.rows("SELECT name FROM garbage")}
        with journal.writing():
            known = set(self._segments_of(replica))
            for entry in listed:
                if entry.name not in known and entry.replaces and known.issuperset(entry.replaces):
                    note_segment(journal, replica, entry)
                    replace_segments(journal, list(entry.replaces), entry.name)
            if not own:
                names = {entry.name for entry in listed}
                replace_segments(journal, [name for name in self._segments_of(replica) if name not in names], None)
            known = set(self._segments_of(replica))
        wanted = [entry for entry in listed if entry.name not in known and entry.name not in garbage]
        complete, epoch = True, epoch_of(erasure_ids(journal))
        for n, entry in enumerate(wanted):
            self._progress("Fetching history", len(wanted) - n)
            if segment := self._fetch_segment(replica, entry.name):
                self._take(entry.name, segment)
                note_segment(journal, replica, entry)
            swept = not entry.name.endswith(epoch) and segment_key(replica, entry.name) not in self.problems
            complete &= segment is not None or swept  # If not, its replica has just packed it into another.
        journal.rows("INSERT OR REPLACE INTO replicas VALUES (?, ?)", replica, etag if complete else "")

    def _take_back_collected(self) -> None:
        """Content that was collected here may come into use again elsewhere, and is not sent twice."""
        journal = self._journal
        for replica, name in journal.rows("SELECT replica, name FROM segments WHERE stale ORDER BY rowid DESC"):
            wanted = journal.select("path IN (SELECT path FROM unsettled) AND superseded IS NULL")
            if all(journal.contents.has(version.digest) for version in wanted if version.digest):
                return
            if segment := self._fetch_segment(replica, name):
                self._take(name, Segment(pieces=segment.pieces))
                journal.rows("UPDATE segments SET stale = 0 WHERE name = ?", name)

    def _forget_problems(self, replica: str) -> None:
        keys = (head_key(replica), segment_key(replica, ""))
        self.problems = {key: problem for key, problem in self.problems.items() if not key.startswith(keys)}

    def _fetch_segment(self, replica: str, name: str) -> Segment | None:
        found = self._fetch(segment_key(replica, name), functools.partial(decode_segment, name))
        if not found:
            return None
        segment, known = found[1], erasure_ids(self._journal)
        if not set(segment.erasures) <= set(known):
            self.problems[segment_key(replica, name)] = "it follows an erase that has not arrived; sync again"
            return None
        return segment if len(segment.erasures) == len(known) else self._from_before_an_erase(segment)

    def _from_before_an_erase(self, segment: Segment) -> Segment:
        """Paths are changed now, so that versions find their parents; contents once all the pieces are here."""
        journal = self._journal
        new = [version for version in segment.versions if not journal.version(version.id)]
        with journal.writing():
            journal.set("litter", 1)
            journal.set("sweep", 1)
            for erasure in self._eraser.known():
                if erasure.id not in segment.erasures:
                    new = [self._eraser.admit(erasure, version) for version in new]
        return Segment(new, segment.pieces)

    def _fetch(self, key: str, decode: Callable[[bytes], T]) -> tuple[str, T] | None:
        try:
            entry = self._store.get(key, data := _Bounded())
            return (entry.etag, decode(data.getvalue())) if entry else None
        except Damaged as error:
            self.problems[key] = (
                f"damaged in the bucket ({error}); run `remefs sync --adopt` on the machine that wrote it"
            )
            return None

    def _take(self, name: str, segment: Segment) -> None:
        # In short transactions, since the mount waits for each. Taking a segment twice does no harm.
        journal = self._journal
        for start in range(0, max(len(segment.pieces), len(segment.versions), len(segment.receipts)), _AT_ONCE):
            with journal.writing():
                for piece in segment.pieces[start : start + _AT_ONCE]:
                    if not journal.contents.add(piece, name):
                        if not journal.contents.has(piece.digest):
                            journal.contents.add(piece, name, replace=True)
                        journal.rows(
                            "UPDATE pieces SET segment = ? WHERE digest = ? AND segment IS NULL", name, piece.digest
                        )
                for version in segment.versions[start : start + _AT_ONCE]:
                    if not (is_safe(version.path) and is_kept(version.path)):
                        self.problems[version.path] = "a replica named this path, which a vault cannot hold; ignored"
                    elif not self._admit(version, name):
                        journal.rows(
                            "INSERT OR REPLACE INTO waiting VALUES (?, ?, ?)", version.id, json.dumps(version), name
                        )
                for receipt in segment.receipts[start : start + _AT_ONCE]:
                    if is_safe(receipt.path) and is_kept(receipt.path):
                        self._receipts.take(receipt, name)

    def _admit(self, version: Version, segment: str) -> bool:
        """False if a parent has not come yet."""
        parent = self._journal.version(version.parents[0]) if version.parents else None
        if parent and parent.path != version.path and any(is_under(v.path, GRAVES) for v in (parent, version)):
            # Two erasures crossed: one renamed the file and the other took it whole.
            version = version._replace(path=parent.path, digest=None, size=0, link=None, kind=Kind.EDIT.value)
            self._journal.set("litter", 1)
        path = os.fsencode(version.path)
        if not all(
            self._journal.value("SELECT 1 FROM versions WHERE id = ? AND path = ?", p, path) for p in version.parents
        ):
            return False
        if not self._journal.add(version, segment):
            self._journal.rows("UPDATE versions SET segment = ? WHERE id = ? AND segment IS NULL", segment, version.id)
        return True

    def _admit_waiting(self) -> None:
        rows = self._journal.rows("SELECT record, segment FROM waiting")
        blocked: dict[str, list[tuple[Version, str]]] = {}
        ready = [(decode_version(json.loads(record)), segment) for record, segment in rows]
        while ready:
            version, segment = ready.pop()
            with self._journal.writing():
                if self._admit(version, segment):
                    self._journal.rows("DELETE FROM waiting WHERE id = ?", version.id)
                    ready += blocked.pop(version.id, ())
                else:
                    for parent in version.parents:
                        blocked.setdefault(parent, []).append((version, segment))

    def _segments_of(self, replica: str) -> list[str]:
        return [name for (name,) in self._journal.rows("SELECT name FROM segments WHERE replica = ?", replica)]
