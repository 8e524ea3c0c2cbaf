"""The index put together, and everything that is read from it. Each read first catches up with the files."""

import contextlib
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from remefs.config.folders import join_folders
from remefs.config.settings import Settings
from remefs.errors import RemefsError
from remefs.index.graph import Edge
from remefs.index.indexer import Indexer
from remefs.index.pictures import Pictures
from remefs.index.reader import Reader
from remefs.index.store import FAILURES, Store
from remefs.index.subindexes import Subindexes
from remefs.index.texts import Texts
from remefs.index.vectors import VectorIndex
from remefs.layout import ABOVE
from remefs.models.choice import choose_embedder, choose_wider_embedder
from remefs.models.reranker import choose_reranker
from remefs.notes.language import is_mostly_english, is_partly_chinese
from remefs.search.bases import here_and_above
from remefs.search.notices import Notice, incomplete
from remefs.search.origins import in_the_vault
from remefs.search.policy import Policy
from remefs.search.progress import Progress
from remefs.search.query import Query, parse_query, standing_mask, within_limits
from remefs.search.reply import Reply
from remefs.search.searcher import Searcher
from remefs.vault.access import Access
from remefs.vault.throttle import Throttle
from remefs.vault.vault import Vault

T = TypeVar("T")
MODEL_PATIENCE = 3.0
DEFAULTS = Policy()
UNLIMITED = Access()
_SAMPLED = 40
_NOT_ENGLISH = 'much of this vault is not in English; set embeddings = "multilingual" to search it by meaning'
_NOT_MOVED = "Chinese is searched by keywords only until `remefs wait` or a mount has fetched the multilingual model"


