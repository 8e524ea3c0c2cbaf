"""The blocks of a scope that are nearest in meaning to a question."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from remefs.errors import ModelUnavailable
from remefs.index import blocks as layout
from remefs.index.scope import Scope
from remefs.index.store import Store
from remefs.index.vector_table import VectorTable
from remefs.index.vectors import LoadedModel
from remefs.models.embedder import Vectors
from remefs.search import loops

_Rated = tuple[float, int, int]
_SCANNED = 1000
"""Blocks. A scope of no more is compared with the question exactly, and a larger one in slices of this size."""
_BREADTHS = (2, 8, 32, 128)
_COPIES = 8
"""Of one text, so that its copies do not take every place."""


class Similar:
    def __init__(self, store: Store, table: VectorTable, model: LoadedModel) -> None:
        self._store = store
        self._table = table
        self._model = model

    def blocks(self, vector: Vectors, limit: int, scope: Scope, required: Sequence[str] = ()) -> list[int]:
        """About `limit` of those in the scope, nearest first. They have all the `required` terms."""
        if scope.whole and not required:
            return self._table.blocks(self._model.nearest.search(vector, limit), _COPIES)
        with self._store.lock:
            is_large = self._store.keywords.count(scope, required) > _SCANNED
        # The graph knows no scopes. It is asked for ever more, until enough of what it names is inside.
        for breadth in _BREADTHS if is_large else ():
            near = self._model.nearest.search(vector, breadth * limit)
            rated = self._rated(vector, scope, required, self._table.blocks(near))
            if rated and breadth * len({group for _, _, group in rated}) >= len(near):
                return _best(rated, limit)
        return _best(self._rated(vector, scope, required, None), limit)

    def _rated(self, vector: Vectors, scope: Scope, required: Sequence[str], among: list[int] | None) -> list[_Rated]:
        """For each block with a passage inside the scope's dates: its best similarity, its id and its group."""
        with self._store.lock:
            blocks = self._store.keywords.within(scope, required, among)
        rated = []
        for start in range(0, len(blocks), _SCANNED):
            if not (found := self._table.of_blocks(blocks[start : start + _SCANNED])):
                continue
            ids, groups, packed_rows, data = zip(*found, strict=True)
            rows = layout.as_rows(b"".join(packed_rows))
            days = rows[rows[:, layout.START_LINE] > 0, layout.DAY]
            if sum(map(len, data)) != len(days) * (len(vector) + 4):
                raise ModelUnavailable("the model's vectors changed size")
            similarity = loops.products(b"".join(data), np.ascontiguousarray(vector, np.float32))
            similarity[(days < scope.since.toordinal()) | (days > scope.until.toordinal())] = 0
            starts = np.cumsum([0, *(len(each) // (len(vector) + 4) for each in data[:-1])])
            best = np.maximum.reduceat(similarity, starts).tolist()
            rated += [entry for entry in zip(best, ids, groups, strict=True) if entry[0] > 0]
        return rated


def _best(rated: list[_Rated], limit: int) -> list[int]:
    copies, blocks = Counter[int](), []
    for _, block, group in sorted(rated, reverse=True):
        copies[group] += 1
        if len(copies) > limit:
            break
        if copies[group] <= _COPIES:
            blocks.append(block)
    return blocks
