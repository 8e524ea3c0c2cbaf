"""The models that the classifier is built on, and what it tells apart. A change here needs `scripts/train`."""

from typing import NamedTuple

from remefs.models.embedder import DEFAULT_MODEL, MULTILINGUAL_MODEL


class Models(NamedTuple):
    """By their names on the hub."""

    classifier: str
    embedder: str


MODELS = {
    "english": Models("cross-encoder/nli-deberta-v3-xsmall", DEFAULT_MODEL),
    "multilingual": Models("MoritzLaurer/mDeBERTa-v3-base-mnli-xnli", MULTILINGUAL_MODEL),
}
KINDS = ("identity", "health", "rule", "preference", "fact", "event", "plan", "lesson")
"""Of a sentence that is worth keeping."""
EFFECTS = ("replaces", "ends", "done", "same")
"""Of a later statement on an earlier one."""
CLASSES = ("nothing", *KINDS, *EFFECTS)
"""A sentence is `nothing` if it is not worth keeping, and a pair if both statements hold."""
