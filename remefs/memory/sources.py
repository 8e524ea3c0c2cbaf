"""A transcript or a document as a stream of remarks."""

import hashlib
import os
import posixpath
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import date, datetime, time
from itertools import accumulate
from typing import IO

from remefs.index.reader import READ_IN_PARTS, Reader, is_read_in_parts, messenger_chat
from remefs.layout import DAILY, DIGEST, SESSION, SOURCES, is_in, is_indexed, split_base
from remefs.notes.dates import find_date
from remefs.notes.documents.convert import document_kind, place_in
from remefs.notes.encoding import as_typed, clean, decode
from remefs.notes.masks import without_keys
from remefs.notes.note import Note
from remefs.notes.passages import Passage, prose_lines
from remefs.patterns import regex
from remefs.transcripts.json_chat import read_json_chat
from remefs.transcripts.messages import Message
from remefs.transcripts.reading import parse_record, read_text_chat
from remefs.transcripts.records import JsonLine, is_json, is_json_lines, is_transcript, lines_of_file, lines_of_text
from remefs.vault.folder import day_changed

_LONGEST_REMARK = 3000
_ROWS_OF_A_TABLE = 40
_TABLES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xltx", ".xls", ".ods")
_MAIL = ("eml", "mbox", "msg")
_READS_MEMORY = regex(rf"search/|view/|{DIGEST}/|{DAILY}/|remefs|(?i:memory|retrieve)")


@dataclass(frozen=True, slots=True)
class Remark:
    """A message, or a passage of a document."""

    text: str
    speaker: str
    """Empty in a document."""
    by_machine: bool
    day: date
    dated: bool
    """If not, `day` is when the file last changed."""
    lines: tuple[int, int]
    anchor: str
    key: str
    """The same wherever and however often it is found again."""
    offset: int = 0
    """Of its line, in a file that is read in parts."""
    minute: int = 0


@dataclass
class RemarksSoFar:
    """What a short transcript gave when it was last read, so that an append costs only the new lines."""

    of: tuple[str, date] | None = None
    """Its path, and the day on which it changed."""
    text: str = ""
    remarks: list[Remark] = field(default_factory=list)
    recalling: bool = False


def is_source(path: str) -> bool:
    return path.partition("/")[0] in SOURCES and is_indexed(path)


def read_remarks(
    path: str, file: IO[bytes], reader: Reader, start: tuple[int, int], last: RemarksSoFar | None = None
) -> Iterator[Remark]:
    """Keys and passwords are masked here, before anything else sees the text. `start` is an offset and its line."""
    given, path = path, split_base(path)[1]  # An erase reads a space's source from the vault's root.
    status = os.fstat(file.fileno())
    changed = day_changed(status, reader.zone)
    file.seek(0)
    head = file.read(8192)
    if is_read_in_parts(path, head, status.st_size):
        if is_transcript(lines_of_file(file)):
            return _of_messages(
                _of_lines(lines_of_file(file, *start), reader, RemarksSoFar()), find_date(path), changed
            )
        return iter(())
    if last and path.endswith(".jsonl") and is_json_lines(path, head) and status.st_size <= READ_IN_PARTS:
        text = decode(head + os.pread(file.fileno(), status.st_size, len(head)))
        if not messenger_chat(path, text, reader.zone) and is_transcript(lines_of_text(text)):
            return iter(_go_on(last, path, text, reader, changed))
    note = reader.note(given)
    if document_kind(path) and not any(passage.speaker for passage in note.passages):
        return _of_document(path, note, changed)
    text = reader.texts.read(given, file) if document_kind(path) else decode(head + file.read(status.st_size))
    if posted := messenger_chat(path, text, reader.zone):
        return _of_messages(((message, 0) for message in posted if message.speaker), note.day, changed)
    if is_json_lines(path, head) and is_transcript(lines_of_text(text)):
        return _of_messages(_of_lines(lines_of_text(text), reader, RemarksSoFar()), note.day, changed)
    messages = read_json_chat(text, reader.zone) if text.lstrip()[:1] in ("[", "{") else None
    if messages is None and is_json(path, text):  # Its keys, ids and values are nobody's statements.
        return iter(())
    if messages is None and is_in(path, SESSION):
        messages = read_text_chat(note.passages, datetime.combine(note.day, time.min) if note.day else None)
    if messages:
        return _of_messages(((message, 0) for message in messages), note.day, changed)
    return _of_document(path, note, changed)


