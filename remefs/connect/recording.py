"""Copy the new lines of a Claude Code transcript into the vault's folder, with secrets masked. It needs no owner.

What has been copied is known from a ledger of hashes, and not from the copy, so a line that was erased stays out.
"""

import contextlib
import hashlib
import json
import os
import sqlite3
import stat
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import dropwhile
from typing import IO, Any

from remefs.notes.credentials.hiding import hide
from remefs.vault.beneath import open_beneath
from remefs.vault.home import Home, make_ignored_folder

_BATCH = 1 << 20
"""Bytes between commits, so that a long transcript gets further with every hook."""
_LONGEST_LINE = 16 << 20
_TAIL = 4096
_LEDGER = "hooks.db"
_PASSING = ("SQLITE_BUSY", "SQLITE_LOCKED", "SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN", "SQLITE_NOMEM")
_SCHEMA = """
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS sessions (path TEXT PRIMARY KEY, place TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS copied (key TEXT PRIMARY KEY) WITHOUT ROWID;
"""


@dataclass
class _Place:
    offset: int
    tail: str
    """A hash of the bytes before `offset`, which tells a transcript that grew from one that was rewritten."""
    said: list[str]
    """Hashes of the lines of text that the agent has written in this turn."""
    early: list[str]
    """The same for replies that were recorded before the transcript had them."""


def record(home: Home, path: str, transcript: str, reply: str) -> None:
    """`path` is the copy's, in the vault. `reply` is the agent's last, which the transcript may still lack."""
    make_ignored_folder(home.local)
    try:
        _record(home, path, transcript, reply)
    except (sqlite3.DatabaseError, UnicodeDecodeError, json.JSONDecodeError) as error:
        if getattr(error, "sqlite_errorname", "").startswith(_PASSING):
            raise
        (home.local / _LEDGER).unlink(missing_ok=True)  # It is damaged. The copies tell how far each session had got.
        _record(home, path, transcript, reply)


def _record(home: Home, path: str, transcript: str, reply: str) -> None:
    with contextlib.ExitStack() as stack:
        ledger = sqlite3.connect(home.local / _LEDGER, timeout=4, isolation_level=None)
        stack.callback(ledger.close)
        ledger.executescript(_SCHEMA)
        copier = _Copier(home, ledger, path, stack.enter_context(_opened(transcript)))
        reply = hide.json_text(reply)
        while copier.step(reply):
            pass


class _Copier:
    def __init__(self, home: Home, ledger: sqlite3.Connection, path: str, source: IO[bytes] | None) -> None:
        self._home, self._ledger, self._path, self._source = home, ledger, path, source

    def step(self, reply: str) -> bool:
        """Copy one batch, and say whether more is left. The transaction keeps other hooks out meanwhile."""
        self._ledger.execute("BEGIN IMMEDIATE")
        row = self._ledger.execute("SELECT place FROM sessions WHERE path = ?", (self._path,)).fetchone()
        place = _Place(**json.loads(row[0])) if row else self._first_place()
        lines, size = [], 0
        if source := self._source:
            if _tail(source, place.offset) != place.tail:
                place.offset = 0
            start = place.offset
            for line, place.offset in _whole_lines(source, start):
                lines.append(self._copy_of(line, place))
                if (size := place.offset - start) >= _BATCH:
                    break
            place.tail = _tail(source, place.offset)
        if size < _BATCH:
            lines.append(self._stand_in(reply, place))
        if data := b"".join(lines):
            _append(self._home, self._path, data)
        self._ledger.execute("REPLACE INTO sessions VALUES (?, ?)", (self._path, json.dumps(vars(place))))
        self._ledger.execute("COMMIT")
        return size >= _BATCH

    def _first_place(self) -> _Place:
        """A copy that the ledger does not know is taken to be complete up to its last line."""
        place = _Place(0, "", [], [])
        with _opened(str(self._home.root / self._path)) as copy:
            if copy and self._source:
                held = {_masked_key(line, self._path) for line, _ in _whole_lines(copy, 0)}
                keys = [_masked_key(line, self._path) for line, _ in _whole_lines(self._source, 0)]
                last = max((n for n, key in enumerate(keys) if key in held), default=-1)
                self._ledger.executemany("REPLACE INTO copied VALUES (?)", ((key,) for key in keys[: last + 1]))
                for line, _ in _whole_lines(copy, 0):
                    _without_early_text(_parse(line), line, place)
        return place

    def _copy_of(self, line: bytes, place: _Place) -> bytes:
        """Empty unless it is new. The ledger gets only hashes of masked text, which confirm no guess at a secret."""
        # In format 1 the ledger had the hashes of lines as they were written.
        if not (entry := _parse(line)) or self._has(_key(entry, line, self._path)):
            return b""
        if (masked := _masked(line)) != line:
            entry = _parse(masked)
        if self._has(key := _key(entry, masked, self._path)):
            return b""
        self._ledger.execute("INSERT INTO copied VALUES (?)", (key,))
        return _without_early_text(entry, masked, place)

    def _has(self, key: str) -> bool:
        return bool(self._ledger.execute("SELECT 1 FROM copied WHERE key = ?", (key,)).fetchone())

    def _stand_in(self, reply: str, place: _Place) -> bytes:
        known = {*place.said, *place.early, _hash("")}  # The transcript may have the reply's first blocks.
        text = "".join(dropwhile(lambda line: _hash(line.strip()) in known, reply.splitlines(keepends=True)))
        if not text:
            return b""
        place.early += _hashes(reply)
        entry = {
            "type": "assistant",
            "uuid": f"remefs-{os.urandom(16).hex()}",
            "sessionId": self._path.rpartition("/")[2].removesuffix(".jsonl"),
            "timestamp": datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z"),
            "message": {"role": "assistant", "content": [{"type": "text", "text": text}]},
        }
        return _as_line(entry)


