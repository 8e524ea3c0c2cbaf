"""Claude Code's session logs, which the hooks also copy and add to."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime, tzinfo
from typing import Any

from remefs.patterns import regex
from remefs.transcripts.chats import results_of, text_of
from remefs.transcripts.formats.base import OF_SUBAGENT, Format
from remefs.transcripts.messages import Message, Record
from remefs.transcripts.turns import exchanges, field, turn_of, unsaid

_OWN_RECORDS = ("file-history-snapshot", "queue-operation", "api-request", "api-request-shape", "api-request-blob")
_SESSION_RECORDS = ("user", "assistant", "system", "ai-title", "last-prompt", "permission-mode", "pr-link")
_NOT_SAID = ("isMeta", "isCompactSummary", "isApiErrorMessage")
_PEOPLE = (None, "human", "user", "channel")
_COMMAND = regex(r"\s*<command-(?:name|message)>")
_SETTING = regex(r"[!-~]*")
_RELAYED = regex(r"Another Claude session sent a message|Stop hook feedback:")
_AFTER_A_TASK = regex(r"(?<=</task-notification>)\s*(?:Read the output file|Full transcript available)[^\n]*")
_ANSWERED = regex(r"(?:User has answered your questions|Your questions have been answered): ")
_ANSWER = regex(r'"([^"]{1,2000})"="(.{0,5000}?)"(?=, "|\. |\.?\Z| user notes)', re.DOTALL)
_REFUSED = regex(
    r"The user doesn't want to proceed with this tool use\..{0,300}?the user said:\s*+(?!The user wants to clarify)"
    r"(.*?)(?:\n\nNote: The user's next message.*)?\Z",
    re.DOTALL,
)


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
            key = record.get("uuid") or record.get("id")
            message = turn_of(body, record, zone, key, _typed)
            if message.role == "user" and _is_a_programs(record):
                message = unsaid(message)
            yield replace(message, body=None) if record.get("type") in ("attachment", "system") else message
            for result in results_of(body).values() if message.role == "user" else ():
                yield from exchanges(_answers(result, record), record, zone, key)

    def folder_of_turn(self, record: Record) -> str:
        return str(record.get("cwd") or "") if is_prompt(record) and not record.get(OF_SUBAGENT) else ""

    def used(self, record: Record) -> list[Record] | None:
        if "role" in record or not (self.matches(record) or record.keys() >= {"type", "sessionId"}):
            return None
        if not any(message.text or message.body for message in self.parse(record, None)):
            return []
        # The result is in the message too. That there was one shows that its text is no answer of the user's.
        is_repeat = record.get("toolUseResult") and not field(record, "toolUseResult", "questions")
        return [record | {"toolUseResult": {}} if is_repeat else record]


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
    if record.get("type") in _OWN_RECORDS:
        return None
    if isinstance(message, dict) and "role" in message:
        return message
    if record.get("type") == "system" and record.get("subtype") == "local_command":
        return {"role": "user", "content": text} if _COMMAND.match(text := str(record.get("content"))) else None
    if record.get("type") == "attachment" and isinstance(attached, dict) and attached.get("type") == "queued_command":
        return {"role": "user", "content": attached.get("prompt")}  # It was typed while a tool ran.
    return None


def _is_a_programs(record: Record) -> bool:
    attached = record.get("attachment")
    if field(attached, "isMeta") or field(attached, "commandMode") not in (None, "prompt"):
        return True
    return any(field(holder, "origin", "kind") not in _PEOPLE for holder in (record, attached))


def _typed(text: str) -> str:
    """Of a slash command, what follows its name. One word alone is a setting, as in `/model opus`."""
    if _COMMAND.match(text):
        arguments = text.partition("<command-args>")[2].rpartition("</command-args>")[0].strip()
        return "" if _SETTING.fullmatch(arguments) else arguments
    return "" if _RELAYED.match(text) else _AFTER_A_TASK.sub("", text)


def _answers(result: Record, record: Record) -> Iterator[tuple[str, Any]]:
    """What the user said to AskUserQuestion, or gave as the reason for refusing a tool."""
    text, details = text_of(result), record.get("toolUseResult")
    if result.get("is_error"):
        if refusal := _REFUSED.match(text):
            yield "", refusal[1]
    elif field(details, "questions") and isinstance(answers := field(details, "answers"), dict):
        for question, answer in answers.items():
            yield question, answer
            yield "", field(details, "annotations", question, "notes")
    elif details is None and _ANSWERED.match(text):
        yield from _ANSWER.findall(text[:20_000])


def _blocks(record: Record) -> list[Any]:
    content = message.get("content") if isinstance(message := record.get("message"), dict) else None
    return content if isinstance(content, list) else [{"type": "text", "text": content}] if content else []
