"""Take in the segments that other replicas have written."""

import functools
import io
import json
import os
from collections.abc import Callable, Mapping
from typing import TypeVar

from remefs_backends.store import Entry, Store

from remefs.journal.journal import Journal
from remefs.journal.versions import Version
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
from remefs.vault.layout import STATE, is_kept, is_safe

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
        if not new:
            journal.rows("DELETE FROM waiting WHERE segment = ?", name)
            journal.set("recheck", 1)
        journal.rows("DELETE FROM segments WHERE name = ?", name)


def note_segment(journal: Journal, replica: str, listed: Listed) -> None:
    row = (listed.name, replica, listed.size, " ".join(listed.replaces))
    journal.rows("INSERT OR IGNORE INTO segments (name, replica, size, replaces) VALUES (?, ?, ?, ?)", *row)


class Inbox:
    def __init__(self, journal: Journal, store: Store, replica: str, progress: Callable[[str, int], None]) -> None:
        self._journal = journal
        self._store = store
        self._replica = replica
        self._progress = progress
        self.problems: dict[str, str] = {}

    def pull(self, heads: Mapping[str, Entry]) -> None:
        known = dict(self._journal.rows("SELECT id, etag FROM replicas"))
        for replica in known.keys() - heads.keys():
            with self._journal.writing():
                replace_segments(self._journal, self._segments_of(replica), None)
                self._journal.rows("DELETE FROM replicas WHERE id = ?", replica)
        for replica, head in heads.items():
            if known.get(replica) != head.etag:
                self._pull(replica)
        self._admit_waiting()

    def is_whole(self) -> bool:
        """Whether the last pull got all that the replicas had listed."""
        missed = self._journal.value("SELECT 1 FROM replicas WHERE etag = '' UNION ALL SELECT 1 FROM waiting")
        return not missed and not any(key.startswith(STATE) for key in self.problems)

    def _pull(self, replica: str) -> None:
        journal, own = self._journal, replica == self._replica
        if own:  # A write whose answer was lost, or a clone of this machine: take what it lists, then write it again.
            journal.set("unannounced", 1)
        found = self._fetch(head_key(replica), decode_head)
        if found is None:
            return
        etag, listed = found
        garbage = {name for (name,) in journal.rows("SELECT name FROM garbage")}
        with journal.writing():
            known = set(self._segments_of(replica))
            for entry in listed:
                if entry.name not in known and entry.replaces and known.issuperset(entry.replaces):
                    replace_segments(journal, list(entry.replaces), entry.name)
                    note_segment(journal, replica, entry)
            if not own:
                names = {entry.name for entry in listed}
                replace_segments(journal, [name for name in self._segments_of(replica) if name not in names], None)
            known = set(self._segments_of(replica))
        wanted = [entry for entry in listed if entry.name not in known and entry.name not in garbage]
        complete = True
        for n, entry in enumerate(wanted):
            self._progress("Fetching history", len(wanted) - n)
            segment = self._fetch(segment_key(replica, entry.name), functools.partial(decode_segment, entry.name))
            if segment:
                self._take(entry.name, segment[1])
                note_segment(journal, replica, entry)
            complete &= segment is not None  # If not, its replica has just packed it into another.
        journal.rows("INSERT OR REPLACE INTO replicas VALUES (?, ?)", replica, etag if complete else "")

    def _fetch(self, key: str, decode: Callable[[bytes], T]) -> tuple[str, T] | None:
        self.problems.pop(key, None)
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
                for path, held, etag in segment.receipts[start : start + _AT_ONCE]:
                    self._take_receipt(path, held, etag, name)

    def _take_receipt(self, path: str, version: str | None, etag: str, segment: str) -> None:
        # Segments of different replicas come in any order, so a receipt for an earlier version does not win.
        self._journal.rows(
            "INSERT INTO mirror VALUES (?1, ?2, ?3, ?4) ON CONFLICT (path)"
            " DO UPDATE SET version = ?2, etag = ?3, segment = ?4 WHERE NOT coalesce("
            "(SELECT n FROM versions WHERE id = ?2) < (SELECT n FROM versions WHERE id = version), 0)",
            *(os.fsencode(path), version, etag, segment),
        )

    def _admit(self, version: Version, segment: str) -> bool:
        """False if a parent has not come yet."""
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
