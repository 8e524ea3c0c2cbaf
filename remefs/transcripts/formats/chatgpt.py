"""The `conversations.json` of a ChatGPT export."""

from collections.abc import Iterator

from remefs.transcripts.formats.base import Format, Thread
from remefs.transcripts.messages import Record


class ChatGpt(Format):
    """Each conversation is a tree of messages under `mapping`, of which the branch that it ended on is read."""

    def thread(self, conversation: Record) -> Thread | None:
        if not isinstance(conversation.get("mapping"), dict):
            return None
        thread, when = list(_branch(conversation))[::-1], conversation.get("create_time")
        for record, _ in thread:  # A message with no time takes that of the one before.
            when = record["timestamp"] = record["timestamp"] or when
        return thread


def _branch(chat: Record) -> Iterator[tuple[Record, Record]]:
    """From the last message back. Other branches are edits that were given up."""
    mapping, seen = chat["mapping"], set()
    name = str(chat.get("current_node") or next(reversed(mapping), ""))
    while name not in seen and isinstance(node := mapping.get(name), dict):
        seen.add(name)
        name, message = str(node.get("parent")), node.get("message")
        if not isinstance(message, dict):
            continue
        author, content, metadata = parts = [message.get(key) or {} for key in ("author", "content", "metadata")]
        if not all(isinstance(part, dict) for part in parts) or metadata.get("is_visually_hidden_from_conversation"):
            continue
        if (message.get("recipient") or "all") == "all":
            said = content.get("parts", content.get("text"))
            yield {"role": author.get("role"), "content": said, "timestamp": message.get("create_time")}, message
