"""Finds the format that can read a record, a conversation or a text."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, tzinfo
from typing import Any

from remefs.notes.passages import Passage
from remefs.transcripts.formats.api_messages import ApiMessages
from remefs.transcripts.formats.base import OF_SUBAGENT, Format, Thread
from remefs.transcripts.formats.chatgpt import ChatGpt
from remefs.transcripts.formats.claude_ai import ClaudeAi
from remefs.transcripts.formats.claude_code import ClaudeCodeLog
from remefs.transcripts.formats.codex import Codex
from remefs.transcripts.formats.cursor import Cursor
from remefs.transcripts.formats.dialogue import Dialogue
from remefs.transcripts.formats.gemini import Gemini
from remefs.transcripts.formats.markdown import MarkdownChat
from remefs.transcripts.formats.openclaw import OpenClaw
from remefs.transcripts.formats.opencode import Opencode
from remefs.transcripts.messages import Message, Record
from remefs.transcripts.pictures import pictures_in
from remefs.transcripts.turns import unsaid

FORMATS: tuple[Format, ...] = (
    OpenClaw(),
    Gemini(),
    ClaudeCodeLog(),
    Codex(),
    Opencode(),
    Cursor(),
    ChatGpt(),
    ClaudeAi(),
    ApiMessages(),
    Dialogue(),
    MarkdownChat(),
)
"""They are asked in this order, so a format stands before any that is more general."""


def is_of_a_transcript(record: Any) -> bool:
    return isinstance(record, dict) and any(one.matches(record) for one in FORMATS)


def parse_record(record: Any, zone: tzinfo | None) -> list[Message]:
    """All its messages, tool traffic included. `zone` is the vault's; None is this machine's."""
    for one in FORMATS if isinstance(record, dict) else ():
        if one.matches(record) and (messages := list(one.parse(record, zone))):
            return list(map(_of_subagent, messages)) if record.get(OF_SUBAGENT) else messages
    return []


def _of_subagent(message: Message) -> Message:
    """Its prompts are another agent's words."""
    return replace(message if message.by_machine else unsaid(message), of_subagent=True)


def starts_subagent(record: Any) -> bool:
    return isinstance(record, dict) and any(one.starts_subagent(record) for one in FORMATS)


def used_of(record: Record) -> list[Record]:
    """What a copy of a transcript needs of a record. One that no format knows is kept."""
    used = next((used for one in FORMATS if (used := one.used(record)) is not None), [record])
    return used or ([record] if read_messages(record, None) or any(pictures_in(record)) else [])


def identity_of(record: Record) -> str:
    return next(filter(None, (one.identity(record) for one in FORMATS)), "")


def folder_of_turn(record: Record) -> str:
    return next(filter(None, (one.folder_of_turn(record) for one in FORMATS)), "")


def read_messages(record: Any, zone: tzinfo | None) -> list[Message]:
    """Those in which something is said."""
    return [message for message in parse_record(record, zone) if message.text]


def conversations(data: Any) -> Iterator[Thread]:
    """Those of a parsed JSON file. The objects that hold none are together the records of one, which comes first."""
    items = [item for item in (data if isinstance(data, list) else [data]) if isinstance(item, dict)]
    threads = [next((found for one in FORMATS if (found := one.thread(item)) is not None), None) for item in items]
    if loose := [(item, item) for item, thread in zip(items, threads, strict=True) if thread is None]:
        yield loose
    yield from (thread for thread in threads if thread is not None)


def read_text_chat(passages: list[Passage], day: datetime | None) -> list[Message]:
    """Empty if it is no chat."""
    return next((messages for one in FORMATS if (messages := one.parse_text(passages, day))), [])
