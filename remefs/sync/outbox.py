"""Write this replica's segments, list them in its head, and pack them when they get many."""

import io
import itertools
import json
import os
from collections.abc import Callable, Collection, Iterable, Iterator

from remefs_backends.store import Entry, Store

from remefs.journal.erase.applier import erasure_ids
from remefs.journal.journal import Journal
from remefs.journal.versions import Version
from remefs.sync.format import (
    Listed,
    MirrorReceipt,
    Segment,
    encode_head,
    encode_segment,
    head_key,
    is_segment_name,
    segment_key,
)
from remefs.sync.inbox import note_segment, replace_segments
from remefs.sync.mirror_state import MirrorState
from remefs.sync.modes import Modes

SEGMENT_SIZE = 8 << 20
_ROW_SIZE = 300
_MANY = 32
_GAIN = 4
# The ETag of a plain file that holds no version may be a hash of erased words.
_UNSENT_RECEIPTS = "segment IS NULL AND (version IS NOT NULL OR etag = '')"

# The pieces that these versions need and the bucket lacks. A recheck also looks behind pieces that it has.
_NEEDED = """
WITH RECURSIVE needed (digest) AS (
    SELECT value FROM json_each(?1)
    UNION
    SELECT base FROM pieces JOIN needed USING (digest) WHERE ?2 OR segment IS NULL
)
SELECT digest FROM needed JOIN pieces USING (digest) WHERE segment IS NULL ORDER BY size
"""


def worth_packing(segments: list[Listed]) -> list[str]:
    """The smallest, once there are many. A segment joins only a pack several times its size, so few times in all."""
    small = sorted((listed for listed in segments if listed.size * _GAIN <= SEGMENT_SIZE), key=lambda one: one.size)
    if len(small) <= _MANY:
        return []
    totals = itertools.accumulate(listed.size for listed in small)
    counts = [n + 1 for n, total in enumerate(totals) if small[n].size * _GAIN <= total <= SEGMENT_SIZE]
    return [listed.name for listed in small[: max(counts, default=0)]]


