"""What the index needs of an embedding model, and which one the settings ask for."""

from collections.abc import Callable
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from remefs.models.endpoint import Endpoint

Vectors = NDArray[np.float32]
DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
_BY_NAME = {"on": DEFAULT_MODEL, "multilingual": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"}


class Embedder(Protocol):
    """Both methods give unit vectors, and raise `ModelUnavailable` when they cannot."""

    name: str
    identity: str
    """Differs whenever two models' vectors must not be mixed."""
    english_only: bool

    def embed_passages(self, texts: list[str]) -> Vectors: ...

    def embed_question(self, text: str) -> Vectors: ...


EmbedderLoader = Callable[[bool], Embedder]
"""Loads the model. The argument says whether it may be downloaded."""


def choose_embedder(setting: str) -> EmbedderLoader | None:
    """Nothing is imported or fetched until the result is called."""
    if setting == "off":
        return None
    endpoint = Endpoint.from_environment("EMBEDDING") if setting == "on" else None

    def load(download: bool) -> Embedder:
        if endpoint:
            from remefs.models.remote_embedder import RemoteEmbedder

            return RemoteEmbedder(endpoint)
        from remefs.models.local_embedder import shared_embedder

        return shared_embedder(_BY_NAME.get(setting, setting), download)

    return load


def unit(vectors: Vectors) -> Vectors:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12), np.float32)
