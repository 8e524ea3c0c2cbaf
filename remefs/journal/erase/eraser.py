"""Apply erases to the journal and the files.

The versions change in one transaction, and the files follow as they do after a sync. So a start finishes what a crash
left.
"""

import contextlib
import hashlib
import json
import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager

from remefs.errors import RemefsError
from remefs.journal.checkout import Checkout
from remefs.journal.erase.derive import derive, follow_renames
from remefs.journal.erase.erasure import Erasure
from remefs.journal.erase.issue import issue, sources_of
from remefs.journal.erase.keys import WordHashes
from remefs.journal.erase.legacy import catch_up
from remefs.journal.erase.lines import is_derived
from remefs.journal.erase.order import NOTHING, Copy, Order, Orders
from remefs.journal.erase.phrase import forms_of
from remefs.journal.erase.records import Records
from remefs.journal.erase.rewrite import after_cuts, renew_ids, replace_versions
from remefs.journal.erase.sequel import Sequel
from remefs.journal.erase.spread import Spread, cut_by_traces
from remefs.journal.erase.traces import Traces
from remefs.journal.journal import Journal
from remefs.journal.recorder import Recorder
from remefs.journal.versions import Kind, Version, is_unknown, name_of, spent
from remefs.vault.installer import Installer
from remefs.vault.layout import is_private
from remefs.vault.vault import Vault

_PASSES = 10
_UNFINISHED = "erasing"
_UNREACHED = """
WITH RECURSIVE reached (digest) AS (
    SELECT digest FROM versions
    UNION
    SELECT base FROM pieces JOIN reached USING (digest)
)
DELETE FROM pieces WHERE digest NOT IN (SELECT digest FROM reached WHERE digest IS NOT NULL)
AND (segment IS NULL OR segment NOT LIKE '%' || ?)
"""
_STALE_FILES = """
SELECT f.path FROM files AS f JOIN versions AS v ON v.id = substr(f.versions, 1, instr(f.versions || ' ', ' ') - 1)
WHERE v.path != f.path OR v.digest IS NOT f.digest
"""


def epoch_of(erasures: Collection[str]) -> str:
    """A short name for a set of erases; empty for none."""
    return hashlib.sha256(" ".join(sorted(erasures)).encode()).hexdigest()[:8] if erasures else ""


def erasure_ids(journal: Journal) -> list[str]:
    return [name for (name,) in journal.rows("SELECT id FROM erasures ORDER BY id")]


