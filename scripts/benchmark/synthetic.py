"""Clustered unit vectors in a real index, since a model would take hours to make a million."""

import contextlib
import hashlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from remefs.errors import VaultBusy
from remefs.index.store import Store
from remefs.index.vector_table import VectorTable
from remefs.models.embedder import Vectors, unit
from remefs.vault.home import Home

from .corpus import PARAGRAPHS
from .system import BenchError, until

_TOPICS = 2000
_SLICE = 2000


class Cloud:
    """A passage lies near its block, and a block near its topic. As in a model's space, few directions dominate."""

    def __init__(self, size: int, seed: int) -> None:
        self._rng = np.random.default_rng(seed)
        self._spread = (np.arange(size, dtype=np.float32) + 10) ** -0.5
        self._topics = self._directions(_TOPICS)

    def group(self, passages: int) -> Vectors:
        block = self._topics[self._rng.integers(_TOPICS)] + self._directions(1)
        return unit(block + self._directions(passages))

    def near(self, vectors: Vectors) -> Vectors:
        """At a cosine of about 0.7 from each, as a question is from its answer."""
        return unit(vectors + self._directions(len(vectors)))

    def _directions(self, count: int) -> Vectors:
        return unit(self._rng.standard_normal((count, len(self._spread)), np.float32) * self._spread)


class Table:
    """The vectors of an index that no daemon has open, and that has met its model."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._table = VectorTable(store)
        if not (sample := store.catalog.get("sample")):
            raise BenchError("the model could not be loaded; see `remefs doctor`")
        self.size = len(sample) // 4

    def fill(self, count: int, seed: int) -> None:
        """Give every block its vectors, then add groups that belong to no block until there are `count`."""
        cloud, made = Cloud(self.size, seed), 0
        while waiting := self._table.next_unembedded():
            self._table.add(waiting[0], cloud.group(len(waiting[1])))
            made += len(waiting[1])
        for start in range(made, count, PARAGRAPHS + 1):
            digest, passages = hashlib.sha256(b"%d" % start).digest()[:16], min(PARAGRAPHS + 1, count - start)
            self._store.catalog.db.execute("INSERT INTO unembedded VALUES (?, 0, ?)", (digest, passages))
            self._table.add(digest, cloud.group(passages))

    def count(self) -> tuple[int, int]:
        """Vectors, and their groups."""
        total, groups = self._store.catalog.db.execute("SELECT sum(length(data)), count(*) FROM vectors").fetchone()
        return total // (self.size + 4), groups

    def questions(self, count: int, seed: int) -> Vectors:
        groups = np.random.default_rng(seed).choice(sorted(self._table.groups()), count).tolist()
        return Cloud(self.size, seed + 1).near(np.stack([self._table.read(group, self.size)[0] for group in groups]))

    def exactly_nearest(self, questions: Vectors, limit: int) -> list[set[int]]:
        """For each question, the groups of its `limit` nearest vectors, by comparing it with every one."""
        scores, owners = np.zeros((len(questions), 0), np.float32), np.zeros((len(questions), 0), np.int64)
        groups = sorted(self._table.groups())
        for start in range(0, len(groups), _SLICE):
            read = {group: self._table.read(group, self.size) for group in groups[start : start + _SLICE]}
            labels = np.repeat(list(read), [len(vectors) for vectors in read.values()])
            scores = np.hstack([scores, questions @ np.vstack(list(read.values())).T])
            owners = np.hstack([owners, np.broadcast_to(labels, (len(questions), len(labels)))])
            best = np.argpartition(-scores, limit - 1, axis=1)[:, :limit]
            scores, owners = np.take_along_axis(scores, best, 1), np.take_along_axis(owners, best, 1)
        return [set(row) for row in owners.tolist()]


@contextlib.contextmanager
def table_of(vault: Path) -> Iterator[Table]:
    """Takes the vault's lock first, since an index that a daemon still has open would pass for a damaged one."""
    home = Home(vault)

    def acquired() -> bool:
        with contextlib.suppress(VaultBusy):
            home.acquire()
            return True
        return False

    until(acquired, "the daemon to end")
    try:
        with contextlib.closing(Store(home.derived)) as store:
            yield Table(store)
    finally:
        home.release()
