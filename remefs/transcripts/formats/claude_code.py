"""Claude Code's session logs, which the hooks also copy and add to."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime, tzinfo
from typing import Any

from remefs.transcripts.formats.base import Format
from remefs.transcripts.messages import Message, Record, message_of

_OWN_RECORDS = ("file-history-snapshot", "queue-operation")
_SESSION_RECORDS = ("user", "assistant", "system", "ai-title", "last-prompt", "permission-mode", "pr-link")
_NOT_SAID = ("isMeta", "isCompactSummary", "isApiErrorMessage")


class ClaudeCodeLog(Format):
    """A record a line, which holds an API's message under `message`. Logs of other programs in that shape count too."""

    def matches(self, record: Record) -> bool:
        kind = record.get("type")
        in_session = "sessionId" in record and (kind in _SESSION_RECORDS or "parentUuid" in record)
        is_summary = kind == "summary" and "leafUuid" in record
        return bool(_body(record)) or (isinstance(kind, str) and (kind in _OWN_RECORDS or in_session or is_summary))

    def parse(self, record: Record, zone: tzinfo | None) -> Iterator[Message]:
        if body := _body(record):
            body = {} if any(map(record.get, _NOT_SAID)) else body
            message = message_of(body, record, zone, record.get("uuid") or record.get("id"))
            if record.get("type") == "attachment":
                message = replace(message, body=None)
            yield replace(message, of_subagent=True) if record.get("isSidechain") else message


def block_texts(record: Record) -> list[str]:
    """The text of each block as it is stored, injected text included. Empty for a block of another kind."""
    texts = (block.get("text") if isinstance(block, dict) else None for block in _blocks(record))
    return [text if isinstance(text, str) else "" for text in texts]


def is_prompt(record: Record) -> bool:
    return record.get("type") == "user" and any(block_texts(record)) and not record.get("isMeta")


def is_reply(record: Record) -> bool:
    return record.get("type") == "assistant"


def with_blocks(record: Record, numbers: list[int]) -> Record:
    blocks = _blocks(record)
    return record | {"message": record["message"] | {"content": [blocks[n] for n in numbers]}}


def new_reply(uuid: str, session: str, text: str) -> Record:
    return {
        "type": "assistant",
        "uuid": uuid,
        "sessionId": session,
        "timestamp": datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z"),
        "message": {"role": "assistant", "content": [{"type": "text", "text": text}]},
    }


def _body(record: Record) -> Record | None:
    message, attached = record.get("message"), record.get("attachment")
    if isinstance(message, dict) and "role" in message:
        return message
    if record.get("type") == "attachment" and isinstance(attached, dict) and attached.get("type") == "queued_command":
        return {"role": "user", "content": attached.get("prompt")}  # It was typed while a tool ran.
    return None


def _blocks(record: Record) -> list[Any]:
    content = message.get("content") if isinstance(message := record.get("message"), dict) else None
    return content if isinstance(content, list) else [{"type": "text", "text": content}] if content else []
