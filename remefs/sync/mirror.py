"""The plain files in the bucket: write ours, and take in what other tools have done to them.

Replicas never learn of each other's edits from here, so a lost race on a plain file loses none of them.
"""

import collections
import json
import os
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import IO, NamedTuple

from remefs_backends.store import ABSENT, Changed, Entry, Refused, Store

from remefs.journal.contents import ContentMissing
from remefs.journal.journal import Journal
from remefs.journal.versions import DELETED, Content, Version, make_version
from remefs.sync.conditions import Conditions, delete_if, probe, put_if
from remefs.sync.plan import survey
from remefs.vault.changes import Writer

_IN_MEMORY = 1 << 20
_BYTES_A_SECOND = 100_000
_ANOTHER_TOOL = Writer("", "another tool, in the bucket")


class _Held(NamedTuple):
    version: str | None = None
    etag: str = ABSENT


class _Sighting(NamedTuple):
    held: _Held
    entry: Entry
    digest: str
    size: int


class Mirror:
    def __init__(self, journal: Journal, store: Store, workers: int, progress: Callable[[str, int], None]) -> None:
        self._journal = journal
        self._store = store
        self._workers = workers
        self._progress = progress
        self._resting: dict[str, float] = {}
        self._again = False
        self.sightings: dict[str, _Sighting] = {}
        self.problems: dict[str, str] = {}

    def survey(self) -> dict[str, _Held]:
        """List the bucket and fetch what no replica has reported. Returns the files that have gone from it."""
        self._progress("Listing the bucket", 1)
        receipts = {os.fsdecode(path): etag for path, etag in self._journal.rows("SELECT path, etag FROM mirror")}
        found = survey({entry.key: entry.etag for entry in self._store.list("")}, receipts)
        self.problems = dict.fromkeys(found.unsafe, "this key in the bucket cannot be a file in a vault; ignored")
        self._each("Fetching files", self._inspect, found.unknown)
        gone = {}

        def confirm(path: str) -> None:
            if self._store.head(path) is None:
                gone[path] = self._held(path)

        self._each("Checking files", confirm, found.missing)
        return gone

    def owe_what_is_stale(self) -> None:
        """Take on the plain files that other replicas have left behind."""
        self._journal.rows(
            "INSERT OR IGNORE INTO owed SELECT v.path FROM versions AS v LEFT JOIN mirror AS m USING (path)"
            " WHERE v.superseded IS NULL AND v.id IS NOT m.version AND (v.digest IS NOT NULL OR m.etag != '')"
        )

    def deleted_by_others(self, gone: dict[str, _Held]) -> list[str]:
        """Those of `gone` that another tool deleted. The rest will be put back. Call it after a fresh pull."""
        deleted = []
        for path, held in gone.items():
            if self._held(path) != held:
                continue
            versions = self._journal.versions_of(path)
            # If a replica has ever deleted this path, its request may have landed late.
            if held.version in {version.id for version in versions} and all(version.digest for version in versions):
                deleted.append(path)
            else:
                self.put_back([path])
        return deleted

    def accept_deletions(self, paths: list[str]) -> None:
        stamp = self._journal.stamp(_ANOTHER_TOOL)
        with self._journal.writing():
            for path in paths:
                held = self._journal.version(self._held(path).version or "")
                heads = [head.id for head in self._journal.heads(path) if held and head.digest == held.digest]
                deletion = make_version(path, tuple(heads) or (held.id,) if held else (), DELETED, stamp, shared=True)
                self._journal.add(deletion)
                self._note(path, _Held(deletion.id))

    def put_back(self, paths: list[str]) -> None:
        with self._journal.writing():
            for path in paths:
                self._note(path, self._held(path)._replace(etag=ABSENT))
                self._journal.rows("INSERT OR IGNORE INTO owed VALUES (?)", os.fsencode(path))

    def update(self, *, large_too: bool, leave: Sequence[str]) -> bool:
        """Write the plain files that this replica owes. Returns whether some were not as expected."""
        now = time.monotonic()
        self._resting = {path: until for path, until in self._resting.items() if until > now and not large_too}
        waiting = {*self._resting, *leave}
        owed = [
            head
            for path in self._journal.paths("SELECT path FROM owed")
            if path not in waiting and (head := self._ready(path))
        ]
        if not owed:
            return False
        conditions, self._again = self._conditions(), False
        heads = {head.path: head for head in owed}
        for deleting in (True, False):  # Some stores cannot hold a file and a folder of one name.
            paths = [path for path, head in heads.items() if (head.digest is None) == deleting]
            self._each("Sending files", lambda path: self._write(heads[path], conditions), paths)
        return self._again

    def _ready(self, path: str) -> Version | None:
        """The version to mirror, once it is merged and other replicas can know of it."""
        heads = self._journal.heads(path)
        unsent = self._journal.value(
            "SELECT 1 FROM versions WHERE path = ? AND superseded IS NULL AND +segment IS NULL", os.fsencode(path)
        )
        return heads[0] if len({head.digest for head in heads}) == 1 and not unsent else None

    def _write(self, head: Version, conditions: Conditions) -> None:
        path = head.path
        try:
            self._replace(head, conditions)
            self.problems.pop(path, None)
        except Changed:
            self._inspect(path)
            self._again = True
            return
        except ContentMissing:
            return
        except Refused as error:
            self.problems[path] = f"synced, but not a plain file in the bucket: {error}"
        with self._journal.writing():
            if self._journal.heads(path)[0] == head:
                self._journal.rows("DELETE FROM owed WHERE path = ?", os.fsencode(path))

    def _replace(self, head: Version, conditions: Conditions) -> None:
        held = self._held(head.path)
        there = self._journal.version(held.version or "") if held.etag else None
        etag = held.etag
        if head.digest is None:
            if etag:
                delete_if(self._store, conditions, head.path, etag)
            etag = ABSENT
        elif there is None or there.digest != head.digest:
            with self._spool() as data:
                for chunk in self._journal.contents.stream(head.digest):
                    data.write(chunk)
                data.seek(0)
                etag = put_if(self._store, conditions, head.path, data, head.digest, etag)
            if head.size > _BYTES_A_SECOND:  # A growing transcript is not sent whole again after every line.
                self._resting[head.path] = time.monotonic() + head.size / _BYTES_A_SECOND
        if held != (head.id, etag):
            self._note(head.path, _Held(head.id, etag))

    def _inspect(self, path: str) -> None:
        """Fetch a plain file that is not as expected, for `judge` to place."""
        held = self._held(path)
        with self._spool() as data:
            if entry := self._store.get(path, data):
                self.sightings[path] = _Sighting(held, entry, *self._journal.contents.store(data))
            else:
                self.put_back([path])

    def judge(self, *, history_is_whole: bool) -> None:
        """Decide who wrote the files that were fetched. Call it after a fresh pull.

        A replica publishes a version before its plain file, so content that is still unknown is another tool's.
        """
        sightings, self.sightings = self.sightings, {}
        overtaken = []
        for path, seen in sightings.items():
            with self._journal.writing():
                held = self._held(path)
                if held == seen.held:
                    self._place(path, seen, history_is_whole)
                elif held.etag != seen.entry.etag:
                    overtaken.append(path)
        self._each("Fetching files", self._inspect, overtaken)

    def _place(self, path: str, seen: _Sighting, history_is_whole: bool) -> None:
        journal, held = self._journal, seen.held
        same = journal.select(
            "path = ? AND digest = ? ORDER BY superseded IS NULL DESC, n DESC", os.fsencode(path), seen.digest
        )
        # Without the tag, another tool that puts back an old version would look like a replica that was late.
        by_a_replica = seen.entry.tag == seen.digest or not self._store.keeps_tags
        unchanged = bool(held.etag) and held.version in {version.id for version in same}
        if same and (by_a_replica or unchanged or same[0] in journal.heads(path)):
            self._note(path, _Held(same[0].id, seen.entry.etag))
        elif history_is_whole or not by_a_replica:
            parents = (held.version,) if held.version and journal.version(held.version) else ()
            content = Content(seen.digest, seen.size, journal.clock())
            found = make_version(path, parents, content, journal.stamp(_ANOTHER_TOOL), shared=True)
            journal.add(found)
            self._note(path, _Held(found.id, seen.entry.etag))

    def _held(self, path: str) -> _Held:
        rows = self._journal.rows("SELECT version, etag FROM mirror WHERE path = ?", os.fsencode(path))
        return _Held(*rows[0]) if rows else _Held()

    def _note(self, path: str, held: _Held) -> None:
        self._journal.rows("INSERT OR REPLACE INTO mirror VALUES (?, ?, ?, NULL)", os.fsencode(path), *held)

    def _conditions(self) -> Conditions:
        known = json.loads(self._journal.get("conditions") or "[null]")
        if known[0] != self._store.name:
            known = [self._store.name, *probe(self._store)]
            self._journal.set("conditions", json.dumps(known))
        return Conditions(*known[1:])

    def _spool(self) -> IO[bytes]:
        return tempfile.SpooledTemporaryFile(_IN_MEMORY, dir=str(self._journal.file.parent))

    def _each(self, step: str, work: Callable[[str], None], paths: list[str]) -> None:
        """A failure ends the step, once the requests that are under way have."""
        remaining: Iterator[tuple[int, str]] = enumerate(paths)

        def drain() -> None:
            try:
                for n, path in remaining:
                    self._progress(step, len(paths) - n)
                    work(path)
            finally:
                collections.deque(remaining, 0)

        if (count := min(self._workers, len(paths))) <= 1:
            drain()
            return
        with ThreadPoolExecutor(count, "mirror") as pool:
            for worker in [pool.submit(drain) for _ in range(count)]:
                worker.result()
