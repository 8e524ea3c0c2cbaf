"""The text of documents. It is made in the background, once for each content, and kept beside the index."""

import contextlib
import hashlib
import logging
import os
import threading
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import IO

from remefs.errors import Unreadable
from remefs.index.pictures import Pictures
from remefs.index.store import Store
from remefs.notes.documents import EDITION, SCANS
from remefs.notes.documents.convert import IMAGE, MAX_DOCUMENT, convert, document_kind
from remefs.notes.documents.picture_texts import key_of, split_scans, with_scans
from remefs.vault.changes import Backlog
from remefs.vault.folder import Folder
from remefs.worker import Worker

log = logging.getLogger(__name__)


class Texts:
    def __init__(self, folder: Folder, store: Store, pictures: Pictures | None = None) -> None:
        self._pictures = pictures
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
        if document_kind(path) == IMAGE:
            return self._seen_in(path, file)
        text = self._saved(path, _digest(file))
        if text is None:
            self._waiting.add(path)
            self._worker.wake()
        return text and self._with_scans(path, file, text)

    def read(self, path: str, file: IO[bytes]) -> str:
        """Waits for it, but not for the words in pictures. Raises `Unreadable`."""
        if document_kind(path) != IMAGE:
            return self._with_scans(path, file, self._converted(path, file))
        if (text := self._seen_in(path, file)) is None:
            raise Unreadable("the picture has yet to be read; `remefs wait` waits for that")
        return text

    def in_picture(self, path: str, picture: bytes) -> str | None:
        """The words of one in a transcript. None if it has yet to be read."""
        text = self._pictures.known(path).get(key_of(picture)) if self._pictures else ""
        if text is None and self._pictures:
            self._pictures.ask(path)
        return "" if isinstance(text, Unreadable) else text

    def awaits_pictures(self, path: str) -> bool:
        return bool(self._pictures and self._pictures.is_waiting(path))

    def awaits_captions(self, path: str) -> bool:
        return bool(self._pictures and self._pictures.is_uncaptioned(path))

    def _seen_in(self, path: str, file: IO[bytes], pages: Sequence[int] = ()) -> str | None:
        _refuse_large(file)
        if not self._pictures:
            return ""
        if self._pictures.is_waiting(path):
            return None
        file.seek(0)
        known = self._pictures.known(path)
        text = known.get(key_of(file.read())) if known else None  # So that a search need not hash new photos.
        if text is None:
            self._pictures.ask(path, pages)
        if isinstance(text, Unreadable):
            raise Unreadable(f"{text}" if pages else f"{text}: stored, not indexed")
        return text

    def _with_scans(self, path: str, file: IO[bytes], text: str) -> str:
        text, pages = split_scans(text) if document_kind(path) == "pdf" else (text, [])
        try:
            return with_scans(text, self._seen_in(path, file, pages) or "") if pages else text
        except Unreadable as error:
            return f"{text}{SCANS}{error} -->\n"

    def _converted(self, path: str, file: IO[bytes]) -> str:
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
        if self._pictures:
            self._pictures.forget()
        for file in set((self._store.folder / "texts").glob("*")) - set(
            map(self._file, filter(self._is_current, paths))
        ):
            file.unlink(missing_ok=True)

    def _is_current(self, path: str) -> bool:
        """A document that was cut has the text of its old content here, until it is converted again."""
        if not document_kind(path):
            return False
        try:
            with self._file(path).open("rb") as saved, self._folder.reader(path) as file:
                return saved.readline().strip() == _digest(file).encode()
        except (OSError, Unreadable):
            return False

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
                    self._converted(path, file)
                self.on_ready(path)
            except OSError as error:
                log.info("cannot read %r: %s", path, error)
            finally:
                self._in_hand = 0
        self.on_idle()


def _refuse_large(file: IO[bytes]) -> None:
    if os.fstat(file.fileno()).st_size > MAX_DOCUMENT:
        raise Unreadable(f"a document over {MAX_DOCUMENT >> 20} MiB: stored, not indexed")


def _digest(file: IO[bytes]) -> str:
    _refuse_large(file)
    file.seek(0)
    total = hashlib.sha256(b"%d" % EDITION)  # What other readers made of it does not count.
    while chunk := file.read(1 << 20):
        total.update(chunk)
    return total.hexdigest()
