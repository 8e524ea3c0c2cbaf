"""JSON Lines, read a line at a time: a transcript's messages, or else the words of each record."""

import itertools
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import date, time, tzinfo
from typing import IO, Any

from remefs.errors import Unreadable
from remefs.notes.dates import parse_date
from remefs.notes.encoding import clean, decode
from remefs.notes.passages import Passage, cut
from remefs.patterns import regex
from remefs.transcripts.chats import parsed
from remefs.transcripts.formats.base import OF_SUBAGENT
from remefs.transcripts.messages import TIME_KEYS, Message
from remefs.transcripts.reading import is_of_a_transcript, read_messages, starts_subagent

MAX_LINE = 16 << 20
SNIFFED = 256 << 10
NOT_A_CHAT = "JSON in no format of chat that is known: it can be searched, and gets no cards"
_EARLY = 200
_INDENTED_LIST = re.compile(rb"(?:\xef\xbb\xbf)?\[\r?\n")
_STAMP = regex(r"[\d\sTZ:./+-]+")


@dataclass(frozen=True, slots=True)
class JsonLine:
    """One line of a JSON Lines file."""

    number: int
    offset: int
    """Of its first byte, where it was read from a file."""
    text: str
    record: Any = None
    bad: bool = False
    """It is finished, and is not JSON."""

    @property
    def half_written(self) -> bool:
        return self.record is None and not self.bad and self.text.startswith(("{", "["))

    def messages(self, zone: tzinfo | None) -> list[Message]:
        found = read_messages(self.record, zone)
        return [replace(message, start_line=self.number, end_line=self.number) for message in found]

    def passages(self) -> list[Passage]:
        """In a file that is no transcript. A line that is not JSON is read as text."""
        text = self.text if self.record is None else clean(" ".join(_words(self.record)))
        return [Passage(piece, self.number, self.number, (), _day(self.record)) for piece in cut(text) if piece.strip()]


def is_json_lines(path: str, start: bytes) -> bool:
    """By its name, or because it starts with two lines that are each a whole object."""
    if _INDENTED_LIST.match(start):
        return False
    if path.lower().endswith((".jsonl", ".ndjson")):
        return True
    lines = start.removeprefix(b"\xef\xbb\xbf").split(b"\n", 2) if start[:1] in (b"{", b"\xef") else []
    goes_on = len(lines) > 1 and lines[1].startswith(b"{")
    return goes_on and is_of_a_transcript(parsed(lines[0].decode(errors="replace")))


def is_json(path: str, text: str) -> bool:
    """By its name, or because all of it, or its first line, is an object or a list."""
    if path.lower().endswith((".json", ".jsonl", ".ndjson")):
        return True
    if not (text := text.lstrip()).startswith(("{", "[")):
        return False
    first, _, rest = text.partition("\n")
    return isinstance(parsed(text), dict | list) or (rest.startswith("{") and isinstance(parsed(first), dict))


def lines_of_text(text: str, after: int = 0) -> Iterator[JsonLine]:
    lines = text.split("\n")
    numbered = enumerate(lines[after:], after + 1)
    return _marked((_line(n, 0, line, n < len(lines)) for n, line in numbered if line.strip()), lines[0])


def lines_of_file(
    file: IO[bytes], offset: int = 0, number: int = 1, above: Iterable[tuple[int, int]] = ()
) -> Iterator[JsonLine]:
    """From the start of a line onward, after the single lines that `above` gives. One is in memory at a time."""
    file.seek(0)
    first = file.readline(SNIFFED).decode("utf-8-sig", "replace")
    singles = (line for place in above for line in itertools.islice(_lines_from(file, *place), 1))
    yield from _marked(itertools.chain(singles, _lines_from(file, offset, number)), first)


def _marked(lines: Iterator[JsonLine], first: str) -> Iterator[JsonLine]:
    """Each record of a subagent's file says so, where only the first did."""
    if not starts_subagent(parsed(first)):
        return lines
    mark = {OF_SUBAGENT: True}
    return (replace(line, record=line.record | mark) if isinstance(line.record, dict) else line for line in lines)


