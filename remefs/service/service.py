"""The owner of a vault. All the parts are wired together here."""

import contextlib
import os
import time
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from remefs.config.settings import load_settings
from remefs.models.reranker import choose_reranker
from remefs.notes.masks import Mask
from remefs.notes.note import Note, read_note
from remefs.index.reader import MAX_TEXT
from remefs.errors import RemefsError
from remefs.index.graph import Edge, Graph
from remefs.index.indexer import Indexer
from remefs.index.scope import Scope
from remefs.index.store import FAILURES, Store
from remefs.index.vectors import VectorIndex
from remefs.journal.archive import Archive
from remefs.models.embedder import choose_embedder
from remefs.recall.query import parse_query, within_limits
from remefs.recall.reply import Reply
from remefs.recall.searcher import Searcher
from remefs.service.moving import Relinker, destinations
from remefs.service.past import Past
from remefs.service.selection import select_files
from remefs.service.status import Problem, Progress, Status
from remefs.sync.loop import SyncLoop
from remefs.sync.replica import Order
from remefs.vault.changes import Writer
from remefs.vault.folder import Folder
from remefs.vault.home import Home
from remefs.vault.installer import Installer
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
            reranker = choose_reranker()
            load = choose_embedder(self.settings.embeddings)
            self.vault = stack.enter_context(contextlib.closing(Vault(Folder(home.root))))
            if home.in_vault and not brief:
                Installer(self.vault).lay_out()
            self._archive = Archive(self.vault, home.local / "journal.db", self.settings.history_days)
            stack.callback(self._archive.close)
            self.past = Past(self._archive)
            self._sync = self._open_sync(home)
            self._store = stack.enter_context(contextlib.closing(Store(home.derived)))
            self._indexer = Indexer(self.vault, self._store, self.pace)
            self._vectors = VectorIndex(self._store, self._indexer, load, may_switch=not brief) if load else None
            self.searcher = Searcher(self._store, self._vectors, reranker)
            self.vault.watcher.start()
            self._archive.start(self.pace)
            if self._sync:
                stack.callback(self._close_sync, self._sync)
                if not brief:
                    self._sync.start(self.settings.poll, self.settings.scan)
            self._indexer.start()
            stack.callback(self._indexer.close)
            if self._vectors:
                self._vectors.start()
                stack.callback(self._vectors.close)
            self._stack = stack.pop_all()

    def close(self) -> None:
        self._stack.close()

    def search(self, text: str, options: Iterable[tuple[str, str]] = (), *, explain: bool = True) -> Reply:
        try:
            query = parse_query(text, options, self.settings)
            self._refuse_unknown_folders(query.scope)
        except RemefsError as error:
            return Reply(text, error=str(error))
        query = within_limits(query, self.settings)
        if self._brief:
            self._wait_for_vectors()
        return self._from_index(lambda behind: self.searcher.search(query, self._notices(behind), explain=explain))

    def shows(self, path: str) -> bool:
        """Whether `only=` lets a file be seen."""
        return Scope(only=self.settings.shown).shows(path)

    def read_note(self, path: str, at_most: int = MAX_TEXT) -> Note:
        """Raises `OSError` or `Unreadable`."""
        with self.vault.folder.reader(path) as file:
            return read_note(path, file.read(at_most))

    def links(self, path: str) -> tuple[list[Edge], list[Edge]]:
        """The links in a note, and the links to it."""
        return self._from_graph(lambda graph: (graph.outgoing(path), graph.incoming(path)))

    def move(self, old: str, new: str, by: Writer) -> dict[str, Any]:
        moves = destinations(self.vault.folder, old, new)
        return self.past.move(moves, self._from_graph(lambda graph: Relinker(graph, moves)), by)

    def select(self, tops: list[str]) -> list[str]:
        """The files for an export of these paths."""
        return select_files(self.vault.folder, tops, lambda path: self._from_graph(lambda graph: graph.outgoing(path)))

    def sync(self, order: Order) -> None:
        if not self._sync:
            raise RemefsError(f"{self.home.root} has no remote; mount it once with -o remote=s3://BUCKET/PREFIX")
        self._sync.sync(order)
        self.home.remember_options(self.home.remembered_options() | {"remote": self.settings.remote})

    def wait_for_remote(self) -> None:
        """A vault that is new to its remote must reach it, and is given a moment to fetch what is there."""
        if self._sync:
            self._sync.join()

    def progress(self) -> Progress:
        self.vault.watcher.drain()
        files, keywords_idle = self._indexer.pending, self._indexer.idle
        vectors = self._vectors
        passages = self._mending(vectors.table.pending) if vectors else 0
        vectors_idle = not vectors or bool(vectors.problem) or not (vectors.loading or passages)
        recorded = not self._archive.recorder.pending or bool(self._archive.problem)
        idle = recorded and (not self._sync or self._sync.idle) and keywords_idle and vectors_idle
        steps = dict([step]) if self._sync and (step := self._sync.step) else {}
        return Progress(files, passages, keywords_idle, idle and self._indexer.idle, self._indexer.problem, steps)

    def status(self) -> Status:
        def read(_: int) -> tuple[dict[str, int], list[tuple[str, str]]]:
            with self._store.lock:
                return self._store.catalog.counts(), self._store.catalog.problems(_PROBLEMS_SHOWN)

        counts, problems = self._from_index(read)
        self.past.catch_up()
        others = self._archive.checkout.blocked | (self._sync.problems if self._sync else {})
        parts = (self._archive, self._store, self._indexer, self.vault.watcher, self._vectors)
        return Status(
            vault=str(self.home.root),
            mountpoint=self.mountpoint,
            pid=os.getpid(),
            notes=counts["notes"],
            passages=counts["passages"],
            links=counts["links"],
            embeddings=self._embeddings(),
            pending=self.progress(),
            warnings=[part.problem for part in parts if part and part.problem]
            + (self._sync.warnings if self._sync else []),
            problems=[Problem(*problem) for problem in [*others.items(), *problems][:_PROBLEMS_SHOWN]],
            problem_count=counts["problems"] + len(others),
            conflicts=self.past.history.conflict_copies(),
            sync=self._sync.status() if self._sync else None,
        )

    def _refuse_unknown_folders(self, scope: Scope) -> None:
        """A slip in `in=` must not look like an empty memory."""
        if scope.folders and not any(map(self.vault.folder.has_any_case, scope.folders)):
            raise RemefsError(f"in={scope.folders[0]} names no folder or file in the vault")

    def _open_sync(self, home: Home) -> SyncLoop | None:
        remote = self.settings.remote
        if Path(remote).is_absolute() and (home.root.is_relative_to(remote) or Path(remote).is_relative_to(home.root)):
            raise RemefsError(f"the remote {remote} and the vault {home.root} overlap; choose a folder elsewhere")
        return None if remote == "off" else SyncLoop(self._archive, remote, self.pace)

    def _close_sync(self, sync: SyncLoop) -> None:
        sync.close()
        status = sync.status()
        reason = "; ".join(sync.warnings) or "there was no time"
        words = f"{status.unsent} files were not sent ({reason}). They are safe here, and go with the next sync"
        self.home.leave_last_words(words if status.unsent else "")

    def _from_graph(self, read: Callable[[Graph], T]) -> T:
        def locked(_: int) -> T:
            with self._store.lock:
                return read(self._store.graph)

        return self._from_index(locked)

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
        if problem := self.vault.watcher.problem:
            return [f"This reply may be incomplete: {problem}."]
        if self._sync and self._sync.fetching:
            return ["This reply may be incomplete: notes are still arriving from other machines."]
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
