"""Copy the new lines of an agent's transcript into the vault's folder, with secrets masked. It needs no owner.

What has been copied is known from a ledger of hashes, and not from the copy, so a line that was erased stays out.
"""

import contextlib
import json
import os
import sqlite3
from collections.abc import Callable, Iterator
from itertools import dropwhile
from typing import IO, Any

from remefs.agents.ledger import CopyProgress, Ledger
from remefs.agents.projects import opened_folder_of
from remefs.layout import SPACES
from remefs.notes.credentials.hiding import hide
from remefs.spaces import ROOT, Space
from remefs.transcripts.chats import text_of
from remefs.transcripts.formats.claude_code import block_texts, is_prompt, is_reply, new_reply, with_blocks
from remefs.transcripts.reading import folder_of_turn, identity_of, parse_record, used_of
from remefs.vault.beneath import open_beneath
from remefs.vault.home import Home, make_ignored_folder

_BATCH = 1 << 20
"""Bytes between commits, so that a long transcript gets further with every hook."""
_LONGEST_LINE = 16 << 20
_TAIL = 4096
_LEDGER = "hooks.db"
_PASSING = ("SQLITE_BUSY", "SQLITE_LOCKED", "SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN", "SQLITE_NOMEM")
_STAND_IN = "remefs-"


def record(home: Home, path: str, transcript: str, reply: str, space: Space = ROOT, until: str = "") -> None:
    """`path` is the copy's, in `space`. `reply` is the agent's last, which the transcript may still lack.

    It goes on from where the session's last copy stopped, in whichever space, and stops before a prompt that was
    typed in the folder `until`.
    """
    make_ignored_folder(home.local)
    try:
        _record(home, path, transcript, reply, space, until)
    except (sqlite3.DatabaseError, UnicodeDecodeError, json.JSONDecodeError) as error:
        if getattr(error, "sqlite_errorname", "").startswith(_PASSING):
            raise
        (home.local / _LEDGER).unlink(missing_ok=True)  # It is damaged. The copies tell how far each session had got.
        _record(home, path, transcript, reply, space, until)


def _record(home: Home, path: str, transcript: str, reply: str, space: Space, until: str) -> None:
    with contextlib.closing(Ledger(home.local / _LEDGER)) as ledger, _opened(transcript) as source:
        copier, reply = _Copier(home, ledger, path, source, space, until), hide.json_text(reply)
        while copier.step(reply):
            pass


