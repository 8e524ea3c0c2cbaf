"""Moves a vault from the small English model to the multilingual one, once it holds enough Chinese."""

import time

from remefs.errors import ModelUnavailable
from remefs.index.store import Store
from remefs.models.embedder import Embedder, EmbedderLoader
from remefs.notes.language import has_chinese, is_partly_chinese

_MOVED = "multilingual"
_SAMPLED, _WHOLE_BLOCK = 100, 4000
_RETRY = 300.0


class Widening:
    """The move is recorded beside the vectors and never undone, since each move embeds the whole vault again."""

    def __init__(self, store: Store, load: EmbedderLoader) -> None:
        self.load = load
        self._store = store
        self._next_try = 0.0
        self.undecided = True
        """The vault has not been looked at since the start. It may have had its Chinese, and its vectors, for long."""
        self.fetching = False
        self.problem: str | None = None

    @property
    def done(self) -> bool:
        with self._store.lock:
            return bool(self._store.catalog.get(_MOVED))

    @property
    def retry_in(self) -> float | None:
        """Seconds, if the model could not be had."""
        return max(1.0, self._next_try - time.monotonic()) if self.problem else None

    def is_due(self, news: list[str]) -> bool:
        """`news` are the passages about to be embedded. Only Chinese among them can change an answer of no."""
        worth_a_look = self.undecided or self.problem or any(map(has_chinese, news))
        if not worth_a_look or time.monotonic() < self._next_try or self.done:
            return False
        self.problem = None
        with self._store.lock:
            samples = self._store.catalog.sample(_SAMPLED, _WHOLE_BLOCK)
        return is_partly_chinese(set(samples))

    def fetch(self) -> Embedder | None:
        """None if it cannot be had now. The English model then goes on working."""
        self.fetching = True
        try:
            return self.load(True)
        except ModelUnavailable as error:
            self.problem = f"Chinese is searched by keywords only: {error}"
            self._next_try = time.monotonic() + _RETRY
            return None
        finally:
            self.fetching = False

    def record(self) -> None:
        with self._store.writing() as catalog:
            catalog.set(_MOVED, 1)
