"""Tell another program's export or memory from the chats and documents that `files` reads."""

import json
import logging
import os
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from remefs.capture.imports import files
from remefs.capture.imports.basic_memory import as_lasting_note
from remefs.capture.imports.chatgpt import in_chats, is_chatgpts
from remefs.capture.imports.chatgpt_memory import memories_in
from remefs.capture.imports.claude_ai import KEYS, in_claude_ai, is_claude_ai
from remefs.capture.imports.copies import Report, counted, unpacked
from remefs.capture.imports.instructions import in_instructions, is_instructions
from remefs.capture.imports.mem0 import in_mem0, is_mem0
from remefs.capture.imports.memories import Found, moment
from remefs.errors import Unreadable, cause
from remefs.index.reader import MAX_JSON_LINES, MAX_TEXT
from remefs.notes.documents.convert import document_kind
from remefs.notes.encoding import decode
from remefs.notes.note import is_markdown
from remefs.patterns import regex
from remefs.transcripts.turns import objects

log = logging.getLogger(__name__)

_SNIFFED, _LONGEST_INSTRUCTIONS = 4 << 20, 1 << 20
_HAS_A_KEY = regex(rf'"(?:{"|".join(KEYS)}|mapping|memory)"\s*:')
_MEMBERS = regex(r"(?:.*/)?(?:conversations(?:-\d+)?|(?:projects|memories)(?:-\d+|/[^/.]+)?)\.json")
_FAULTS = (OSError, ValueError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error)


def find_in(
    file: Path,
    name: str,
    report: Report = log.warning,
    pass_over: Report = log.info,
    titles: Mapping[str, str] | None = None,
) -> Iterator[Found]:
    """`name` is the file's path within what is imported. Raises `Unreadable` with the cause.

    `report` hears of the parts that cannot be read, and `pass_over` of those that are not wanted.
    `titles` are those of the basic-memory notes that are imported with it.
    """
    try:
        size = file.stat().st_size
        if file.suffix.lower() == ".zip":
            yield from _in_zip(file, report, pass_over)
        elif is_instructions(file):
            _refuse_over(size, _LONGEST_INSTRUCTIONS)
            yield in_instructions(file, name, report)
        elif (
            is_markdown(name)
            and size <= MAX_TEXT
            and (note := as_lasting_note(name, decode(file.read_bytes()), titles or {}))
        ):
            yield note
        elif found := _in_export(_parsed(file), file, file.stat().st_mtime, report, pass_over):
            yield from found
        else:
            yield from files.find_in(file, name, report, pass_over)
    except _FAULTS as error:
        raise Unreadable(cause(error)) from None


def _parsed(file: Path) -> Any:
    """None unless it may be an export."""
    name = file.name.lower().removesuffix(".zst")
    if name.endswith((".jsonl", ".ndjson")) or document_kind(name):
        return None
    with unpacked(file.read_bytes(), log.debug) if name != file.name.lower() else file.open("rb") as data:
        try:
            start = decode(data.read(_SNIFFED))
        except Unreadable:
            return None
        if not start.lstrip().startswith(("[", "{")) or not _HAS_A_KEY.search(start):
            return None
        _refuse_over(data.seek(0, os.SEEK_END), MAX_JSON_LINES)
        data.seek(0)
        try:
            return json.loads(decode(data.read()))
        except json.JSONDecodeError as error:
            if name.endswith(".json") and error.msg != "Extra data":
                raise Unreadable(f"not valid JSON at line {error.lineno}") from None
            return None


def _in_export(
    data: Any, file: Path | zipfile.Path, saved: float, report: Report, pass_over: Report
) -> Iterator[Found] | None:
    """None if it is not one."""
    items = data if isinstance(data, list) else [data]
    if any(map(is_chatgpts, objects(items))):
        return _in_chatgpt(items, report, pass_over)
    if is_claude_ai(data):
        return in_claude_ai(data, saved, report, pass_over, of_a_team=_is_of_a_team(file))
    return in_mem0(data, report) if is_mem0(data) else None


def _in_chatgpt(chats: list[Any], report: Report, pass_over: Report) -> Iterator[Found]:
    yield from in_chats(chats, report, pass_over)
    yield from memories_in(objects(chats), report)


def _is_of_a_team(file: Path | zipfile.Path) -> bool:
    """Whether the export that the file lies in has several accounts."""
    top: Any = file.parent
    if top.name == "memories":
        if sum(other.name.endswith(".json") for other in top.iterdir()) > 1:
            return True
        top = top.parent
    try:
        return len(objects(json.loads(decode((top / "users.json").read_bytes())))) > 1
    except (Unreadable, OSError, ValueError, KeyError):
        return False


def _in_zip(file: Path, report: Report, pass_over: Report) -> Iterator[Found]:
    with zipfile.ZipFile(file) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/")]
        if not (members := [member for member in archive.infolist() if _MEMBERS.fullmatch(member.filename)]):
            raise Unreadable("it has no conversations, projects or memories in JSON; unpack it and import the folder")
        for member in members:
            try:
                _refuse_over(member.file_size, MAX_JSON_LINES)
                data, place = json.loads(decode(archive.read(member))), zipfile.Path(archive, member.filename)
                saved = moment("{}-{:02}-{:02}T{:02}:{:02}".format(*member.date_time)) or datetime.now(UTC)
                if found := _in_export(data, place, saved.timestamp(), report, pass_over):
                    yield from found
                elif data and "conversations" in place.name:
                    yield from in_chats(data if isinstance(data, list) else [data], report, pass_over)
                elif data:
                    raise Unreadable("it is in no known form")
            except (Unreadable, *_FAULTS) as error:
                report(f"{member.filename}: {cause(error)}")
        if others := [name for name in names if not _MEMBERS.fullmatch(name)]:
            report(f"{counted(others, 'file')}: only the conversations, projects and memories of an export are read")


def _refuse_over(size: int, limit: int) -> None:
    if size > limit:
        raise Unreadable(f"it is over {limit >> 20} MiB")
