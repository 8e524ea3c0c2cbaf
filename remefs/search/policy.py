"""What a vault has learned about searching it: what to keep at hand, what to retrieve, and what to filter out.

An empty policy is the defaults. `remefs.learn` makes the others.
"""

import functools
import itertools
from dataclasses import dataclass, field, replace

import numpy as np

from remefs.index import traits
from remefs.index.scope import folders_of
from remefs.search.pool import Pool, Scores
from remefs.search.question import Lexicon, Question
from remefs.search.ranking import WEIGHTS, Weights

TRAITS = ("always", "size", "spoken", "asks", "a name", "tells when", "first person", "opening")
PLACES = ("always", "share", "worth", "rank")
COLD = 4.0
"""What a passage that is not kept at hand loses. It is still found by a question whose words it all has."""
_BITS = np.array([traits.SPOKEN, traits.ASKS, traits.NAMES_ONE, traits.TELLS_WHEN, traits.FIRST_PERSON])[:, None]
_JARGON, _MOST_JARGON = 0.8, 6


@dataclass(frozen=True)
class Policy:
    keep: dict[str, float] = field(default_factory=dict)
    """By `TRAITS`: the odds, as a logarithm, that a passage is worth keeping at hand."""
    signals: dict[str, float] = field(default_factory=dict)
    """Added to the ranking's weights."""
    traits: dict[str, float] = field(default_factory=dict)
    folders: dict[str, float] = field(default_factory=dict)
    """These two are added to a passage's score."""
    cut: dict[str, float] = field(default_factory=dict)
    """By `PLACES`: the odds that a ranked passage is worth its room."""
    jargon: dict[str, list[str]] = field(default_factory=dict)
    """For a question's term, the terms that the vault has for it."""
    favoured: list[str] = field(default_factory=list)
    """Folders that get candidates of their own."""

    @functools.cached_property
    def weights(self) -> list[Weights]:
        return [{name: weight + self.signals.get(name, 0) for name, weight in each.items()} for each in WEIGHTS]

    @functools.cached_property
    def _heads(self) -> Scores:
        return np.array([[head.get(name, 0.0) for name in TRAITS] for head in (self.keep, self.traits)])

    def widened(self, question: Question, lexicon: Lexicon) -> Question:
        more = [
            term for asked in question.weights for term in self.jargon.get(asked, ()) if term not in question.weights
        ]
        if not (more := list(dict.fromkeys(more))[:_MOST_JARGON]):
            return question
        frequencies = [*question.frequencies, *map(lexicon.frequency, more)]
        weights = question.weights | dict.fromkeys(more, _JARGON)
        return replace(question, weights=weights, frequencies=frequencies, added=len(more))

    def added(self, pool: Pool, every_word: Scores) -> Scores | None:
        if not (self.keep or self.traits or self.folders):
            return None
        kept, added = self._heads @ traits_of(pool)
        if self.folders:
            of_blocks = [sum(self.folders.get(name, 0.0) for name in folders_of(block.path)) for block in pool.blocks]
            added += np.array(of_blocks)[pool.block]
        return np.asarray(added - COLD * (kept < 0) * (1 - every_word))

    def filtered(self, order: list[int], worth: dict[int, float], every_word: Scores) -> list[int]:
        """The best passage always stays, and so do those with every word of the question."""
        if not self.cut or len(order) < 2:
            return order
        values = np.log(np.maximum([worth[passage] for passage in order], 1e-12))
        stays = (places_of(values) @ np.array([self.cut.get(name, 0.0) for name in PLACES]) >= 0) | (
            every_word[order] > 0
        )
        return [order[0], *itertools.compress(order[1:], stays[1:].tolist())]


def traits_of(pool: Pool) -> Scores:
    """A row for each of `TRAITS`."""
    return np.vstack([np.ones(len(pool)), np.log(pool.size + 36) - 5, pool.traits & _BITS != 0, pool.opening])


def places_of(values: Scores) -> Scores:
    """For ranked values along the last axis, a further axis of `PLACES`. Each is about 0 where a cut is in doubt."""
    worth = np.maximum(values - values[..., :1], -20)
    share = worth - np.log(np.exp(worth).sum(axis=-1, keepdims=True))
    rank = np.broadcast_to(np.log(np.arange(1, values.shape[-1] + 1)), values.shape)
    return np.stack([np.ones(values.shape), (share + 6) / 2, (worth + 5) / 2, rank - 3], axis=-1)
