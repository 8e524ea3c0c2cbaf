"""The `conversations.json` of a Claude.ai export."""

from typing import Any

from remefs.transcripts.formats.base import Format, Thread
from remefs.transcripts.messages import Record
from remefs.transcripts.turns import objects

_NO_PARENT = (None, "", "00000000-0000-4000-8000-000000000000")


class ClaudeAi(Format):
    """Each conversation lists all its messages under `chat_messages`, of which the branch that it ended on is read."""

    speaker_key = "sender"

    def thread(self, conversation: Record) -> Thread | None:
        if not isinstance(conversation.get("chat_messages"), list):
            return None
        thread, when = [], conversation.get("created_at")
        for message in _branch(objects(conversation["chat_messages"]), conversation.get("current_leaf_message_uuid")):
            when = message.get("created_at") or when
            role = "user" if (sender := message.get("sender")) == "human" else sender
            thread.append(({"role": role, "content": _words(message) if role else None, "timestamp": when}, message))
        return thread


def _words(message: Record) -> Any:
    """Where there are blocks, `text` also has the model's thinking, and a placeholder for each tool call."""
    if not (blocks := objects(message.get("content"))):
        return message.get("text")
    texts = (block.get("text") for block in blocks if block.get("type") in ("text", "voice_note"))
    return "\n".join(text for text in texts if isinstance(text, str))


def _branch(messages: list[Record], leaf: Any) -> list[Record]:
    """All of them if they name no parents, as in older exports, or if the branch does not reach its start."""
    if not messages or not all(message.get("parent_message_uuid") for message in messages[1:]):
        return messages
    named = {str(message.get("uuid")): message for message in messages}
    parents = {str(message.get("parent_message_uuid")) for message in messages}
    ends = [message for name, message in named.items() if name not in parents] or messages
    newest = max(reversed(ends), key=lambda message: str(message.get("created_at") or ""))
    branch, name = [], leaf if str(leaf) in named else newest.get("uuid")
    while message := named.pop(str(name), None):
        branch.append(message)
        name = message.get("parent_message_uuid")
    return branch[::-1] if branch and name in _NO_PARENT else messages
