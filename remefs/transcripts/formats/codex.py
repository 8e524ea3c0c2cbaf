"""Codex's rollouts, and the tool calls of OpenAI's Responses API, which they hold."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import tzinfo

from remefs.transcripts.chats import text_of, tool_call, tool_result
from remefs.transcripts.formats.base import Format
from remefs.transcripts.messages import Message, Record, message_of

_RECORDS = ("session_meta", "event_msg", "response_item")
_CALLS = ("function_call", "custom_tool_call", "local_shell_call")
_EVENTS = {"user_message": "user", "agent_message": "assistant", "UserMessage": "user", "AgentMessage": "assistant"}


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
            said = message_of({"role": role, "content": item.get("content", item.get("message"))}, record, zone)
            # The two records share no id. The same words on another day are news.
            key = f"{said.time and said.time.date()} {said.speaker} {said.text}"
            body = None if is_event else {"role": role, "content": text_of(item)}
            yield replace(said, key=key, body=body, channel=channel)
        elif not is_event and (body := _tool_traffic(kind, item)):
            yield Message("", "", None, body=body, channel=channel)


def _tool_traffic(kind: str, item: Record) -> Record | None:
    if kind in _CALLS:
        arguments = item.get("arguments", item.get("action", {"input": item.get("input")}))
        call = tool_call(item.get("call_id"), item.get("name", "shell"), arguments)
        return {"role": "assistant", "content": None, "tool_calls": [call]}
    if kind.endswith("call_output"):
        output = item.get("output")
        return tool_result(item.get("call_id"), text_of({"content": output}) if isinstance(output, list) else output)
    return None
