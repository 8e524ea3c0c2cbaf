"""The parts for a caller that is limited to some folders: the vault's own, but for what reads files or the index."""

import copy
import functools
from typing import Protocol, TypeVar

from remefs.app.memory import Rooted
from remefs.app.spaces import rooted_at
from remefs.context.briefings import Briefings
from remefs.search.engine import SearchEngine
from remefs.vault.subvault import Sight
from remefs.vault.vault import Vault


class Reading(Protocol):
    vault: Vault
    engine: SearchEngine
    own_engine: SearchEngine
    briefings: Briefings


Parts = TypeVar("Parts", bound=Reading)


class Limits:
    def __init__(self, whole: Rooted) -> None:
        self._whole = whole
        self._seen = functools.lru_cache(maxsize=32)(self._make)

    def narrowed(self, parts: Parts, sight: Sight) -> Parts:
        """A twin of `parts`, in whose folder and index there is nothing but what `sight` has."""
        twin = copy.copy(parts)
        twin.vault, twin.engine, twin.briefings = self._seen(sight, parts.briefings)
        twin.own_engine = twin.engine
        return twin

    def forget(self) -> None:
        self._seen.cache_clear()

    def _make(self, sight: Sight, briefings: Briefings) -> tuple[Vault, SearchEngine, Briefings]:
        vault, _, engine = rooted_at(self._whole, sight)[0]
        return vault, engine, briefings.of(vault.folder, engine)
