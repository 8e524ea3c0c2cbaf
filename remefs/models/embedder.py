"""What the index needs of an embedding model."""

from collections.abc import Callable
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]
DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


class Embedder(Protocol):
    """A model that turns text into unit vectors. Both methods raise `ModelUnavailable` when they cannot."""

    name: str
    identity: str
    """Differs whenever two models' vectors must not be mixed."""
    english_only: bool

    def embed_passages(self, texts: list[str]) -> Vectors: ...

    def embed_question(self, text: str) -> Vectors: ...


EmbedderLoader = Callable[[bool], Embedder]
"""Loads the model. The argument says whether it may be downloaded."""


def unit(vectors: Vectors) -> Vectors:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12), np.float32)
