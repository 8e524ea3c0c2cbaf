"""Load an embedding model with its heads when a sentence first needs it, and remember what they have read."""

import functools
import threading
import time

from remefs.errors import ModelUnavailable
from remefs.models.embedder import DEFAULT_MODEL, MULTILINGUAL_MODEL, Vectors
from remefs.nlp.learned.features import Reading
from remefs.nlp.learned.heads import Heads, key_of
from remefs.nlp.learned.parsing import parse

MODELS = {"english": DEFAULT_MODEL, "multilingual": MULTILINGUAL_MODEL}
_READINGS, _KEYS = 1024, 16384
_RETRY = 600


class SentenceReader:
    """One model and its heads."""

    def __init__(self, name: str, download: bool) -> None:
        from remefs.models.local_embedder import shared_embedder  # ONNX Runtime is slow to import.

        embedder = shared_embedder(MODELS[name], download)
        self.heads = heads = Heads.shipped(name)

        @functools.lru_cache(_READINGS)
        def read(text: str) -> Reading:
            return heads.read(parse(embedder.encoder, text))

        @functools.lru_cache(_KEYS)
        def key(text: str) -> Vectors:
            return key_of(read(text))

        self.read, self.key = read, key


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