class Outbox:
    def __init__(
        self, journal: Journal, store: Store, modes: Modes, replica: str, progress: Callable[[str, int], None]
    ) -> None:
        self._modes = modes
        self._journal = journal
        self._receipts = MirrorState(journal)
        self._store = store
        self._replica = replica
        self._progress = progress

    def push(self, held: Collection[str]) -> bool:
        """Send all that is unsent but the versions in `held`. Returns whether anything was."""
        journal = self._journal
        recheck = bool(journal.get("recheck"))
        versions = [version for version in journal.select("segment IS NULL ORDER BY n") if version.id not in held]
        digests = [version.digest for version in versions]
        if recheck:
            digests += [digest for (digest,) in journal.rows("SELECT digest FROM versions WHERE superseded IS NULL")]
        pieces = [digest for (digest,) in journal.rows(_NEEDED, json.dumps(digests), recheck)]
        mode = self._modes.of_all() if recheck else self._modes.of(versions)
        for segment in self._segments(pieces, versions, self._receipts.select(_UNSENT_RECEIPTS)):
            self._write(segment, mode)
        if recheck:
            journal.set("recheck", 0)
        if not journal.get("unannounced"):
            return False
        self._pack_small()
        self._announce()
        return True

    def audit(self, entries: Iterable[Entry]) -> None:
        """Given a listing, send again what the bucket has lost, and clear away what a late request left in it."""
        journal, prefix = self._journal, segment_key(self._replica, "")
        sizes = {entry.key.removeprefix(prefix): entry.size for entry in entries if entry.key.startswith(prefix)}
        with journal.writing():
            if lost := [listed.name for listed in self._own() if sizes.get(listed.name) != listed.size]:
                replace_segments(journal, lost, None)
                journal.set("unannounced", 1)
            strays = sizes.keys() - {listed.name for listed in self._own()}
            journal.db.executemany(
                "INSERT OR IGNORE INTO garbage VALUES (?)", [(name,) for name in strays if is_segment_name(name)]
            )

    def repack_stale(self) -> None:
        """Write again, without what has been collected, the segments that held it."""
        for (name,) in self._journal.rows("SELECT name FROM segments WHERE stale AND replica = ?", self._replica):
            self._pack([name], lossless=False)
        if self._journal.get("unannounced"):
            self._announce()

    def clear_garbage(self, at_most: int = -1) -> None:
        if not self._journal.get("unannounced"):
            for (name,) in self._journal.rows("SELECT name FROM garbage LIMIT ?", at_most):
                self._store.delete(segment_key(self._replica, name))
                self._journal.rows("DELETE FROM garbage WHERE name = ?", name)

    def _segments(self, pieces: list[str], versions: list[Version], receipts: list[MirrorReceipt]) -> Iterator[Segment]:
        """Contents go before the versions that name them."""
        segment, size = Segment(), 0
        items: list[str | Version | MirrorReceipt] = [*pieces, *versions, *receipts]
        for n, item in enumerate(items):
            if isinstance(item, Version):
                segment.versions.append(item)
            elif isinstance(item, MirrorReceipt):
                segment.receipts.append(item)
            elif piece := self._journal.contents.piece(item):
                segment.pieces.append(piece)
                size += len(piece.data)
            size += _ROW_SIZE
            if size >= SEGMENT_SIZE or n == len(items) - 1:
                self._progress("Sending history", len(items) - n)
                yield segment
                segment, size = Segment(), 0

    def _write(self, segment: Segment, mode: int) -> None:
        journal = self._journal
        listed = self._put(segment, mode)
        with journal.writing():
            self._keep(listed)
            journal.db.executemany(
                "UPDATE versions SET segment = ? WHERE id = ?", [(listed.name, v.id) for v in segment.versions]
            )
            journal.db.executemany(
                "UPDATE pieces SET segment = ? WHERE digest = ?", [(listed.name, p.digest) for p in segment.pieces]
            )
            marked = [(listed.name, os.fsencode(receipt.path)) for receipt in segment.receipts]
            journal.db.executemany("UPDATE mirror SET segment = ? WHERE path = ?", marked)

    def _put(self, segment: Segment, mode: int) -> Listed:
        segment.erasures = erasure_ids(self._journal)
        name, data = encode_segment(segment)
        self._journal.rows("INSERT INTO garbage VALUES (?)", name)  # Until it is known to have arrived.
        self._journal.make_durable()
        self._store.put(segment_key(self._replica, name), io.BytesIO(data), mode=mode)
        return Listed(name, len(data))

    def _keep(self, listed: Listed) -> None:
        note_segment(self._journal, self._replica, listed)
        self._journal.rows("DELETE FROM garbage WHERE name = ?", listed.name)
        self._journal.set("unannounced", 1)

    def _announce(self) -> None:
        self._journal.make_durable()
        etag = self._store.put(head_key(self._replica), io.BytesIO(encode_head(self._own())))
        with self._journal.writing():
            self._journal.rows("INSERT OR REPLACE INTO replicas VALUES (?, ?)", self._replica, etag)
            self._journal.set("unannounced", 0)

    def _own(self) -> list[Listed]:
        rows = self._journal.rows(
            "SELECT name, size, replaces FROM segments WHERE replica = ? ORDER BY rowid", self._replica
        )
        return [Listed(name, size, tuple(replaces.split())) for name, size, replaces in rows]

    def _pack_small(self) -> None:
        if names := worth_packing(self._own()):
            stale = self._journal.value("SELECT 1 FROM segments WHERE stale AND replica = ?", self._replica)
            self._pack(names, lossless=not stale)

    def _pack(self, names: list[str], *, lossless: bool) -> None:
        journal, wanted = self._journal, json.dumps(names)
        inside = "segment IN (SELECT value FROM json_each(?))"
        digests = journal.rows(f"SELECT digest FROM pieces WHERE {inside} ORDER BY size", wanted)
        pieces = [piece for (digest,) in digests if (piece := journal.contents.piece(digest))]
        versions = journal.select(f"{inside} ORDER BY n", wanted)
        listed = self._put(Segment(versions, pieces, self._receipts.select(inside, wanted)), self._modes.of_all())
        with journal.writing():
            replace_segments(journal, names, listed.name)
            # The head goes up with every change, so only the latest pack names what it replaces.
            journal.rows("UPDATE segments SET replaces = '' WHERE replica = ? AND replaces != ''", self._replica)
            self._keep(listed._replace(replaces=tuple(names) if lossless else ()))
            journal.db.executemany("INSERT OR IGNORE INTO garbage VALUES (?)", [(name,) for name in names])
