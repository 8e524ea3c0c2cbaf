"""Start an erase here, follow other replicas' erases, and bring what was written before them up to date."""

import contextlib
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager

from remefs.journal.checkout import Checkout
from remefs.journal.erase.applier import Applier
from remefs.journal.erase.derive import derive, follow_renames
from remefs.journal.erase.erasure import Erasure
from remefs.journal.erase.issue import issue
from remefs.journal.erase.keys import WordHashes
from remefs.journal.erase.legacy import catch_up
from remefs.journal.erase.lines import is_derived
from remefs.journal.erase.order import NOTHING, Copy, EraseOrder
from remefs.journal.erase.phrase import forms_of
from remefs.journal.erase.records import Records
from remefs.journal.erase.rewrite import after_cuts
from remefs.journal.erase.sequel import Sequel
from remefs.journal.erase.spread import Spread
from remefs.journal.journal import Journal
from remefs.journal.recorder import Recorder
from remefs.journal.versions import Kind, Version, is_unknown, name_of
from remefs.layout import SPACES, is_private, split_base
from remefs.spaces import ROOT, Space
from remefs.vault.vault import Vault


class Eraser:
    """Plans erases and carries them out. Hold the archive's `taking_in` for all that writes."""

    def __init__(self, vault: Vault, journal: Journal, recorder: Recorder, checkout: Checkout) -> None:
        self._spaces_on = vault.spaces_on
        self._journal = journal
        self._recorder = recorder
        self.records = Records(journal)
        self.applier = Applier(vault, journal, recorder, checkout, self.records)
        self.hashes = WordHashes()
        self.hush: Callable[[], AbstractContextManager[object]] = contextlib.nullcontext
        """Keeps out whatever may have read the words and could write them back. It may raise `RemefsError`."""
        self.beforehand: list[Callable[[Erasure], None]] = []
        """Each cleans something that has no history. They come first, since the words are not kept for later."""

    @property
    def unfinished(self) -> bool:
        return self.applier.unfinished

    def aim(self, path: str | None, text: str | None, only: Space = ROOT) -> Erasure:
        """All that an erase of a path or a phrase is after. A phrase goes `only` from that space and its children."""
        self._recorder.flush(SPACES)
        erasure, versions = Erasure(spaces_on=self._spaces_on, only=only), self._journal.select("1 ORDER BY n")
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
            known, copies, reached = self.applier.snapshot()
            order, traces = issue(self._journal.contents, erasure, list(copies.values()), known)
            sent = self._journal.rows("SELECT id FROM versions WHERE segment IS NOT NULL")
            order.sent = [name for (version,) in sent if order.cuts.get(name := name_of(version), NOTHING) != NOTHING]
            self._clean(erasure)
            self.applier.begin(known, [order], copies, reached, unread=order.unread, own={order.id: traces})
            self.applier.finish()

    def receive(self, orders: Sequence[EraseOrder], published: Collection[str], erased: Mapping[str, Copy]) -> None:
        """Other replicas' orders. If any is of format 1, `erased` are the versions as it left them."""
        journal = self._journal
        with self.hush():
            known, copies, reached = self.applier.snapshot()
            if erased:
                copies = catch_up(journal.contents, copies, erased, self.hashes)
            sequel = Sequel(journal.contents, known + orders)
            for order in (order for order in orders if not order.legacy):
                lacking = {name: copy for name, copy in copies.items() if order.id not in copy.applied}
                held = [version for version in journal.footprints.all() if name_of(version) in order.locks]
                spread = Spread(journal.contents, sequel.orders, order, lacking, held)
                spread.follow_descent(self._orphans(held, copies))
                if not order.sequel:
                    spread.follow_links(self.hashes, spaces_on=self._spaces_on)
                    self._clean(spread.erasure)
                sequel.take(spread, lacking)
            self.records.lock_again(published, copies, sum(not order.legacy for order in orders))
            self.applier.begin_with(sequel, known, orders, copies, reached)
            self.applier.finish()

    def bring_up_to_date(self, late: Sequence[Copy], context: Sequence[Copy]) -> list[Version]:
        """Versions from segments that were written before some erase, as they are after all of them.

        `context` are more such, which are not wanted. Any that is left out is sent again by the replica that made it.
        """
        journal, known = self._journal, self.records.orders()
        wanted = {copy.name: copy for copy in late if self.lacks(copy)}
        everything = [*wanted.values(), *late, *context]
        if any(known.by_id[order].legacy for copy in wanted.values() for order in known.ids - copy.applied):
            stale = {copy.name: copy for copy in reversed(everything)}
            erased = {
                name: copy for name, copy in self.applier.snapshot()[1].items() if name in stale and name not in wanted
            }
            everything = list(catch_up(journal.contents, stale, erased, self.hashes).values())
            wanted = {copy.name: copy for copy in everything if copy.name in wanted}
        sequel = Sequel(journal.contents, known)
        for order in (order for order in known.by_id.values() if not order.legacy):
            lacking = {copy.name: copy for copy in reversed(everything) if order.id not in copy.applied}
            spread = Spread(journal.contents, known, order, lacking, own=self.records.traces_of(order.id))
            if not wanted.keys().isdisjoint(lacking):
                spread.follow_descent()
                if not order.sequel:
                    spread.follow_links(self.hashes, spaces_on=self._spaces_on)
            unsure = spread.unsure | _beyond_proof(order, lacking)
            wanted = {name: copy for name, copy in wanted.items() if name not in unsure}
            sequel.take(spread, {name: copy for name, copy in lacking.items() if name in wanted})
        if sequel.order.cuts:
            with self.hush():
                _, copies, reached = self.applier.snapshot()
                left = after_cuts(journal.contents, known + [sequel.seal()], wanted.values(), sequel.unread)
                self.applier.begin_with(sequel, known, [], copies, reached)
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
                self.applier.finish()

    def _orphans(self, held: list[str], copies: Mapping[str, Copy]) -> set[str]:
        """What was recorded after the journal was lost, if the files had held erased versions until then."""
        if not (lost := self._journal.footprints.forgotten.intersection(map(name_of, held))):
            return set()
        unsent = self._journal.select("segment IS NULL")
        return {name_of(v.id) for v in unsent if not v.parents or not lost <= copies.keys()}

    def _clean(self, erasure: Erasure) -> None:
        for clean in self.beforehand:
            clean(erasure)


def _beyond_proof(order: EraseOrder, old: Mapping[str, Copy]) -> set[str]:
    """Once the old segments have been deleted, only a plain edit can be shown to hold nothing of them."""
    if old.keys() >= set(order.sent):
        return set()
    return {
        name
        for name, (version, _) in old.items()
        if not version.parents
        or version.kind == Kind.CARRIED
        or is_derived(split_base(version.path)[1])
        or is_private(version.path)
    }
