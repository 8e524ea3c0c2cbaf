"""ChatGPT's saved memories and custom instructions. An export has them only as hidden messages of its conversations."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from remefs.capture.imports.copies import Report
from remefs.capture.imports.memories import Memories, Remembered, moment, points, remembered
from remefs.notes.dates import parse_date
from remefs.patterns import regex
from remefs.transcripts.messages import Record

_NEXT_ENTRY = regex(r"\n\s*(?=\d{1,5}\. )")
_ENTRY = regex(r"\s*(?:\d{1,5}\. )?(?:\[([\d-]{10})\]\.? *)?(.*)", re.DOTALL)
_FORGET = regex(r"(?:please )?(?:forget|remove|delete)\b(?: that| about)?|请?(?:忘记|忘掉|删除)", re.IGNORECASE)
_INSTRUCTIONS = (("about_user_message", "user_profile", ""), ("about_model_message", "user_instructions", "preference"))


def memories_in(chats: list[Record], report: Report) -> Iterator[Memories]:
    """The latest instructions, the latest whole list of memories, and each memory that was saved or forgotten."""
    latest: dict[str, tuple[float, datetime | None, Record]] = {}
    for chat in chats:
        for node in _part(chat, "mapping").values():
            message = _part(node, "message")
            content, when = _part(message, "content"), moment(message.get("create_time") or chat.get("create_time"))
            stamp, parts = when.timestamp() if when else 0, content.get("parts")
            if message.get("recipient") == "bio" and _part(message, "author").get("role") == "assistant":
                texts = parts if isinstance(parts, list) else [content.get("text")]
                if text := " ".join(text for text in texts if isinstance(text, str)).strip():
                    forgets = _FORGET.match(text)
                    items = remembered(text[forgets.end() if forgets else 0 :], when.date() if when else None)
                    yield Memories("ChatGPT", "saved", stamp, items, change="forget" if forgets else "add")
            kind = "saved" if content.get("model_set_context") else "custom" if any(_custom(message)) else ""
            if kind and stamp >= latest.get(kind, (0,))[0]:
                latest[kind] = stamp, when, message
    if "saved" in latest:
        stamp, _, message = latest["saved"]
        yield Memories("ChatGPT", "saved", stamp, list(_listed(str(message["content"]["model_set_context"]))))
    if "custom" in latest:
        stamp, when, message = latest["custom"]
        items = []
        for text, (_, _, kind) in zip(_custom(message), _INSTRUCTIONS, strict=True):
            for point in points(text, lambda what: report(f"custom instructions, {what}")):
                items += remembered(point, when.date() if when else None, kind)
        yield Memories("ChatGPT", "custom", stamp, items)


def _listed(text: str) -> Iterator[Remembered]:
    """Of lines such as `1. [2025-05-02]. Keeps bees.`"""
    for entry in _NEXT_ENTRY.split(text) if _NEXT_ENTRY.search(text) else text.split("\n"):
        if found := _ENTRY.match(entry):
            yield from remembered(found[2], parse_date(found[1] or ""))


def _custom(message: Record) -> Iterator[str]:
    """What the user wrote about themselves, and how to answer. In the content, ChatGPT's own words surround it."""
    typed, content = _part(_part(message, "metadata"), "user_context_message_data"), _part(message, "content")
    for key, wrapped, _ in _INSTRUCTIONS:
        text = str(content.get(wrapped) or "")
        yield str(typed.get(key) or (text.partition("```")[2].rpartition("```")[0] if "```" in text else text))


def _part(holder: Any, key: str) -> Record:
    return found if isinstance(holder, dict) and isinstance(found := holder.get(key), dict) else {}
