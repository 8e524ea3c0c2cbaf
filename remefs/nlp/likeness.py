"""Tell, by meaning, whether a case is like those that a person refused or like those that they let stand."""

import contextlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from remefs.errors import ModelUnavailable
from remefs.models.embedder import DEFAULT_MODEL, MULTILINGUAL_MODEL, Embedder, Vectors, unit
from remefs.nlp.wording import without_dates, without_speaker
from remefs.patterns import regex

Texts = tuple[str, ...]
"""A statement, or an earlier and a later one."""
NOT_LATIN = regex("[\u0370-\u1dff\u3040-\ud7af]{2}")
_RIDGE, _SOFTNESS, _COST_OF_A_MISTAKE = 0.3, 0.04, 1.5
_CUTS = np.linspace(0.3, 0.7, 17)


class Example(NamedTuple):
    texts: Texts
    refused: bool


class Meanings:
    """Vectors from the local embedding models. It loads one when first asked, and downloads none."""

    def __init__(self, embeddings: str) -> None:
        """`embeddings` is the setting."""
        self._setting = embeddings
        self._loaded: dict[str, Embedder] = {}

    def model_for(self, texts: Texts) -> str:
        wide = self._setting == "multilingual" or any(map(NOT_LATIN.search, texts))
        return MULTILINGUAL_MODEL if wide else DEFAULT_MODEL

    def can_read(self, texts: Texts) -> bool:
        if (model := self.model_for(texts)) not in self._loaded and self._setting != "off":
            from remefs.models.local_embedder import shared_embedder  # ONNX Runtime is slow to import.

            with contextlib.suppress(ModelUnavailable):
                self._loaded[model] = shared_embedder(model, download=False)
        return model in self._loaded

    def of(self, texts: Texts) -> Vectors:
        """Ask `can_read` first."""
        embed = self._loaded[self.model_for(texts)].embed_question
        return unit(np.concatenate([embed(without_dates(without_speaker(text))) for text in texts]))


class Likeness:
    """Kernel ridge regression from vectors to 1 for refused and 0 for the rest. What is like neither scores low."""

    def __init__(self, vectors: Vectors, refused: Sequence[bool]) -> None:
        self._vectors, labels = vectors, np.array(refused, float)
        inverse = np.linalg.inv(self._kernel(vectors) + _RIDGE * np.eye(len(labels)))
        self._weights = inverse @ labels
        # The cut is set by the score that each example would have got had it been left out.
        unseen = labels - self._weights / np.diag(inverse)
        above = 1 / (1 + np.exp((_CUTS[:, None] - unseen) / _SOFTNESS))
        self._cut = _CUTS[np.argmax(above @ np.where(labels, 1, -_COST_OF_A_MISTAKE))]

    def refuses(self, vector: Vectors) -> bool:
        return bool(self._kernel(vector) @ self._weights > self._cut)

    def _kernel(self, vectors: Vectors) -> Vectors:
        alike: Vectors = np.exp(vectors @ self._vectors.T - 1)
        return alike
