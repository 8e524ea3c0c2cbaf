"""The cheap reranker: a weighted sum of signals, then a second look with the best passages known.

A score is the logarithm of how likely a passage is to be the evidence. `scripts/ranking` fits the weights.
"""

import tomllib
from dataclasses import dataclass
from importlib.resources import files

import numpy as np

from remefs.models.embedder import Vectors
from remefs.search.bridges import shared_names
from remefs.search.pagerank import PageRank
from remefs.search.pool import Mask, Pool, Scores
from remefs.search.question import Question
from remefs.search.signals import Signals, Words
from remefs.search.subjects import shared_subjects

Weights = dict[str, float]
_TABLE: dict[str, dict[str, list[float]]] = tomllib.loads(
    files(__package__).joinpath("weights.toml").read_text("utf-8")
)
CHANNEL = {signal: channel for channel, signals in _TABLE.items() for signal in signals}
WEIGHTS: tuple[Weights, Weights] = tuple(  # type: ignore[assignment]
    {signal: pair[n] for signals in _TABLE.values() for signal, pair in signals.items()} for n in (0, 1)
)
"""Without vectors, and with."""
_EXAMPLES = 6
_RRF_K, _RRF_SCALE = 10, 60


@dataclass(frozen=True, slots=True)
class Evidence:
    """All that the first look found for one question."""

    question: Question
    words: Words
    signals: Signals
    related: Mask
    """Passages that have anything to do with it."""
    vector: Vectors | None
    similarity: Scores | None


def total(signals: Signals, weights: Weights) -> Scores:
    return np.asarray(np.array([weights[name] for name in signals]) @ np.array(list(signals.values())))


def chances(scores: Scores) -> Scores:
    odds = np.exp(scores - scores.max())
    return np.asarray(odds / odds.sum())


def second_look(pool: Pool, evidence: Evidence, walk: PageRank, hops: int, first: Scores) -> Signals:
    """Signals that depend on which passages came first."""
    signals: Signals = {}
    likely = chances(first)
    if hops:
        signals |= (shared_subjects if evidence.question.unspaced else shared_names)(
            pool, likely, evidence.question, evidence.words
        )
    if walk:
        forward, back = walk.spread(likely, hops)
        signals |= {"linked from": forward**0.5, "links to": back**0.5}
    if evidence.question.asks_list:
        if evidence.vector is not None:
            signals["list: like the best"] = _like_the_best(pool.vectors(len(evidence.vector)), likely)
        signals |= {"list: flatter": first - first.max(), "list: a note each": first - pool.best_of_note(first)}
    return signals


def _like_the_best(vectors: Vectors, likely: Scores) -> Scores:
    """The other items of a list are told in words like those of the ones found, more than like the question's."""
    best = np.argsort(-likely)[:_EXAMPLES]
    shares = likely[best] ** 0.5
    direction = (shares @ (vectors[best] - vectors.mean(axis=0))).astype(np.float32)
    alike = np.einsum("ij,j->i", vectors, direction / max(float(np.linalg.norm(direction)), 1e-9)).astype(np.float64)
    alike[best] = np.sort(alike)[-min(len(alike), _EXAMPLES + 1)]
    return np.asarray(alike)


def reciprocal_ranks(signals: Signals, weights: Weights) -> Signals:
    """Reciprocal rank fusion, in place of the weights: one vote for each channel. Scaled to look like a score."""
    votes = {}
    for channel in {CHANNEL[name] for name in signals} - {"kind"}:
        names = [name for name in signals if CHANNEL[name] == channel]
        values = total({name: signals[name] for name in names}, weights)
        rank = np.sort(-values).searchsorted(-values)
        votes[channel] = _RRF_SCALE * (values > values.min()) / (_RRF_K + 1 + rank)
    return votes


def by_channel(signals: Signals, weights: Weights) -> Signals:
    added: Signals = {}
    for name, values in signals.items():
        added[CHANNEL[name]] = added.get(CHANNEL[name], 0) + weights[name] * values
    return added
