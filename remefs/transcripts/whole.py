"""Whole transcripts: JSON message lists, ChatGPT exports, and chats written in Markdown."""

import bisect
import json
import json.decoder
import json.scanner
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, time, tzinfo
from typing import Any

from remefs.notes.dates import find_date
from remefs.notes.passages import Passage, cut, prose_lines
from remefs.transcripts.messages import MACHINES, Message, read_messages

_SPEAKER = re.compile(
    r"[->\s*]{0,6}(?:\[[^\]]{1,30}\] ?)?([^\s:：*\[(][^\n:：*\[(]{0,30}?)(?: ?\([^)]{1,30}\))?\**[:：]\**\s*"
)
_HAS_A_ROLE = re.compile(r'"(?:role|speaker)"\s*:')
_ROLE_NAMES = MACHINES | {"user", "human", "you", "me", "system", "用户", "我"}


class _Located(dict[str, Any]):
    span = (0, 0)


def as_passages(message: Message) -> Iterator[Passage]:
    clock = message.time.time() if message.time and message.time.time() != time.min else None
    for piece in cut(f"{message.speaker}: " + re.sub(r"\n\s*\n", "\n", message.text)):
        day = message.time.date() if message.time else None
        yield Passage(piece, message.start_line, message.end_line, (), day, message.speaker, clock)


def read_json_chat(text: str, zone: tzinfo | None) -> list[Message] | None:
    """None if it is not one."""
    if not _HAS_A_ROLE.search(text):
        return None
    try:
        data = _load_with_places(text)
    except (ValueError, RecursionError):
        return None
    ends = [match.start() for match in re.finditer("\n", text)]
    messages = []
    for record, place in (pair for chat in conversations(data) for pair in chat):
        first, last = (bisect.bisect_left(ends, offset) + 1 for offset in getattr(place, "span", (0, 0)))
        messages += [replace(message, start_line=first, end_line=last) for message in read_messages(record, zone)]
    return messages or None


def broken_json_chat(text: str) -> str | None:
    """What is wrong with a file that looks like a chat in JSON, and is not read as one."""
    try:
        json.loads(text if _HAS_A_ROLE.search(text) else "0")
    except (ValueError, RecursionError) as error:
        return f"not valid JSON at line {getattr(error, 'lineno', 1)}; read as text, not as a chat"
    return None


def unread_time(messages: list[Message]) -> str | None:
    odd = next((message for message in messages if message.odd_time), None)
    if odd is None:
        return None
    return f"time {odd.odd_time!r} at line {odd.start_line} is ambiguous or not a date; write it as YYYY-MM-DD"


def conversations(data: Any) -> Iterator[list[tuple[dict[str, Any], Any]]]:
    """The records of each conversation in parsed JSON, each with the object that it came from."""
    items = [item for item in (data if isinstance(data, list) else [data]) if isinstance(item, dict)]
    if loose := [(item, item) for item in items if "mapping" not in item and "messages" not in item]:
        yield loose
    for item in items:
        if isinstance(item.get("mapping"), dict):
            yield _dated(list(_chatgpt_thread(item))[::-1], item.get("create_time"))
        elif isinstance(item.get("messages"), list):
            yield [(record, record) for record in item["messages"] if isinstance(record, dict)]


def read_markdown_chat(passages: list[Passage], day: datetime | None) -> list[Message]:
    """Turns that start with `Name:`, or stand under a heading such as `User`. Empty if it is no chat."""
    lines = [(p, n, line) for p in passages for n, line in enumerate(p.text.split("\n"), p.start_line)]
    labels = [_SPEAKER.match(line[:100]) if prose else None for _, line, prose in prose_lines([x for *_, x in lines])]
    counts = Counter(match[1] for match in labels if match)
    roles = {name.lower() for name in (*counts, *map(_title, passages))} & _ROLE_NAMES
    # Where both sides go by their roles, `Note:` and `Example:` are part of what they say.
    by_roles = roles & MACHINES and roles - MACHINES - {"system"}
    names = {
        name
        for name, count in counts.items()
        if name.lower() in _ROLE_NAMES or (not by_roles and (count > 1 or len(lines) <= 4) and len(name.split()) < 4)
    }
    messages: list[Message] = []
    more: dict[int, list[tuple[str, int]]] = defaultdict(list)
    speaker, heading = "", ""
    for (passage, number, line), label in zip(lines, labels, strict=True):
        title, said_on = _title(passage), passage.day
        starts = title != heading and title.lower() in _ROLE_NAMES
        heading, speaker = title, title if starts else speaker
        if label and label[1] in names:
            speaker, line, starts = label[1], line[label.end() :], True
            said_on = find_date(label[0]) or said_on
        if starts:
            when = datetime.combine(said_on, time.min) if said_on else day
            messages.append(
                Message(
                    "user" if speaker.lower() in ("human", "you", "me") else speaker, line, when, "", number, number
                )
            )
        elif messages:
            more[len(messages) - 1].append((line, number))
    for n, added in more.items():
        text = "\n".join([messages[n].text, *(line for line, _ in added)]).strip()
        messages[n] = replace(messages[n], text=text, end_line=added[-1][1])
    return [message for message in messages if message.text and message.speaker.lower() != "system"]


def _title(passage: Passage) -> str:
    return passage.headings[-1].strip(" :：*") if passage.headings else ""


def _chatgpt_thread(chat: dict[str, Any]) -> Iterator[tuple[dict[str, Any], Any]]:
    """From the last message back. Other branches are edits that were given up."""
    mapping, seen = chat["mapping"], set()
    name = str(chat.get("current_node") or next(reversed(mapping), ""))
    while name not in seen and isinstance(node := mapping.get(name), dict):
        seen.add(name)
        name, message = str(node.get("parent")), node.get("message")
        parts = (
            [message.get(key) or {} for key in ("author", "content", "metadata")] if isinstance(message, dict) else []
        )
        if not parts or not all(isinstance(part, dict) for part in parts):
            continue
        (author, content, metadata), message = parts, node["message"]
        if (message.get("recipient") or "all") == "all" and not metadata.get("is_visually_hidden_from_conversation"):
            when = message.get("create_time")
            yield (
                {"role": author.get("role"), "content": content.get("parts", content.get("text")), "timestamp": when},
                message,
            )


def _dated(thread: list[tuple[dict[str, Any], Any]], when: Any) -> list[tuple[dict[str, Any], Any]]:
    """A message with no time takes that of the one before."""
    for record, _ in thread:
        when = record["timestamp"] = record["timestamp"] or when
    return thread


def _load_with_places(text: str) -> Any:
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
