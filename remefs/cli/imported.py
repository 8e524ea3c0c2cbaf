"""Which file in the vault is the copy of a source, and how much of the source it has had."""

import contextlib
import hashlib
import itertools
import os
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import IO

from remefs.agents.ledger import CopyProgress, Ledger
from remefs.capture.imports import ImportedFile, masked_chat
from remefs.cli.imported_memories import MemoryNote
from remefs.errors import Unreadable
from remefs.layout import SESSION, is_in, split_base


class Imported:
    """An erase changes a copy or takes it away, so the ledger notes what each was made from, under the user's key."""

    def __init__(self, root: Path, ledger: Ledger, has_history: Callable[[str], bool]) -> None:
        self._root, self._ledger, self._has_history = root, ledger, has_history

    def locate(self, found: ImportedFile) -> tuple[str, int | None] | None:
        """The copy's path, and how many bytes it has had if it is there. None if it was erased."""
        path, free = found.path, None
        for copies in itertools.count(2):
            place = self._ledger.place(path)
            noted = place.offset if place and place.tail == self._hash(found, place.offset) else None
            is_other = place is not None and noted is None and not self._was_copied_untrimmed(found, place)
            if (self._root / path).exists():
                seen = _shared_start(found, self._root / path, is_other=is_other)
                if noted is not None or seen is not None:
                    return path, max(noted or 0, seen or 0)
            elif not place:
                break
            elif self._has_history(path):  # An erase takes the history too, and a delete leaves it.
                free = free or path
            elif not is_other:
                return None
            path = str((first := PurePosixPath(found.path)).with_stem(f"{first.stem}-{copies}"))
        return free or path, None

    def note(self, found: ImportedFile, path: str, *, is_new: bool) -> None:
        size, place = found.data.seek(0, os.SEEK_END), self._ledger.place(path)
        if size and (is_new or not place or place.offset < size):
            self._ledger.begin()
            self._ledger.commit(path, CopyProgress(size, self._hash(found, size), [], []))

    def _was_copied_untrimmed(self, found: ImportedFile, place: CopyProgress) -> bool:
        if not found.untrimmed:
            return False
        with found.untrimmed() as data:
            return place.tail == self._ledger.hash(_digest(data, place.offset))

    def memory_note(self, path: str) -> MemoryNote:
        """One that was deleted, and not erased, is made again."""
        return MemoryNote(self._ledger, path, afresh=not (self._root / path).exists() and self._has_history(path))

    def _hash(self, found: ImportedFile, size: int) -> str:
        return self._ledger.hash(_digest(found.data, size))


def _shared_start(found: ImportedFile, target: Path, *, is_other: bool) -> int | None:
    """How many bytes of `found` the copy at `target` shows that it has had. None if it is a copy of something else."""
    with target.open("rb") as old:
        shared = _overlap(old, found.data)
        if shared is None and is_in(split_base(found.path)[1], SESSION):
            # A copy with secrets is not replaced: history would keep them, and `remefs doctor` would miss them.
            with contextlib.suppress(Unreadable), masked_chat(target.name, old, lambda what: None) as masked:
                shared = _overlap(masked, found.data)
                if shared is None:
                    shared = _overlap_of_lines(masked, found.data, is_other=is_other)
    return shared


def _overlap(old: IO[bytes], new: IO[bytes]) -> int | None:
    size = min(old.seek(0, os.SEEK_END), new.seek(0, os.SEEK_END))
    return size if _digest(old, size) == _digest(new, size) else None


def _overlap_of_lines(old: IO[bytes], new: IO[bytes], *, is_other: bool) -> int | None:
    """For a copy that the ledger does not know. An emptied line stands for any line."""
    old.seek(0)
    new.seek(0)
    size = 0
    for kept, line in zip(old, new, strict=False):
        if kept.removeprefix(b"\xef\xbb\xbf").strip():
            if kept != line:
                return None
            is_other = False
        size += len(line)
    return None if is_other else size


def _digest(file: IO[bytes], size: int) -> str:
    file.seek(0)
    total = hashlib.sha256()
    while size and (chunk := file.read(min(size, 1 << 20))):
        total.update(chunk)
        size -= len(chunk)
    return total.hexdigest()
