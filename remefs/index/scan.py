"""Compare files with the catalog. At a start all are compared, to find what changed while nothing watched."""

import stat
import threading
from collections.abc import Callable
from datetime import tzinfo

from remefs.index.store import Store
from remefs.layout import holds_memory, is_indexed
from remefs.vault.changes import Backlog
from remefs.vault.folder import Folder, signature

LONG = 20_000
"""With more files than this in the saved index, searches go ahead of the scan, and say so."""
_STRIDE = 2000


class Scan:
    """The comparison of files with the catalog.

    It takes none of the indexer's locks, so new writes are indexed meanwhile. A file named twice costs one read.
    """

    def __init__(self, folder: Folder, store: Store, zone: tzinfo | None, backlog: Backlog) -> None:
        self._folder = folder
        self._store = store
        self._zone = zone
        self._backlog = backlog
        self._running = threading.Lock()
        self.done = False
        self.is_long = store.files_at_start > LONG

    def run(self, patience: float = -1, go_on: Callable[[], bool] = lambda: True) -> bool:
        """Put every file that differs in the backlog, or wait for the thread that is at it. Returns `done`."""
        if not self.done and self._running.acquire(timeout=patience):
            try:
                if not self.done:
                    self._backlog.add_behind(self.stale_files("", go_on))
                    self.done = go_on()
            finally:
                self._running.release()
        return self.done

    def stale_files(self, top: str, go_on: Callable[[], bool] = lambda: True) -> list[str]:
        """Those under `top` that are new or changed, oldest first, then those that are gone."""
        with self._store.writing() as catalog:
            catalog.read_again_if_changed(str(self._zone))
            known = catalog.signatures(top)
        found, stale = self._folder.find(top), []
        walk = self._folder.walk(top, holds_memory) if found and stat.S_ISDIR(found.st_mode) else ()
        for count, (path, status) in enumerate(walk, 1):
            if known.pop(path, None) != signature(status) and is_indexed(path):
                stale.append((status.st_mtime_ns, path))
            if not count % _STRIDE and not go_on():
                return []
        return [*(path for _, path in sorted(stale)), *known]
