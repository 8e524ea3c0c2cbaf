"""Apply erasures to the journal and the files. Each step can be repeated, so a start finishes what a crash left.

A version keeps its id and its place in the family tree, and takes the scrubbed content and path. So what an offline
replica wrote meanwhile still merges, once that replica has scrubbed it too.
"""

import contextlib
import hashlib
import itertools
import os
from collections.abc import Callable, Collection, Iterable
from contextlib import AbstractContextManager
from dataclasses import replace

from remefs.errors import RemefsError
from remefs.journal.checkout import Checkout
from remefs.journal.contents import ContentMissing
from remefs.journal.erase.derive import derive, follow_renames
from remefs.journal.erase.lineage import Lineage
from remefs.journal.erase.order import Erasure
from remefs.journal.journal import Journal
from remefs.journal.recorder import Recorder
from remefs.journal.versions import Kind, Version, content_of, make_version
from remefs.vault.changes import Writer
from remefs.vault.installer import Installer
from remefs.vault.vault import Vault

_ERASER = Writer("", "erase")
_PASSES = 10
_UNREACHED = """
WITH RECURSIVE reached (digest) AS (
    SELECT digest FROM versions WHERE id NOT IN (SELECT version FROM unscrubbed)
    UNION
    SELECT base FROM pieces JOIN reached USING (digest)
)
DELETE FROM pieces WHERE digest NOT IN (SELECT digest FROM reached WHERE digest IS NOT NULL)
AND (segment IS NULL OR segment NOT LIKE '%' || ?)
"""


def epoch_of(erasures: Collection[str]) -> str:
    """A short name for a set of erasures; empty for none."""
    return hashlib.sha256(" ".join(sorted(erasures)).encode()).hexdigest()[:8] if erasures else ""


def erasure_ids(journal: Journal) -> list[str]:
    return [name for (name,) in journal.rows("SELECT id FROM erasures ORDER BY id")]