def _without_early_text(entry: dict[str, Any], line: bytes, place: _Place) -> bytes:
    """The line as it is, unless a stand-in has its text already. Notes in `place` what it says."""
    blocks = _blocks(entry)
    if entry.get("type") == "user" and any(map(_text, blocks)) and not entry.get("isMeta"):
        place.said = []
    if entry.get("type") != "assistant":
        return line
    kept = []
    for block in blocks:
        hashes = _hashes(_text(block))
        place.said += hashes
        if hashes and (repeated := set(hashes)) <= set(place.early):
            place.early = [one for one in place.early if one not in repeated]
        else:
            kept.append(block)
    if len(kept) == len(blocks):
        return line
    return _as_line(entry | {"message": entry["message"] | {"content": kept}}) if kept else b""


def _key(entry: dict[str, Any], line: bytes, path: str) -> str:
    """A compaction or a fork writes a message again with other fields, and keeps its uuid and its words."""
    if uuid := entry.get("uuid"):
        return _hash(json.dumps([uuid, *map(_text, _blocks(entry))]))
    return _hash(path + line.strip().decode(errors="replace"))


def _masked_key(line: bytes, path: str) -> str:
    """The key of the masked line, without the cost of masking tools' output."""
    if (entry := _parse(line)).get("uuid"):
        texts = [{"text": hide.json_text(_text(block))} for block in _blocks(entry)]
        return _key(entry | {"message": {"content": texts}}, line, path)
    return _key(entry, _masked(line), path)


def _masked(line: bytes) -> bytes:
    text = line.decode(errors="replace")
    return line if (hidden := hide.json_text(text)) == text else hidden.encode(errors="backslashreplace")


def _blocks(entry: dict[str, Any]) -> list[Any]:
    content = message.get("content") if isinstance(message := entry.get("message"), dict) else None
    return content if isinstance(content, list) else [{"type": "text", "text": content}] if content else []


def _text(block: Any) -> str:
    return text if isinstance(block, dict) and isinstance(text := block.get("text"), str) else ""


def _hashes(text: str) -> list[str]:
    return [_hash(line.strip()) for line in text.splitlines() if line.strip()]


def _hash(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="backslashreplace"), digest_size=10).hexdigest()


def _tail(source: IO[bytes], offset: int) -> str:
    return _hash(os.pread(source.fileno(), min(offset, _TAIL), max(offset - _TAIL, 0)).hex())


def _parse(line: bytes) -> dict[str, Any]:
    """Empty if it is no JSON object."""
    try:
        entry = json.loads(line.decode("utf-8-sig", "replace"))
    except (ValueError, RecursionError):
        return {}
    return entry if isinstance(entry, dict) else {}


def _as_line(entry: dict[str, Any]) -> bytes:
    return json.dumps(entry, ensure_ascii=False, separators=(",", ":")).encode(errors="backslashreplace") + b"\n"


def _whole_lines(file: IO[bytes], offset: int) -> Iterator[tuple[bytes, int]]:
    """Each with the offset of its end. One that is too long to index comes as empty."""
    file.seek(offset)
    size = 0
    while piece := file.readline(_LONGEST_LINE):
        size += len(piece)
        if piece.endswith(b"\n"):
            yield piece.removeprefix(b"\xef\xbb\xbf") if size == len(piece) else b"", (offset := offset + size)
            size = 0


@contextlib.contextmanager
def _opened(path: str) -> Iterator[IO[bytes] | None]:
    """None unless it is a plain file that can be read."""
    try:
        path = os.path.expanduser(path)
        fd = os.open(path, os.O_RDONLY) if stat.S_ISREG(os.stat(path).st_mode) else None
    except (OSError, ValueError):
        fd = None
    with contextlib.nullcontext() if fd is None else open(fd, "rb") as file:
        yield file


def _unwritten(data: bytes, tail: bytes) -> bytes:
    """A hook that was killed, or found the disk full, has written the start of `data` and not noted so."""
    tail, start = b"\n" * (len(tail) <= len(data)) + tail, -1
    while (start := tail.find(b"\n", start + 1)) >= 0:
        if data.startswith(written := memoryview(tail)[start + 1 :]):
            return data[len(written) :]
    return b"\n" + data  # The copy ends in another's torn line.


def _append(home: Home, path: str, data: bytes) -> None:
    with contextlib.ExitStack() as stack:
        stack.callback(os.close, folder := os.open(home.root, os.O_RDONLY | os.O_DIRECTORY))
        *above, name = path.split("/")
        for step in above:
            with contextlib.suppress(FileExistsError):
                os.mkdir(step, dir_fd=folder)
            stack.callback(os.close, folder := open_beneath(folder, step, os.O_RDONLY | os.O_DIRECTORY, 0))
        while True:
            with open(open_beneath(folder, name, os.O_RDWR | os.O_APPEND | os.O_CREAT, 0o600), "ab") as copy:
                size = os.fstat(copy.fileno()).st_size
                copy.write(_unwritten(data, os.pread(copy.fileno(), len(data) + 1, max(0, size - len(data) - 1))))
                copy.flush()
                os.fsync(copy.fileno())
                if os.fstat(copy.fileno()).st_nlink:  # If not, an erasure or a sync has just replaced the file.
                    return
