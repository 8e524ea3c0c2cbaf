"""Take in what other tools have done to the plain files in the bucket."""

import contextlib
import os
from typing import NamedTuple

from remefs_backends.store import Changed, Entry, Refused, Store

from remefs.journal.ancestry import Ancestry
from remefs.journal.contents import ContentMissing
from remefs.journal.erase.applier import epoch_of, erasure_ids
from remefs.journal.erase.eraser import Eraser
from remefs.journal.erase.spans import without
from remefs.journal.erase.spread import cut_by_traces
from remefs.journal.erase.traces import Traces
from remefs.journal.journal import Journal
from remefs.journal.versions import DELETED, Content, Kind, Version, make_version
from remefs.layout import is_kept, is_safe
from remefs.sync.conditions import Conditions, delete_if
from remefs.sync.format import tag_of
from remefs.sync.mirror_state import MirrorState, PlainFile
from remefs.sync.transfers import SMALL, TransferPool, spool
from remefs.vault.changes import Author

_LARGEST_COMPARED = 8 << 20
_ANOTHER_TOOL = Author("", "another tool, in the bucket")


class _Sighting(NamedTuple):
    held: PlainFile
    entry: Entry
    digest: str
    size: int


class ExternalChanges:
    def __init__(self, journal: Journal, eraser: Eraser, store: Store, pool: TransferPool) -> None:
        self._journal = journal
        self._eraser = eraser
        self._receipts = MirrorState(journal)
        self._store = store
        self._pool = pool
        self.sightings: dict[str, _Sighting] = {}
        self.problems: dict[str, str] = {}

    def diff_bucket(self, entries: list[Entry]) -> dict[str, PlainFile]:
        """Given a listing, fetch what no replica has reported. Returns the files that have gone from the bucket."""
        receipts = {receipt.path: receipt.etag for receipt in self._receipts.select()}
        listed = {entry.key: entry.etag for entry in entries}
        unsafe = [key for key in listed if not is_safe(key)]
        self.problems = dict.fromkeys(unsafe, "this key in the bucket cannot be a file in a vault; ignored")
        unknown = [key for key, etag in listed.items() if receipts.get(key) != etag and is_safe(key) and is_kept(key)]
        missing = [key for key, etag in receipts.items() if etag and key not in listed]  # No ETag stands for no file.
        large = {entry.key for entry in entries if entry.size > SMALL}
        self._pool.each("Fetching files", self.inspect, sorted(set(unknown) - large), small=True)
        self._pool.each("Fetching files", self.inspect, sorted(set(unknown) & large), small=False)
        gone = {}

        def confirm(path: str) -> None:
            if self._store.head(path) is None:
                gone[path] = self._receipts.held(path)

        self._pool.each("Checking files", confirm, sorted(missing), small=True)
        return gone

    def deleted_by_others(self, gone: dict[str, PlainFile]) -> list[str]:
        """Those of `gone` that another tool deleted. The rest will be put back. Call it after a fresh pull."""
        deleted = []
        for path, held in gone.items():
            if self._receipts.held(path) != held:
                continue
            versions = self._journal.versions_of(path)
            # If a replica has ever deleted this path, its request may have landed late.
            if held.version in {version.id for version in versions} and all(version.digest for version in versions):
                deleted.append(path)
            else:
                self._receipts.put_back([path])
        return deleted

    def accept_deletions(self, paths: list[str]) -> None:
        stamp = self._journal.stamp(_ANOTHER_TOOL)
        with self._journal.writing():
            for path in paths:
                held = self._receipts.version(path)
                heads = [head.id for head in self._journal.heads(path) if held and head.digest == held.digest]
                deletion = make_version(path, tuple(heads) or (held.id,) if held else (), DELETED, stamp, shared=True)
                self._journal.add(deletion)
                self._receipts.note(path, PlainFile(deletion.id))

    def inspect(self, path: str) -> bool:
        """Fetch a plain file that is not as expected, for `judge` to place. False if it may not be read."""
        held = self._receipts.held(path)
        with spool(self._journal) as data:
            try:
                entry = self._store.get(path, data)
            except Refused as error:
                self.problems[path] = f"left as it is in the bucket: {error}"
                return False
            self.problems.pop(path, None)
            if entry:
                if self._journal.get("sweep"):  # It may hold erased words, and the round may end before `judge`.
                    self._journal.set("litter", 1)
                self.sightings[path] = _Sighting(held, entry, *self._journal.contents.store(data))
            else:
                self._receipts.put_back([path])
        return True

    def judge(self, *, history_is_whole: bool) -> None:
        """Decide who wrote the files that were fetched. Call it after a fresh pull.

        A replica publishes a version before its plain file, so content that is still unknown is another tool's.
        """
        sightings, self.sightings = self.sightings, {}
        overtaken, traces = [], self._eraser.records.traces() if sightings else []
        for path, found in sightings.items():
            if (seen := self._without_erased(path, found, traces, history_is_whole)) is None:
                self._discard(path, found)
                continue
            with self._journal.writing():
                held = self._receipts.held(path)
                if held == seen.held:
                    self._place(path, seen, history_is_whole)
                    if seen != found:
                        self._discard(path, found)
                elif held.etag != seen.entry.etag:
                    overtaken.append(path)
        self._pool.each("Fetching files", self.inspect, overtaken, small=False)

    def _without_erased(
        self, path: str, seen: _Sighting, traces: list[Traces], history_is_whole: bool
    ) -> _Sighting | None:
        """What is new in a plain file that may be from before an erase. None if nothing is."""
        journal, epoch = self._journal, epoch_of(erasure_ids(self._journal))
        if not epoch or journal.select("path = ? AND digest = ?", os.fsencode(path), seen.digest):
            return seen
        # A replica sends its versions before its plain files, and sends them again once it has heard of the erase.
        tag, vaults = seen.entry.tag or "", (journal.get("vaults") or "").split()
        if history_is_whole and any(tag.startswith(tag_of(seen.digest, vault, path, "")) for vault in vaults):
            return seen if tag.endswith(f".{epoch}") else None
        if not any(one.has_path(path) for one in traces):
            return seen
        data = journal.contents.read(seen.digest)
        cut = cut_by_traces(traces, path, seen.digest, data)
        if cut.content is None:
            return None
        digest, size = journal.contents.store_bytes(without(data, cut.content))
        known = journal.select("path = ? AND digest = ?", os.fsencode(cut.path(path)), digest)
        return None if known else seen._replace(digest=digest, size=size)

    def _discard(self, path: str, seen: _Sighting) -> None:
        journal = self._journal
        (traces := Traces()).add_path(path)  # A store that keeps old versions of objects is to drop this one's.
        self._eraser.records.keep_traces([traces])
        journal.set("sweep", 1)
        journal.set("litter", 1)
        if journal.heads(path):
            self._receipts.note(path, PlainFile(None, seen.entry.etag))
            journal.rows("INSERT OR IGNORE INTO owed VALUES (?)", os.fsencode(path))
        else:
            with contextlib.suppress(Changed):
                delete_if(self._store, Conditions(False, False), path, seen.entry.etag)

    def _place(self, path: str, seen: _Sighting, history_is_whole: bool) -> None:
        journal, held = self._journal, seen.held
        same = journal.select(
            "path = ? AND digest = ? ORDER BY superseded IS NULL DESC, n DESC", os.fsencode(path), seen.digest
        )
        # Without the tag, another tool that puts back an old version would look like a replica that was late.
        by_a_replica = (seen.entry.tag or "").partition(".")[0] == seen.digest or not self._store.keeps_tags
        unchanged = bool(held.etag) and held.version in {version.id for version in same}
        if same and (by_a_replica or unchanged or same[0] in journal.heads(path)):
            self._receipts.note(path, PlainFile(same[0].id, seen.entry.etag))
        elif history_is_whole or not by_a_replica:
            content = Content(seen.digest, seen.size, journal.clock())
            # A shared id with no parent would be a bare hash of the content, which no erase could take back.
            parents, stamp = self._parents(path, seen), journal.stamp(_ANOTHER_TOOL)
            found = make_version(
                path, parents, content, stamp, Kind.EDIT if parents else Kind.FOUND, shared=bool(parents)
            )
            journal.add(found)
            self._receipts.note(path, PlainFile(found.id, seen.entry.etag))

    def _parents(self, path: str, seen: _Sighting) -> tuple[str, ...]:
        """What another tool's file was made from."""
        if (there := self._receipts.version(path)) is None:
            return ()
        # A replica may have deleted the plain file and not yet said so. A new file must not pass for an edit of the
        # old one, or it would follow a rename and replace it.
        family = Ancestry(self._journal.versions_of(path))
        for deletion in self._journal.select("path = ? AND digest IS NULL AND +segment IS NOT NULL", os.fsencode(path)):
            if there.digest and there.id in family.lineage([deletion.id]) and not self._keeps_most_of(there, seen):
                return (deletion.id,)
        return (there.id,)

    def _keeps_most_of(self, old: Version, seen: _Sighting) -> bool:
        if max(old.size, seen.size) > _LARGEST_COMPARED:
            return False
        try:
            was, now = (set(self._journal.contents.read(side.digest or "").split()) for side in (old, seen))
        except ContentMissing:
            return False
        return 2 * len(was & now) >= len(was)
