"""The part of a vault that a search may look at."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date

from remefs.notes.encoding import clean
from remefs.vault.layout import is_under


@dataclass(frozen=True, slots=True)
class Scope:
    folders: tuple[str, ...] = ()
    """Any of these folders or files."""
    tags: tuple[str, ...] = ()
    """All of these tags."""
    since: date = date.min
    until: date = date.max
    only: tuple[str, ...] = ()
    """What the mount shows, in its exact letter case; empty for everything."""

    @property
    def dated(self) -> bool:
        return self.since != date.min or self.until != date.max

    @property
    def whole(self) -> bool:
        return not (self.folders or self.tags or self.dated or self.only)

    def has_path(self, path: str) -> bool:
        return self.shows(path) and (not self.folders or not set(self.folders).isdisjoint(prefixes([path])))

    def shows(self, path: str) -> bool:
        return not self.only or any(is_under(path, folder) for folder in self.only)

    def has_tags(self, tags: Iterable[str]) -> bool:
        return set(self.tags) <= set(prefixes(tags))

    def overlaps(self, first_day: int, last_day: int) -> bool:
        return last_day >= self.since.toordinal() and first_day <= self.until.toordinal()


def prefixes(paths: Iterable[str]) -> list[str]:
    """`a/b` is in `a` and in `a/b`, whether it is a folder or a tag. Case does not matter."""
    split = (clean(path).casefold().split("/") for path in paths)
    return ["/".join(parts[: n + 1]) for parts in split for n in range(len(parts))]
