"""Take in the segments that other replicas have written."""

import functools
import graphlib
import io
import json
import os
from collections.abc import Callable, Collection, Mapping
from typing import TypeVar

from remefs_backends.store import Entry, Store

from remefs.journal.erase.applier import epoch_of, erasure_ids
from remefs.journal.erase.eraser import Eraser
from remefs.journal.erase.order import Copy
from remefs.journal.journal import Journal
from remefs.journal.versions import Version, is_unknown
from remefs.layout import is_kept, is_safe
from remefs.sync.format import (
    LARGEST_OBJECT,
    LOG,
    Damaged,
    Listed,
    Segment,
    decode_head,
    decode_segment,
    decode_version,
    head_key,
    segment_key,
)
from remefs.sync.mirror_state import MirrorState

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
        self,
        journal: Journal,
        eraser: Eraser,
        store: Store,
        replica: str,
        progress: Callable[[str, int], None],
        predecessor: str,
    ) -> None:
        self._journal = journal
        self._eraser = eraser
        self._receipts = MirrorState(journal)
        self._store = store
        self._replica, self._predecessor = replica, predecessor
        self._progress = progress
        self._late: list[tuple[str, Listed, list[Copy]]] = []
        """The segments of this pull that were written before some erase, with their replicas and their versions."""
        self.problems: dict[str, str] = {}

    def pull(self, heads: Mapping[str, Entry]) -> None:
        known = dict(self._journal.rows("SELECT id, etag FROM replicas"))
        for replica in sorted(known.keys() - heads.keys()):
            with self._journal.writing():
                replace_segments(self._journal, self._segments_of(replica), None)
                self._journal.rows("DELETE FROM replicas WHERE id = ?", replica)
            self._forget_problems(replica)
        self._late = []
        changed = [replica for replica, head in heads.items() if known.get(replica) != head.etag]
        changed.sort(key=lambda replica: replica == self._predecessor)  # Last, so that what it claims stays its own.
        pulled = [(replica, self._pull(replica)) for replica in changed]
        self._admit_waiting()
        if self._late:
            self._admit_late(whole=all(etag for _, etag in pulled))
        waiting = {replica for replica, _, _ in self._late}
        for replica, etag in pulled:
            self._journal.rows(
                "INSERT OR REPLACE INTO replicas VALUES (?, ?)", replica, "" if replica in waiting else etag
            )
        self._take_back_collected()
        self._eraser.finish()
        self._journal.rows("UPDATE unsettled SET arriving = 0 WHERE arriving")

    def is_whole(self) -> bool:
        """Whether the last pull got all that the replicas had listed."""
        return not self._journal.value("SELECT 1 FROM replicas WHERE etag = '' UNION ALL SELECT 1 FROM waiting")

    def copies(self, wanted: Callable[[str], bool], orders: Collection[str]) -> list[Copy]:
        """The versions in the segments whose names are wanted, listed by a head or not. Their contents are stored."""
        found = []
        for key in [entry.key for entry in self._store.list(LOG)]:
            name = key.rpartition("/")[2]
            fetched = self._fetch(key, functools.partial(decode_segment, name)) if wanted(name) else None
            if fetched and set(fetched[1].erasures) <= set(orders):
                found += self._as_copies(fetched[1])
        return found

    def _pull(self, replica: str) -> str:
        """Returns the ETag of its head; or nothing, if some of what that lists could not be had."""
        journal, own = self._journal, replica == self._replica
        if own:  # A write whose answer was lost, or a clone of this machine: take what it lists, then write it again.
            journal.set("unannounced", 1)
        self._forget_problems(replica)
        found = self._fetch(head_key(replica), decode_head)
        if found is None:
            return ""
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
            segment = self._fetch_segment(replica, entry.name)
            if segment and epoch_of(segment.erasures) != epoch:
                self._late.append((replica, entry, self._as_copies(segment)))
            elif segment:
                self._take(entry.name, segment)
                if replica == self._predecessor:
                    self._claim(entry.name, segment)
                note_segment(journal, replica, entry)
            swept = not entry.name.endswith(epoch) and segment_key(replica, entry.name) not in self.problems
            complete &= segment is not None or swept  # If not, its replica has just packed it into another.
        return etag if complete else ""

    def _as_copies(self, segment: Segment) -> list[Copy]:
        contents = self._journal.contents
        self._journal.set("litter", 1)
        self._journal.set("sweep", 1)
        for start in range(0, len(segment.pieces), _AT_ONCE):
            with self._journal.writing():  # As unsent, since the segment is about to be deleted.
                for piece in segment.pieces[start : start + _AT_ONCE]:
                    contents.add(piece, replace=not contents.has(piece.digest))
        applied = frozenset(segment.erasures)
        return [
            Copy(version, applied) for version in segment.versions if is_safe(version.path) and is_kept(version.path)
        ]

    def _admit_late(self, *, whole: bool) -> None:
        """One whose parents or content cannot be had is left to its replica, which sends it again after the erase."""
        journal, late = self._journal, [copy for _, _, copies in self._late for copy in copies]
        taken, epoch, context = {listed.name for _, listed, _ in self._late}, epoch_of(erasure_ids(journal)), []
        if any(map(self._eraser.lacks, late)):
            context = self.copies(lambda name: name not in taken and not name.endswith(epoch), erasure_ids(journal))
        new = {version.id: version for version in self._eraser.bring_up_to_date(late, context)}
        in_order = graphlib.TopologicalSorter({name: version.parents for name, version in new.items()})
        try:
            versions = [new[name] for name in in_order.static_order() if name in new]
        except graphlib.CycleError:
            versions = []
        needed = {p for (row,) in journal.rows("SELECT record FROM waiting") for p in json.loads(row)[2]}
        for version in reversed(versions):
            if version.id in needed or not version.digest or journal.contents.has(version.digest):
                needed.update([version.id, *version.parents])
        rest, segment = [version for version in versions if version.id in needed], self._late[0][1].name
        while rest:
            before = len(rest)
            for start in range(0, before, _AT_ONCE):
                with journal.writing():
                    admitted = {v.id for v in rest[start : start + _AT_ONCE] if self._admit(v, segment)}
                needed -= admitted
            self._admit_waiting()
            if len(rest := [version for version in rest if version.id in needed]) == before:
                break
        with journal.writing():
            replace_segments(journal, [segment], None)
            for replica, listed, _ in self._late if whole else ():
                note_segment(journal, replica, listed)
        self._late = [] if whole else self._late

    def _take_back_collected(self) -> None:
        """Content that was collected here may come into use again elsewhere, and is not sent twice."""
        journal = self._journal
        sql = "SELECT replica, name FROM segments WHERE stale AND name LIKE '%' || ? ORDER BY rowid DESC"
        for replica, name in journal.rows(sql, epoch_of(erasure_ids(journal))):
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
        return segment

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

    def _claim(self, name: str, segment: Segment) -> None:
        """Two replicas may hold one version. If each left it to the other when packing, the bucket would lose it."""
        with self._journal.writing():
            update = self._journal.db.executemany
            update("UPDATE versions SET segment = ? WHERE id = ?", [(name, v.id) for v in segment.versions])
            update("UPDATE pieces SET segment = ? WHERE digest = ?", [(name, p.digest) for p in segment.pieces])

    def _admit(self, version: Version, segment: str) -> bool:
        """False if a parent has not come yet."""
        journal = self._journal
        for parent in version.parents:
            path = journal.value("SELECT path FROM versions WHERE id = ?", parent)
            if path is None or (os.fsdecode(path) != version.path and not erasure_ids(journal)):
                return False  # Only an erase parts a version from its parent's path.
        if journal.add(version, segment) or (is_unknown(version.digest) and self._has_more(version)):
            return True
        if not is_unknown(version.digest) and not self._has_more(version):
            sql = "UPDATE versions SET digest = ?, size = ? WHERE id = ?"
            journal.rows(sql, version.digest, version.size, version.id)
            journal.rows("INSERT OR IGNORE INTO unsettled VALUES (?, 1)", os.fsencode(version.path))
        journal.rows("UPDATE versions SET segment = ? WHERE id = ? AND segment IS NULL", segment, version.id)
        return True

    def _has_more(self, version: Version) -> bool:
        """Whether the journal knows the content of a version that it has."""
        return not is_unknown(self._journal.value("SELECT digest FROM versions WHERE id = ?", version.id))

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
