"""Plain records of who said what, as people write them by hand or by script."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import tzinfo

from remefs.transcripts.formats.base import Format
from remefs.transcripts.messages import Message, Record, message_of


class Dialogue(Format):
    """A `speaker` or a `role`, and a `text`, a `content` or a `message`."""

    speaker_key = "speaker"

    def matches(self, record: Record) -> bool:
        has_words = any(isinstance(record.get(key), str) for key in ("text", "content", "message"))
        return has_words and isinstance(record.get("speaker", record.get("role")), str)

    def parse(self, record: Record, zone: tzinfo | None) -> Iterator[Message]:
        yield replace(message_of(record, record, zone, record.get("id") if "created_at" in record else ""), body=None)
