"""Read one file into an entry for the catalog."""

import io
import logging
import os
from dataclasses import replace
from datetime import date, tzinfo
from typing import IO

from remefs.errors import Unreadable, cause
from remefs.index.blocks import Drafted, draft_blocks
from remefs.index.catalog import Entry
from remefs.index.growing import Reading
from remefs.index.names import name_codes
from remefs.index.store import FAILURES, Store
from remefs.index.tail import Held, read_instalment
from remefs.index.texts import Texts
from remefs.index.transcript_pictures import TranscriptPictures
from remefs.layout import SOURCES, split_base
from remefs.notes.documents.convert import document_kind
from remefs.notes.encoding import decode, is_plain_utf8, refuse_binary
from remefs.notes.note import Note, is_markdown, parse_note, read_document
from remefs.notes.passages import Passage
from remefs.transcripts.json_chat import broken_json_chat, read_json_chat
from remefs.transcripts.messages import Message
from remefs.transcripts.messengers.reading import read_messenger
from remefs.transcripts.records import (
    NOT_A_CHAT,
    as_passages,
    is_json,
    is_json_lines,
    is_transcript,
    lines_of_file,
    lines_of_text,
    read_records,
    unread_time,
)
from remefs.vault.folder import ABSENT, Folder, day_changed, lasting_signature
from remefs.vault.help_copy import is_help_copy

log = logging.getLogger(__name__)

MAX_TEXT, MAX_JSON_LINES = 16 << 20, 1 << 30
READ_IN_PARTS = 128 << 10
_START = 8192
_WORTH_KEEPING, _LARGEST_DRAFTED = 4096, 1 << 20
_RECENT_FILES, _RECENT_BYTES = 32, MAX_TEXT
_IN_PARTS = b"in parts"
_NO_NOTES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson")


class Unchanged(Exception):
    """There is nothing to store for the file now."""


def is_read_in_parts(path: str, start: bytes, size: int) -> bool:
    return size > READ_IN_PARTS and b"\0" not in start and is_json_lines(path, start)


class Reader:
    """Reads the vault's files as notes and as entries of the index, each under its path within its space."""

    def __init__(self, folder: Folder, store: Store, zone: tzinfo | None, texts: Texts | None = None) -> None:
        self.texts = texts or Texts(folder, store)
        self.zone = zone
        self._folder = folder
        self._store = store
        self._recent: dict[str, Reading] = {}

    def note(self, path: str, at_most: int = MAX_TEXT) -> Note:
        """A file as the index reads it, waiting for a document's text. Raises `OSError` or `Unreadable`."""
        _, within = split_base(path)
        with self._folder.reader(path) as file:
            if document_kind(path):
                return _read_converted(within, self.texts.read(path, file)[:MAX_TEXT], self.zone)
            return read_file(within, file.read(at_most), self.zone)

    def entry(self, path: str) -> Entry | None:
        """None if the file is gone, or is only a copy of the mount's help. Raises `Unchanged`."""
        last = self._recent.pop(path, None) or Reading()
        if is_help_copy(self._folder, path):
            return None
        seen = ""
        try:
            file = self._folder.reader(path)
        except ABSENT:
            if document_kind(path):
                self.texts.forget(path)
            return None
        except OSError as error:
            return Entry("", problem=f"cannot be read: {cause(error)}")
        try:
            with file:
                status = os.fstat(file.fileno())
                seen = lasting_signature(status)
                return self._read(path, file, status, seen, last)
        except Unreadable as error:
            return Entry(seen, problem=str(error))
        except OSError as error:
            return Entry("", problem=f"cannot be read: {cause(error)}")
        except (Unchanged, *FAILURES):
            raise
        except Exception as error:  # A fault of ours with one file must not stop the others.
            log.exception("cannot index %r", path)
            return Entry(seen, problem=f"stored, not indexed: {cause(error)}")

    def _read(self, path: str, file: IO[bytes], status: os.stat_result, seen: str, last: Reading) -> Entry:
        changed_on, pictured, in_lines = day_changed(status, self.zone), list[Passage](), False
        if document_kind(path):
            awaited = self.texts.awaits_pictures(path)
            if (text := self.texts.ready(path, file)) is None:
                return Entry("")
            data = text.encode()
            seen = "" if awaited or self.texts.awaits_pictures(path) or self.texts.awaits_captions(path) else seen
        else:
            refuse_binary(data := file.read(_START))
            if is_read_in_parts(path, data, status.st_size):
                _refuse_over(MAX_JSON_LINES, status.st_size)
                self._remember(path, Reading(held=last.held))
                return self._instalment(path, file, status, last.held)
            _refuse_over(MAX_TEXT, status.st_size)
            if status.st_size > len(data):
                file.seek(0)  # To add the rest would copy it.
                data = file.read(status.st_size)
            in_lines = is_json_lines(path, data[:_START])
        _refuse_over(MAX_TEXT, len(data))
        with self._store.lock:
            stored = self._store.catalog.digest(path)
        size = len(last.data)
        goes_on = last.move_to(data, changed_on, stored) and in_lines
        # Once a transcript is seen to grow it is read in parts, however short it is.
        if goes_on and (len(data) > size or (stored or b"").endswith(_IN_PARTS)) and _is_plain_transcript(data):
            self._keep(path, last, digest := _digest(last, changed_on, []) + _IN_PARTS)
            part = self._instalment(path, io.BytesIO(data), status, last.held)
            return replace(part, signature=part.signature and seen, digest=digest)
        if in_lines and b"image" in data:
            pictured = (pictures := TranscriptPictures(self.texts, path, self.zone)).in_file(file)
            seen = "" if pictures.unread else seen
        digest = _digest(last, changed_on, pictured)
        if digest == stored:
            with self._store.writing() as catalog:
                catalog.unchanged(path, digest, seen)
            self._keep(path, last, digest)
            raise Unchanged
        _, within = split_base(path)
        may_grow = len(data) > _WORTH_KEEPING and not in_lines and _is_a_plain_note(within, data, self.zone)
        if not (entry := last.note_entry(within, changed_on) if may_grow else None):
            last.marks = []
            entry = self._whole(within, data, changed_on, pictured, last.drafted)
        self._keep(path, last, digest)
        return replace(entry, signature=seen, digest=digest)

    def _whole(self, path: str, data: bytes, changed_on: date, pictured: list[Passage], drafted: Drafted) -> Entry:
        if document_kind(path):
            note = _read_converted(path, data.decode(), self.zone)
        else:
            note = read_file(path, data, self.zone)
        if pictured:
            note = replace(note, passages=sorted([*note.passages, *pictured], key=lambda passage: passage.start_line))
        names = name_codes((*note.names, *(() if document_kind(path) else note.passages[0].headings[:1])))
        blocks = draft_blocks(note, changed_on, drafted)
        if note.lasting and all(block.echo for block in blocks):
            names = []  # A mention of it would lead to nothing new.
        return Entry("", None, blocks, note.links, note.tags, note.problem, names, claims=note.claims)

    def _keep(self, path: str, reading: Reading, digest: bytes) -> None:
        if len(reading.data) > _WORTH_KEEPING:
            reading.digest = digest
            self._remember(path, reading)

    def _remember(self, path: str, reading: Reading) -> None:
        recent, room = [*self._recent.copy().items(), (path, reading)][-_RECENT_FILES:], _RECENT_BYTES
        if len(reading.data) > _LARGEST_DRAFTED:
            reading.drafted = Drafted()
        self._recent = dict([item for item in recent[::-1] if (room := room - item[1].weight) >= 0][::-1])

    def _instalment(self, path: str, file: IO[bytes], status: os.stat_result, held: Held) -> Entry:
        def first_said(key: int) -> int | None:
            with self._store.lock:
                return self._store.catalog.first_said(path, key)

        with self._store.lock:
            bookmark = self._store.catalog.bookmark(path)
        within, undated = split_base(path)[1], day_changed(status, self.zone)
        pictures = TranscriptPictures(self.texts, path, self.zone)
        if entry := read_instalment(within, file, status, bookmark, first_said, undated, self.zone, pictures, held):
            return entry
        raise Unchanged


