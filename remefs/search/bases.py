"""Paths read within their own space, for an index that holds the files of several."""

import functools

from remefs.layout import ABOVE, split_base
from remefs.notes.statements import cited_paths
from remefs.spaces import DEEPEST


@functools.lru_cache(1024)
def cited_by(path: str, text: str) -> frozenset[str]:
    """The index's paths of the evidence that a text in this file cites."""
    base, _ = split_base(path)
    return frozenset(base + cited for cited in cited_paths(text))


def here_and_above(folders: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(f"{ABOVE}/" * up + folder for up in range(DEEPEST + 1) for folder in folders)
