"""opencode's messages, as its export and its plug-in API give them."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import tzinfo

from remefs.patterns import regex
from remefs.transcripts.chats import tool_call, tool_result
from remefs.transcripts.formats.base import OF_SUBAGENT, Format, Thread
from remefs.transcripts.messages import Message, Record
from remefs.transcripts.turns import exchanges, field, objects, only, turn_of

HEADER = "opencode_session"
"""The type of the first record of an imported session."""
_REFUSED = "The user rejected permission to use this specific tool call with the following feedback:"
_ARGUMENT = regex(r'\A"((?:[^"\\]|\\.)*+)"$', re.DOTALL | re.MULTILINE)


class Opencode(Format):
    """A message is its `info` and its `parts`. The parts that the program added are marked `synthetic`."""

    def matches(self, record: Record) -> bool:
        return record.get("type") == HEADER or _is_message(record)

    def parse(self, record: Record, zone: tzinfo | None) -> Iterator[Message]:
        if not _is_message(record):
            return
        info, blocks = record["info"], [{"type": "text", "text": text} for text in _texts(record)]
        when = {"timestamp": field(info, "time", "created")}
        yield turn_of({"role": info["role"], "content": blocks}, when, zone, info.get("id"), _typed)
        for part in _tools(record):
            yield from _tool_traffic(part, when, zone)

    def thread(self, conversation: Record) -> Thread | None:
        if not (messages := exported_messages(conversation)):
            return None
        mark = {OF_SUBAGENT: bool(field(conversation, "info", "parentID"))}
        return [(message | mark, message) for message in messages]

    def starts_subagent(self, record: Record) -> bool:
        return record.get("type") == HEADER and bool(record.get("parentID"))

    def used(self, record: Record) -> list[Record] | None:
        if not _is_message(record):
            return None
        info = only(record["info"], "id", "role") | {"time": {"created": field(record, "info", "time", "created")}}
        parts = [{"type": "text", "text": text} for text in _texts(record)] + list(map(_trimmed, _tools(record)))
        return [{"info": info, "parts": parts}] if parts else []

    def identity(self, record: Record) -> str:
        return json.dumps([record["info"].get("id"), *_texts(record)]) if _is_message(record) else ""


def exported_messages(export: Record) -> list[Record]:
    return list(filter(_is_message, objects(export.get("messages"))))


def _is_message(record: Record) -> bool:
    return isinstance(field(record, "info", "role"), str) and isinstance(record.get("parts"), list)


def _texts(record: Record) -> list[str]:
    if record["info"].get("summary") is True:  # A compaction's.
        return []
    parts = (part for part in objects(record["parts"]) if not (part.get("synthetic") or part.get("ignored")))
    return [text for part in parts if part.get("type") == "text" and isinstance(text := part.get("text"), str) and text]


def _typed(text: str) -> str:
    """`opencode run` puts its argument in quotes, in which it would pass for someone else's words."""
    return _ARGUMENT.sub(lambda argument: argument[1].replace('\\"', '"'), text)


def _tools(record: Record) -> list[Record]:
    parts = objects(record["parts"])
    return [part for part in parts if part.get("type") == "tool" and isinstance(part.get("state"), dict)]


def _trimmed(part: Record) -> Record:
    state = only(part["state"], "input", "output", "error", *(["metadata"] if part.get("tool") == "question" else []))
    return only(part, "type", "callID", "tool") | {"state": state}


def _tool_traffic(part: Record, when: Record, zone: tzinfo | None) -> Iterator[Message]:
    id_, state = part.get("callID"), part["state"]
    call = tool_call(id_, part.get("tool"), state.get("input"))
    asked = Message("", "", None, body={"role": "assistant", "content": None, "tool_calls": [call]})
    yield asked
    yield replace(asked, body=tool_result(id_, state.get("output", state.get("error", ""))))
    if part.get("tool") == "question" and isinstance(answers := field(state, "metadata", "answers"), list):
        questions = (question.get("question") for question in objects(field(state, "input", "questions")))
        yield from exchanges(zip(questions, answers, strict=False), when, zone, id_)
    elif (error := str(state.get("error")).removeprefix("Error: ")).startswith(_REFUSED):
        yield from exchanges([("", error.removeprefix(_REFUSED))], when, zone, id_)
