"""Decisions of sync that need no disk and no network, so that every case can be enumerated."""

import unicodedata
from collections.abc import Iterable

_MANY_FILES, _LARGE_SHARE = 10, 5


def is_mass_delete(deleted: int, remaining: int) -> bool:
    return deleted > _MANY_FILES and deleted * _LARGE_SHARE > deleted + remaining


def collisions(paths: Iterable[str]) -> list[tuple[str, str]]:
    """Pairs of names that macOS and Windows would take for one."""
    first: dict[str, str] = {}
    found: dict[tuple[str, str], None] = {}
    seen: set[str] = set()
    for path in paths:
        while path and path not in seen:
            seen.add(path)
            other = first.setdefault(unicodedata.normalize("NFC", path).casefold(), path)
            if other != path and other.rpartition("/")[0] == path.rpartition("/")[0]:
                found[other, path] = None
            path = path.rpartition("/")[0]
    return list(found)
