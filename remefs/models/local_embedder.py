"""Embeddings from a model that runs on this machine."""

import numpy as np

from remefs.models.embedder import Vectors, unit
from remefs.models.encoder import Encoder

_ENGLISH_BERT_VOCABULARY = range(30_000, 31_000)


class LocalEmbedder:
    def __init__(self, model: str, download: bool) -> None:
        self._encoder = Encoder(model, download)
        self.name = model
        self.identity = self._encoder.digest
        self.english_only = self._encoder.vocabulary_size in _ENGLISH_BERT_VOCABULARY

    def embed_passages(self, texts: list[str]) -> Vectors:
        return np.stack([self.embed_question(text) for text in texts])

    def embed_question(self, text: str) -> Vectors:
        tokens = self._encoder.run(text)
        return unit(tokens.mean(axis=0) if tokens.ndim == 2 else tokens)
