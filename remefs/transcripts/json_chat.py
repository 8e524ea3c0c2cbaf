"""A transcript that is one JSON value, such as a list of messages or an export."""

import bisect
import json
import json.decoder
import json.scanner
import re
from dataclasses import replace
from datetime import tzinfo
from typing import Any

from remefs.patterns import regex
from remefs.transcripts.messages import Message
from remefs.transcripts.reading import FORMATS, conversations, read_messages

_HAS_A_ROLE = regex(rf'"(?:{"|".join({one.speaker_key for one in FORMATS})})"\s*:')
A_MESSAGE = regex(r'"type"\s*:\s*"message"')


class _Located(dict[str, Any]):
    span = (0, 0)


class Places:
    """Tells on which lines of a text stand the objects that `load_with_places` made of it."""

    def __init__(self, text: str) -> None:
        self._ends = [match.start() for match in re.finditer("\n", text)]

    def lines(self, found: Any) -> tuple[int, int]:
        first, last = (bisect.bisect_left(self._ends, offset) + 1 for offset in getattr(found, "span", (0, 0)))
        return first, last


def read_json_chat(text: str, zone: tzinfo | None) -> list[Message] | None:
    """None if it is not one."""
    if not _HAS_A_ROLE.search(text):
        return None
    try:
        data = load_with_places(text)
    except (ValueError, RecursionError):
        return None
    places, messages = Places(text), []
    for record, place in (pair for chat in conversations(data) for pair in chat):
        first, last = places.lines(place)
        messages += [replace(message, start_line=first, end_line=last) for message in read_messages(record, zone)]
    return messages or None


def broken_json_chat(text: str) -> str | None:
    """What is wrong with a file that looks like a chat in JSON, and is not read as one."""
    try:
        json.loads(text if _HAS_A_ROLE.search(text) or A_MESSAGE.search(text) else "0")
    except (ValueError, RecursionError) as error:
        return f"not valid JSON at line {getattr(error, 'lineno', 1)}; read as text, not as a chat"
    return None


def load_with_places(text: str) -> Any:
    """`json.loads`, but each object knows where it stands. Only the pure-Python scanner has a hook for that."""

    def parse_object(start: tuple[str, int], *more: Any) -> tuple[_Located, int]:
        found, end = json.decoder.JSONObject(start, *more)  # type: ignore[attr-defined]
        located = _Located(found)
        located.span = start[1] - 1, end - 1
        return located, end

    decoder: Any = json.JSONDecoder()
    decoder.parse_object = parse_object
    decoder.scan_once = json.scanner.py_make_scanner(decoder)  # type: ignore[attr-defined]
    return decoder.decode(text)
