"""Apply orders to the journal and the files.

The versions change in one transaction, and the files follow as they do after a sync. So a start finishes what a crash
left.
"""

import hashlib
import json
import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

from remefs.errors import RemefsError
from remefs.journal.checkout import Checkout
from remefs.journal.erase.issue import sources_of
from remefs.journal.erase.order import NOTHING, Copy, EraseOrder, Orders
from remefs.journal.erase.records import Records
from remefs.journal.erase.rewrite import after_cuts, renew_ids, replace_versions
from remefs.journal.erase.sequel import Sequel
from remefs.journal.erase.spread import cut_by_traces
from remefs.journal.erase.traces import Traces
from remefs.journal.journal import Journal
from remefs.journal.recorder import Recorder
from remefs.journal.versions import is_unknown, name_of, spent
from remefs.vault.installer import Installer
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


class Applier:
    def __init__(
        self, vault: Vault, journal: Journal, recorder: Recorder, checkout: Checkout, records: Records
    ) -> None:
        self._vault = vault
        self._installer = Installer(vault)
        self._journal = journal
        self._recorder = recorder
        self._checkout = checkout
        self._records = records
        self.afterwards: list[Callable[[], None]] = []
        """Each drops what was made of the old files. After a crash it is called again."""

    @property
    def unfinished(self) -> bool:
        return self._journal.get(_UNFINISHED) is not None

    def snapshot(self) -> tuple[Orders, dict[str, Copy], int]:
        """The orders, every version, and the number of the last."""
        journal, known = self._journal, self._records.orders()
        self._recorder.flush()
        with journal.lock:
            versions, reached = journal.select("1 ORDER BY n"), journal.value("SELECT max(n) FROM versions")
        return known, {name_of(version.id): Copy(version, known.ids) for version in versions}, reached or 0

    def begin_with(
        self, sequel: Sequel, known: Orders, orders: Sequence[EraseOrder], copies: Mapping[str, Copy], reached: int
    ) -> None:
        own = {sequel.order.id: sequel.own_traces} if sequel.order.cuts else {}
        new = [*orders, sequel.seal()] if own else orders
        self.begin(known, new, copies, reached, unread=sequel.unread, own=own, traces=sequel.traces)

    def begin(
        self,
        known: Orders,
        new: Sequence[EraseOrder],
        copies: Mapping[str, Copy],
        reached: int,
        *,
        unread: Collection[str],
        own: Mapping[str, Traces],
        traces: Iterable[Traces] = (),
    ) -> None:
        journal, orders = self._journal, known + new
        left, times = after_cuts(journal.contents, orders, copies.values(), set(unread)), orders.missed_by(known.ids)
        self._records.save_unsent(order for order in new if order.id in own)
        with journal.writing():
            renew_ids(journal, times)
            recorded = journal.select("n <= ? ORDER BY n", reached)
            changes = [(old, left[name_of(old.id)]) for old in recorded if old[:5] != left[name_of(old.id)][:5]]
            replace_versions(journal, changes)
            self._records.add(new, own, traces)
            state = json.loads(journal.get(_UNFINISHED) or "{}")
            uncut = sorted({*state.get("uncut", ()), *(name_of(old.id) for old, _ in changes)})
            journal.set(_UNFINISHED, json.dumps({"reached": state.get("reached", reached), "uncut": uncut}))
            journal.set("sweep", 1)
        journal.make_durable()

    def finish(self) -> None:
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
        if journal.get("vault") is None and not journal.footprints.forgotten:
            self.forget_traces()
        with journal.writing():
            journal.set("litter", 1)
            journal.rows("DELETE FROM meta WHERE key = ?", _UNFINISHED)
        self.clear_litter()
        journal.make_durable()

    def clear_litter(self) -> None:
        """Drop the contents that no version names any more, and the free pages and log that still hold them."""
        journal = self._journal
        if journal.get("litter"):
            with self._recorder.paused():
                journal.contents.note_loss()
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
            self._records.drop_traces()
            journal.set("litter", 1)

    def _cut_new_versions(self) -> bool:
        """Until a file is rewritten it holds the words, and so does any version that is made of it."""
        journal = self._journal
        self._recorder.flush()
        state = json.loads(journal.get(_UNFINISHED))
        if not journal.value("SELECT 1 FROM versions WHERE n > ?", state["reached"]):
            return False
        known, copies, reached = self.snapshot()
        uncut, traces, cuts = set(state["uncut"]), self._records.traces(), {}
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
                self.begin_with(sequel, known, [], copies, reached)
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
