"""Copy what a developer says of themselves, or of all their work, from a project's transcripts to the root.

Each sentence goes alone, so the root has evidence for its claim and nothing else of the chat.
"""

import json
import os
import stat
from collections.abc import Iterator
from datetime import datetime, time
from typing import NamedTuple

from remefs.errors import Unreadable
from remefs.index.reader import Reader
from remefs.layout import SESSION, is_in
from remefs.memory.sources import read_remarks
from remefs.nlp.scope import said_beyond_a_project
from remefs.nlp.voice import read_voice
from remefs.notes.encoding import as_typed
from remefs.notes.masks import without_keys
from remefs.spaces import RISEN, Space
from remefs.transcripts.records import is_json_lines, lines_of_file
from remefs.vault.appender import Appender
from remefs.vault.changes import this_process
from remefs.vault.folder import ABSENT, Folder
from remefs.vault.space_folders import is_project
from remefs.vault.vault import Vault

_USER = ("user", "用户")
_LONGEST_MESSAGE, _LONGEST_ROLE = 6000, 12


class Rising(NamedTuple):
    """A sentence that holds beyond its project."""

    text: str
    time: datetime | None
    line: int
    """Of its message in the transcript."""

    def record(self) -> str:
        when = {"timestamp": self.time.isoformat(timespec="seconds")} if self.time else {}
        return json.dumps({"role": "user", "content": self.text} | when, ensure_ascii=False)


def rise(vault: Vault, appender: Appender, reader: Reader, space: Space, source: str, lines: set[int]) -> None:
    """Only from the messages at `lines`, which are newly captured, so that what was erased at the root stays so.

    `source` is a path within the space, and the first three are the whole vault's. Only a project's words rise.
    """
    folder, by = vault.folder, this_process("remefs capture")
    if not (is_project(folder, space) and is_in(source, SESSION)):
        return
    if not (found := [rising for rising in rising_in(folder, reader, space.outer(source)) if rising.line in lines]):
        return
    path = risen_path(space, source)
    if not folder.find(path):
        appender.append(path, "", by)
        mode = stat.S_IMODE(folder.stat(path).st_mode & folder.stat(space.outer(source)).st_mode)
        with folder.place(path) as (fd, name):
            os.chmod(name, mode | stat.S_IWUSR, dir_fd=fd)
    there = set(folder.read(path).decode(errors="replace").split("\n"))
    if new := [record for record in dict.fromkeys(map(Rising.record, found)) if record not in there]:
        appender.append(path, "".join(f"{record}\n" for record in new), by)


def risen_path(space: Space, source: str) -> str:
    return f"{RISEN}/{space.segments[0]}/{source.removeprefix(f'{SESSION}/').removesuffix('.jsonl')}.jsonl"


def rising_in(folder: Folder, reader: Reader, path: str) -> list[Rising]:
    """Empty if the transcript is gone, or cannot be read."""
    found, played = list[Rising](), 0
    try:
        for text, when, line in _said_by_the_user(folder, reader, path):
            in_role = 0 < played <= _LONGEST_ROLE
            message = without_keys(as_typed(text[:_LONGEST_MESSAGE]))
            own, goes_on = read_voice(message, in_role=in_role)
            played = (played + 1 if in_role else 1) if goes_on else 0
            whole = own[:-1] if len(text) > _LONGEST_MESSAGE else own
            found += [Rising(sentence, when, line) for sentence in said_beyond_a_project(message, whole)]
    except (*ABSENT, Unreadable):
        return []
    return found


def _said_by_the_user(folder: Folder, reader: Reader, path: str) -> Iterator[tuple[str, datetime | None, int]]:
    with folder.reader(path) as file:
        if is_json_lines(path, file.read(8192)):
            for message in (message for line in lines_of_file(file) for message in line.messages(reader.zone)):
                # A subagent's "user" is the main agent.
                if message.speaker.lower() in _USER and not message.by_machine and not message.of_subagent:
                    yield message.text, message.time, message.start_line
            return
        for remark in read_remarks(path, file, reader, (0, 1)):
            if remark.speaker.lower() in _USER and not remark.by_machine:
                when = datetime.combine(remark.day, time(*divmod(remark.minute, 60))) if remark.dated else None
                yield remark.text, when, remark.lines[0]
