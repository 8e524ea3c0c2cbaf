"""Tell what a file is, and find the chats or the document in it."""

import functools
import itertools
import json
import logging
import os
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from remefs.capture.imports.copies import ImportedFile, Report, masked_chat, masked_lines, unpacked
from remefs.capture.imports.messengers import in_messenger
from remefs.capture.imports.openclaw import in_database
from remefs.capture.imports.opencode import in_opencode_database, in_opencode_export, is_opencode_database
from remefs.errors import Unreadable, cause
from remefs.index.reader import MAX_JSON_LINES, MAX_TEXT
from remefs.layout import IMPORTED_CHATS, IMPORTED_DOCUMENTS
from remefs.notes.documents.convert import document_kind
from remefs.notes.encoding import decode, refuse_binary
from remefs.notes.note import MARKDOWN, read_note
from remefs.patterns import regex
from remefs.transcripts.chats import parsed
from remefs.transcripts.formats.base import OF_SUBAGENT
from remefs.transcripts.formats.cursor import Cursor
from remefs.transcripts.json_chat import broken_json_chat, read_json_chat
from remefs.transcripts.reading import read_text_chat
from remefs.transcripts.records import is_json_lines, is_transcript, lines_of_text

log = logging.getLogger(__name__)

_SNIFFED = 4 << 20
_PROSE = (*MARKDOWN, ".txt", ".text", ".csv", ".tsv", ".rst", ".org", ".adoc", ".tex", ".srt", ".vtt")
"""Other text beside chats is mostly an agent's settings, which may hold keys."""
_JSON = regex(r'\s*(?:\[\s*)?\{\s*"')
_OPENCODE = regex(r'\s*\{\s*"info"\s*:')
_FAULTS = (OSError, ValueError, EOFError, RuntimeError, sqlite3.Error)


def find_in(
    file: Path, name: str, report: Report = log.warning, pass_over: Report = log.info
) -> Iterator[ImportedFile]:
    """`name` is the file's path within what is imported. Raises `Unreadable` with the cause.

    `report` hears of the parts that cannot be read, and `pass_over` of those that are not wanted.
    """
    try:
        if found := in_messenger(file, name, report):
            yield found
        elif document_kind(name):
            with file.open("rb") as data:
                yield ImportedFile(f"{IMPORTED_DOCUMENTS}/{name}", data)
        elif file.suffix.lower() in (".sqlite", ".db"):
            yield from (in_opencode_database if is_opencode_database(file) else in_database)(file, report)
        elif file.suffix.lower() == ".zst":
            yield from _in_text(unpacked(file.read_bytes(), report), name[: -len(".zst")], report, pass_over)
        else:
            with file.open("rb") as data:
                if first := _with_its_place(data, file):
                    yield ImportedFile(f"{IMPORTED_CHATS}/{name}", masked_lines(itertools.chain([first], data), report))
                else:
                    data.seek(0)
                    yield from _in_text(data, name, report, pass_over)
    except _FAULTS as error:
        raise Unreadable(cause(error)) from None


def _with_its_place(data: IO[bytes], file: Path) -> bytes | None:
    """A chat's first line, where only the file's place tells its project (Gemini CLI) or that a subagent wrote it."""
    record = parsed(data.readline(_SNIFFED).decode("utf-8-sig", "replace")) if file.suffix == ".jsonl" else None
    if not isinstance(record, dict) or os.fstat(data.fileno()).st_size > MAX_JSON_LINES:
        return None
    roots = (folder / ".project_root" for folder in file.parents[:3])
    if "projectHash" in record and (root := next(filter(os.path.isfile, roots), None)):
        return json.dumps(record | {"cwd": decode(root.read_bytes()).strip()}).encode() + b"\n"
    if file.parent.name == "subagents" and Cursor().matches(record):
        return json.dumps(record | {OF_SUBAGENT: True}).encode() + b"\n"
    return None


def _in_text(data: IO[bytes], name: str, report: Report, pass_over: Report) -> Iterator[ImportedFile]:
    start = data.read(_SNIFFED)
    refuse_binary(start)
    text, is_prose = decode(start), name.lower().endswith(_PROSE)
    if is_json_lines(name, start):
        if data.seek(0, os.SEEK_END) > MAX_JSON_LINES:
            raise Unreadable(f"it is over {MAX_JSON_LINES >> 20} MiB")
        chat = is_transcript(lines_of_text(text))
    elif _JSON.match(text):
        whole = start + data.read(MAX_JSON_LINES if _OPENCODE.match(text) else MAX_TEXT)
        if _OPENCODE.match(text) and (found := in_opencode_export(parsed(decode(whole)), report)):
            yield found
            return
        chat = _is_json_chat(whole, is_prose)
    elif not is_prose and Path(name).suffix:
        chat = False
    else:
        speakers = {message.speaker for message in read_text_chat(read_note(name, start).passages, None)}
        chat = len(speakers) > 1
    data.seek(0)
    if chat:
        untrimmed = functools.partial(masked_chat, name, data, log.debug, trim=False)
        yield ImportedFile(f"{IMPORTED_CHATS}/{name}", masked_chat(name, data, report), untrimmed)
    elif is_prose:
        yield ImportedFile(f"{IMPORTED_DOCUMENTS}/{name}", data)
    else:
        raise Unreadable("it is no chat or document")


def _is_json_chat(data: bytes, is_prose: bool) -> bool:
    if len(data) > MAX_TEXT and not is_prose:
        raise Unreadable(f"it is over {MAX_TEXT >> 20} MiB; write it as JSON Lines, a message a line")
    if read_json_chat(text := decode(data), None):
        return True
    if not is_prose and (fault := broken_json_chat(text)):
        raise Unreadable(fault.partition(";")[0])
    return False
