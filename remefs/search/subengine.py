"""Search, and all else that is read from the index, for a reader who sees only part of the vault."""

import math
from collections.abc import Callable, Iterable
from typing import TypeVar, cast

from remefs.index.store import FAILURES, Store
from remefs.index.subindex import Subindex, reader_for
from remefs.index.vectors import VectorIndex
from remefs.search.engine import DEFAULTS, UNLIMITED, SearchEngine
from remefs.search.notices import Notice, incomplete
from remefs.search.origins import in_sight
from remefs.search.policy import Policy
from remefs.search.progress import Progress
from remefs.search.query import Query
from remefs.search.reply import Reply
from remefs.search.searcher import Searcher
from remefs.vault.access import Access
from remefs.vault.space_folders import has_spaces
from remefs.vault.subvault import Sight, SubVault
from remefs.vault.vault import Vault

T = TypeVar("T")
_BRIEF_PATIENCE = 60.0
"""A command ends before the background could finish a large subindex."""


class SubEngine(SearchEngine):
    """It answers from a subindex, which is opened at need. There is nothing to start or close."""

    def __init__(self, whole: SearchEngine, vault: SubVault) -> None:
        self._whole = whole
        self._folder = vault.folder
        self._vault = cast(Vault, vault)
        self._settings, self._brief = whole._settings, whole._brief
        self._is_root = vault.folder.sight == Sight()
        self.reader = reader_for(vault.folder, whole.store, whole.reader)
        self.vectors = whole.vectors
        self._caught_up = False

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
        search = self._whole.search if self._sees_all else super().search
        return search(text, options, notices, explain=explain, access=access, policy=policy)

    def _answer(self, query: Query, notices: list[Notice], *, explain: bool) -> Reply:
        def answer(subindex: Subindex, behind: int) -> Reply:
            vectors = cast(VectorIndex | None, subindex.vectors)
            origin = in_sight(self._folder.whole, self._folder.sight)
            searcher = Searcher(subindex.store, vectors, self._whole.reranker, origin)
            return searcher.search(query, self._notices_of(subindex, behind) or notices, explain=explain)

        return self._caught_up_with(answer)

    def read(self, reading: Callable[[Store], T]) -> T:
        def locked(subindex: Subindex, _: int) -> T:
            with subindex.store.lock:
                return reading(subindex.store)

        return self._whole.read(reading) if self._sees_all else self._caught_up_with(locked)

    def progress(self) -> Progress:
        """The main index's, which does all the work that there is to wait for."""
        return self._whole.progress()

    def wait_current(self, seconds: float | None) -> bool:
        if self._sees_all:
            return self._whole.wait_current(seconds)
        return self._caught_up_with(lambda _, behind: not behind, math.inf if seconds is None else seconds)

    def wait_idle(self, seconds: float | None) -> bool:
        return self._whole.wait_idle(seconds)

    @property
    def has_caught_up(self) -> bool:
        if self._sees_all:
            return self._whole.has_caught_up
        return self._caught_up and self._whole.subindexes.is_open(self._folder.sight)

    @property
    def _sees_all(self) -> bool:
        """The root of a vault with no spaces needs no second index."""
        return self._is_root and not has_spaces(self._folder.whole)

    def _caught_up_with(self, read: Callable[[Subindex, int], T], seconds: float | None = None) -> T:
        """`read` is told how many files could not be caught up with."""
        subindexes = self._whole.subindexes
        if seconds is None and self._brief:
            seconds = _BRIEF_PATIENCE

        def attempt() -> T:
            if behind := subindex.catch_up(seconds):
                subindexes.finish_later(self._folder.sight)
            self._caught_up = not behind
            return read(subindex, behind)

        with subindexes.using(self._folder) as subindex:
            try:
                return attempt()
            except FAILURES as error:
                subindex.rebuild(error)
                return attempt()

    def _notices_of(self, subindex: Subindex, behind: int) -> list[Notice]:
        vectors, reason = self.vectors, self._vault.watcher.problem
        if behind:
            reason = f"{behind} files are still being indexed"
        elif subindex.unread:
            reason = f"{len(subindex.unread)} documents are still being read"
        elif not reason and vectors and subindex.vectors and not vectors.problem:
            is_behind = not subindex.vectors.model or subindex.vectors.behind
            reason = "search by meaning is still catching up. Keywords are current" if is_behind else None
        return [incomplete(reason)] if reason else []
