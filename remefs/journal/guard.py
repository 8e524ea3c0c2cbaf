"""Decide what must be recorded before a write, a removal or a rename may go ahead."""

import errno
import sqlite3
import stat
import time
from collections import Counter

from remefs.journal.damage import is_damage
from remefs.journal.journal import Journal
from remefs.journal.pending import QUIET, PendingChanges
from remefs.journal.recorder import SMALL, Recorder
from remefs.layout import holds_kept, is_kept
from remefs.vault.changes import Author
from remefs.vault.folder import Folder
from remefs.vault.vault import Loss

_APPENDS_TOLD_APART = 8


class LossGuard:
    """The vault's `VersionHook`: it records a version before a change would destroy it."""

    def __init__(self, folder: Folder, journal: Journal, pending: PendingChanges, recorder: Recorder) -> None:
        self._folder = folder
        self._journal = journal
        self._pending = pending
        self._recorder = recorder
        self._appends: Counter[str] = Counter()
        self._counted_since = 0.0

    def is_slow_to_keep(self, path: str) -> bool:
        status = self._folder.find(path)
        if status is None or stat.S_ISDIR(status.st_mode):
            return status is not None and holds_kept(path)
        return status.st_size > SMALL and is_kept(path)

    def keep(self, path: str, loss: Loss) -> None:
        if not is_kept(path):
            return
        try:
            if not (loss is Loss.NONE and self._shares_a_version(path)):
                self._recorder.record_present(path)
        except sqlite3.Error as error:
            self._recorder.report(error)
            # Removing stays possible, or a full disk could never be cleared. A damaged journal will be given up.
            if loss is Loss.OVERWRITE and not is_damage(error):
                raise OSError(errno.ENOSPC if "full" in str(error) else errno.EIO, self._recorder.problem) from None

    def keep_all(self, top: str) -> None:
        status = self._folder.find(top)
        folder = status and stat.S_ISDIR(status.st_mode)
        for path in [path for path, _ in self._folder.walk(top, holds_kept)] if folder else [top]:
            self.keep(path, Loss.REMOVAL)

    def keep_before_move(self, old: str, new: str) -> None:
        try:
            if not (is_kept(new) and self._is_draft(old)):
                self.keep_all(old)
        except sqlite3.Error as error:
            self._recorder.report(error)

    def moved(self, old: str, new: str, by: Author) -> None:
        try:
            self._recorder.record_move(old, new, by)
        except sqlite3.Error as error:  # Both paths are pending, and will be recorded as they are found.
            self._recorder.report(error)

    def _is_draft(self, path: str) -> bool:
        """A file that is renamed moments after it was made is an editor's draft, whatever its name."""
        new = self._pending.is_recent(path) and not self._journal.on_disk(path).digest
        return new and stat.S_ISREG(self._folder.stat(path).st_mode)

    def _shares_a_version(self, path: str) -> bool:
        """One `echo >>` can be undone by itself, but a transcript or a flood of appends shares versions."""
        now = time.monotonic()
        if now - self._counted_since > QUIET:
            self._counted_since = now
            self._appends = Counter(
                {name: _APPENDS_TOLD_APART for name, count in self._appends.items() if count > 2 * _APPENDS_TOLD_APART}
            )
        self._appends[path] += 1
        crowded = path.endswith(".jsonl") or self._appends[path] > _APPENDS_TOLD_APART
        return crowded and not self._pending.is_outside(path) and bool(self._journal.on_disk(path).digest)
