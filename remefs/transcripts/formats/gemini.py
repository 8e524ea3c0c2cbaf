"""Gemini CLI's chats: a log of JSON Lines, or one JSON object in older versions."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import tzinfo
from typing import Any

from remefs.notes.encoding import clean
from remefs.patterns import regex
from remefs.transcripts.chats import parsed, tool_call, tool_result
from remefs.transcripts.formats.base import OF_SUBAGENT, Format, Thread
from remefs.transcripts.injected import is_wrapped, without_injected
from remefs.transcripts.messages import Message, Record
from remefs.transcripts.turns import exchanges, field, objects, only, turn_of

_ROLES = {"user": "user", "gemini": "assistant"}
_CHANGES = ("$set", "$patch", "$rewindTo")
_NOTICES = ("info", "error", "warning")
_ATTACHED = regex(r"--- Content from referenced files ---.*", re.DOTALL)
_PROGRAMS = regex(
    r"\s*(?:This is the Gemini CLI\. We are setting up|Got it\. Thanks for the (?:additional )?context!"
    r"|I ran the following shell command:\n```|(?:System: )?Please continue\.\s*\Z"
    r"|Here is (?:the user's editor context|a summary of changes in the user's editor context))"
)
_SAID_BUT_ONCE = 40


class Gemini(Format):
    """A message is written again whenever it changes, and `$set` may write the whole history again."""

    speaker_key = "projectHash"

    def matches(self, record: Record) -> bool:
        return _is_header(record) or _is_message(record) or any(map(_is_message, _listed(record)))

    def parse(self, record: Record, zone: tzinfo | None) -> Iterator[Message]:
        for entry in filter(_is_message, _listed(record) or [record]):
            said = turn_of({"role": _ROLES[entry["type"]], "content": _words(entry)}, entry, zone)
            yield replace(said, key=clean(f"{said.time and said.time.date()} {_identity(entry)}"), known_by="")
            for call in _finished_calls(entry):
                yield from _tool_traffic(call, entry, zone)

    def thread(self, conversation: Record) -> Thread | None:
        if not _is_header(conversation):
            return None
        mark = {OF_SUBAGENT: self.starts_subagent(conversation)}
        return [(entry | mark, entry) for entry in _listed(conversation)]

    def starts_subagent(self, record: Record) -> bool:
        return _is_header(record) and record.get("kind") == "subagent"

    def used(self, record: Record) -> list[Record] | None:
        if _is_header(record):
            return [record]
        is_notice = record.get("type") in _NOTICES and record.keys() >= {"id", "timestamp", "content"}
        if not (_is_message(record) or is_notice or any(key in record for key in _CHANGES)):
            return None
        return [piece for entry in _listed(record) or [record] if _is_message(entry) for piece in _pieces(entry)]

    def identity(self, record: Record) -> str:
        calls = (str(call.get("id")) for call in objects(record.get("toolCalls")))
        return " ".join([_identity(record), *calls]) if _is_message(record) else ""


def _is_header(record: Record) -> bool:
    return "projectHash" in record and "sessionId" in record


def _is_message(record: Record) -> bool:
    is_bare = not record.keys() & {"role", "speaker", "message"}
    return is_bare and str(record.get("type")) in _ROLES and record.keys() >= {"id", "content"}


def _listed(record: Record) -> list[Record]:
    return objects(field(record if _is_header(record) else record.get("$set"), "messages"))


def _words(entry: Record) -> str:
    """`displayContent` is what was typed, where a command or an `@file` made it into something else."""
    content = entry.get("displayContent") or entry["content"]
    parts = [part if isinstance(part, dict) else {"text": part} for part in _as_list(content)]
    if any("functionResponse" in part for part in parts):
        return ""
    texts = (text for part in parts if isinstance(text := part.get("text"), str) and not part.get("thought"))
    if entry["type"] == "user":
        texts = (text for text in texts if not is_wrapped(text))
    words = "".join(text for text in texts if not _PROGRAMS.match(text))
    return without_injected(_ATTACHED.sub("", words)) if entry["type"] == "user" else words.strip()


def _as_list(content: Any) -> list[Any]:
    return content if isinstance(content, list) else [content]


def _identity(entry: Record) -> str:
    """A compression gives new ids to the messages that it keeps. Only short ones are likely to be said twice."""
    words = _words(entry)
    return f"{entry['type'] if len(words) > _SAID_BUT_ONCE else entry['id']} {words}"


def _finished_calls(entry: Record) -> list[Record]:
    return [call for call in objects(entry.get("toolCalls")) if call.get("result") is not None]


def _pieces(entry: Record) -> Iterator[Record]:
    """Its words apart from each of its calls, since the calls are added later."""
    head = only(entry, "id", "timestamp", "type")
    if words := _words(entry):
        yield head | {"content": words}
    for call in _finished_calls(entry):
        yield head | {"content": "", "toolCalls": [only(call, "id", "name", "args", "result")]}


def _tool_traffic(call: Record, entry: Record, zone: tzinfo | None) -> Iterator[Message]:
    id_, responses = call.get("id"), [field(p, "functionResponse", "response") for p in _as_list(call.get("result"))]
    response = next(filter(None, responses), "")
    output = field(response, "output") or response
    asked = {"role": "assistant", "content": None, "tool_calls": [tool_call(id_, call.get("name"), call.get("args"))]}
    yield Message("", "", None, f"call {id_}", body=asked)
    yield Message("", "", None, f"result {id_}", body=tool_result(id_, output))
    if call.get("name") == "ask_user":
        questions, answers = objects(field(call, "args", "questions")), field(parsed(output), "answers")
        pairs = ((question.get("question"), field(answers, str(n))) for n, question in enumerate(questions))
        yield from exchanges(pairs, entry, zone, id_)