class Eraser:
    """Hold the archive's `taking_in` for all that writes."""

    def __init__(self, vault: Vault, journal: Journal, recorder: Recorder, checkout: Checkout) -> None:
        self._vault = vault
        self._installer = Installer(vault)
        self._journal = journal
        self._recorder = recorder
        self._checkout = checkout
        self.records = Records(journal)
        self.hashes = WordHashes()
        self.hush: Callable[[], AbstractContextManager[object]] = contextlib.nullcontext
        """Keeps out whatever may have read the words and could write them back. It may raise `RemefsError`."""
        self.beforehand: list[Callable[[Erasure], None]] = []
        """Each cleans something that has no history. They come first, since the words are not kept for later."""
        self.afterwards: list[Callable[[], None]] = []
        """Each drops what was made of the old files. After a crash it is called again."""

    @property
    def unfinished(self) -> bool:
        return self._journal.get(_UNFINISHED) is not None

    def aim(self, path: str | None, text: str | None) -> Erasure:
        """All that an erase of a path or a phrase is after."""
        self._recorder.flush()
        erasure, versions = Erasure(), self._journal.select("1 ORDER BY n")
        if text is not None:
            erasure.phrases = forms_of(text)
        else:
            erasure.mark("path", path)
            follow_renames(versions, erasure)
        derive(self._journal.contents, erasure, versions, self.hashes)
        return erasure

    def erase(self, erasure: Erasure) -> None:
        """Raises `RemefsError` if a file cannot be rewritten now. The next `finish` tries again."""
        with self.hush():
            known, copies, reached = self._snapshot()
            order, traces = issue(self._journal.contents, erasure, list(copies.values()), known)
            sent = self._journal.rows("SELECT id FROM versions WHERE segment IS NOT NULL")
            order.sent = [name for (version,) in sent if order.cuts.get(name := name_of(version), NOTHING) != NOTHING]
            self._clean(erasure)
            self._begin(known, [order], copies, reached, unread=order.unread, own={order.id: traces})
            self._finish()

    def receive(self, orders: Sequence[Order], published: Collection[str], erased: Mapping[str, Copy]) -> None:
        """Other replicas' orders. If any is of format 1, `erased` are the versions as it left them."""
        journal = self._journal
        with self.hush():
            known, copies, reached = self._snapshot()
            if erased:
                copies = catch_up(journal.contents, copies, erased, self.hashes)
            sequel = Sequel(journal.contents, known + orders)
            for order in (order for order in orders if not order.legacy):
                lacking = {name: copy for name, copy in copies.items() if order.id not in copy.applied}
                held = [version for version in journal.footprints.all() if name_of(version) in order.locks]
                spread = Spread(journal.contents, sequel.orders, order, lacking, held)
                spread.follow_descent(self._orphans(held, copies))
                if not order.sequel:
                    spread.follow_links(self.hashes)
                    self._clean(spread.erasure)
                sequel.take(spread, lacking)
            self.records.lock_again(published, copies, sum(not order.legacy for order in orders))
            self._begin_with(sequel, known, orders, copies, reached)
            self._finish()

    def bring_up_to_date(self, late: Sequence[Copy], context: Sequence[Copy]) -> list[Version]:
        """Versions from segments that were written before some erase, as they are after all of them.

        `context` are more such, which are not wanted. Any that is left out is sent again by the replica that made it.
        """
        journal, known = self._journal, self.records.orders()
        wanted = {copy.name: copy for copy in late if self.lacks(copy)}
        everything = [*wanted.values(), *late, *context]
        if any(known.by_id[order].legacy for copy in wanted.values() for order in known.ids - copy.applied):
            stale = {copy.name: copy for copy in reversed(everything)}
            erased = {name: copy for name, copy in self._snapshot()[1].items() if name in stale and name not in wanted}
            everything = list(catch_up(journal.contents, stale, erased, self.hashes).values())
            wanted = {copy.name: copy for copy in everything if copy.name in wanted}
        sequel = Sequel(journal.contents, known)
        for order in (order for order in known.by_id.values() if not order.legacy):
            lacking = {copy.name: copy for copy in reversed(everything) if order.id not in copy.applied}
            spread = Spread(journal.contents, known, order, lacking, own=self.records.traces_of(order.id))
            if not wanted.keys().isdisjoint(lacking):
                spread.follow_descent()
                if not order.sequel:
                    spread.follow_links(self.hashes)
            unsure = spread.unsure | _beyond_proof(order, lacking)
            wanted = {name: copy for name, copy in wanted.items() if name not in unsure}
            sequel.take(spread, {name: copy for name, copy in lacking.items() if name in wanted})
        if sequel.order.cuts:
            with self.hush():
                _, copies, reached = self._snapshot()
                left = after_cuts(journal.contents, known + [sequel.seal()], wanted.values(), sequel.unread)
                self._begin_with(sequel, known, [], copies, reached)
        else:
            left = after_cuts(journal.contents, known, wanted.values(), sequel.unread)
            self.records.keep_traces(sequel.traces)
        return list(left.values())

    def lacks(self, copy: Copy) -> bool:
        """Whether the journal has no such version, or has none of its content."""
        journal = self._journal
        known = journal.version(journal.id_of(copy.name) or copy.version.id)
        return known is None or (is_unknown(known.digest) and journal.contents.has(copy.version.digest or ""))

    def finish(self) -> None:
        """Raises `RemefsError` if a file cannot be rewritten now."""
        if self.unfinished:
            with self.hush():
                self._finish()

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

    def forget_traces(self) -> None:
        """Once neither the files nor the bucket hold the words, nothing may be left that tells them."""
        journal = self._journal
        with journal.lock:
            # Old ids unlock the traces in an order.
            held = ((old, journal.id_of(name_of(old))) for old in journal.footprints.all())
            journal.footprints.replace([new or (old if journal.version(old) else spent(old)) for old, new in held])
            self.records.drop_traces()
            journal.set("litter", 1)

    def _snapshot(self) -> tuple[Orders, dict[str, Copy], int]:
        """The orders, every version, and the number of the last."""
        journal, known = self._journal, self.records.orders()
        self._recorder.flush()
        with journal.lock:
            versions, reached = journal.select("1 ORDER BY n"), journal.value("SELECT max(n) FROM versions")
        return known, {name_of(version.id): Copy(version, known.ids) for version in versions}, reached or 0

    def _orphans(self, held: list[str], copies: Mapping[str, Copy]) -> set[str]:
        """What was recorded after the journal was lost, if the files had held erased versions until then."""
        if not (lost := self._journal.forgotten.intersection(map(name_of, held))):
            return set()
        unsent = self._journal.select("segment IS NULL")
        return {name_of(v.id) for v in unsent if not v.parents or not lost <= copies.keys()}

    def _clean(self, erasure: Erasure) -> None:
        for clean in self.beforehand:
            clean(erasure)

    def _begin_with(
        self, sequel: Sequel, known: Orders, orders: Sequence[Order], copies: Mapping[str, Copy], reached: int
    ) -> None:
        own = {sequel.order.id: sequel.own_traces} if sequel.order.cuts else {}
        new = [*orders, sequel.seal()] if own else orders
        self._begin(known, new, copies, reached, unread=sequel.unread, own=own, traces=sequel.traces)

    def _begin(
        self,
        known: Orders,
        new: Sequence[Order],
        copies: Mapping[str, Copy],
        reached: int,
        *,
        unread: Collection[str],
        own: Mapping[str, Traces],
        traces: Iterable[Traces] = (),
    ) -> None:
        journal, orders = self._journal, known + new
        left, times = after_cuts(journal.contents, orders, copies.values(), set(unread)), orders.missed_by(known.ids)
        self.records.save_unsent(order for order in new if order.id in own)
        with journal.writing():
            renew_ids(journal, times)
            recorded = journal.select("n <= ? ORDER BY n", reached)
            changes = [(old, left[name_of(old.id)]) for old in recorded if old[:5] != left[name_of(old.id)][:5]]
            replace_versions(journal, changes)
            self.records.add(new, own, traces)
            state = json.loads(journal.get(_UNFINISHED) or "{}")
            uncut = sorted({*state.get("uncut", ()), *(name_of(old.id) for old, _ in changes)})
            journal.set(_UNFINISHED, json.dumps({"reached": state.get("reached", reached), "uncut": uncut}))
            journal.set("sweep", 1)
        journal.make_durable()

    def _finish(self) -> None:
        journal = self._journal
        for _ in range(_PASSES):
            self._cut_new_versions()
            self._remove_old_names()
            self._checkout.settle()
            if not self._cut_new_versions():
                break
        else:
            raise RemefsError("an erase is not finished: something keeps writing what it erases; stop that")
        for path in journal.paths(_STALE_FILES):
            if path in self._checkout.blocked and not any(is_unknown(head.digest) for head in journal.heads(path)):
                raise RemefsError(f"an erase is not finished: {self._checkout.blocked[path]}")
        self._vault.displaced.clear()
        for clean in self.afterwards:
            clean()
        if journal.get("vault") is None and not journal.forgotten:
            self.forget_traces()
        with journal.writing():
            journal.set("litter", 1)
            journal.rows("DELETE FROM meta WHERE key = ?", _UNFINISHED)
        self.clear_litter()
        journal.make_durable()

    def _cut_new_versions(self) -> bool:
        """Until a file is rewritten it holds the words, and so does any version that is made of it."""
        journal = self._journal
        self._recorder.flush()
        state = json.loads(journal.get(_UNFINISHED))
        if not journal.value("SELECT 1 FROM versions WHERE n > ?", state["reached"]):
            return False
        known, copies, reached = self._snapshot()
        uncut, traces, cuts = set(state["uncut"]), self.records.traces(), {}
        for version in journal.select("n > ? AND n <= ? ORDER BY n", state["reached"], reached):
            if uncut.isdisjoint(map(name_of, sources_of(version))) or not journal.value(
                "SELECT own FROM versions WHERE id = ?", version.id
            ):
                continue
            uncut.add(name := name_of(version.id))
            data = journal.contents.read(version.digest) if version.digest else b""
            cut = cut_by_traces(traces, version.path, version.digest or "", data, anywhere=bool(version.link))
            if cut != NOTHING:
                cuts[name] = cut
        sequel = Sequel(journal.contents, known)
        sequel.add(cuts, copies)
        with journal.writing():
            journal.set(_UNFINISHED, json.dumps({"reached": reached, "uncut": sorted(uncut)}))
            if sequel.order.cuts:
                self._begin_with(sequel, known, [], copies, reached)
        return bool(sequel.order.cuts)

    def _remove_old_names(self) -> None:
        """Of the files whose history has moved to another path."""
        journal = self._journal
        for path in journal.paths(_STALE_FILES):
            with journal.lock:
                if not journal.heads(path):
                    seen = self._installer.look(path)
                    self._recorder.record(path)
                    if not journal.heads(path):
                        self._installer.install(path, None, seen)
                        journal.rows("DELETE FROM files WHERE path = ?", os.fsencode(path))


def _beyond_proof(order: Order, old: Mapping[str, Copy]) -> set[str]:
    """Once the old segments have been deleted, only a plain edit can be shown to hold nothing of them."""
    if old.keys() >= set(order.sent):
        return set()
    return {
        name
        for name, (version, _) in old.items()
        if not version.parents or version.kind == Kind.CARRIED or is_derived(version.path) or is_private(version.path)
    }
