"""Gives passages their vectors in the background, newest first. Search never waits for it."""

import atexit
import contextlib
import logging
import weakref
from dataclasses import dataclass

import numpy as np

from remefs.errors import ModelUnavailable, cause
from remefs.index.indexer import Indexer
from remefs.index.nearest import Nearest, checksum
from remefs.index.store import FAILURES, Store
from remefs.index.vector_table import VectorTable
from remefs.index.widening import Widening
from remefs.models.embedder import Embedder, EmbedderLoader, Vectors
from remefs.worker import Worker

log = logging.getLogger(__name__)

_SAVE_AFTER, _SAVE_AFTER_SHARE = 2000, 50
_RECENT = 500
A_MOMENT = 20
_FIRST_RETRY, _LAST_RETRY = 2.0, 300.0
_UNRELATED = [
    "The invoice is due at the end of the month.",
    "Penguins huddle together through the winter.",
    "Which compiler flag turns on warnings?",
    "She hummed an old lullaby.",
]
_workers = weakref.WeakSet[Worker]()


@atexit.register
def _let_models_finish_loading() -> None:
    """Native code aborts if the interpreter is torn down under it."""
    for worker in list(_workers):
        worker.stop(10)


@dataclass(frozen=True)
class LoadedModel:
    """A loaded model, with the vectors that it made."""

    embedder: Embedder
    nearest: Nearest
    size: int
    floor: float
    """The similarity of unrelated texts, which differs a lot between models."""
    epoch: int


