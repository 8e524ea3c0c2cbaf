"""Search, and all else that is read from the index, for a reader who sees only part of the vault."""

from collections.abc import Callable, Iterable
from typing import TypeVar, cast

from remefs.errors import RemefsError
from remefs.index.store import FAILURES, Store
from remefs.index.subindex import Subindex, reader_for
from remefs.index.vectors import VectorIndex
from remefs.search.engine import DEFAULTS, MODEL_PATIENCE, UNLIMITED, SearchEngine
from remefs.search.notices import Notice, incomplete
from remefs.search.origins import in_sight
from remefs.search.policy import Policy
from remefs.search.progress import Progress
from remefs.search.query import standing_mask
from remefs.search.reply import Reply
from remefs.search.searcher import Searcher
from remefs.vault.access import Access
from remefs.vault.space_folders import has_spaces
from remefs.vault.subvault import Sight, SubVault
from remefs.vault.vault import Vault

T = TypeVar("T")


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
        if self._sees_all:
            return self._whole.search(text, options, notices, explain=explain, access=access, policy=policy)
        try:
            query = self.query(text, options, access=access, policy=policy)
        except RemefsError as error:
            return Reply(text, error=str(error), mask=standing_mask(self._settings))
        if self._brief:
            self.wait_idle(MODEL_PATIENCE)

        def answer(subindex: Subindex) -> Reply:
            vectors, origin = (
                cast(VectorIndex | None, subindex.vectors),
                in_sight(self._folder.whole, self._folder.sight),
            )
            searcher = Searcher(subindex.store, vectors, self._whole.reranker, origin)
            return searcher.search(query, self._notices_of(subindex) or notices, explain=explain)

        return self._caught_up_with(answer)

    def read(self, reading: Callable[[Store], T]) -> T:
        def locked(subindex: Subindex) -> T:
            with subindex.store.lock:
                return reading(subindex.store)

        return self._whole.read(reading) if self._sees_all else self._caught_up_with(locked)

    def progress(self) -> Progress:
        """The main index's, which does all the work that there is to wait for."""
        return self._whole.progress()

    def wait_current(self, seconds: float | None) -> bool:
        return not self._sees_all or self._whole.wait_current(seconds)

    def wait_idle(self, seconds: float | None) -> bool:
        return self._whole.wait_idle(seconds)

    @property
    def has_caught_up(self) -> bool:
        return not self._sees_all or self._whole.has_caught_up

    @property
    def _sees_all(self) -> bool:
        """The root of a vault with no spaces needs no second index."""
        return self._is_root and not has_spaces(self._folder.whole)

    def _caught_up_with(self, read: Callable[[Subindex], T]) -> T:
        with self._whole.subindexes.using(self._folder) as subindex:
            try:
                subindex.catch_up()
                return read(subindex)
            except FAILURES as error:
                subindex.rebuild(error)
                subindex.catch_up()
                return read(subindex)

    def _notices_of(self, subindex: Subindex) -> list[Notice]:
        vectors, reason = self.vectors, self._vault.watcher.problem
        if subindex.left:
            reason = f"{subindex.left} documents are still being read"
        elif not reason and vectors and subindex.vectors and not vectors.problem:
            is_behind = not subindex.vectors.model or subindex.vectors.behind
            reason = "search by meaning is still catching up. Keywords are current" if is_behind else None
        return [incomplete(reason)] if reason else []
