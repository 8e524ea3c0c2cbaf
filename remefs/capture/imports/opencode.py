"""opencode's sessions, from its SQLite database or from `opencode export`. Both give the same copy."""

import contextlib
import json
import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from remefs.capture.imports.copies import ImportedFile, Report, counted, masked_lines
from remefs.layout import IMPORTED_CHATS
from remefs.memory.cards import slug
from remefs.transcripts.chats import parsed
from remefs.transcripts.formats.opencode import HEADER, exported_messages
from remefs.transcripts.messages import Record
from remefs.transcripts.turns import field

_SESSIONS = "SELECT id, directory, parent_id FROM session ORDER BY id"
_MESSAGES = "SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id"
_PARTS = "SELECT id, data FROM part WHERE message_id = ? ORDER BY id"
_NEWER = "SELECT DISTINCT session_id FROM session_message WHERE type = 'user' EXCEPT SELECT session_id FROM message"


def is_opencode_database(file: Path) -> bool:
    with _opened(file) as db:
        return _tables(db) >= {"session", "message", "part"}


def in_opencode_database(file: Path, report: Report) -> Iterator[ImportedFile]:
    """The database also holds the user's logins, in tables that are not read."""
    with _opened(file) as db:
        db.execute("BEGIN")  # opencode may be running.
        for session, folder, parent in db.execute(_SESSIONS).fetchall():
            bad: list[str] = []
            messages = [
                {"info": info | {"id": id_}, "parts": [part for _, part in _objects(db.execute(_PARTS, (id_,)), bad)]}
                for id_, info in _objects(db.execute(_MESSAGES, (session,)), bad)
            ]
            if bad:
                report(f"session {session}, {counted(bad, 'row')}: not a JSON object")
            if messages:
                yield _copy({"id": session, "directory": folder, "parentID": parent}, messages, report)
        if "session_message" in _tables(db) and (newer := [str(id_) for (id_,) in db.execute(_NEWER)]):
            report(f"{counted(newer, 'session')}: in opencode 2's tables, which are not read")


def in_opencode_export(export: Any, report: Report) -> ImportedFile | None:
    """None if it is not one."""
    if field(export, "info", "id") and (messages := exported_messages(export)):
        return _copy(export["info"], messages, report)
    return None


def _copy(session: Record, messages: list[Record], report: Report) -> ImportedFile:
    header = {"type": HEADER, "id": session["id"], "cwd": session.get("directory"), "parentID": session.get("parentID")}
    # A reply that is still being written waits for the next import, which can only append.
    if (last := messages[-1]["info"]).get("role") == "assistant" and _is_unfinished(last):
        messages = messages[:-1]
    lines = (json.dumps(row, ensure_ascii=False).encode(errors="replace") + b"\n" for row in (header, *messages))
    return ImportedFile(f"{IMPORTED_CHATS}/opencode/{slug(str(session['id']))}.jsonl", masked_lines(lines, report))


def _is_unfinished(info: Record) -> bool:
    return "tokens" in info and not (field(info, "time", "completed") or info.get("finish") or info.get("error"))


def _objects(rows: Iterable[tuple[str, Any]], bad: list[str]) -> Iterator[tuple[str, Record]]:
    for id_, data in rows:
        if isinstance(found := parsed(data), dict):
            yield id_, found
        else:
            bad.append(id_)


def _tables(db: sqlite3.Connection) -> set[str]:
    return {name for (name,) in db.execute("SELECT name FROM sqlite_master")}


def _opened(file: Path) -> contextlib.closing[sqlite3.Connection]:
    db = sqlite3.connect(f"{file.resolve().as_uri()}?mode=ro", uri=True)
    db.text_factory = lambda data: data.decode(errors="replace")
    return contextlib.closing(db)
