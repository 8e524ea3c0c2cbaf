"""What derives from a file is no more open than that file. Modes are only ever narrowed here."""

import contextlib
import os
import stat
from collections import defaultdict
from collections.abc import Iterable

from remefs.layout import STATE, is_safe, parent
from remefs.vault.folder import ABSENT, Folder

EVERYONE, GROUP, OWNER = 0o777, 0o770, 0o700
"""Who may read a file, as masks for a mode."""


def readers(folder: Folder, path: str, gid: int | None = None) -> int:
    """The mask for a file of group `gid` that holds words of `path`. The folders above `path` count, but for the root.

    A file that is not there sets no limit of its own.
    """
    limit = EVERYONE
    while path and is_safe(path):
        if status := _find(folder, path):
            limit &= may_enter(status, gid)
        path = parent(path)
    return limit


def may_enter(status: os.stat_result, gid: int | None) -> int:
    """The same mask for one file or folder, whatever is above it."""
    others = stat.S_IXOTH if stat.S_ISDIR(status.st_mode) else stat.S_IROTH
    if not status.st_mode & others << 3:
        return OWNER
    return EVERYONE if status.st_mode & others else GROUP if status.st_gid == gid else OWNER


class Provenance:
    """Which files derive from which, directly or through others."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._sources: dict[str, set[str]] = defaultdict(set)
        self._readers: dict[tuple[str, int], int] = {}

    def add(self, path: str, sources: Iterable[str]) -> None:
        self._sources[path].update(sources)

    def limit(self, path: str) -> int:
        """The mask for the file's mode."""
        gid, limit = self._group_of(path), EVERYONE
        waiting, seen = [path], {path}
        while waiting and limit != OWNER:
            for source in self._sources[waiting.pop()] - seen:
                if (source, gid) not in self._readers:
                    self._readers[source, gid] = readers(self._folder, source, gid)
                limit &= self._readers[source, gid]
                seen.add(source)
                waiting.append(source)
        return limit

    def narrow(self, path: str) -> bool:
        """Bring a file that is there within its limit. Returns whether it was more open."""
        limit = self.limit(path)
        return limit != EVERYONE and _restrict(self._folder, path, limit)

    def hide_name(self, path: str) -> None:
        """A card or a note is named after its words, so its folder may be entered, and not listed."""
        limit = self.limit(path)
        if limit != EVERYONE and path.count("/") > 1 and path.endswith(".md") and not path.startswith(STATE):
            _restrict(self._folder, parent(path), limit | 0o011)

    def _group_of(self, path: str) -> int:
        """The group that the file has, or will have."""
        above = path
        while not (status := _find(self._folder, above)):
            above = parent(above)
        inherited = above == path or os.geteuid() == 0 or status.st_mode & stat.S_ISGID
        return status.st_gid if inherited else os.getegid()


def _find(folder: Folder, path: str) -> os.stat_result | None:
    with contextlib.suppress(PermissionError):
        return folder.find(path)
    return None


def _restrict(folder: Folder, path: str, limit: int) -> bool:
    # Another user's file cannot be changed, but the version that replaces it has the narrow mode.
    with contextlib.suppress(*ABSENT, PermissionError):
        mode = folder.stat(path).st_mode
        if (stat.S_ISREG(mode) or stat.S_ISDIR(mode)) and mode & 0o777 & ~limit:
            fd = folder.open(path, os.O_RDONLY | os.O_NOFOLLOW)
            try:
                os.fchmod(fd, stat.S_IMODE(mode) & (0o7000 | limit))
            finally:
                os.close(fd)
            return True
    return False
