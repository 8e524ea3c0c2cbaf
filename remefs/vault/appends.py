"""Remember which files have only been appended to, so that followers need not read a long transcript again."""

import os

from remefs.vault.folder import signature

_LARGE = 256 * 1024
_REMEMBERED = 256


class Appends:
    def __init__(self) -> None:
        self._runs: dict[int, tuple[os.stat_result, os.stat_result]] = {}

    def note(self, before: os.stat_result, after: os.stat_result, *, appended: bool) -> None:
        """A write took the file from `before` to `after`."""
        first, last = self._runs.pop(before.st_ino, (before, before))
        if appended and after.st_size >= _LARGE:
            self._runs[after.st_ino] = (first if signature(last) == signature(before) else before), after
            if len(self._runs) > _REMEMBERED:
                del self._runs[next(iter(self._runs))]

    def only_grew(self, since: str, now: os.stat_result) -> bool:
        """Whether a file that had the signature `since` has had nothing but appends from then to `now`."""
        if not since or not (run := self._runs.get(now.st_ino)):
            return False
        inode, size, _, changed = map(int, since.split(":"))
        started = size >= run[0].st_size and changed >= run[0].st_ctime_ns
        return inode == now.st_ino and started and size <= now.st_size and signature(run[1]) == signature(now)
