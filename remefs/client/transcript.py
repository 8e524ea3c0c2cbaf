"""Which messages of a chat its session still lacks."""

import contextlib
import json
from collections.abc import Hashable
from typing import Any

from remefs.client.memory import Memory
from remefs.client.results import Message
from remefs.errors import NotFound
from remefs.layout import session_path
from remefs.notes.credentials.hiding import hide

INSTRUCTIONS = ("system", "developer")


class Transcript:
    """One conversation's session. Callers pass the whole chat each time, or only what is new."""

    def __init__(self, session: str) -> None:
        self.session, self._path = session, session_path(session)
        self._resumed = self._answered = False
        self._talk: list[Hashable] = []
        # Kept apart from the talk, since they may change at every call, as when they tell the time.
        self._instructions: set[Hashable] = set()

    def catch_up(self, memory: Memory, history: list[Message], reply: Message | None = None) -> None:
        if not self._resumed:
            self._resume(memory)
        talk = {n: message for n, message in enumerate(history) if message.get("role") not in INSTRUCTIONS}
        instructions = {n: _gist(message) for n, message in enumerate(history) if n not in talk}
        unknown = [n for n, gist in instructions.items() if gist not in self._instructions]
        places = sorted(unknown + list(talk)[self._first_new(list(talk.values())) :])
        replies = [] if reply is None else [reply]
        if new := [history[n] for n in places] + replies:
            memory.write_memory(new, session=self.session)
        self._talk, self._answered = list(map(_gist, [*talk.values(), *replies])), bool(replies)
        self._instructions = set(instructions.values())

    def _first_new(self, talk: list[Message]) -> int:
        gists = list(map(_gist, talk))
        pairs = enumerate(zip(gists, self._talk, strict=False))
        shared = next((n for n, (a, b) in pairs if a != b), min(len(gists), len(self._talk)))
        if shared == len(self._talk):
            return shared
        # The chat was trimmed, edited, begun again, or taken up by another process.
        past_reply = max((n + 1 for n, message in enumerate(talk) if message.get("role") == "assistant"), default=0)
        if self._answered:
            goes_on_without_the_reply = shared == len(self._talk) - 1 and shared < len(gists)
            return max(past_reply, shared) if goes_on_without_the_reply else past_reply
        # What was recorded last had no reply then: it stands before this chat's last reply, or is being sent again.
        ends = (n + 1 for n in range(max(past_reply - 2, 0), len(gists)) if gists[n] == self._talk[-1])
        return max(shared, next(ends, past_reply - 1))

    def _resume(self, memory: Memory) -> None:
        with contextlib.suppress(NotFound):
            first = memory._transport.call("read", path=self._path, end_line=1)
            if first["lines"]:
                last = _parsed(memory.read(self._path, first["lines"]))
                self._talk, self._answered = [None, _gist(last)], last.get("role", "assistant") == "assistant"
                self._instructions = {_gist(_parsed(first["text"]))}
        self._resumed = True


def text_in(message: Message) -> str:
    content = message.get("content")
    return content if isinstance(content, str) else "\n".join(str(b["text"]) for b in _blocks(content) if "text" in b)


def _blocks(content: Any) -> list[dict[str, Any]]:
    return [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []


def _gist(message: Message) -> Hashable:
    """What stays the same when a caller copies a reply into its history, and when it is recorded and so masked."""
    results = [block["tool_use_id"] for block in _blocks(message.get("content")) if "tool_use_id" in block]
    text = text_in({"content": hide.value(message.get("content"))})
    return hash(repr((message.get("role"), text, message.get("tool_call_id"), results)))


def _parsed(line: str) -> Message:
    with contextlib.suppress(ValueError, RecursionError):
        if isinstance(message := json.loads(line), dict):
            return message
    return {}
