"""Where a replica keeps the orders that it has applied, and the traces that it still needs."""

import contextlib
import json
from collections.abc import Collection, Iterable, Mapping

from remefs.journal.erase.order import Copy, EraseOrder, Orders
from remefs.journal.erase.traces import Traces
from remefs.journal.journal import Journal
from remefs.journal.versions import renewed
from remefs.vault.home import write_state


class Records:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._unsent = journal.file.with_name("erasures")

    def orders(self) -> Orders:
        return Orders(
            EraseOrder.decode(*row) for row in self._journal.rows("SELECT id, record FROM erasures ORDER BY rowid")
        )

    def encoded(self, order: str) -> bytes:
        return str(self._journal.value("SELECT record FROM erasures WHERE id = ?", order)).encode()

    def add(self, orders: Iterable[EraseOrder], own: Mapping[str, Traces], traces: Iterable[Traces]) -> None:
        for order in orders:
            self._journal.rows("INSERT INTO erasures VALUES (?, ?)", order.id, order.encode())
        for name, its_traces in own.items():
            self.keep_traces([its_traces], name)
        # An empty one stands for the old segments, which every erase leaves in the bucket.
        self.keep_traces([*traces, Traces()])

    def save_unsent(self, orders: Iterable[EraseOrder]) -> None:
        """Beside the journal, so that the bucket is cleaned even if that is lost first."""
        for order in orders:
            self._unsent.mkdir(0o700, exist_ok=True)
            write_state(self._unsent / f"{order.id}.json", order.encode())

    def unsent(self, known: Collection[str]) -> list[EraseOrder]:
        """Those that the journal has lost, or that a crash kept from it."""
        found = []
        for file in sorted(self._unsent.glob(f"{'[0-9a-f]' * 16}.json")):
            with contextlib.suppress(ValueError):
                if file.stem not in known:
                    found.append(EraseOrder.decode(file.stem, file.read_bytes()))
        return found

    def note_sent(self, orders: Collection[str]) -> None:
        for file in self._unsent.glob("*.json"):
            if file.stem in orders:
                file.unlink()

    def lock_again(self, published: Collection[str], copies: Mapping[str, Copy], coming: int) -> None:
        """Other replicas have applied `coming` orders ahead of this one's unsent ones, and have other ids by now."""
        sql = "SELECT e.id, e.record, secret, t.record FROM erasures AS e JOIN traces AS t ON t.erasure = e.id"
        for name, record, secret, traces in self._journal.rows(sql) if coming else ():
            if name not in published:
                order = EraseOrder.decode(name, record)
                ids = (renewed(copies[version].version.id, coming - 1) for version in order.locks if version in copies)
                order.locks = Traces.decode(secret, json.loads(traces)).locks(ids)
                order.before = self._journal.value("SELECT count(*) FROM erasures") + coming
                self.save_unsent([order])
                self._journal.rows("UPDATE erasures SET record = ? WHERE id = ?", order.encode(), name)

    def traces(self) -> list[Traces]:
        rows = self._journal.rows("SELECT secret, record FROM traces ORDER BY rowid")
        return [Traces.decode(secret, json.loads(record)) for secret, record in rows]

    def traces_of(self, order: str) -> Traces | None:
        """If it is this replica's, and they are still kept."""
        rows = self._journal.rows("SELECT secret, record FROM traces WHERE erasure = ?", order)
        return next((Traces.decode(secret, json.loads(record)) for secret, record in rows), None)

    def keep_traces(self, traces: Iterable[Traces], order: str | None = None) -> None:
        for one in traces:
            self._journal.rows(
                "INSERT OR IGNORE INTO traces VALUES (?, ?, ?)", one.secret, json.dumps(one.encode()), order
            )

    def drop_traces(self) -> None:
        self._journal.rows("DELETE FROM traces")
