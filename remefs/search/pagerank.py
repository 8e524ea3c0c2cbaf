"""Carry relevance along links and mentions: personalised PageRank from the best passages, cut off after some hops."""

import itertools
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from remefs.index.names import within_reach
from remefs.search.candidates import BlockLink
from remefs.search.pool import Pool, Scores

_DAMPING = 0.5
_HUB = 3
_NEAR_LINES = 2


class PageRank:
    """A walk over the ties between passages. Both ends of each are kept as pairs of a passage and its tie."""

    def __init__(self, pool: Pool, ties: list[BlockLink]) -> None:
        mentions = pool.mentioning({tie.name for tie in ties if tie.name})
        sources: list[Sequence[int]] = []
        targets: list[Sequence[int]] = []
        crowds = []
        for tie in ties:
            if not (note := pool.of_file(tie.target)):
                continue
            if tie.name:
                source = [p for p in mentions.get(tie.name, ()) if p not in note]
                source = [p for p in source if _can_mean(pool, p, note[0])] if pool.has_spaces else source
            else:
                source = pool.at(tie.source, tie.line, 0)
            if source and (target := pool.at(tie.target, tie.target_line, _NEAR_LINES) if tie.target_line else note):
                sources.append(source)
                targets.append(target)
                crowds.append(max(tie.crowd, len(set(map(pool.file.item, source)))))
        self._crowds = np.array(crowds, float)
        self._source, self._source_tie = _pairs(sources)
        self._target, self._target_tie = _pairs(targets)

    def __bool__(self) -> bool:
        return bool(len(self._crowds))

    def spread(self, likely: Scores, hops: int) -> tuple[Scores, Scores]:
        """What reaches each passage from those that lead to its note, and from the notes that it leads to."""
        source, target, size = self._source, self._target, len(likely)
        shares = np.bincount(source)[source] ** -0.5
        # What many notes lead to is a hub, and gets and gives less for each of them.
        not_a_hub = np.minimum(1, _HUB / self._crowds)
        reached_onward, reached_behind, relevance = np.zeros(size), np.zeros(size), likely
        for _ in range(hops):
            forward = np.bincount(self._source_tie, relevance[source] * shares) * not_a_hub
            back = np.bincount(self._target_tie, relevance[target]) / self._crowds
            onward = np.bincount(target, forward[self._target_tie], size)
            behind = np.bincount(source, back[self._source_tie], size)
            reached_onward += onward
            reached_behind += behind
            most = np.maximum(onward, behind)
            relevance = most * (_DAMPING / max(1, most.sum()))
        return np.minimum(reached_onward, 1), np.minimum(reached_behind, 1)


def _can_mean(pool: Pool, passage: int, titled: int) -> bool:
    first, last = within_reach(pool.base_of(passage))
    return first <= pool.base_of(titled) <= last


def _pairs(ends: list[Sequence[int]]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    passages = np.fromiter(itertools.chain.from_iterable(ends), np.intp)
    return passages, np.arange(len(ends)).repeat(np.array(list(map(len, ends)), np.intp))
