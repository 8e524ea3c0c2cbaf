"""A small index of just the files that one reader sees, so that nothing else can bear on its answers."""

import math
import shutil
import threading
import time
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import IO, cast

from remefs.index.batches import store_batch, unfinished
from remefs.index.catalog import Entry
from remefs.index.indexer import BULK, BULK_PATIENCE, PATIENCE
from remefs.index.reader import Reader
from remefs.index.store import Store
from remefs.index.subvectors import SubVectors
from remefs.index.texts import Texts
from remefs.index.vectors import VectorIndex
from remefs.layout import holds_memory, is_indexed, split_base
from remefs.notes.claims import has_claims
from remefs.notes.documents.convert import document_kind
from remefs.vault.changes import Backlog, Change
from remefs.vault.folder import signature
from remefs.vault.subvault import SubFolder

_BATCH = 32
_MOST_UNSEALED = 8
_WORTH_COPYING = 50
_WORTH_KEEPING = 500
"""Blocks. A smaller one is quick to build again."""


class SubTexts:
    """Stands in for `Texts`. Only the main index converts documents, and only it forgets their text."""

    def __init__(self, whole: Texts, folder: SubFolder) -> None:
        self._whole = whole
        self._folder = folder

    def ready(self, path: str, file: IO[bytes]) -> str | None:
        return self._whole.ready(self._folder.outer(path), file)

    def read(self, path: str, file: IO[bytes]) -> str:
        return self._whole.read(self._folder.outer(path), file)

    def in_picture(self, path: str, picture: bytes) -> str | None:
        return self._whole.in_picture(self._folder.outer(path), picture)

    def awaits_pictures(self, path: str) -> bool:
        return self._whole.awaits_pictures(self._folder.outer(path))

    def awaits_captions(self, path: str) -> bool:
        return self._whole.awaits_captions(self._folder.outer(path))

    def forget(self, path: str) -> None:
        pass


def reader_for(folder: SubFolder, store: Store, whole: Reader) -> Reader:
    return Reader(folder, store, whole.zone, cast(Texts, SubTexts(whole.texts, folder)))


