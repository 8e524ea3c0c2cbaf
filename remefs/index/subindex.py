"""A small index of just the files that one reader sees, so that nothing else can bear on its answers."""

import contextlib
import hashlib
import shutil
import threading
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import IO, cast

from remefs.index.reader import Reader, Unchanged
from remefs.index.store import Store
from remefs.index.subvectors import SubVectors
from remefs.index.texts import Texts
from remefs.index.vectors import VectorIndex
from remefs.layout import holds_memory, is_indexed
from remefs.notes.documents.convert import document_kind
from remefs.vault.changes import Change
from remefs.vault.folder import signature
from remefs.vault.subvault import Sight, SubFolder
from remefs.vault.vault import Vault

_OPEN = 16
_MOST_UNSEALED = 8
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
        self.vectors = SubVectors(self.store, main, vectors) if vectors else None
        self.left = 0
        """Documents whose text is still being made."""
        self._folder = folder
        self._main = main
        self._reader = reader_for(folder, self.store, reader)
        self._stale = True
        self._turn = threading.Lock()

    def note(self, change: Change) -> None:
        if not self._stale and (seen := self._folder.sight.seen(change)):
            self._stale = self._stale or seen.folder or is_indexed(seen.path)

    def catch_up(self) -> int:
        """Returns how many files are left."""
        with self._turn:
            if self._stale:
                self._stale = False
                try:
                    self._read_what_differs()
                except BaseException:
                    self._stale = True
                    raise
            if self.vectors:
                self.vectors.catch_up()
        return self.left

    def rebuild(self, error: BaseException) -> None:
        with self._turn:
            self.store.rebuild(error)
            self._stale = True

    def close(self) -> None:
        store = self.store
        if is_small := store.keywords.sealed_count <= _WORTH_KEEPING:
            store.keywords.unsealed.clear()
        store.close()
        if is_small:
            shutil.rmtree(store.folder, ignore_errors=True)

    def _read_what_differs(self) -> None:
        store, folder = self.store, self._folder
        with self._main.lock:
            zone = self._main.catalog.get("zone")
        with store.writing() as catalog:
            catalog.read_again_if_changed(zone)
            known = catalog.signatures("")
        for top in reversed(folder.sight.tops()):
            found = {path: signature(status) for path, status in folder.walk(top, holds_memory) if is_indexed(path)}
            for path in sorted(found):
                if known.pop(path, None) != found[path]:
                    self._read(path)
        store.put(dict.fromkeys(known))
        if len(store.keywords.unsealed) > _MOST_UNSEALED:
            store.seal()
        with store.lock:
            unsure = [path for path, seen in store.catalog.signatures("").items() if not seen]
            self.left = sum(bool(document_kind(path)) and store.catalog.is_unread(path) for path in unsure)
        if unsure:
            self._stale = True

    def _read(self, path: str) -> None:
        with contextlib.suppress(Unchanged):
            while True:
                self.store.put({path: (entry := self._reader.entry(path))})
                if len(self.store.keywords.unsealed) > _WORTH_KEEPING:
                    self.store.seal()
                if not entry or entry.finished:
                    return


class Subindexes:
    """Keeps the latest few open."""

    def __init__(self, vault: Vault, place: Path, main: Store, reader: Reader, vectors: VectorIndex | None) -> None:
        self._vault = vault
        self._place = place
        self._lent = main, reader, vectors
        self._open: dict[Sight, Subindex] = {}
        """The longest unused first. It is replaced and never changed, since `_note` takes no lock."""
        self._users = Counter[Sight]()
        self._state = threading.Condition()
        self._closing = 0
        vault.changes.follow(self._note)

    @contextlib.contextmanager
    def using(self, folder: SubFolder) -> Iterator[Subindex]:
        """It has heard of every change so far, and `catch_up` reads them. Calls do not nest."""
        self._vault.watcher.drain()
        sight = folder.sight
        with self._state:
            self._state.wait_for(lambda: not self._closing)
            subindex = self._open.get(sight) or Subindex(self._place / _name(sight), folder, *self._lent)
            self._open = {key: other for key, other in self._open.items() if key != sight} | {sight: subindex}
            self._users[sight] += 1
        try:
            yield subindex
        finally:
            with self._state:
                self._users -= Counter([sight])
                self._state.notify_all()
                self._close([key for key in list(self._open)[:-_OPEN] if key not in self._users])

    def clear(self) -> None:
        """Leave nothing of any on disk."""
        with self._state:
            self.close()
            shutil.rmtree(self._place, ignore_errors=True)

    def close(self) -> None:
        with self._state:
            self._closing += 1
            try:
                self._state.wait_for(lambda: not self._users)
                self._close(list(self._open))
            finally:
                self._closing -= 1
                self._state.notify_all()

    def _close(self, sights: list[Sight]) -> None:
        for sight in sights:
            subindex = self._open[sight]
            self._open = {key: other for key, other in self._open.items() if key != sight}
            subindex.close()

    def _note(self, change: Change) -> None:
        for subindex in self._open.values():
            subindex.note(change)


def _name(sight: Sight) -> str:
    key = (sight.space.segments, sight.above, sight.project, sight.folders)
    return hashlib.sha256(ascii(key).encode()).hexdigest()[:24]
