"""The trained parts for one embedding model, and the arithmetic that applies them."""

from collections.abc import Mapping
from importlib.resources import files

import numpy as np

from remefs.models.embedder import Vectors
from remefs.nlp.learned import features
from remefs.nlp.learned.features import BUCKETS, Features, Reading
from remefs.nlp.learned.parsing import Parsed

KINDS = ("identity", "health", "rule", "preference", "fact", "event", "plan", "lesson")
ATTRIBUTES = tuple("- home employer job shift name age partner car phone diet school commute device".split())
EFFECTS = ("both", "replaces", "ends", "done", "same")


class Heads:
    """`weights` has a matrix for each linear head, whose last row is the bias, and the layers of one small network."""

    def __init__(self, weights: Mapping[str, Vectors]) -> None:
        self._weights = weights

    @classmethod
    def shipped(cls, name: str) -> "Heads":
        with files(__package__).joinpath(f"{name}.npz").open("rb") as file, np.load(file) as arrays:
            return cls({key: arrays[key].astype(np.float32) for key in arrays})

    def read(self, parsed: Parsed) -> Reading:
        seen = features.of_sentence(parsed)
        keep, kinds, attributes = (self._linear(name, seen) for name in ("keep", "kind", "attribute"))
        return Reading(parsed, float(keep[1]), _softmax(kinds), _softmax(attributes))

    def effects(self, earlier: Reading, later: Reading) -> Vectors:
        """How likely each of `EFFECTS` is."""
        worded = self._linear("wording", features.phrases_of_pair(earlier.parsed, later.parsed))
        given = np.concatenate([features.measures_of_pair(earlier, later), worded, [1]], dtype=np.float32)
        hidden = np.maximum(given @ self._weights["hidden"], 0)
        return _softmax(hidden @ self._weights["output"][:-1] + self._weights["output"][-1])

    def _linear(self, name: str, seen: Features) -> Vectors:
        weights = self._weights[name]
        scores: Vectors = seen.values @ weights[seen.buckets] + seen.dense @ weights[BUCKETS:-1] + weights[-1]
        return scores


def key_of(reading: Reading) -> Vectors:
    """Statements whose keys have a large product are worth comparing. Rivals may share an attribute and no word."""
    return np.concatenate([reading.parsed.vector, 0.8 * reading.attributes[1:]])


def _softmax(scores: Vectors) -> Vectors:
    raised: Vectors = np.exp(scores - scores.max())
    return raised / float(raised.sum())