class Subindex:
    """It has no thread: whoever reads it brings it up to date."""

    def __init__(
        self, place: Path, folder: SubFolder, main: Store, reader: Reader, vectors: VectorIndex | None
    ) -> None:
        """`main`, `reader` and `vectors` are the main index's, which lends its texts and vectors."""
        self.store = Store(place)
        self.vectors = SubVectors(self.store, main, vectors, folder.sight) if vectors else None
        self.unread: set[str] = set()
        """Documents whose text is still being made."""
        self._folder = folder
        self._reader = reader_for(folder, self.store, reader)
        self._files, self._folders = Backlog(), Backlog()
        self._folders.add("")
        self._survey: Iterator[None] | None = None
        self._in_hand = 0
        self._turn = threading.Lock()

    @property
    def pending(self) -> int:
        """Files that wait. A folder that has yet to be looked through counts as one."""
        return len(self._files) + len(self._folders) + bool(self._survey) + self._in_hand

    def note(self, change: Change) -> None:
        seen = self._folder.sight.seen(change)
        if seen and seen.folder and holds_memory(seen.path):
            self._folders.add(seen.path)
        elif seen and not seen.folder and is_indexed(seen.path):
            self._files.add(seen.path)

    def catch_up(self, seconds: float | None = None) -> int:
        """Index what has changed, for about `seconds` or as long as a search waits. Returns how many files are left."""
        start = time.monotonic()
        deadline = start + (PATIENCE if seconds is None else seconds)
        if not self._turn.acquire(timeout=min(max(PATIENCE, seconds or 0), threading.TIMEOUT_MAX)):
            return self.pending
        try:
            if self.store.is_missing():
                raise FileNotFoundError("its files were deleted")
            left = self._survey_until(deadline) or self._read_until(deadline, start if seconds is None else math.inf)
            if not left and len(self.store.keywords.unsealed) > _MOST_UNSEALED:
                self.store.seal()
            if self.vectors:
                self.vectors.catch_up()
            return left
        except BaseException:
            self._start_over()
            raise
        finally:
            self._in_hand = 0
            self._turn.release()

    def rebuild(self, error: BaseException) -> None:
        with self._turn:
            self.store.rebuild(error)
            self._start_over()

    def empty(self) -> None:
        with self._turn:
            self.store.empty()
            self._start_over()

    def copy_to(self, place: Path) -> None:
        """Give a new subindex a start, if this one is current and large enough for that to pay."""
        with self._turn:
            if self.pending or self.store.keywords.sealed_count < _WORTH_COPYING:
                return
            self.store.seal()
            if not self.store.has_lost_blocks:
                self.store.copy_to(place)

    def close(self) -> bool:
        """Returns whether it stays on disk."""
        store, self._survey = self.store, None
        if is_small := store.keywords.sealed_count <= _WORTH_KEEPING:
            store.keywords.unsealed.clear()
        store.close()
        if is_small:
            shutil.rmtree(store.folder, ignore_errors=True)
        return not is_small

    def _start_over(self) -> None:
        self._folders.add("")
        self._survey = None

    def _survey_until(self, deadline: float) -> int:
        """Returns how much is left, if the time did not suffice."""
        if self._folders and not self._survey:
            self._survey = self._compare_folders()
        for _ in self._survey or ():
            if time.monotonic() > deadline:
                return self.pending
        self._in_hand, self._survey = 1, None
        return 0

    def _compare_folders(self) -> Iterator[None]:
        """Put the files that differ in the backlog. It can be left after each, and taken up again."""
        while self._folders:
            for top in self._folders.newest_first():
                self._folders.take(top)
                with self.store.writing() as catalog:
                    catalog.read_again_if_changed(str(self._reader.zone))
                    known = catalog.signatures(top)
                stale = []
                # `@above` is not listed in the folder that holds it.
                for each in [top, *(up for up in self._folder.sight.tops()[1:] if up.startswith(f"{top}/") or not top)]:
                    for path, status in self._folder.walk(each, holds_memory):
                        if known.pop(path, None) != signature(status) and is_indexed(path):
                            stale.append((status.st_mtime_ns, path))
                        yield
                self._files.add_behind([*(path for _, path in sorted(stale)), *known])

    def _read_until(self, deadline: float, asked_at: float) -> int:
        """Behind very many files, a search that was `asked_at` some time waits only for the notes of claims."""
        for path in self.unread:
            self._files.add(path)
        waiting = self._files.newest_first()
        if is_bulk := len(waiting) > BULK:
            paths = deque(sorted(waiting, key=lambda path: not has_claims(path)))
        else:  # Ties go by the order of indexing, which must not depend on the files' times.
            paths = deque(sorted(waiting, key=lambda path: (-len(split_base(path)[0]), path)))
        while paths:
            self._index(paths)
            if len(self.store.keywords.unsealed) > _WORTH_KEEPING:
                self.store.seal()
            is_hurried = is_bulk and paths and not has_claims(paths[0])
            if time.monotonic() > (min(deadline, asked_at + BULK_PATIENCE) if is_hurried else deadline):
                break
        return len(paths)

    def _index(self, paths: deque[str]) -> None:
        """Store the first few. A long transcript is read in instalments, so it goes to the end."""

        def read(path: str) -> Entry | None:
            self.unread.discard(path)
            return self._reader.entry(path)

        first = (paths.popleft() for _ in range(min(_BATCH, len(paths))))
        entries = store_batch(first, self._files, read, self.store)
        paths.extend(unfinished(entries))
        for path, entry in entries.items():
            if entry and entry.finished and document_kind(path) and not (entry.digest or entry.problem):
                self.unread.add(path)
