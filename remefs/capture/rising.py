"""Copy what a developer says of themselves, or of all their work, from a project's transcripts to the root.

Each sentence goes alone, so the root has evidence for its claim and nothing else of the chat.
"""

import json
import os
import stat
from collections.abc import Iterable, Iterator
from datetime import datetime, time
from typing import NamedTuple

from remefs.errors import Unreadable
from remefs.index.reader import Reader
from remefs.layout import SESSION, is_in
from remefs.memory.sources import Remark, read_remarks
from remefs.nlp.scope import said_beyond_a_project
from remefs.nlp.voice import read_voice
from remefs.notes.bookmarks import fingerprint
from remefs.notes.encoding import as_typed
from remefs.notes.masks import without_keys
from remefs.spaces import RISEN, Space
from remefs.transcripts.messages import Message
from remefs.transcripts.records import is_json_lines, lines_of_file
from remefs.vault.appender import Appender
from remefs.vault.changes import this_process
from remefs.vault.folder import ABSENT, Folder
from remefs.vault.space_folders import is_project
from remefs.vault.vault import Vault

_USER = ("user", "用户")
_LONGEST_MESSAGE, _LONGEST_ROLE = 6000, 12
_REMEMBERED = 32


class Rising(NamedTuple):
    """A sentence that holds beyond its project."""

    text: str
    time: datetime | None
    line: int
    """Of its message in the transcript."""

    def record(self) -> str:
        when = {"timestamp": self.time.isoformat(timespec="seconds")} if self.time else {}
        return json.dumps({"role": "user", "content": self.text} | when, ensure_ascii=False)


class _Place(NamedTuple):
    """The start of a line in a transcript."""

    offset: int = 0
    line: int = 1
    played: int = 0
    """For how many messages the user has been in a role."""
    check: str = ""


class Riser:
    """For one space. It reads each transcript on from where it left off."""

    def __init__(self, vault: Vault, appender: Appender, reader: Reader, space: Space) -> None:
        """The first three are the whole vault's."""
        self._folder = vault.folder
        self._appender = appender
        self._reader = reader
        self._space = space
        self._places: dict[str, _Place] = {}

    def rise(self, source: str, lines: set[int]) -> None:
        """Only from the messages at `lines`, which are newly captured, so that what was erased at the root stays so.

        `source` is a path within the space. Only a project's words rise.
        """
        folder, space, by = self._folder, self._space, this_process("remefs capture")
        if not (is_project(folder, space) and is_in(source, SESSION)):
            return
        place = self._places.pop(source, _Place())
        said, place = _read(folder, self._reader, space.outer(source), place if place.line <= min(lines) else _Place())
        self._places[source] = place
        if len(self._places) > _REMEMBERED:
            del self._places[next(iter(self._places))]
        if not (found := [rising for rising in said if rising.line in lines]):
            return
        path = risen_path(space, source)
        if not folder.find(path):
            self._appender.append(path, "", by)
            mode = stat.S_IMODE(folder.stat(path).st_mode & folder.stat(space.outer(source)).st_mode)
            with folder.place(path) as (fd, name):
                os.chmod(name, mode | stat.S_IWUSR, dir_fd=fd)
        there = set(folder.read(path).decode(errors="replace").split("\n"))
        if new := [record for record in dict.fromkeys(map(Rising.record, found)) if record not in there]:
            self._appender.append(path, "".join(f"{record}\n" for record in new), by)


def risen_path(space: Space, source: str) -> str:
    return f"{RISEN}/{space.segments[0]}/{source.removeprefix(f'{SESSION}/').removesuffix('.jsonl')}.jsonl"


def rising_in(folder: Folder, reader: Reader, path: str) -> list[Rising]:
    """Empty if the transcript is gone, or cannot be read."""
    return _read(folder, reader, path, _Place())[0]


def _read(folder: Folder, reader: Reader, path: str, place: _Place) -> tuple[list[Rising], _Place]:
    """From `place` if that still holds. The place to go on from is the last line, which may be unfinished."""
    found = list[Rising]()
    try:
        with folder.reader(path) as file:
            if not is_json_lines(path, file.read(8192)):
                _listen(_in_remarks(read_remarks(path, file, reader, (0, 1))), 0, found)
                return found, _Place()
            place = place if place.check == fingerprint(file, place.offset) else _Place()
            played = place.played
            for line in lines_of_file(file, place.offset, place.line):
                place = _Place(line.offset, line.number, played)
                played = _listen(_in_messages(line.messages(reader.zone)), played, found)
            return found, place._replace(check=fingerprint(file, place.offset))
    except (*ABSENT, Unreadable):
        return [], _Place()


def _listen(said: Iterable[Rising], played: int, found: list[Rising]) -> int:
    """Add to `found` the sentences that rise from the user's whole messages. Returns the new `played`."""
    for text, when, line in said:
        in_role = 0 < played <= _LONGEST_ROLE
        message = without_keys(as_typed(text[:_LONGEST_MESSAGE]))
        own, goes_on = read_voice(message, in_role=in_role)
        played = (played + 1 if in_role else 1) if goes_on else 0
        whole = own[:-1] if len(text) > _LONGEST_MESSAGE else own
        found += [Rising(sentence, when, line) for sentence in said_beyond_a_project(message, whole)]
    return played


def _in_messages(messages: list[Message]) -> Iterator[Rising]:
    for message in messages:
        # A subagent's "user" is the main agent.
        if message.speaker.lower() in _USER and not message.by_machine and not message.of_subagent:
            yield Rising(message.text, message.time, message.start_line)


def _in_remarks(remarks: Iterable[Remark]) -> Iterator[Rising]:
    for remark in remarks:
        if remark.speaker.lower() in _USER and not remark.by_machine:
            when = datetime.combine(remark.day, time(*divmod(remark.minute, 60))) if remark.dated else None
            yield Rising(remark.text, when, remark.lines[0])
