"""The conversations of a ChatGPT export."""

import hashlib
import json
from collections.abc import Iterator
from typing import Any

from remefs.capture.imports.copies import ImportedFile, Report, counted, masked_lines
from remefs.layout import IMPORTED_CHATS
from remefs.memory.cards import slug
from remefs.notes.credentials.hiding import hide
from remefs.transcripts.reading import conversations, read_messages

_NOT_TALK = ("thoughts", "reasoning_recap", "user_editable_context", "model_editable_context")
_OFF_THE_BRANCH = "not on the branch that the conversation ended on"


def is_chatgpts(chat: dict[str, Any]) -> bool:
    nodes = chat["mapping"].values() if isinstance(chat.get("mapping"), dict) else ()
    return any(isinstance(node, dict) and node.keys() & {"message", "parent", "children"} for node in nodes)


def in_chats(chats: list[Any], report: Report, pass_over: Report) -> Iterator[ImportedFile]:
    for number, chat in enumerate(chats, 1):
        if not isinstance(chat, dict):
            report(f"conversation {number}: it is no JSON object")
            continue
        title = hide.text(str(chat.get("title") or chat.get("name") or "chat"))
        said = [pair for thread in conversations(chat) for pair in thread if _has_words(pair[0])]
        place = f"conversation {number} ({title[:60]})"
        if not said:
            report(f"{place}: no message in it can be read")
            continue
        for why, names in _unread(chat, {id(message) for _, message in said}).items():
            tell = pass_over if why == _OFF_THE_BRANCH and _reaches_its_start(chat) else report
            tell(f"{place}, {counted(names, 'message')}: {why}")
        identity = str(chat.get("id") or chat.get("conversation_id") or chat.get("create_time"))
        digest = hashlib.sha256(identity.encode(errors="replace")).hexdigest()[:8]
        lines = (f"{json.dumps(record, ensure_ascii=False)}\n".encode(errors="replace") for record, _ in said)
        yield ImportedFile(f"{IMPORTED_CHATS}/chatgpt/{slug(title)}-{digest}.jsonl", masked_lines(lines, report))


def _has_words(record: dict[str, Any]) -> bool:
    return any(read_messages(record, None))


def _reaches_its_start(chat: dict[str, Any]) -> bool:
    """If so, messages on other branches are edits that were given up. If not, they may have been cut off."""
    nodes, name = dict(chat["mapping"]), chat.get("current_node")
    while isinstance(node := nodes.pop(str(name), None), dict):
        if (name := node.get("parent")) is None:
            return True
    return False


def _unread(chat: dict[str, Any], taken: set[int]) -> dict[str, list[str]]:
    """By cause, the messages of the user and the assistant whose `id()` is not among those `taken`."""
    unread: dict[str, list[str]] = {}
    for name, node in chat["mapping"].items() if isinstance(chat.get("mapping"), dict) else ():
        message = node.get("message") if isinstance(node, dict) else node
        if message is not None and id(message) not in taken and (why := _why_unread(name, node, message)):
            unread.setdefault(why, []).append(name)
    return unread


def _why_unread(name: str, node: Any, message: Any) -> str | None:
    """None for what is no part of the talk, such as a tool's call or result."""
    if not isinstance(message, dict) or not all(isinstance(message.get(key), dict) for key in ("author", "content")):
        return "damaged"
    [alone] = conversations({"mapping": {name: node}})
    content = message["content"]
    if not alone or message["author"].get("role") in ("system", "tool") or content.get("content_type") in _NOT_TALK:
        return None
    if _has_words(alone[0][0]):
        return _OFF_THE_BRANCH
    is_empty = content.get("content_type", "text") == "text" and not any(content.get("parts") or ())
    return None if is_empty else "no text, or none in a known form"