def _go_on(last: RemarksSoFar, path: str, text: str, reader: Reader, changed: date) -> list[Remark]:
    has_grown = last.of == (path, changed) and last.text.endswith("\n") and text.startswith(last.text)
    above = replace(last) if has_grown else RemarksSoFar()
    named = find_date(posixpath.basename(clean(path))) or find_date(clean(path))
    new = list(_of_messages(_of_lines(lines_of_text(text, above.text.count("\n")), reader, above), named, changed))
    last.of, last.text, last.remarks, last.recalling = (path, changed), text, above.remarks + new, above.recalling
    return last.remarks


def _of_lines(lines: Iterable[JsonLine], reader: Reader, so_far: RemarksSoFar) -> Iterator[tuple[Message, int]]:
    for line in lines:
        for message in parse_record(line.record, reader.zone):
            if message.text:
                # What an agent says after it has read its memory may be that memory again.
                so_far.recalling &= message.by_machine
                if not so_far.recalling:
                    yield replace(message, start_line=line.number, end_line=line.number), line.offset
            so_far.recalling = so_far.recalling or _reads_memory(message)


def _reads_memory(message: Message) -> bool:
    """Whether it calls a tool that fetches what remefs or another memory already holds."""
    return bool(_READS_MEMORY.search(str([(call.name, call.arguments) for call in message.calls])[:5000]))


def _of_messages(messages: Iterable[tuple[Message, int]], named: date | None, changed: date) -> Iterator[Remark]:
    for message, offset in messages:
        known = message.time.date() if message.time else named
        lines, text = (message.start_line, message.end_line), _masked(message.text)
        key = message_key(known, message.speaker, _masked(message.known_by) if message.known_by else text)
        speaker, day = without_keys(message.speaker), known or changed
        minute = 60 * message.time.hour + message.time.minute if message.time else 0
        yield Remark(text, speaker, message.by_machine, day, bool(known), lines, _anchor(*lines), key, offset, minute)


def _of_document(path: str, note: Note, changed: date) -> Iterator[Remark]:
    if len(note.passages) == 1 and note.passages[0].text in note.names:
        return
    table = path.lower().endswith(_TABLES)
    in_code = _start_in_code(note.passages) if document_kind(path) else set()
    for n, passage in enumerate(note.passages[: _ROWS_OF_A_TABLE if table else None]):
        lines, text = (passage.start_line, passage.end_line), _masked(passage.text)
        text = f"```\n{text}" if n in in_code else text
        day = (passage.day if document_kind(path) in _MAIL else None) or note.day
        place = place_in(path, passage.headings)
        anchor = next((f"{kind}={value}" for kind, value in place.items()), _anchor(*lines))
        yield Remark(text, "", False, day or changed, bool(day), lines, anchor, _key(text))


def _start_in_code(passages: list[Passage]) -> set[int]:
    """The passages that go on with a block of code. With no fence of their own, they would pass for prose."""
    lines = [line for passage in passages for line in ("", *passage.text.split("\n"))]
    code = {number - 1 for number, _, is_prose in prose_lines(lines) if not is_prose}
    starts = accumulate((passage.text.count("\n") + 2 for passage in passages), initial=0)
    return {n for n, start in enumerate(starts) if start in code}


def _masked(text: str) -> str:
    # Masked before it is clipped, so that no key is cut in two and missed.
    return without_keys(as_typed(text[: 2 * _LONGEST_REMARK])).encode()[:_LONGEST_REMARK].decode(errors="ignore")


def _anchor(first: int, last: int) -> str:
    return f"L{first}" if first == last else f"L{first}-L{last}"


def message_key(day: date | None, speaker: str, text: str) -> str:
    return _key(f"{day} {speaker} {text}")


def _key(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]
