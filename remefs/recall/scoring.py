"""Score the passages of a pool by keywords, by meaning and by date."""

from datetime import date

import numpy as np

from remefs.models.embedder import Vectors
from remefs.recall.pool import Pool, Scores

_SATURATION = 1.2
_USUAL_LENGTH = 35
_NEIGHBOURS = {1: 0.45, -1: 0.3, 2: 0.25, -2: 0.15}
"""What a term counts for in the passage so many places before. An answer follows its question."""
_LABEL = 1.5
_DAYS_LATER = 10


def keyword_scores(pool: Pool, weights: dict[str, float], frequencies: list[int], blocks: int) -> Scores:
    """BM25F over a passage, its neighbours and its label. `frequencies` counts each term's blocks."""
    own, label = pool.counts(weights)
    rarity = _rarity(pool, own + label, frequencies, blocks) * np.fromiter(weights.values(), float)
    own = own / (0.7 + 0.3 * pool.length / _USUAL_LENGTH)
    body = own + sum(weight * pool.shifted(own, by) for by, weight in _NEIGHBOURS.items())
    # A name alone speaks for the start of its note, not for every line of it.
    opening = np.where(body.any(axis=0), 1.0, 1 / (1 + pool.start_line / 20))
    counts = body + _LABEL * np.minimum(label, 1) * opening
    return np.asarray(rarity @ (counts / (counts + _SATURATION)))


def meaning_scores(pool: Pool, vector: Vectors, floor: float) -> tuple[Scores, Scores]:
    """A passage's own similarity, from 0 for unrelated text, and that with its neighbours'. NaN with no vector."""
    cosine, embedded = pool.similarity(vector)
    own = np.maximum(0, (cosine - floor) / (1 - floor)) * embedded
    around = np.maximum(pool.shifted(own, 1), pool.shifted(own, -1))
    return own, np.where(embedded, 0.7 * own + 0.3 * around, np.nan)


def date_scores(pool: Pool, days: tuple[date, date]) -> Scores:
    """1 on the days asked about, fading over the days after, when people tell of what happened."""
    late = pool.day - days[1].toordinal()
    return np.asarray((pool.day >= days[0].toordinal()) * np.clip(1 - late / _DAYS_LATER, 0, 1))


def _rarity(pool: Pool, counts: Scores, frequencies: list[int], blocks: int) -> Scores:
    """IDF among passages. The index counts blocks, and the pool shows how many passages that comes to."""
    present = counts > 0
    starts = np.flatnonzero(np.diff(pool.block, prepend=-1))
    in_blocks = np.logical_or.reduceat(present, starts, axis=1).sum(axis=1)
    passages = max(blocks, len(starts)) * len(pool) / len(starts)
    having = np.minimum(np.array(frequencies) * present.sum(axis=1) / np.maximum(in_blocks, 1), passages)
    return np.asarray(np.log(1 + (passages - having + 0.5) / (having + 0.5)))
