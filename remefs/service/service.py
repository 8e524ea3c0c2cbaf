"""The owner of a vault. All the parts are wired together here."""

import contextlib
import os
import time
from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

from remefs.config import load_settings
from remefs.errors import RemefsError
from remefs.index.graph import Edge
from remefs.index.indexer import Indexer
from remefs.index.store import FAILURES, Store
from remefs.index.vectors import VectorIndex
from remefs.models.embedder import choose_embedder
from remefs.recall.query import parse_query
from remefs.recall.reply import Reply
from remefs.recall.searcher import Searcher
from remefs.service.status import Problem, Progress, Status
from remefs.vault.folder import Folder
from remefs.vault.home import Home
from remefs.vault.pace import Pace
from remefs.vault.vault import Vault

T = TypeVar("T")
_PROBLEMS_SHOWN = 200
_MODEL_PATIENCE = 3.0


class Service:
    def __init__(self, home: Home, options: Mapping[str, str], *, brief: bool = False) -> None:
        """`home` must be acquired, and is released on close.

        A `brief` owner serves one command. It downloads no model, and leaves another model's vectors alone.
        """
        self.home = home
        self.mountpoint: str | None = None
        self.pace = Pace()
        self._brief = brief
        with contextlib.ExitStack() as stack:
            stack.callback(home.release)
            self.settings = load_settings(home.root, options)
            load = choose_embedder(self.settings.embeddings)
            self.vault = stack.enter_context(contextlib.closing(Vault(Folder(home.root))))
            if home.in_vault:
                self.vault.lay_out()
            self._store = stack.enter_context(contextlib.closing(Store(home.derived)))
            self._indexer = Indexer(self.vault, self._store, self.pace)
            self._vectors = VectorIndex(self._store, self._indexer, load, may_switch=not brief) if load else None
            self._searcher = Searcher(self._store, self._vectors)
            self.vault.watcher.start()
            self._indexer.start()
            stack.callback(self._indexer.close)
            if self._vectors:
                self._vectors.start()
                stack.callback(self._vectors.close)
            self._stack = stack.pop_all()

    def close(self) -> None:
        self._stack.close()

    def search(self, text: str, options: Iterable[tuple[str, str]] = ()) -> Reply:
        try:
            query = parse_query(text, options)
        except RemefsError as error:
            return Reply(text, error=str(error))
        if self._brief:
            self._wait_for_vectors()
        return self._from_index(lambda behind: self._searcher.search(query, self._notices(behind)))

    def links(self, path: str) -> tuple[list[Edge], list[Edge]]:
        """The links in a note, and the links to it."""

        def read(_: int) -> tuple[list[Edge], list[Edge]]:
            with self._store.lock:
                return self._store.graph.outgoing(path), self._store.graph.incoming(path)

        return self._from_index(read)

    def progress(self) -> Progress:
        self.vault.watcher.drain()
        files, keywords_idle = self._indexer.pending, self._indexer.idle
        vectors = self._vectors
        passages = self._mending(vectors.table.pending) if vectors else 0
        vectors_idle = not vectors or bool(vectors.problem) or not (vectors.loading or passages)
        return Progress(files, passages, keywords_idle, keywords_idle and vectors_idle, self._indexer.problem)

    def status(self) -> Status:
        def read(_: int) -> tuple[dict[str, int], list[tuple[str, str]]]:
            with self._store.lock:
                return self._store.catalog.counts(), self._store.catalog.problems(_PROBLEMS_SHOWN)

        counts, problems = self._from_index(read)
        parts = (self._store, self._indexer, self.vault.watcher, self._vectors)
        return Status(
            vault=str(self.home.root),
            mountpoint=self.mountpoint,
            pid=os.getpid(),
            notes=counts["notes"],
            passages=counts["passages"],
            links=counts["links"],
            embeddings=self._embeddings(),
            pending=self.progress(),
            warnings=[part.problem for part in parts if part and part.problem],
            problems=[Problem(*problem) for problem in problems],
            problem_count=counts["problems"],
        )

    def _from_index(self, read: Callable[[int], T]) -> T:
        """Read a current index. `read` is told how many files could not be caught up with."""
        return self._mending(lambda: read(self._indexer.catch_up()))

    def _mending(self, read: Callable[[], T]) -> T:
        try:
            return read()
        except FAILURES as error:
            self._indexer.recover(error)
            return read()

    def _notices(self, behind: int) -> list[str]:
        if behind:
            reason = self._indexer.problem or f"{behind} files are still being indexed"
            return [f"This reply may be incomplete: {reason}."]
        vectors = self._vectors
        if vectors and not vectors.problem and (vectors.loading or vectors.behind):
            return ["This reply may be incomplete: search by meaning is still catching up. Keywords are current."]
        return []

    def _embeddings(self) -> str:
        if not self._vectors:
            return "off"
        if space := self._vectors.space:
            return space.embedder.name
        return "unavailable, so search uses keywords and links" if self._vectors.problem else "loading the model"

    def _wait_for_vectors(self) -> None:
        deadline = time.monotonic() + _MODEL_PATIENCE
        while not self.progress().idle and time.monotonic() < deadline:
            time.sleep(0.02)