class _Copier:
    def __init__(
        self, home: Home, ledger: Ledger, path: str, source: IO[bytes] | None, space: Space, until: str
    ) -> None:
        self._copy, self._until = space.outer(path), until
        self._home, self._ledger, self._path, self._source = home, ledger, path, source

    def step(self, reply: str) -> bool:
        """Copy one batch, and say whether more is left. The transaction keeps other hooks out meanwhile."""
        self._ledger.begin()
        place = self._ledger.place(self._path) or self._first_place()
        lines, size = list[bytes](), 0
        if source := self._source:
            if self._tail(source, place.offset) != place.tail:
                place.offset = 0
            start = place.offset
            for line, end in _whole_lines(source, start):
                if self._is_elsewhere(entry := _parse(line), line):
                    break
                place.offset = end
                lines += self._news(entry, line, place)
                if (size := place.offset - start) >= _BATCH:
                    break
            place.tail = self._tail(source, place.offset)
        if size < _BATCH:
            lines.append(self._stand_in(reply, place))
        if data := b"".join(lines):
            _append(self._home, self._copy, data)
        self._ledger.commit(self._path, place)
        return size >= _BATCH

    def _used(self, entry: dict[str, Any], line: bytes) -> Iterator[tuple[dict[str, Any], bytes]]:
        for piece in used_of(entry) if entry else ():
            yield piece, line if piece == entry else _as_line(piece)

    def _news(self, whole: dict[str, Any], whole_line: bytes, place: CopyProgress) -> Iterator[bytes]:
        for entry, line in self._used(whole, whole_line):
            if self._ledger.add([self._key(entry, line)]):
                masked = _masked(line)
                yield self._without_early_text(entry if masked == line else _parse(masked), masked, place)

    def _is_elsewhere(self, entry: dict[str, Any], line: bytes) -> bool:
        there = self._until and folder_of_turn(entry) == self._until
        return bool(there) and not self._ledger.has(self._key(entry, line))

    def _first_place(self) -> CopyProgress:
        """Copies that the ledger does not know are taken to be complete up to their last line."""
        place, root, held = CopyProgress(0, "", [], []), self._home.root, set[str]()
        if not self._source:
            return place
        for file in dict.fromkeys([root / self._path, *root.glob(f"{SPACES}/*/{self._path}"), root / self._copy]):
            with _opened(str(file)) as copy:
                entry = {}
                for line, _ in _whole_lines(copy, 0) if copy else ():
                    held.add(self._key(entry := _parse(line), line, hide.json_text))
                    self._without_early_text(entry, line, place)
                if str(entry.get("uuid")).startswith(_STAND_IN):
                    place.early = self._hashes("\n".join(block_texts(entry)))
        keys, known = [], 0
        for line, _ in _whole_lines(self._source, 0) if held else ():
            for entry, piece in self._used(_parse(line), line):
                keys.append(self._key(entry, piece))
                if self._key(entry, piece, hide.json_text) in held:
                    known = len(keys)
        self._ledger.add(keys[:known])
        return place

    def _stand_in(self, reply: str, place: CopyProgress) -> bytes:
        known = {*place.said, *place.early, self._ledger.hash("")}  # The transcript may have the reply's first blocks.
        text = "".join(
            dropwhile(lambda line: self._ledger.hash(line.strip()) in known, reply.splitlines(keepends=True))
        )
        if not text:
            return b""
        place.early += self._hashes(reply)
        session = self._path.rpartition("/")[2].removesuffix(".jsonl")
        return _as_line(new_reply(_STAND_IN + os.urandom(16).hex(), session, text))

    def _without_early_text(self, entry: dict[str, Any], line: bytes, place: CopyProgress) -> bytes:
        """The line as it is, unless a stand-in has its text already. Notes in `place` what it says."""
        if "message" not in entry or entry.get("type") not in ("user", "assistant"):
            return b"" if self._is_early(entry, place) else line
        if is_prompt(entry):
            place.said = []
        if not is_reply(entry):
            return line
        texts, kept = block_texts(entry), []
        for n, hashes in enumerate(map(self._hashes, texts)):
            place.said += hashes
            if hashes and (repeated := set(hashes)) <= set(place.early):
                place.early = [one for one in place.early if one not in repeated]
            else:
                kept.append(n)
        if len(kept) == len(texts):
            return line
        return _as_line(with_blocks(entry, kept)) if kept else b""

    def _is_early(self, entry: dict[str, Any], place: CopyProgress) -> bool:
        """For the other formats. Codex writes a reply twice, so a stand-in counts until the next prompt."""
        messages, hashes = parse_record(entry, None), []
        for message in (message for message in messages if message.text):
            if message.by_machine:
                hashes += self._hashes(text_of(message.body or {}) or message.text)
            else:
                place.said, place.early = [], [one for one in place.early if one not in place.said]
        place.said += hashes
        return bool(hashes) and set(hashes) <= set(place.early) and not any(message.calls for message in messages)

    def _key(self, entry: dict[str, Any], line: bytes, mask: Callable[[str], str] = str) -> str:
        """A compaction or a fork writes a message again with other fields, and keeps its uuid and its words."""
        if uuid := entry.get("uuid"):
            return self._ledger.hash(json.dumps([uuid, *map(mask, block_texts(entry))]))
        return self._ledger.hash(self._path + mask(identity_of(entry) or line.strip().decode(errors="replace")))

    def _hashes(self, text: str) -> list[str]:
        return [self._ledger.hash(line.strip()) for line in text.splitlines() if line.strip()]

    def _tail(self, source: IO[bytes], offset: int) -> str:
        return self._ledger.hash(os.pread(source.fileno(), min(offset, _TAIL), max(offset - _TAIL, 0)).hex())


def _masked(line: bytes) -> bytes:
    text = line.decode(errors="replace")
    return line if (hidden := hide.json_text(text)) == text else hidden.encode(errors="backslashreplace")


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


def _opened(path: str) -> contextlib.AbstractContextManager[IO[bytes] | None]:
    """None unless it is a plain file that can be read."""
    with contextlib.suppress(OSError, ValueError):
        if os.path.isfile(path := os.path.expanduser(path)):
            return open(path, "rb")
    return contextlib.nullcontext()


def _unwritten(data: bytes, tail: bytes) -> bytes:
    """A hook that was killed, or found the disk full, has written the start of `data` and not noted so."""
    tail, start = b"\n" + tail if len(tail) <= len(data) else tail, -1
    while (start := tail.find(b"\n", start + 1)) >= 0:
        if data.startswith(written := memoryview(tail)[start + 1 :]):
            return data[len(written) :]
    return b"\n" + data  # The copy ends in another's torn line.


def _append(home: Home, path: str, data: bytes) -> None:
    name = path.rpartition("/")[2]
    with opened_folder_of(home, path) as folder:
        while True:
            with open(open_beneath(folder, name, os.O_RDWR | os.O_APPEND | os.O_CREAT, 0o600), "ab") as copy:
                size = os.fstat(copy.fileno()).st_size
                copy.write(_unwritten(data, os.pread(copy.fileno(), len(data) + 1, max(0, size - len(data) - 1))))
                copy.flush()
                os.fsync(copy.fileno())
                if os.fstat(copy.fileno()).st_nlink:  # If not, an erasure or a sync has just replaced the file.
                    return
