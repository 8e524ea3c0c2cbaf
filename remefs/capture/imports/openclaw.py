"""The sessions in OpenClaw's SQLite database: live ones, those that were reset, and those in cold storage."""

import contextlib
import json
import re
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from remefs.capture.imports.copies import ImportedFile, Report, counted, masked_lines, unpacked
from remefs.errors import Unreadable, cause
from remefs.layout import IMPORTED_CHATS
from remefs.memory.cards import slug

_EVENTS, _ARCHIVES = "transcript_events", "session_transcript_archives"
_COLD, _CHUNKS = "session_transcript_cold_archives", "session_transcript_cold_archive_chunks"


def in_database(file: Path, report: Report) -> Iterator[ImportedFile]:
    with contextlib.closing(sqlite3.connect(f"{file.resolve().as_uri()}?mode=ro", uri=True)) as db:
        db.row_factory, db.text_factory = sqlite3.Row, bytes
        db.execute("BEGIN")  # OpenClaw may be running, and move a session between tables.
        database = _Database(db, file, report)
        yield from database.sessions()
        yield from database.archives()


class _Database:
    def __init__(self, db: sqlite3.Connection, file: Path, report: Report) -> None:
        self._db, self._report = db, report
        self._tables = {name.decode() for (name,) in db.execute("SELECT name FROM sqlite_master")}
        if _EVENTS not in self._tables:
            raise Unreadable(f"it has no table {_EVENTS}, so it is no OpenClaw database, nor is it opencode 1's")
        folder = file.parent
        self._cold_folder = (folder.parent / "sessions" if folder.name == "agent" else folder) / "cold"

    def sessions(self) -> Iterator[ImportedFile]:
        tables = (f"SELECT DISTINCT session_id FROM {table}" for table in (_EVENTS, _COLD) if table in self._tables)
        for (id_,) in self._db.execute(f"{' UNION '.join(tables)} ORDER BY 1").fetchall():
            session = _text(id_)
            events = self._cold_events(session) | self._live_events(session)
            # JSON has line ends only between its values.
            lines = (re.sub(rb"[\r\n]+", b" ", events[seq]) + b"\n" for seq in sorted(events))
            if events:
                yield ImportedFile(_path(session), masked_lines(lines, self._about(session)))

    def archives(self) -> Iterator[ImportedFile]:
        for row in self._db.execute(f"SELECT * FROM {_ARCHIVES}") if _ARCHIVES in self._tables else ():
            session = f"{_text(row['session_id'])}-{_text(row['generation'])[:8]}"
            report, blob = self._about(session), row["archive_blob"]
            try:
                if row["reason"] == b"deleted":
                    raise Unreadable("it was deleted in OpenClaw")
                plain = unpacked(blob, report).read() if row["encoding"] == b"zstd" else blob
            except Unreadable as error:
                report(f"its archive: {error}")
            else:
                yield ImportedFile(_path(session), masked_lines(plain.splitlines(keepends=True), report))

    def _about(self, session: str) -> Report:
        return lambda what: self._report(f"session {session}, {what}")

    def _rows(self, table: str, session: str) -> Iterator[sqlite3.Row]:
        if table in self._tables:
            yield from self._db.execute(f"SELECT * FROM {table} WHERE session_id = ?", (session,))

    def _live_events(self, session: str) -> dict[int, bytes]:
        events, unread = {}, dict[str, list[int]]()
        try:
            for row in self._rows(_EVENTS, session):
                try:
                    events[row["seq"]] = _event(dict(row))
                except Unreadable as error:
                    unread.setdefault(str(error), []).append(row["seq"])
        except sqlite3.DatabaseError as error:
            self._about(session)(f"all but {len(events)} events: {cause(error)}")
        for why, numbers in unread.items():
            self._about(session)(f"{counted(numbers, 'event')}: {why}")
        return events

    def _cold_events(self, session: str) -> dict[int, bytes]:
        events: dict[int, bytes] = {}
        archives, why = list(self._rows(_COLD, session)), "they are not in the archive"
        for row in [*archives, *self._rows(_CHUNKS, session)]:
            try:
                packed = row["archive_blob"] or (self._cold_folder / Path(_text(row["archive_name"])).name).read_bytes()
                for record in map(json.loads, unpacked(packed, self._about(session))):
                    if record["kind"] == "event":
                        events[record["row"]["seq"]] = record["row"]["event_json"].encode(errors="replace")
            except (Unreadable, OSError, ValueError, LookupError, TypeError, AttributeError) as error:
                why = cause(error)
        if (missing := sum(row["event_count"] for row in archives) - len(events)) > 0:
            self._about(session)(f"{missing} of its events in cold storage: {why}")
        return events


def _event(row: dict[str, bytes]) -> bytes:
    """One of 1 KiB or more may be in `event_zstd`, a column that older databases lack."""
    if event := row.get("event_json"):
        return event
    if not (packed := row.get("event_zstd")):
        raise Unreadable("no content in a known column")
    return unpacked(packed, _refuse).read()


def _refuse(what: str) -> None:
    """Half an event is of no use."""
    raise Unreadable(what.removeprefix("its end: "))


def _text(value: object) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def _path(session: str) -> str:
    return f"{IMPORTED_CHATS}/openclaw/{slug(session)}.jsonl"
