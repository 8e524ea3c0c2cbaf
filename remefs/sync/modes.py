"""In a folder that serves as the remote, a copy is no more open than the file that it was made from."""

import functools
import os
from collections.abc import Iterable

from remefs_backends.store import Entry, Store

from remefs.journal.journal import Journal
from remefs.journal.versions import Version
from remefs.layout import parent
from remefs.sync.format import LOG
from remefs.vault.folder import Folder
from remefs.vault.modes import EVERYONE, OWNER, may_enter


class Modes:
    def __init__(self, folder: Folder, journal: Journal) -> None:
        self._folder = folder
        self._journal = journal

    def of(self, versions: Iterable[Version]) -> int:
        """For an object that holds these."""
        return self._strictest({(version.mode, parent(version.path)) for version in versions if version.digest})

    def of_all(self) -> int:
        rows = self._journal.rows("SELECT DISTINCT mode, path FROM versions WHERE digest IS NOT NULL")
        return self._strictest({(mode, parent(os.fsdecode(path))) for mode, path in rows})

    def restrict(self, store: Store, entries: Iterable[Entry]) -> None:
        """For copies that were made before their files were closed to others."""
        of_all = functools.cache(self.of_all)
        for entry in entries:
            if entry.mode & ~OWNER and of_all() != EVERYONE:
                limit = of_all() if entry.key.startswith(LOG) else self.of(self._journal.heads(entry.key))
                if entry.mode & ~limit:
                    store.restrict(entry.key, entry.mode & limit)

    def _strictest(self, places: set[tuple[int, str]]) -> int:
        limit = EVERYONE
        for mode, folder in places:
            limit &= OWNER | (0o070 if mode & 0o040 else 0) | (0o007 if mode & 0o004 else 0)
            while limit != OWNER:
                if status := self._folder.find(folder):
                    limit &= may_enter(status, status.st_gid)
                if not folder:
                    break
                folder = parent(folder)
        return limit
