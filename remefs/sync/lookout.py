"""Take in what other tools have done to the plain files in the bucket."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from remefs_backends.store import Entry, Refused, Store

from remefs.journal.ancestry import Ancestry
from remefs.journal.contents import ContentMissing
from remefs.journal.erase.eraser import Eraser, erasure_ids
from remefs.journal.journal import Journal
from remefs.journal.versions import DELETED, Content, Version, make_version
from remefs.sync.plan import survey
from remefs.sync.receipts import Held, Receipts
from remefs.sync.transfers import Crew, spool
from remefs.vault.changes import Writer

_LARGEST_COMPARED = 8 << 20
_ANOTHER_TOOL = Writer("", "another tool, in the bucket")


class _Sighting(NamedTuple):
    held: Held
    entry: Entry
    digest: str
    size: int


class Lookout:
    def __init__(self, journal: Journal, eraser: Eraser, store: Store, crew: Crew) -> None:
        self._journal = journal
        self._eraser = eraser
        self._receipts = Receipts(journal)
        self._store = store
        self._crew = crew
        self.sightings: dict[str, _Sighting] = {}
        self.problems: dict[str, str] = {}

    def survey(self, entries: Iterable[Entry]) -> dict[str, Held]:
        """Given a listing, fetch what no replica has reported. Returns the files that have gone from the bucket."""
        receipts = {receipt.path: receipt.etag for receipt in self._receipts.select()}
        found = survey({entry.key: entry.etag for entry in entries}, receipts)
        self.problems = dict.fromkeys(found.unsafe, "this key in the bucket cannot be a file in a vault; ignored")
        self._crew.each("Fetching files", self.inspect, found.unknown)
        gone = {}

        def confirm(path: str) -> None:
            if self._store.head(path) is None:
                gone[path] = self._receipts.held(path)

        self._crew.each("Checking files", confirm, found.missing)
        return gone

    def deleted_by_others(self, gone: dict[str, Held]) -> list[str]:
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
                self._receipts.note(path, Held(deletion.id))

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
        overtaken = []
        for path, seen in sightings.items():
            if self._is_from_before_an_erase(path, seen, history_is_whole):
                self._discard(path, seen)
                continue
            with self._journal.writing():
                held = self._receipts.held(path)
                if held == seen.held:
                    self._place(path, seen, history_is_whole)
                elif held.etag != seen.entry.etag:
                    overtaken.append(path)
        self._crew.each("Fetching files", self.inspect, overtaken)

    def _is_from_before_an_erase(self, path: str, seen: _Sighting, history_is_whole: bool) -> bool:
        journal = self._journal
        if not erasure_ids(journal) or journal.select("path = ? AND digest = ?", os.fsencode(path), seen.digest):
            return False
        # A replica that joined after the erase never saw the old content, but knows that no version has it.
        return self._eraser.was_erased(path, seen.digest) or (
            history_is_whole
            and seen.entry.tag == seen.digest
            and (bool(journal.heads(path)) or any(erasure.renamed(path) != path for erasure in self._eraser.known()))
        )

    def _discard(self, path: str, seen: _Sighting) -> None:
        self._journal.set("litter", 1)
        if self._journal.heads(path):
            self._receipts.note(path, Held(None, seen.entry.etag))
            self._journal.rows("INSERT OR IGNORE INTO owed VALUES (?)", os.fsencode(path))
        else:
            self._store.delete(path)

    def _place(self, path: str, seen: _Sighting, history_is_whole: bool) -> None:
        journal, held = self._journal, seen.held
        same = journal.select(
            "path = ? AND digest = ? ORDER BY superseded IS NULL DESC, n DESC", os.fsencode(path), seen.digest
        )
        # Without the tag, another tool that puts back an old version would look like a replica that was late.
        by_a_replica = seen.entry.tag == seen.digest or not self._store.keeps_tags
        unchanged = bool(held.etag) and held.version in {version.id for version in same}
        if same and (by_a_replica or unchanged or same[0] in journal.heads(path)):
            self._receipts.note(path, Held(same[0].id, seen.entry.etag))
        elif history_is_whole or not by_a_replica:
            content = Content(seen.digest, seen.size, journal.clock())
            found = make_version(path, self._parents(path, seen), content, journal.stamp(_ANOTHER_TOOL), shared=True)
            journal.add(found)
            self._receipts.note(path, Held(found.id, seen.entry.etag))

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
