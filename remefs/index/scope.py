"""The part of a vault that a search may look at."""

import functools
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date

from remefs.notes.encoding import clean
from remefs.vault.access import Access


@dataclass(frozen=True, slots=True)
class Scope:
    folders: tuple[str, ...] = ()
    """Any of these folders or files."""
    tags: tuple[str, ...] = ()
    """All of these tags."""
    since: date = date.min
    until: date = date.max
    access: Access = field(default_factory=Access)

    @property
    def dated(self) -> bool:
        return self.since != date.min or self.until != date.max

    @property
    def whole(self) -> bool:
        return not (self.folders or self.tags or self.dated or self.access.folders)

    def has_path(self, path: str) -> bool:
        return self.access.shows(path) and (not self.folders or not set(self.folders).isdisjoint(prefixes([path])))

    def has_tags(self, tags: Iterable[str]) -> bool:
        return set(self.tags) <= set(prefixes(tags))


def prefixes(paths: Iterable[str], *, fold: bool = True) -> list[str]:
    """`a/b` is in `a` and in `a/b`, whether it is a folder or a tag. With `fold`, case does not matter."""
    split = ((clean(path).casefold() if fold else clean(path)).split("/") for path in paths)
    return ["/".join(parts[: n + 1]) for parts in split for n in range(len(parts))]


@functools.lru_cache(4096)
def folders_of(path: str) -> tuple[str, ...]:
    """The two outermost that it is in, unless they are named for a date."""
    names = path.casefold().split("/")[:-1][:2]
    return tuple("/".join(names[: n + 1]) for n, name in enumerate(names) if not name[:4].isdigit())
