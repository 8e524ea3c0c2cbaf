"""Embeddings from a model that runs on this machine."""

import threading
import weakref

import numpy as np

from remefs.models.embedder import Vectors, unit
from remefs.models.encoder import Encoder
from remefs.patterns import regex

_LATIN = regex("[A-Za-z]")
_OTHER_SCRIPT = regex("[\u0370-\u1dff\u3040-\ud7af]")
_ENGLISH_BERT_VOCABULARY = range(30_000, 31_000)


class LocalEmbedder:
    def __init__(self, model: str, download: bool) -> None:
        self.encoder = Encoder(model, download)
        self.name = model
        self.identity = self.encoder.digest
        self.english_only = self.encoder.vocabulary.size in _ENGLISH_BERT_VOCABULARY
        self._nowhere = np.zeros_like(self.embed_question("."))

    def embed_passages(self, texts: list[str]) -> Vectors:
        # To an English model all other scripts look alike, so such a passage gets no direction at all.
        return np.stack([self._nowhere if self._cannot_read(text) else self.embed_question(text) for text in texts])

    def embed_question(self, text: str) -> Vectors:
        tokens = self.encoder.run(text)
        return unit(tokens.mean(axis=0) if tokens.ndim == 2 else tokens)

    def _cannot_read(self, text: str) -> bool:
        doubtful = self.english_only and not text.isascii()
        return doubtful and 2 * len(_OTHER_SCRIPT.findall(text)) > len(_LATIN.findall(text))


_loaded = weakref.WeakValueDictionary[str, LocalEmbedder]()
_loading = threading.Lock()


def shared_embedder(model: str, download: bool) -> LocalEmbedder:
    """The vaults of one process, such as a server's tenants, hold one copy of a model between them."""
    if known := _loaded.get(model):
        return known
    if download:  # Nobody is made to wait for a download.
        return _loaded.setdefault(model, LocalEmbedder(model, download))
    with _loading:
        return _loaded.get(model) or _loaded.setdefault(model, LocalEmbedder(model, download))
