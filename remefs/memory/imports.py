"""Old chats and documents as files for a vault. An export that holds many conversations gives a file for each."""

import contextlib
import hashlib
import io
import itertools
import json
import re
import sqlite3
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from remefs.errors import Unreadable, cause
from remefs.index.reader import MAX_JSON_LINES, MAX_TEXT
from remefs.memory.cards import slug
from remefs.notes.documents.convert import document_kind
from remefs.notes.encoding import decode, refuse_binary
from remefs.notes.messages import read_messages
from remefs.notes.note import MARKDOWN, read_note
from remefs.notes.records import is_json_lines, is_transcript, lines_of_text
from remefs.notes.transcripts import conversations, read_json_chat, read_markdown_chat

_SNIFFED = 4 << 20
_PROSE = (*MARKDOWN, ".txt", ".text", ".csv", ".tsv", ".rst", ".org", ".adoc", ".tex", ".srt", ".vtt")
"""Other text beside chats is mostly an agent's settings, which may hold keys."""
_JSON = re.compile(r'\s*(?:\[\s*)?\{\s*"')
_EXPORT = re.compile(r'"mapping"\s*:\s*\{\s*"[^"]*"\s*:\s*\{\s*"(?:id|message|parent|children)"')
_FAULTS = (OSError, ValueError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error, sqlite3.Error)


@dataclass(frozen=True, slots=True)
class Found:
    path: str
    """In the vault."""
    data: IO[bytes]


def find_in(file: Path, name: str) -> Iterator[Found]:
    """`name` is the file's path within what is imported. Raises `Unreadable` with the cause."""
    try:
        if document_kind(name):
            with file.open("rb") as data:
                yield Found(f"resource/imported/{name}", data)
        elif file.suffix.lower() == ".zip":
            yield from _in_zip(file)
        elif file.suffix.lower() in (".sqlite", ".db"):
            yield from _in_openclaw_database(file)
        else:
            yield from _in_text(file, name)
    except _FAULTS as error:
        raise Unreadable(cause(error)) from None


def _in_text(file: Path, name: str) -> Iterator[Found]:
    with _opened(file) as data:
        start, name = data.read(_SNIFFED), name.removesuffix(".zst")
        refuse_binary(start)
        text = decode(start)
        if not is_json_lines(name, start) and _JSON.match(text) and _EXPORT.search(text):
            yield from _in_export(start + data.read(MAX_JSON_LINES))
            return
        data.seek(0)
        if is_json_lines(name, start):
            chat = is_transcript(lines_of_text(text))
        elif _JSON.match(text):
            chat = bool(read_json_chat(decode(data.read(MAX_TEXT)), None))
        elif not name.lower().endswith(_PROSE) and Path(name).suffix:
            chat = False
        else:
            chat = len({message.speaker for message in read_markdown_chat(read_note(name, start).passages, None)}) > 1
        if not chat and not name.lower().endswith(_PROSE):
            raise Unreadable("it is no chat or document")
        data.seek(0)
        yield Found(f"{'session' if chat else 'resource'}/imported/{name}", data)


@contextlib.contextmanager
def _opened(file: Path) -> Iterator[IO[bytes]]:
    with file.open("rb") as data:
        if file.suffix != ".zst":
            yield data
            return
        import zstandard

        with (
            tempfile.TemporaryFile() as plain,
            zstandard.ZstdDecompressor().stream_reader(data, read_across_frames=True) as stream,
        ):
            try:
                while chunk := stream.read(1 << 20):
                    if plain.write(chunk) and plain.tell() > MAX_JSON_LINES:
                        raise Unreadable(f"it unpacks to over {MAX_JSON_LINES >> 20} MiB")
            except zstandard.ZstdError as error:
                raise Unreadable(cause(error)) from None
            plain.seek(0)
            yield plain


def _in_zip(file: Path) -> Iterator[Found]:
    with zipfile.ZipFile(file) as archive:
        members = [m for m in archive.infolist() if re.fullmatch(r"(?:.*/)?conversations(?:-\d+)?\.json", m.filename)]
        if not members:
            raise Unreadable(
                "it has no conversations.json, so it is no ChatGPT export; unpack it and import the folder"
            )
        for member in members:
            if member.file_size > MAX_JSON_LINES:
                raise Unreadable(f"{member.filename} is over {MAX_JSON_LINES >> 20} MiB")
            yield from _in_export(archive.read(member))


def _in_export(data: bytes) -> Iterator[Found]:
    parsed = json.loads(decode(data))
    for chat in parsed if isinstance(parsed, list) else [parsed]:
        rows = [record for thread in conversations(chat) for record, _ in thread if any(read_messages(record, None))]
        if rows:
            identity = str(chat.get("id") or chat.get("conversation_id") or chat.get("create_time"))
            digest = hashlib.sha256(identity.encode(errors="replace")).hexdigest()[:8]
            name = f"{slug(str(chat.get('title') or 'chat'))}-{digest}"
            yield Found(
                f"session/imported/chatgpt/{name}.jsonl", _as_lines(json.dumps(row, ensure_ascii=False) for row in rows)
            )


def _in_openclaw_database(file: Path) -> Iterator[Found]:
    with contextlib.closing(sqlite3.connect(f"{file.resolve().as_uri()}?mode=ro", uri=True)) as db:
        rows = db.execute("SELECT session_id, CAST(event_json AS BLOB) FROM transcript_events ORDER BY session_id, seq")
        for session, events in itertools.groupby(rows, lambda row: row[0]):
            # JSON has line ends only between its values. A damaged event becomes a bad line, which status names.
            lines = (re.sub(r"[\r\n]+", " ", event.decode(errors="replace")) for _, event in events if event)
            yield Found(f"session/imported/openclaw/{slug(str(session))}.jsonl", _as_lines(lines))


def _as_lines(lines: Iterable[str]) -> IO[bytes]:
    return io.BytesIO("".join(f"{line}\n" for line in lines).encode(errors="replace"))