class SearchEngine:
    def __init__(self, vault: Vault, folder: Path, settings: Settings, throttle: Throttle, *, brief: bool) -> None:
        load, self.reranker = choose_embedder(settings.embeddings), choose_reranker()
        self._vault = vault
        self._settings = settings
        self._brief = brief
        self.store = Store(folder)
        self.pictures = Pictures(vault)
        self.reader = Reader(vault.folder, self.store, settings.zone, Texts(vault.folder, self.store, self.pictures))
        self.indexer = Indexer(vault, self.store, self.reader, throttle)
        # A brief owner would close before its scan ended, and so never find what changed while nothing ran.
        self._answers_early = self._caught_up = self.indexer.scan.is_long and not brief
        wider = choose_wider_embedder(settings.embeddings)
        self.vectors = VectorIndex(self.store, self.indexer, load, wider, may_switch=not brief) if load else None
        self.searcher = Searcher(self.store, self.vectors, self.reranker, in_the_vault(vault.folder, vault.space_of))
        self.subindexes = Subindexes(vault, folder / "subindexes", self.store, self.reader, self.vectors, throttle)

    def start(self) -> None:
        self.indexer.start()
        self.reader.texts.start()
        if self.vectors:
            self.vectors.start()

    def close(self) -> None:
        with contextlib.closing(self.store), contextlib.closing(self.indexer), contextlib.closing(self.reader.texts):
            if self.vectors:
                self.vectors.close()
            self.subindexes.close()

    def query(
        self, text: str, options: Iterable[tuple[str, str]], *, access: Access = UNLIMITED, policy: Policy
    ) -> Query:
        """`access` is the caller's, and can only narrow the vault's own. Raises `RemefsError`."""
        access = self._vault.access.narrowed(access.folders)
        asked = parse_query(text, [(key, self._as_meant(key, value)) for key, value in options], self._settings)
        query = within_limits(asked, access)
        if query.scope.folders and self._vault.folder.has_any_case(ABOVE):
            query = replace(query, scope=replace(query.scope, folders=here_and_above(query.scope.folders)))
        # A slip in `in=` or in a preset must not look like an empty memory.
        folders = () if access.folders else query.scope.folders
        if folders and not any(map(self._vault.folder.has_any_case, folders)):
            key = "in" if asked.scope.folders else "the preset's folders"
            raise RemefsError(f"{key}={folders[0]} names no folder or file in the vault")
        return policy.apply(query)

    def _as_meant(self, key: str, value: str) -> str:
        """A name with a colon in it is one folder, and no list, if the vault has it."""
        if key == "in" and ("\\" in value or ":" in value) and self._vault.folder.has_any_case(value.strip("/ ")):
            return join_folders([value])
        return value

    def search(
        self,
        text: str,
        options: Iterable[tuple[str, str]],
        notices: list[Notice],
        *,
        explain: bool,
        access: Access = UNLIMITED,
        policy: Policy = DEFAULTS,
    ) -> Reply:
        try:
            query = self.query(text, options, access=access, policy=policy)
        except RemefsError as error:
            return Reply(text, error=str(error), mask=standing_mask(self._settings))
        if self._brief:
            self.wait_idle(MODEL_PATIENCE)
        return self._answer(query, notices, explain=explain)

    def _answer(self, query: Query, notices: list[Notice], *, explain: bool) -> Reply:
        return self._current(
            lambda behind: self.searcher.search(query, self._notices(behind) or notices, explain=explain),
            early=self._answers_early,
        )

    def links(self, path: str) -> tuple[list[Edge], list[Edge]]:
        """The links in a note, and the links to it. A note that the mount hides is as good as absent."""
        shows = self._vault.access.shows
        outgoing, incoming = self.read(lambda store: (store.graph.outgoing(path), store.graph.incoming(path)))
        outgoing = [edge if not edge.target or shows(edge.target) else replace(edge, target=None) for edge in outgoing]
        return outgoing, [edge for edge in incoming if shows(edge.source)]

    def read(self, reading: Callable[[Store], T]) -> T:
        def locked(_: int) -> T:
            with self.store.lock:
                return reading(self.store)

        return self._current(locked)

    def progress(self) -> Progress:
        files = self.indexer.pending + self.reader.texts.pending
        keywords_idle, vectors = self.indexer.idle, self.vectors
        passages = self._mending(vectors.table.pending) if vectors else 0
        vectors_idle = not vectors or bool(vectors.problem) or not (vectors.loading or passages)
        return Progress(files, passages, keywords_idle, keywords_idle and vectors_idle, self.indexer.problem)

    def wait_current(self, seconds: float | None) -> bool:
        """Block until the keyword index is nearly current, and return True.

        Returns False after `seconds`, or as soon as the index has failed or is closing. None waits without a limit.
        """
        return self.indexer.wait_until(lambda: self.indexer.is_nearly_current, seconds)

    def wait_idle(self, seconds: float | None) -> bool:
        """Like `wait_current`, but until every file is indexed and every passage has its vectors."""
        return self.indexer.wait_until(lambda: self.progress().idle, seconds)

    @property
    def has_caught_up(self) -> bool:
        """Whether the index has been current since the start, cannot become so, or is too large to wait for."""
        self._caught_up = self._caught_up or self.indexer.is_nearly_current or bool(self.indexer.problem)
        return self._caught_up

    def warnings(self) -> list[str]:
        found = [part.problem for part in (self.store, self.indexer, self.vectors) if part and part.problem]
        model = self.vectors.model if self.vectors else None
        if self.vectors and model and model.embedder.english_only:
            samples = self.read(lambda store: store.catalog.sample(_SAMPLED))
            if lack := self.vectors.lack:
                found.append(lack)
            elif self.vectors.widens and is_partly_chinese(set(samples)):
                found += [_NOT_MOVED] if self._brief else []
            elif not is_mostly_english(samples):
                found.append(_NOT_ENGLISH)
        return found

    def embeddings(self) -> str:
        if not self.vectors:
            return "off"
        if model := self.vectors.model:
            return model.embedder.name
        return "unavailable, so search uses keywords and links" if self.vectors.problem else "loading the model"

    def _current(self, read: Callable[[int], T], *, early: bool = False) -> T:
        """`read` is told how many files could not be caught up with."""
        return self._mending(lambda: read(self.indexer.catch_up(early=early)))

    def _mending(self, read: Callable[[], T]) -> T:
        try:
            return read()
        except FAILURES as error:
            self.indexer.recover(error)
            return read()

    def _notices(self, behind: int) -> list[Notice]:
        vectors, reason = self.vectors, self._vault.watcher.problem
        if behind:
            looking = "files that changed while remefs was not running are still being looked for"
            indexing = f"{behind} files are still being indexed"
            reason = self.indexer.problem or (indexing if self.indexer.scan.done else looking)
        elif documents := self.reader.texts.pending + self.pictures.pending:
            reason = f"{documents} documents are still being read"
        elif not reason and vectors and not vectors.problem and (vectors.loading or vectors.behind):
            reason = "search by meaning is still catching up. Keywords are current"
        return [incomplete(reason)] if reason else []
