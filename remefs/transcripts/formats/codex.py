"""Codex's rollouts, and the tool calls of OpenAI's Responses API, which they hold."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import tzinfo

from remefs.patterns import regex
from remefs.transcripts.chats import parsed, text_of, tool_call, tool_result
from remefs.transcripts.formats.base import Format
from remefs.transcripts.messages import Message, Record
from remefs.transcripts.turns import exchanges, field, only, turn_of

_RECORDS = ("session_meta", "event_msg", "response_item")
_CALLS = ("function_call", "custom_tool_call", "local_shell_call")
_EVENTS = {"user_message": "user", "agent_message": "assistant", "UserMessage": "user", "AgentMessage": "assistant"}
_REQUEST = regex(r"\A\s*(?:# |<).*?^## My request(?: for Codex)?:", re.DOTALL | re.MULTILINE)
_PROGRAMS = regex(
    r"# AGENTS\.md instructions|</?image\b[^<>]*>\Z|Another language model started to solve this problem"
    r"|Warning: (?:apply_patch was requested|The maximum number of unified exec|Your account was flagged)"
)


class Codex(Format):
    """Each message is written twice, as a `response_item` for the model and as an `event_msg` for the screen."""

    def matches(self, record: Record) -> bool:
        kind = record.get("type")
        return kind in _RECORDS or (kind in (*_CALLS, "function_call_output") and "call_id" in record)

    def parse(self, record: Record, zone: tzinfo | None) -> Iterator[Message]:
        channel = record["type"] if record["type"] in _RECORDS else ""
        item = record.get("payload") if channel else record
        if not isinstance(item, dict):
            return
        if item.get("type") == "item_completed" and isinstance(item.get("item"), dict):
            item = item["item"]
        kind, is_event = str(item.get("type")), channel == "event_msg"
        if role := item.get("role") if kind == "message" else _EVENTS.get(kind):
            given = {"role": role, "content": item.get("content", item.get("message"))}
            said = turn_of(given, record, zone, typed=_typed)
            # The two records share no id. The same words on another day are news.
            key = f"{said.time and said.time.date()} {said.speaker} {said.text}"
            body = None if is_event else {"role": role, "content": text_of(item)}
            yield replace(said, key=key, body=body, channel=channel)
        elif not is_event and (body := _tool_traffic(kind, item)):
            yield Message("", "", None, body=body, channel=channel)
            if isinstance(answers := field(parsed(item.get("output")), "answers"), dict):  # Of `request_user_input`.
                pairs = (("", field(answer, "answers")) for answer in answers.values())
                yield from exchanges(pairs, record, zone, item.get("call_id"))

    def starts_subagent(self, record: Record) -> bool:
        return record.get("type") == "session_meta" and field(record, "payload", "source", "subagent") is not None

    def folder_of_turn(self, record: Record) -> str:
        return str(field(record, "payload", "cwd") or "") if record.get("type") == "turn_context" else ""

    def used(self, record: Record) -> list[Record] | None:
        if not (isinstance(item := record.get("payload"), dict) and record.keys() >= {"type", "timestamp"}):
            return None
        if record["type"] == "session_meta":
            return [record | {"payload": only(item, "id", "timestamp", "cwd", "source", "cli_version")}]
        messages = self.parse(record, None) if self.matches(record) else ()
        return [record] if any(message.text or not message.role for message in messages) else []


def _typed(text: str) -> str:
    """An editor puts its open files and the selection before the request."""
    return "" if _PROGRAMS.match(text) else _REQUEST.sub("", text)


def _tool_traffic(kind: str, item: Record) -> Record | None:
    if kind in _CALLS:
        arguments = item.get("arguments", item.get("action", {"input": item.get("input")}))
        call = tool_call(item.get("call_id"), item.get("name", "shell"), arguments)
        return {"role": "assistant", "content": None, "tool_calls": [call]}
    if kind.endswith("call_output"):
        output = item.get("output")
        return tool_result(item.get("call_id"), text_of({"content": output}) if isinstance(output, list) else output)
    return None
