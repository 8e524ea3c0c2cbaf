"""Load a classifier and an embedding model when a sentence first needs them, and remember what they have read."""

import functools
import threading
import time
from pathlib import Path

import numpy as np

from remefs.errors import ModelUnavailable
from remefs.models.embedder import Vectors, unit
from remefs.nlp.learned import tokens
from remefs.nlp.learned.classes import CLASSES, MODELS

Likelihoods = dict[str, float]
"""Of each of `CLASSES`."""
_READINGS, _KEYS = 4096, 16384
_RETRY = 600


class SentenceReader:
    """The models for one language."""

    def __init__(self, name: str, download: bool) -> None:
        from remefs.models.encoder import Encoder  # ONNX Runtime is slow to import.
        from remefs.models.local_embedder import shared_embedder

        tuning = Path(__file__).with_name(f"{name}.npz")
        self._embedder = shared_embedder(MODELS[name].embedder, download)
        self._classifier = Encoder(MODELS[name].classifier, download, tuning)
        with np.load(tuning) as arrays:
            self._bend = [arrays[f"bend.{part}"].astype(np.float32) for part in ("down", "up")]
        self.read = functools.lru_cache(_READINGS)(self._read)
        self.key = functools.lru_cache(_KEYS)(self._key)

    def _read(self, *texts: str) -> Likelihoods:
        """Of a sentence, or of an earlier and a later statement."""
        ids = [self._classifier.vocabulary.encode(text)[0] for text in texts]
        given = tokens.of_pair(*ids) if len(ids) == 2 else tokens.of_sentence(*ids)
        return dict(zip(CLASSES, self._classifier.run_tokens(*given).tolist(), strict=True))

    def _key(self, text: str) -> Vectors:
        """Its embedding, bent so that it is near to those of the statements that would change it."""
        vector, (down, up) = self._embedder.embed_question(text), self._bend
        return unit(vector + vector @ down @ up)


class Readers:
    """The readers of one vault. Any thread may ask for one."""

    def __init__(self, *, download: bool) -> None:
        self._download = download
        self._loaded: dict[str, SentenceReader] = {}
        self._next_try: dict[str, float] = {}
        self._lock = threading.Lock()
        self.problems: dict[str, str] = {}

    def get(self, name: str) -> SentenceReader | None:
        """None if its model cannot be had. It waits for a download, since what is captured without it is worse."""
        if reader := self._loaded.get(name):
            return reader
        with self._lock:
            if name not in self._loaded and time.monotonic() >= self._next_try.get(name, 0):
                try:
                    self._loaded[name] = SentenceReader(name, self._download)
                    self.problems.pop(name, None)
                except ModelUnavailable as error:
                    self.problems[name] = str(error)
                    self._next_try[name] = time.monotonic() + (_RETRY if self._download else 1)
            return self._loaded.get(name)