class Eraser:
    """Hold the archive's `taking_in` for all that writes."""

    def __init__(self, vault: Vault, journal: Journal, recorder: Recorder, checkout: Checkout) -> None:
        self._installer = Installer(vault)
        self._journal = journal
        self._recorder = recorder
        self._checkout = checkout
        self.hush: Callable[[], AbstractContextManager[object]] = contextlib.nullcontext
        """Keeps out whatever may have read the words and could write them back. It may raise `RemefsError`."""
        self.afterwards: list[Callable[[Erasure], None]] = []
        """Each cleans something outside the journal, once the files are clean. After a crash it is called again."""

    def known(self, where: str = "1") -> list[Erasure]:
        rows = self._journal.rows(f"SELECT id, record FROM erasures WHERE {where} ORDER BY id")
        return [Erasure.decode(*row) for row in rows]

    @property
    def unfinished(self) -> bool:
        return bool(self._journal.value("SELECT 1 FROM erasures WHERE reached IS NOT NULL"))

    def begin(self, erasure: Erasure) -> None:
        with self._journal.writing():
            self._journal.rows("INSERT INTO erasures VALUES (?, ?, 0)", erasure.id, erasure.encode())
            self._journal.rows("UPDATE segments SET stale = 1")
            self._journal.set("sweep", 1)
        self._journal.make_durable()

    def receive(self, erasure: Erasure) -> None:
        """Another replica's. What derives from it here, and was unknown there, becomes a second erasure."""
        self._recorder.flush()
        wider = replace(erasure, marks=set(erasure.marks))
        more = follow_renames(self._journal, wider, onward=True)
        more += derive(self._journal, wider, self._journal.select("segment IS NULL ORDER BY n"))
        # A path that the erasure renames on every replica must not take another name on this one.
        shared = self._journal.paths("SELECT DISTINCT path FROM versions WHERE segment IS NOT NULL")
        renamed = {("path", path) for path in shared if erasure.renamed(path) != path}
        more = [about for about in more if about[0] != "held" and about not in renamed]
        # Erasures apply in the order of their ids, and this one must see the paths and links as they are now.
        sequel = Erasure(f"{int(erasure.id, 16) * int(Erasure().id, 16) >> 64:016x}")
        for about in more:
            sequel.mark(*about)
            if about[0] == "at":
                sequel.mark("cut", about[1])
        with self._journal.writing():
            self.begin(erasure)
            if more:
                self.begin(sequel)

    def finish(self) -> None:
        """Raises `RemefsError` if a file cannot be rewritten now."""
        if not (erasures := self.known("reached IS NOT NULL")):
            return
        with self.hush():
            for _ in range(_PASSES):
                self._take_on_new_versions()
                changed = self.scrub_versions()
                self._remove_old_names(erasures)
                self._checkout.settle()
                if not changed:
                    break
            else:
                raise RemefsError("an erase is not finished: something keeps writing what it erases; stop that")
            for path, reason in self._checkout.blocked.items():
                on_disk = self._journal.on_disk(path).digest
                if on_disk and self.was_erased(path, on_disk):
                    raise RemefsError(f"an erase is not finished: {reason}")
            for erasure in erasures:
                for clean in self.afterwards:
                    clean(erasure)
            self._journal.set("litter", 1)
            self.clear_litter()
            self._journal.rows("UPDATE erasures SET reached = NULL")
            self._journal.make_durable()

    def scrub_versions(self) -> bool:
        """Returns whether any changed. Those whose content is missing stay due, in case it comes."""
        journal, changed = self._journal, False
        for erasure in self.known("id IN (SELECT erasure FROM unscrubbed)"):
            due = journal.select("id IN (SELECT version FROM unscrubbed WHERE erasure = ?) ORDER BY n", erasure.id)
            for path, versions in itertools.groupby(sorted(due, key=_path_of), _path_of):
                changed |= self._scrub_path(erasure, path, versions)
        return changed

    def admit(self, erasure: Erasure, version: Version) -> Version:
        """A version that comes from a replica which had not heard of the erasure. It is due to be scrubbed."""
        self._journal.rows("INSERT OR IGNORE INTO unscrubbed VALUES (?, ?)", version.id, erasure.id)
        new = version._replace(path=erasure.renamed(version.path))
        if version.digest and new != version:
            self._journal.rows("INSERT OR IGNORE INTO scrubbed VALUES (?)", _trace(version.path, version.digest))
        return new._replace(digest=None, size=0, link=None) if erasure.takes(version.path) else new

    def was_erased(self, path: str, digest: str) -> bool:
        return bool(self._journal.value("SELECT 1 FROM scrubbed WHERE trace = ?", _trace(path, digest)))

    def clear_litter(self) -> None:
        """Drop the contents that no version names any more, and the free pages and log that still hold them."""
        journal = self._journal
        if journal.get("litter"):
            with self._recorder.paused():
                journal.rows(_UNREACHED, epoch_of(erasure_ids(journal)))
                journal.db.executescript(
                    "PRAGMA temp_store = FILE; VACUUM; PRAGMA temp_store = MEMORY; PRAGMA wal_checkpoint(TRUNCATE);"
                )
                journal.set("litter", 0)

    def _take_on_new_versions(self) -> None:
        """Until an erasure is finished a file may still hold the words, and so may any version that is made of it."""
        journal = self._journal
        self._recorder.flush()
        with journal.writing():
            journal.rows(
                "INSERT OR IGNORE INTO unscrubbed SELECT v.id, e.id FROM versions AS v JOIN erasures AS e"
                " ON v.n > e.reached WHERE e.reached = 0 OR v.program != ?",
                _ERASER.program,
            )
            latest = journal.value("SELECT max(n) FROM versions") or 0
            journal.rows("UPDATE erasures SET reached = ? WHERE reached IS NOT NULL", latest)

    def _scrub_path(self, erasure: Erasure, path: str, versions: Iterable[Version]) -> bool:
        journal, changed = self._journal, False
        lineage, renamed, taken = Lineage(journal.contents, erasure, path), erasure.renamed(path), erasure.takes(path)
        for version in versions:
            new, done = version._replace(path=renamed), True
            if version.digest:
                try:
                    goes = taken or erasure.has("version", version.id)
                    if left := None if goes else lineage.store(version.digest, version.size):
                        new = new._replace(digest=left[0], size=left[1])
                    else:
                        new = new._replace(digest=None, size=0, link=None)
                except ContentMissing:
                    done = False
            with journal.writing():
                if new != version:
                    self._rewrite(version, new, erasure)
                    changed = True
                if done:
                    journal.rows("DELETE FROM unscrubbed WHERE version = ? AND erasure = ?", version.id, erasure.id)
        return changed

    def _rewrite(self, old: Version, new: Version, erasure: Erasure) -> None:
        journal, was, path = self._journal, os.fsencode(old.path), os.fsencode(new.path)
        sql = "UPDATE versions SET path = ?, digest = ?, size = ?, link = ? WHERE id = ?"
        journal.rows(sql, path, new.digest, new.size, new.link, old.id)
        if old.digest:
            journal.rows("INSERT OR IGNORE INTO scrubbed VALUES (?)", _trace(old.path, old.digest))
        journal.rows("UPDATE mirror SET version = NULL WHERE path = ? AND version = ?", was, old.id)
        if not journal.value("SELECT 1 FROM versions WHERE path = ?", was):
            for table in ("mirror", "owed", "unsettled"):
                journal.rows(f"DELETE FROM {table} WHERE path = ?", was)
        journal.rows("INSERT OR IGNORE INTO owed VALUES (?)", path)
        journal.rows("INSERT OR IGNORE INTO unsettled VALUES (?, 0)", path)
        if journal.value("SELECT 1 FROM versions WHERE id = ? AND superseded IS NULL", old.id):
            # If two replicas ever scrubbed one version differently, these differ too, and merge like any heads.
            head = make_version(new.path, (old.id,), content_of(new), journal.stamp(_ERASER), Kind.MERGE, shared=True)
            journal.add(head)
            sql = (
                "INSERT OR IGNORE INTO unscrubbed SELECT ?, erasure FROM unscrubbed WHERE version = ? AND erasure != ?"
            )
            journal.rows(sql, head.id, old.id, erasure.id)

    def _remove_old_names(self, erasures: list[Erasure]) -> None:
        journal = self._journal
        for path in journal.paths("SELECT path FROM files"):
            if any(erasure.renamed(path) != path for erasure in erasures):
                with journal.lock:
                    self._installer.install(path, None)
                    journal.rows("DELETE FROM files WHERE path = ?", os.fsencode(path))


def _path_of(version: Version) -> str:
    return version.path


def _trace(path: str, digest: str) -> str:
    return hashlib.sha256(os.fsencode(f"{digest}{path}")).hexdigest()[:24]
