"""Move files from a backlog into a store, many to a commit."""

import contextlib
from collections.abc import Callable, Iterable

from remefs.index.catalog import Entry
from remefs.index.reader import Unchanged
from remefs.index.store import Store
from remefs.vault.changes import Backlog

_BLOCKS = 256


def store_batch(
    paths: Iterable[str], backlog: Backlog, read: Callable[[str], Entry | None], store: Store
) -> dict[str, Entry | None]:
    """Draws on `paths` until there is enough for a commit, and returns what it stored.

    A long file of which more is left to read is back in the backlog. After a failure, all are.
    """
    entries: dict[str, Entry | None] = {}
    taken, blocks = [], 0
    try:
        for path in filter(backlog.take, paths):
            taken.append(path)
            with contextlib.suppress(Unchanged):
                entries[path] = read(path)
            if entry := entries.get(path):
                if not entry.finished:
                    backlog.add(path)
                if (blocks := blocks + len(entry.blocks)) > _BLOCKS:
                    break
        store.put(entries)
    except BaseException:
        for path in taken:
            backlog.add(path)
        raise
    return entries


def unfinished(entries: dict[str, Entry | None]) -> list[str]:
    return [path for path, entry in entries.items() if entry and not entry.finished]