def _lines_from(file: IO[bytes], offset: int, number: int) -> Iterator[JsonLine]:
    file.seek(offset)
    while data := file.readline(MAX_LINE):
        size = len(data)
        while len(data) == MAX_LINE and not data.endswith(b"\n"):
            data = file.readline(MAX_LINE)
            size += len(data)
        try:
            text = decode(data).rstrip("\n") if size <= MAX_LINE else None
        except Unreadable:
            text = None
        if text is None:
            yield JsonLine(number, offset, "", bad=True)
        elif text.strip():
            yield _line(number, offset, text, data.endswith(b"\n"))
        offset, number = offset + size, number + 1


def is_transcript(lines: Iterable[JsonLine]) -> bool:
    size = 0
    for line in lines:
        if (found := is_of_a_transcript(line.record)) or (size := size + len(line.text)) > SNIFFED:
            return found
    return False


def working_folder(file: IO[bytes]) -> str:
    """The first that a coding agent's transcript names. Empty if it names none."""
    for line in lines_of_file(file):
        record = line.record if isinstance(line.record, dict) else {}
        # OpenClaw's header names its own workspace, whatever the chat is about.
        if record.get("type") == "session" or line.number > _EARLY:
            break
        for holder in (record, record.get("payload")):
            if isinstance(holder, dict) and isinstance(cwd := holder.get("cwd"), str) and cwd:
                return cwd
    return ""


def read_records(text: str, zone: tzinfo | None) -> tuple[list[Passage], str | None]:
    """The passages, and what is wrong with the file."""
    lines = list(lines_of_text(text))
    talk, bad = is_transcript(lines), [line.number for line in lines if line.bad]
    if not talk:
        return [passage for line in lines for passage in line.passages()], bad_lines(bad, len(bad), talk)
    messages = list(without_repeats(message for line in lines for message in line.messages(zone)))
    passages = [passage for message in messages for passage in as_passages(message)]
    problem = bad_lines(bad, len(bad), talk) or unread_time(messages)
    return passages, problem or (None if passages else "a transcript with no messages in it")


def as_passages(message: Message) -> Iterator[Passage]:
    clock = message.time.time() if message.time and message.time.time() != time.min else None
    label = f"{message.speaker}: " if message.speaker else ""
    for piece in cut(label + re.sub(r"\n\s*\n", "\n", message.text)):
        day = message.time.date() if message.time else None
        yield Passage(piece, message.start_line, message.end_line, (), day, message.speaker or None, clock)


def unread_time(messages: list[Message]) -> str | None:
    odd = next((message for message in messages if message.odd_time), None)
    if odd is None:
        return None
    return f"time {odd.odd_time!r} at line {odd.start_line} is ambiguous or not a date; write it as YYYY-MM-DD"


def without_repeats(messages: Iterable[Message]) -> Iterator[Message]:
    """Compaction writes old messages again, under their old ids."""
    seen = set[int]()
    for message in messages:
        if not message.key or hash(message.key) not in seen:
            seen.add(hash(message.key))
            yield message


def bad_lines(first: list[int], count: int, talk: bool) -> str | None:
    more = f" and {count - 1} more" if count > 1 else ""
    return f"not JSON at line {first[0]}{more}; {'the rest is read' if talk else 'read as text'}" if first else None


def _line(number: int, offset: int, text: str, finished: bool) -> JsonLine:
    try:
        return JsonLine(number, offset, text, json.loads(text))
    except (ValueError, RecursionError):
        return JsonLine(number, offset, text, bad=finished)


def _words(record: Any) -> Iterator[str]:
    # A stack, since nested generators would hand each value up through every level.
    waiting = [record]
    while waiting:
        value = waiting.pop()
        if isinstance(value, dict):
            waiting += reversed([item for key, item in value.items() if not (key in TIME_KEYS and _is_stamp(item))])
        elif isinstance(value, list):
            waiting += reversed(value)
        elif value is not None and not isinstance(value, bool):
            yield str(value)


def _is_stamp(value: Any) -> bool:
    """Whether it is a time and nothing more, so that no words go with it."""
    return isinstance(value, str | int | float) and bool(_STAMP.fullmatch(str(value)) and parse_date(str(value)))


def _day(record: Any) -> date | None:
    if not isinstance(record, dict):
        return None
    values = (value for key in TIME_KEYS if isinstance(value := record.get(key), str | int | float))
    return next((day for value in values if (day := parse_date(str(value)))), None)
