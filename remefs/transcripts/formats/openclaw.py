"""OpenClaw's session logs."""

import json
import re
from collections.abc import Iterator
from datetime import tzinfo

from remefs.patterns import regex
from remefs.transcripts.chats import text_of, tool_result
from remefs.transcripts.formats.base import Format
from remefs.transcripts.injected import without_context
from remefs.transcripts.messages import Message, Record
from remefs.transcripts.turns import field, turn_of, unsaid

_HEADING = r"(?:⟦openclaw:ctx⟧|\(untrusted[^()\n]{0,60}\):)"
_CONTEXT = regex(
    r"<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>.*?(?:<<<END_OPENCLAW_INTERNAL_CONTEXT>>>|\Z)"
    r"|^(?:Context: ⟦openclaw:ctx⟧|Untrusted context \(metadata[^\n]*)$.*"
    rf"|^[^\n]{{0,100}}{_HEADING}\n(?:```json\n.*?(?:\n```$|\Z)|.*?(?:\n\n|\Z))"
    r"|^System(?: \(untrusted\))?: \[\d[^\n]*|^\[message_id: [^\n]*",
    re.DOTALL | re.MULTILINE,
)
_RECALLED = regex(r"^(?:Context|Untrusted context \(metadata[^\n]*):\n(?=<active_memory_plugin>)", re.MULTILINE)
_STAMP = regex(r"\A\[[^\[\]\n]{0,120}\d{4}-\d\d-\d\d[ T]\d\d:\d\d[^\[\]\n]{0,40}\] *")
_SCHEDULED = regex(
    r"\[(?:cron:|Inter-session message\]|Subagent Context\]|System Message\]|OpenClaw (?:heartbeat|cron|exec))"
    r"|Read HEARTBEAT\.md if it exists|Pre-compaction memory flush|A new session was started via /"
    r"|A scheduled (?:reminder|cron event) (?:has been|was) triggered|An async command you ran earlier"
)
_SILENT = ("HEARTBEAT_OK", "NO_REPLY")
_SUMMARIES = ("compactionSummary", "branchSummary")


class OpenClaw(Format):
    """A `session` record, and then a `message` record for each message."""

    def matches(self, record: Record) -> bool:
        return _is_message(record) or (record.get("type") == "session" and "cwd" in record)

    def parse(self, record: Record, zone: tzinfo | None) -> Iterator[Message]:
        if _is_message(record):
            body = record["message"]
            if body["role"] == "toolResult":
                body = tool_result(body.get("tool_call_id", body.get("toolCallId")), text_of(body))
            message = turn_of(body, record, zone, record.get("uuid") or record.get("id"), _typed)
            is_routed = field(body, "provenance", "kind") not in (None, "external_user")
            yield unsaid(message) if is_routed or message.text in _SILENT or body["role"] in _SUMMARIES else message

    def identity(self, record: Record) -> str:
        """A plug-in is given the messages with no ids, and old tool results cut short."""
        if not (_is_message(record) and (body := record["message"]).get("timestamp")):
            return ""
        said = [message.text for message in self.parse(record, None)]
        return json.dumps([body["role"], body["timestamp"], body.get("toolCallId"), *said])


def _is_message(record: Record) -> bool:
    return record.get("type") == "message" and field(record, "message", "role") is not None


def _typed(text: str) -> str:
    text = _STAMP.sub("", without_context(_RECALLED.sub("", text)))
    text = _STAMP.sub("", _CONTEXT.sub("", text).strip())
    return "" if _SCHEDULED.match(text) else text
