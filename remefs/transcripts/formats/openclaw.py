"""OpenClaw's session logs."""

from collections.abc import Iterator
from datetime import tzinfo

from remefs.transcripts.chats import text_of, tool_result
from remefs.transcripts.formats.base import Format
from remefs.transcripts.messages import Message, Record, message_of


class OpenClaw(Format):
    """A `session` record, and then a `message` record for each message."""

    def matches(self, record: Record) -> bool:
        kind, message = record.get("type"), record.get("message")
        holds_one = kind == "message" and isinstance(message, dict) and "role" in message
        return holds_one or (kind == "session" and "cwd" in record)

    def parse(self, record: Record, zone: tzinfo | None) -> Iterator[Message]:
        if record["type"] == "message":
            body = record["message"]
            if body["role"] == "toolResult":
                body = tool_result(body.get("tool_call_id", body.get("toolCallId")), text_of(body))
            yield message_of(body, record, zone, record.get("uuid") or record.get("id"))