class VectorIndex:
    def __init__(
        self, store: Store, indexer: Indexer, load: EmbedderLoader, wider: EmbedderLoader | None, *, may_switch: bool
    ) -> None:
        """Without `may_switch`, no model is downloaded, and none that is new to the vault takes another's place.

        `wider` takes the place of `load` once the vault holds enough Chinese.
        """
        self.table = VectorTable(store)
        self._store = store
        self._indexer = indexer
        self._load = load
        self._widening = Widening(store, wider) if wider else None
        self._may_switch = may_switch
        self._embedder: Embedder | None = None
        self._model: LoadedModel | None = None
        self._worker = Worker("vectors", self._step, self._save_at_close)
        self._retry = _FIRST_RETRY
        self._complete = False
        self._unchecked = False
        self._recent: dict[str, Vectors] = {}
        self.problem: str | None = None
        indexer.on_settled = self._worker.wake

    def start(self) -> None:
        _workers.add(self._worker)
        self._worker.start()

    def close(self) -> None:
        self._worker.stop(0)
        self._indexer.announce()
        # Otherwise the thread may be in a download, and holds nothing that could be lost.
        if self._model and not (self._widening and self._widening.fetching):
            self._worker.stop(30)

    @property
    def model(self) -> LoadedModel | None:
        model = self._model
        return model if model and model.epoch == self._store.epoch else None

    @property
    def loading(self) -> bool:
        undecided = self._widening and self._may_switch and self._widening.undecided
        return not self.problem and bool(undecided or not (self.model and self._complete))

    @property
    def behind(self) -> bool:
        """Whether more than a moment's work is waiting."""
        return self.table.waiting_blocks(A_MOMENT) == A_MOMENT

    @property
    def lack(self) -> str | None:
        """Why the vault has not moved to the multilingual model, if it has tried to."""
        return self._widening.problem if self._widening else None

    @property
    def widens(self) -> bool:
        return self._widening is not None

    def _step(self) -> float | None:
        try:
            self._work()
            self.problem, self._retry = None, _FIRST_RETRY
            return self._widening.retry_in if self._widening else None
        except ModelUnavailable as error:
            self.problem = str(error)
        except Exception as error:
            if self._worker.stopping:
                return None
            if isinstance(error, FAILURES):
                self._indexer.recover(error)
            else:
                log.exception("embedding failed")
            self.problem = f"embedding failed and will be tried again: {cause(error)}"
        finally:
            self._indexer.announce()
        self._worker.pause(self._retry)
        self._retry = min(self._retry * 2, _LAST_RETRY)
        return 0

    def _save_at_close(self) -> None:
        if model := self.model:
            with contextlib.suppress(*FAILURES):
                self._save(model)

    def _work(self) -> None:
        model = self.model or self._open()
        while self._keywords_are_ahead() and self.model is model:
            waiting = self.table.next_unembedded()
            # Before these are embedded, so that whoever waits for them also waits for the move.
            if self._widen(waiting[1] if waiting else []):
                model = self._open()
                continue
            if self._worker.stopping:
                return
            if waiting:
                self._embed(model, *waiting)
                self.problem = None
                continue
            if self._unchecked:
                self._check_model(model)
            if not self._indexer.pending:  # A note that is being renamed still needs its vectors.
                for group in self.table.sweep():
                    model.nearest.remove(group)
            self._save(model)
            return

    def _widen(self, news: list[str]) -> bool:
        """Change to the multilingual model if that is due, and return whether it was."""
        widening = self._widening
        if not widening or not self._may_switch:
            return False
        embedder = widening.fetch() if widening.is_due(news) else None
        if moves := bool(embedder) and not self._worker.stopping:
            widening.record()
            self._embedder, self._model = embedder, None
        widening.undecided = False
        return moves

    def _keywords_are_ahead(self) -> bool:
        """Keywords come first, so it waits for them. False if this is closing, or the indexer has failed."""
        indexer, worker = self._indexer, self._worker
        return indexer.wait_until(lambda: indexer.is_nearly_current or worker.stopping, None) and not worker.stopping

    def _embed(self, model: LoadedModel, text_digest: bytes, texts: list[str]) -> None:
        # An append changes a block and leaves most of its passages as they were.
        known = {text: self._recent[text] for text in texts if text in self._recent}
        if new := [text for text in dict.fromkeys(texts) if text not in known]:
            made = model.embedder.embed_passages(new)
            if made.shape[1] != model.size:
                self._model = None
                raise ModelUnavailable("the model's vectors changed size; rebuilding them")
            known.update(zip(new, made, strict=True))
            self._unchecked = True
        self._recent = (self._recent if len(self._recent) < _RECENT else {}) | known
        vectors = np.stack([known[text] for text in texts])
        with self._store.lock:
            added = self.table.add(text_digest, vectors) if self.model is model else None
        if added is not None:
            model.nearest.add(added, vectors)

    def _open(self) -> LoadedModel:
        self._complete, self._recent = False, {}
        load = self._widening.load if self._widening and self._widening.done else self._load
        embedder = self._embedder = self._embedder or load(self._may_switch)
        probes = embedder.embed_passages(_UNRELATED)
        size, floor = probes.shape[1], float(np.mean((probes @ probes.T)[np.triu_indices(len(probes), 1)]))
        file = self._store.folder / "nearest.bin"
        with self._store.lock:
            epoch, known = self._store.epoch, self.table.model()
            if not self.table.is_current(embedder.identity, probes[0]):
                if known and not self._may_switch and self.table.shelf_of(embedder.identity, probes[0]) is None:
                    raise ModelUnavailable("the vectors are another model's; `remefs wait` or a mount rebuilds them")
                self.table.switch_to(embedder.identity, probes[0])
            self.table.vouch()
            saved = self._store.catalog.get("nearest")
        nearest = Nearest(size, file if saved is not None and checksum(file) == saved else None)
        model = self._model = LoadedModel(embedder, nearest, size, max(0.0, floor), epoch)
        stored, held = self.table.groups(), nearest.groups()
        for group in held - stored:
            nearest.remove(group)
        for group in sorted(stored - held, reverse=True):
            if self._worker.stopping:
                break
            nearest.add(group, self.table.read(group, size))
        self._complete = True
        return model

    def _check_model(self, model: LoadedModel) -> None:
        """After a run of new vectors, make sure that the same model made them."""
        probes = model.embedder.embed_passages(_UNRELATED[:1])
        with self._store.lock:
            if self.model is model:
                if not self.table.is_current(model.embedder.identity, probes[0]):
                    self._model = None
                    raise ModelUnavailable("the model changed; rebuilding the vectors")
                self.table.vouch()
        self._unchecked = False

    def _save(self, model: LoadedModel) -> None:
        """The graph is only a cache of the table: what it lacks is added at the next start."""
        # It is written whole, which for a million vectors is 1.6 GiB, so a large one waits for more news.
        if model.nearest.unsaved >= max(_SAVE_AFTER, model.nearest.count // _SAVE_AFTER_SHARE):
            file = self._store.folder / "nearest.bin"
            model.nearest.save(file)
            total = checksum(file)
            with self._store.writing() as catalog:
                catalog.set("nearest", total if self.model is model else None)
