"""One message of a transcript, whatever its format."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, time, tzinfo
from typing import Any

from remefs.notes.dates import parse_date
from remefs.notes.encoding import clean
from remefs.patterns import regex
from remefs.transcripts.chats import ROLES, TEXT_BLOCKS, Chat, ToolCall, calls_of, sendable
from remefs.transcripts.injected import without_context, without_injected

Record = dict[str, Any]
"""One JSON object of a transcript."""
TIME_KEYS = (
    "timestamp",
    "created_at",
    "create_time",
    "time_created",
    "createdAt",
    "timeCreated",
    "created_time",
    "date",
    "time",
)
MACHINES = frozenset(
    ("assistant", "ai", "bot", "model", "agent", "claude", "chatgpt", "gpt", "codex", "gemini", "助手")
)
ROLE_NAMES = MACHINES | {"user", "human", "you", "me", "system", "用户", "我"}
_NOT_TALK = frozenset(
    ("system", "developer", "tool", "function", "toolresult", "tool_result", "custom", "bashexecution")
)
_LIKE_A_DATE = regex(r"\d{1,4}[-/.]\d\d?[-/.]\d")


@dataclass(frozen=True, slots=True)
class Message:
    """What a person, an assistant or a tool contributed to a conversation."""

    speaker: str
    text: str
    """What was said. Empty for tool traffic, instructions and text that a program injected."""
    time: datetime | None
    key: str = ""
    """The same for a message that a file repeats."""
    start_line: int = 0
    end_line: int = 0
    role: str = field(default="", compare=False)
    """An assistant may go by a name of its own."""
    odd_time: str = field(default="", compare=False)
    """As it is written, if it looks like a date and cannot be read as one."""
    body: Record | None = field(default=None, compare=False)
    """All of it, tool calls and results included, where the format stores more than the words."""
    of_subagent: bool = False
    """It is search's and capture's to read, and no part of the main agent's context."""
    channel: str = ""
    """Where a format writes each message twice, the kind of record that this copy is from."""
    known_by: str = field(default="", compare=False)
    """The text by which receipts know it, where that is more than was said."""

    @property
    def by_machine(self) -> bool:
        return self.speaker.lower() in MACHINES or self.role in MACHINES

    @property
    def calls(self) -> list[ToolCall]:
        """Also those that the model's provider ran itself."""
        kinds = ("tool_use", "server_tool_use", "mcp_tool_use")
        return [call for chat in self.chats() for call in calls_of(chat, kinds)]

    def chats(self) -> Iterator[Chat]:
        """The message as an API takes it."""
        if self.body is not None:
            yield from sendable(self.body)
        elif self.text:
            text = self.text if self.by_machine or self.speaker == "user" else f"{self.speaker}: {self.text}"
            yield {"role": "assistant" if self.by_machine else "user", "content": text}


def message_of(body: Record, record: Record, zone: tzinfo | None, key: Any = "") -> Message:
    """`body` has a `role` and a `content`, much as an API's message has. The time may stand in either object."""
    role = str(body.get("role") or "").lower()
    content = None if role in _NOT_TALK else body.get("content", body.get("text", body.get("message")))
    whole = clean("\n".join(texts_of(content)))
    known_by = without_context(whole)
    if not (text := without_injected(whole) if role == "user" else known_by):
        return Message("", "", None, role=role, body=body)
    names = (body.get(key) for key in ("name", "speaker", "author"))
    name = next((name for name in names if isinstance(name, str) and name.strip()), None)
    speaker = " ".join(clean(name or ROLES.get(role, role)).split())[:60]
    when = _time(body, zone) or _time(record, zone)
    stamps = () if when else (str(holder.get(name)) for holder in (body, record) for name in TIME_KEYS)
    odd = next((clean(stamp[:40]) for stamp in stamps if _LIKE_A_DATE.match(stamp)), "")
    key, known_by = clean(str(key or "")), "" if known_by == text else known_by
    return Message(speaker, text, when, key, role=role, odd_time=odd, body=body, known_by=known_by)


def texts_of(content: Any) -> list[str]:
    if isinstance(content, str):
        return [content]
    blocks = content if isinstance(content, list) else []
    texts = (
        b.get("text") if isinstance(b, dict) and str(b.get("type", "text")).lower() in TEXT_BLOCKS else b
        for b in blocks
    )
    return [text for text in texts if isinstance(text, str)]


def _time(record: dict[str, Any], zone: tzinfo | None) -> datetime | None:
    for value in (record[key] for key in TIME_KEYS if record.get(key) and isinstance(record[key], str | int | float)):
        try:
            if isinstance(value, int | float) or re.fullmatch(r"\d{10,13}(\.\d+)?", str(value)):
                moment = datetime.fromtimestamp(float(value) / (1000 if float(value) > 1e11 else 1), UTC)
            else:
                moment = datetime.fromisoformat(str(value))
            return moment.astimezone(zone).replace(tzinfo=None) if moment.tzinfo else moment
        except (ValueError, OverflowError, OSError):
            if day := parse_date(str(value)):
                return datetime.combine(day, time.min)
    return None
