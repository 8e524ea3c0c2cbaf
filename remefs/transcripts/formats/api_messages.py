"""The messages of OpenAI's and Anthropic's APIs, and ReMe's rows, which add an id, a name and a time."""

from collections.abc import Iterator
from datetime import tzinfo

from remefs.transcripts.formats.base import Format, Thread
from remefs.transcripts.messages import Message, Record, message_of


class ApiMessages(Format):
    """A message on its own, or a list of them under `messages`."""

    def matches(self, record: Record) -> bool:
        return bool(_listed(record)) or ("role" in record and ("content" in record or "tool_calls" in record))

    def parse(self, record: Record, zone: tzinfo | None) -> Iterator[Message]:
        if listed := _listed(record):
            yield from (message_of(body, record, zone) for body in listed)
        else:
            yield message_of(record, record, zone, record.get("id") if "created_at" in record else "")

    def thread(self, conversation: Record) -> Thread | None:
        listed = conversation.get("messages")
        return [(item, item) for item in listed if isinstance(item, dict)] if isinstance(listed, list) else None


def _listed(record: Record) -> list[Record]:
    listed = record.get("messages")
    return [item for item in listed if isinstance(item, dict) and "role" in item] if isinstance(listed, list) else []
