"""Cursor's agent transcripts."""

from collections.abc import Iterator
from datetime import datetime, tzinfo

from remefs.patterns import regex
from remefs.transcripts.chats import blocks_of, text_of
from remefs.transcripts.formats.base import OF_SUBAGENT, Format
from remefs.transcripts.messages import Message, Record
from remefs.transcripts.turns import turn_of

_STAMP = regex(r"<timestamp>\w+, ([^<(]{1,40}) \(UTC(?:([+-])(\d\d?)(?::(\d\d))?)?\)</timestamp>")


class Cursor(Format):
    """The `role` stands beside the `message`. What was typed is in `<user_query>`, and only that has a time."""

    def matches(self, record: Record) -> bool:
        message = record.get("message")
        holds_one = isinstance(message, dict) and "content" in message and "role" not in message
        return holds_one and record.get("role") in ("user", "assistant")

    def parse(self, record: Record, zone: tzinfo | None) -> Iterator[Message]:
        body = {"role": record["role"], "content": list(map(_without_thinking, blocks_of(record["message"])))}
        text = text_of(body)
        typed = _query if "<user_query>" in text else str
        yield turn_of(body, {"timestamp": _time(text)} | record, zone, typed=typed)

    def starts_subagent(self, record: Record) -> bool:
        """Only its folder says so, and an import notes that."""
        return self.matches(record) and bool(record.get(OF_SUBAGENT))


def _query(text: str) -> str:
    query = text.partition("<user_query>")[2]
    return query.rpartition("</user_query>")[0] or query


def _without_thinking(block: Record) -> Record:
    text = block.get("text")
    return block | {"text": text.removesuffix("[REDACTED]").rstrip()} if isinstance(text, str) else block


def _time(text: str) -> str | None:
    if not (stamp := _STAMP.search(text)):
        return None
    when, sign, hours, minutes = stamp.groups()
    try:
        offset = f"{sign or '+'}{int(hours or 0):02}{minutes or '00'}"
        return datetime.strptime(f"{when} {offset}", "%b %d, %Y, %I:%M %p %z").isoformat()
    except ValueError:
        return None
