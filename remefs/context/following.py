"""Follows transcripts, so that a window after an append costs only the new lines."""

import hashlib
import io
import os
import threading
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO

from remefs.context.steps import reworded
from remefs.context.window import Replay, Window
from remefs.notes.credentials.hiding import hide
from remefs.notes.encoding import clean, decode
from remefs.notes.masks import Mask
from remefs.transcripts.chats import Chat, calls_of, dumped, parsed, text_of
from remefs.transcripts.injected import without_injected
from remefs.transcripts.reading import parse_record
from remefs.transcripts.records import lines_of_file
from remefs.vault.folder import Folder, lasting_signature, signature

_CHUNK = 4 << 20
_FOLLOWED = 32
_DEEPEST = 60


class TranscriptCursor:
    """How far one transcript has been read."""

    def __init__(self, mask: Mask) -> None:
        self._mask = mask
        self._offset, self._line = 0, 1
        self._hash = hashlib.sha256()
        self._ids: set[str] = set()
        self._last_said: tuple[Any, ...] = ()
        self._can_go_on = True

    def still_holds(self, file: BinaryIO, *, only_grew: bool) -> bool:
        if only_grew or not self._can_go_on:
            return self._can_go_on
        found, left = hashlib.sha256(), self._offset
        while left and (data := file.read(min(left, _CHUNK))):
            found.update(data)
            left -= len(data)
        return found.digest() == self._hash.digest()

    def news(self, file: BinaryIO) -> Iterator[tuple[int, Chat]]:
        file.seek(0)
        start = file.read(4)
        wide = start.startswith((b"\xff\xfe", b"\xfe\xff")) or b"\0" in start
        file.seek(self._offset)
        while (
            data := decode(whole).encode() if wide and (whole := file.read()) else file.read(_CHUNK) + file.readline()
        ):
            unended = data.rpartition(b"\n")[2]
            if unended and not isinstance(parsed(unended.decode("utf-8-sig", "replace")), dict):
                data = data.removesuffix(unended)  # It is being written.
            else:
                self._can_go_on = not unended
            self._can_go_on &= not wide
            for line in lines_of_file(io.BytesIO(data), 0, self._line):
                yield from ((line.number, chat) for chat in self.chats(line.record))
            self._offset, self._line = self._offset + len(data), self._line + data.count(b"\n")
            self._hash.update(data)
            if unended:
                return

    def chats(self, record: Any) -> Iterator[Chat]:
        """Masked, and without what the file repeats."""
        if not isinstance(record, dict) or _is_too_deep(record):
            return
        # Compaction writes old messages again, under their old ids.
        id_ = record.get("uuid") or (record.get("id") if "message" in record or "created_at" in record else None)
        if id_ and str(id_) in self._ids:
            return
        self._ids.add(str(id_))
        messages = (message for message in parse_record(record, None) if not message.of_subagent)
        messages = (message for message in messages if id_ or message.channel or self._is_new(message.key))
        for channel, chat in ((message.channel, chat) for message in messages for chat in message.chats()):
            if channel:
                last, said = self._last_said, (chat["role"], without_injected(text_of(chat)))
                if last and last[0] != channel and last[1:] == said and not calls_of(chat):
                    self._last_said = ()
                    continue
                self._last_said = (channel, *said) if said[1] else last
            chat = hide.value(parsed(clean(dumped(chat))))
            yield reworded(chat, self._mask) if self._mask else chat

    def _is_new(self, key: str) -> bool:
        """Gemini CLI writes a message again whenever it adds to it."""
        is_new = not key or key not in self._ids
        self._ids.add(key)
        return is_new


def _is_too_deep(record: Any) -> bool:
    level = [record]
    for _ in range(_DEEPEST):
        inner = (item for value in level for item in (value.values() if isinstance(value, dict) else value))
        if not (level := [item for item in inner if isinstance(item, dict | list)]):
            return False
    return True


class _Followed:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.state: tuple[TranscriptCursor, Replay] | None = None
        self.signature = self.lasting = ""
        self.captured = 0


class Windows:
    """The context windows of the transcripts that were asked for most recently."""

    def __init__(self, folder: Folder, only_grew: Callable[[str, os.stat_result], bool], mask: Mask) -> None:
        self._folder = folder
        self._only_grew = only_grew
        self._mask = mask
        self._followed: dict[tuple[str, int], _Followed] = {}
        self._lock = threading.Lock()

    def window(self, path: str, budget: int, capture: Callable[[], None] | None = None) -> Window:
        """`capture` is called when more turns have been folded into the summary. Raises `OSError` or `Unreadable`."""
        with self._lock:
            followed = self._followed.pop((path, budget), _Followed())
            self._followed[path, budget] = followed
            if len(self._followed) > _FOLLOWED:
                del self._followed[next(iter(self._followed))]
        with followed.lock, self._folder.reader(path) as file:
            status = os.fstat(file.fileno())
            # It is put back only if the reading succeeds.
            state, followed.state = followed.state, None
            only_grew = followed.lasting == signature(status) or self._only_grew(followed.signature, status)
            if not state or not state[0].still_holds(file, only_grew=only_grew):
                state, followed.captured = (TranscriptCursor(self._mask), Replay(path, budget)), 0
            reading, replay = state
            lasting = lasting_signature(status)
            for line, chat in reading.news(file):
                replay.take(line, chat)
            followed.state, followed.signature, followed.lasting = state, signature(status), lasting
            window = replay.window()
            if due := capture is not None and window.folded > followed.captured:
                followed.captured = window.folded
        if capture and due:
            capture()
        return window

    def forget(self) -> None:
        with self._lock:
            self._followed.clear()
