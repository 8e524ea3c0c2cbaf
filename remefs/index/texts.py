"""The text of documents. It is made in the background, once for each content, and kept beside the index."""

import contextlib
import hashlib
import logging
import os
import threading
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import IO

from remefs.errors import Unreadable
from remefs.index.store import Store
from remefs.notes.documents import EDITION
from remefs.notes.documents.convert import MAX_DOCUMENT, convert, document_kind
from remefs.vault.changes import Backlog
from remefs.vault.folder import Folder
from remefs.worker import Worker

log = logging.getLogger(__name__)


class Texts:
    def __init__(self, folder: Folder, store: Store) -> None:
        self._folder = folder
        self._store = store
        self._waiting = Backlog()
        self._in_hand = 0
        self._converting = threading.Lock()
        self._worker = Worker("documents", self._convert_waiting)
        self._unsaved: tuple[str, str] = ("", "")
        self.on_ready: Callable[[str], None] = lambda path: None
        self.on_idle: Callable[[], None] = lambda: None

    @property
    def pending(self) -> int:
        return len(self._waiting) + self._in_hand

    def start(self) -> None:
        self._worker.start()

    def close(self) -> None:
        self._worker.stop(0)  # A conversion may take long, and the next start does it again.

    def ready(self, path: str, file: IO[bytes]) -> str | None:
        """None if it has yet to be made; `on_ready` then hears when it has. Raises `Unreadable`."""
        text = self._saved(path, _digest(file))
        if text is None:
            self._waiting.add(path)
            self._worker.wake()
        return text

    def read(self, path: str, file: IO[bytes]) -> str:
        """Waits for it. Raises `Unreadable`."""
        digest = _digest(file)
        if (text := self._saved(path, digest)) is not None:
            return text
        with self._converting:
            if self._saved(path, digest) is None:
                try:
                    self._save(path, f"{digest}\n\n{convert(document_kind(path) or '', file)}")
                except Unreadable as error:
                    self._save(path, f"{digest}\n{error}\n")
            return self._saved(path, digest) or ""

    def forget(self, path: str) -> None:
        self._file(path).unlink(missing_ok=True)

    def keep_only(self, paths: Iterable[str]) -> None:
        self._unsaved = "", ""
        for file in set((self._store.folder / "texts").glob("*")) - set(map(self._file, paths)):
            file.unlink(missing_ok=True)

    def _saved(self, path: str, digest: str) -> str | None:
        try:
            saved = self._unsaved[1] if self._unsaved[0] == path else self._file(path).read_text("utf-8", "replace")
            made_from, problem, text = saved.split("\n", 2)
        except (OSError, ValueError):
            return None
        if made_from == digest and problem:
            raise Unreadable(f"{problem}: stored, not indexed")
        return text if made_from == digest else None

    def _save(self, path: str, saved: str) -> None:
        self._unsaved = path, saved  # On a full disk it is still there for the indexer.
        with contextlib.suppress(OSError):
            file = self._file(path)
            file.parent.mkdir(0o700, exist_ok=True)
            file.with_suffix(".new").touch(0o600)  # The document may be private.
            file.with_suffix(".new").write_text(saved, "utf-8")
            file.with_suffix(".new").replace(file)
            self._unsaved = "", ""

    def _file(self, path: str) -> Path:
        return self._store.folder / "texts" / hashlib.sha256(os.fsencode(path)).hexdigest()[:32]

    def _convert_waiting(self) -> None:
        for path in self._waiting.newest_first():
            if self._worker.stopping:
                return
            self._in_hand = 1
            self._waiting.take(path)
            try:
                with contextlib.suppress(Unreadable), self._folder.reader(path) as file:
                    self.read(path, file)
                self.on_ready(path)
            except OSError as error:
                log.info("cannot read %r: %s", path, error)
            finally:
                self._in_hand = 0
        self.on_idle()


def _digest(file: IO[bytes]) -> str:
    if os.fstat(file.fileno()).st_size > MAX_DOCUMENT:
        raise Unreadable(f"a document over {MAX_DOCUMENT >> 20} MiB: stored, not indexed")
    file.seek(0)
    total = hashlib.sha256(b"%d" % EDITION)  # What other readers made of it does not count.
    while chunk := file.read(1 << 20):
        total.update(chunk)
    return total.hexdigest()