def _digest(reading: Reading, changed_on: date, pictured: list[Passage]) -> bytes:
    hashed = reading.hashed.copy()
    hashed.update("".join(passage.text for passage in pictured).encode())
    return hashed.digest()[:16] + changed_on.toordinal().to_bytes(4)


def _is_plain_transcript(data: bytes) -> bool:
    """Whether reading it a line at a time gives what reading it whole does."""
    records = lines_of_file(io.BytesIO(data))
    first = next(records, None)
    is_a_record = first is not None and isinstance(first.record, dict) and next(records, None) is not None
    return is_a_record and is_plain_utf8(data) and is_transcript(lines_of_file(io.BytesIO(data)))


def _is_a_plain_note(path: str, data: bytes, zone: tzinfo | None) -> bool:
    """Whether it is neither a document, a table, JSON nor a chat."""
    if _is_always_a_note(path):
        return True
    if document_kind(path) or path.lower().endswith(_NO_NOTES):
        return False
    text = decode(data)
    return not (text.lstrip().startswith(("[", "{")) or messenger_chat(path, text, zone))


def _is_always_a_note(path: str) -> bool:
    return is_markdown(path) and path.partition("/")[0] not in SOURCES


def _refuse_over(limit: int, size: int) -> None:
    if size > limit:
        raise Unreadable(f"text over {limit >> 20} MiB: stored, not indexed; split the file")


def messenger_chat(path: str, text: str, zone: tzinfo | None) -> list[Message]:
    """Empty if it is none. `text` is a document's as converted. Outside the sources, Markdown is always a note."""
    return [] if _is_always_a_note(path) or document_kind(path) not in (None, "html") else read_messenger(text, zone)


def _as_chat(path: str, text: str, messages: list[Message]) -> Note:
    passages = [passage for message in messages for passage in as_passages(message)]
    return parse_note(path, text, passages, unread_time(messages))


def _read_converted(path: str, text: str, zone: tzinfo | None) -> Note:
    messages = messenger_chat(path, text, zone)
    return _as_chat(path, text, messages) if messages else read_document(path, text)


def read_file(path: str, data: bytes, zone: tzinfo | None = None) -> Note:
    """A transcript as its messages, and any other text as a note. Raises `Unreadable` if `data` is not text."""
    text, in_lines = decode(data), is_json_lines(path, data[:8192])
    whole = not is_markdown(path) and text.lstrip().startswith("[" if in_lines else ("[", "{"))
    if messages := messenger_chat(path, text, zone) or (read_json_chat(text, zone) if whole else None):
        return _as_chat(path, text, messages)
    is_data = path.partition("/")[0] in SOURCES and text.strip() and is_json(path, text)
    if in_lines:
        passages, problem = read_records(text, zone)
        is_data = is_data and "\n" in text and not is_transcript(lines_of_text(text))
        return parse_note(path, text, passages, problem or (NOT_A_CHAT if is_data else None))
    problem = broken_json_chat(text) if path.lower().endswith(".json") else None
    return parse_note(path, text, problem=problem or (NOT_A_CHAT if is_data else None))
