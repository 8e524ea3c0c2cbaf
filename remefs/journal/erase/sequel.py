"""The order in which a replica tells the others what its own versions lose to their orders."""

from collections.abc import Mapping

from remefs.journal.contents import Contents
from remefs.journal.erase.issue import cut_lines, traces_of
from remefs.journal.erase.order import NOTHING, Copy, Cut, EraseOrder, Orders
from remefs.journal.erase.spread import Spread
from remefs.journal.erase.traces import Traces
from remefs.journal.versions import Version, renewed


class Sequel:
    def __init__(self, contents: Contents, orders: Orders) -> None:
        """`orders` are all that are applied before it."""
        self._contents = contents
        self._touched: list[tuple[Version, Cut]] = []
        self._keys: list[str] = []
        self.orders = orders
        self.order = EraseOrder(sequel=True, before=len(orders.ids))
        self.unread: set[str] = set()
        self.traces: list[Traces] = []
        """Of the orders that it follows."""
        self.own_traces = Traces()

    def take(self, spread: Spread, copies: Mapping[str, Copy]) -> None:
        self.add({name: cut for name, cut in spread.found.items() if name in copies}, copies)
        self.unread |= spread.unread
        self.traces += filter(None, spread.traces)

    def add(self, cuts: Mapping[str, Cut], copies: Mapping[str, Copy]) -> None:
        """Those that another replica has found already are left out."""
        for name, copy in copies.items():
            if name in cuts and not self.orders.covers(name, stored := self.orders.to_store(copy, cuts[name])):
                earlier = self.order.cuts.get(name)
                self.order.cuts[name] = earlier | stored if earlier and earlier != NOTHING else stored
                self._touched.append((copy.version, cuts[name]))
                self._keys.append(renewed(copy.version.id, self.orders.missed_by(copy.applied)))

    def seal(self) -> EraseOrder:
        if not self.order.locks:
            self.own_traces = traces_of(self._touched, cut_lines(self._contents, self._touched), lambda _: True)
            self.order.locks, self.order.traces = self.own_traces.locks(self._keys), self.own_traces.encode()
        return self.order
