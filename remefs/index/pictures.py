"""The words in pictures. They are read behind all other work, and kept in the source's space, from where they sync."""

import logging
import os
import time
from collections.abc import Callable, Iterator, Sequence
from typing import IO

from remefs.errors import ModelUnavailable, Unreadable
from remefs.layout import PICTURES, picture_texts_path
from remefs.notes.credentials.hiding import hide
from remefs.notes.documents.convert import MAX_DOCUMENT, document_kind
from remefs.notes.documents.markdown import paragraph
from remefs.notes.documents.picture_texts import format_texts, key_of, parse_texts
from remefs.notes.documents.pictures import PictureReader
from remefs.spaces import Space
from remefs.transcripts.pictures import may_hold_pictures, pictures_in
from remefs.transcripts.records import lines_of_file
from remefs.vault.changes import Backlog
from remefs.vault.folder import signature
from remefs.vault.vault import Vault
from remefs.worker import Worker

log = logging.getLogger(__name__)

_BREATH, _AFTER_AN_OUTAGE = 0.2, 600.0
_SAVED_TOGETHER = 10

Keep = Callable[[str, str, Callable[[], bool]], bool]
"""Writes a file of the vault's state, if a condition still holds once no erase can interfere. False if it did not."""


class Pictures:
    """A source is an image, a PDF with scanned pages, or a transcript. A picture's key is the hash of its bytes."""

    def __init__(self, vault: Vault) -> None:
        self._vault = vault
        self._waiting = Backlog()
        self._pages: dict[str, Sequence[int]] = {}
        self._in_hand: str | None = None
        self._working = False
        self._unsaved: dict[str, dict[str, str | Unreadable]] = {}
        """By source: failures, and the texts that could not be written."""
        self._uncaptioned: dict[str, float] = {}
        """The sources that met an outage, and when to try them again."""
        self._reader = PictureReader()
        self._worker = Worker("pictures", self._step)
        self._keep: Keep = lambda path, text, condition: False
        self._caption: Callable[[str], str] = lambda preview: ""
        self._gives_way: Callable[[], bool] = lambda: False

    @property
    def pending(self) -> int:
        return len(self._waiting) or int(self._working)

    def start(self, keep: Keep, caption: Callable[[str], str], gives_way: Callable[[], bool]) -> None:
        """`caption` describes a JPEG in base64, and may raise `ModelUnavailable`."""
        self._keep, self._caption, self._gives_way = keep, caption, gives_way
        self._worker.start()

    def close(self) -> None:
        self._worker.stop(0)
        self._reader.close()
        self._worker.stop(1)

    def is_waiting(self, path: str) -> bool:
        return path in self._pages or path == self._in_hand

    def is_uncaptioned(self, path: str) -> bool:
        return path in self._uncaptioned

    def known(self, path: str) -> dict[str, str | Unreadable]:
        return {**self._unsaved.get(path, {}), **self._saved(self._file(path))}

    def ask(self, path: str, pages: Sequence[int] = ()) -> None:
        """Have a source read. The vault then announces a change of it."""
        self._pages[path] = pages
        self._waiting.add(path)
        self._worker.wake()

    def forget(self) -> None:
        self._unsaved = {}

    def _file(self, path: str) -> str:
        space = self._vault.space_of(path)
        return space.outer(picture_texts_path(path.removeprefix(space.folder).lstrip("/")))

    def _saved(self, file: str) -> dict[str, str]:
        try:
            return parse_texts(self._vault.folder.read(file))
        except OSError:
            return {}

    def _step(self) -> float | None:
        for path in [path for path, due in self._uncaptioned.items() if due < time.monotonic()]:
            del self._uncaptioned[path]
            self._unsaved.pop(path, None)
            self.ask(path)
        read_before: dict[Space, dict[str, str]] = {}
        self._working = True
        try:
            while self._waiting:
                for path in self._waiting.newest_first():
                    while self._gives_way() and self._worker.pause(_BREATH):
                        pass
                    if self._worker.stopping:
                        return None
                    if (space := self._vault.space_of(path)) not in read_before:
                        read_before[space] = self._files_by_key(space)
                    self._take(path, read_before[space])
        finally:
            self._reader.close()
            self._working = False
        return _AFTER_AN_OUTAGE if self._uncaptioned else None

    def _files_by_key(self, space: Space) -> dict[str, str]:
        """So a picture that was copied or moved is not read again. No other space is asked."""
        files = self._vault.folder.walk(space.outer(PICTURES), bool)
        return {key: file for file, _ in files for key in self._saved(file)}

    def _take(self, path: str, read_before: dict[str, str]) -> None:
        self._in_hand = path
        try:
            self._waiting.take(path)
            pages = self._pages.pop(path, ())
            with self._vault.folder.reader(path) as file:
                self._read(path, file, pages, read_before)
        except OSError as error:
            log.info("cannot read %r: %s", path, error)
        finally:
            self._in_hand = None  # First, or whoever hears of the change would take it to be waiting still.
            if not self._worker.stopping:
                self._vault.touched([path], None)

    def _read(self, path: str, file: IO[bytes], pages: Sequence[int], read_before: dict[str, str]) -> None:
        status, known, new = os.fstat(file.fileno()), self.known(path), dict[str, str]()
        if document_kind(path):
            self._unsaved.pop(path, None)
            known = dict(self._saved(self._file(path)))
        for picture in [file.read(MAX_DOCUMENT)] if document_kind(path) else _in_transcript(file):
            if (key := key_of(picture)) in known:
                continue
            try:
                before = self._saved(read_before[key]).get(key) if key in read_before else None
                new[key] = known[key] = self._words(picture, pages) if before is None else before
                read_before[key] = self._file(path)
            except ModelUnavailable:
                self._uncaptioned[path] = time.monotonic() + _AFTER_AN_OUTAGE
                self._unsaved.setdefault(path, {})[key] = known[key] = ""
            except Unreadable as error:
                self._unsaved.setdefault(path, {})[key] = known[key] = Unreadable(str(error))
            if self._worker.stopping:
                return
            if len(new) == _SAVED_TOGETHER:
                self._save(path, status, new)
                new = {}
        if new:
            self._save(path, status, new)

    def _words(self, picture: bytes, pages: Sequence[int]) -> str:
        seen = self._reader.read(picture, pages)
        return hide.text(paragraph(self._caption(seen.preview)) if seen.preview else seen.text)

    def _save(self, path: str, status: os.stat_result, new: dict[str, str]) -> None:
        def is_still_there() -> bool:
            """An erase meanwhile has removed or replaced it. A transcript may have grown."""
            now = self._vault.folder.find(path)
            if now and not document_kind(path):
                return now.st_ino == status.st_ino
            return bool(now and signature(now) == signature(status))

        earlier = {} if document_kind(path) else self._saved(self._file(path))
        if not self._keep(self._file(path), format_texts(earlier | new), is_still_there) and is_still_there():
            self._unsaved.setdefault(path, {}).update(new)


def _in_transcript(file: IO[bytes]) -> Iterator[bytes]:
    for line in lines_of_file(file):
        yield from pictures_in(line.record) if may_hold_pictures(line.text) else ()
