"""The layers, and the call that passes through them."""

import json
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from remefs.client.memory import Memory, listed
from remefs.client.results import Message
from remefs.client.transcript import INSTRUCTIONS, Transcript, text_in
from remefs.context.turns import thinking_of, with_note
from remefs.errors import NotAllowed, RemefsError, cause
from remefs.spaces import Space, SpaceName
from remefs.transcripts.chats import blocks_of, calls_of, reasoning_of

_LEAST_BUDGET = 50


@dataclass
class Call:
    """One call on its way through the layers."""

    memory: Memory
    history: list[Message]
    """As the caller gave it."""
    messages: list[Message]
    """What the model will get."""
    _transcript: Transcript = field(repr=False)
    _arguments: dict[str, Any] = field(default_factory=dict, repr=False)
    _recalls: bool = field(default=False, repr=False)
    _compacted: bool = field(default=False, repr=False)

    @property
    def session(self) -> str:
        return self._transcript.session


class Layer:
    """Subclass it for a layer of your own."""

    def before(self, call: Call) -> None:
        """Runs from the outermost layer in."""

    def after(self, call: Call, reply: Message) -> None:
        """Runs from the innermost layer out, if the model answered. For a stream, once the reading has ended."""

    def _streaming(self, call: Call) -> None:
        """The model has answered with a stream, of which nothing has been read yet."""


@dataclass
class Permit(Layer):
    """The layers inside see only this space and these folders of it, and with `write=False` can change nothing."""

    folders: Iterable[str] | None = None
    write: bool = True
    space: SpaceName | None = None
    """From the vault's root."""

    def __post_init__(self) -> None:
        self.folders = None if self.folders is None else listed(self.folders)
        if self.space is not None:
            Space.named(self.space)  # A bad name is told now, and not at the first call.

    def before(self, call: Call) -> None:
        memory = call.memory if self.space is None else call.memory._entered(Space.named(self.space))
        call.memory = memory.limited(self.folders, write=self.write)


@dataclass
class Recall(Layer):
    """Add what bears on the latest user message. It goes at that message's end, so earlier turns stay cached."""

    budget: int = 1500

    def before(self, call: Call) -> None:
        call._recalls = True
        asked = next((text for m in reversed(call.history) if m.get("role") == "user" and (text := text_in(m))), "")
        places = [n for n, message in enumerate(call.messages) if _is_from_a_person(message)]
        is_opening = call.messages and all(message.get("role") in INSTRUCTIONS for message in call.messages)
        if places and (recalled := call.memory.context(asked, budget=self.budget)):
            call.messages = [with_note(m, recalled) if n == places[-1] else m for n, m in enumerate(call.messages)]
        elif is_opening and (recalled := call.memory.context(asked, budget=self.budget)):
            call.messages = [*call.messages, {"role": "user", "content": recalled}]


@dataclass
class Record(Layer):
    """Append the new messages and the reply to the session's transcript."""

    def after(self, call: Call, reply: Message) -> None:
        self._record(call, reply)

    def _streaming(self, call: Call) -> None:
        self._record(call, None)

    def _record(self, call: Call, reply: Message | None) -> None:
        try:
            call._transcript.catch_up(call.memory, call.history, reply)
        except NotAllowed:
            raise
        except (RemefsError, OSError) as error:  # The reply has been paid for, and the caller must get it.
            warnings.warn(f"remefs could not record this turn: {cause(error)}", RuntimeWarning, stacklevel=6)


@dataclass
class Compact(Layer):
    """Keep the prompt within `budget` tokens. A chat that outgrows it is recorded, so that nothing left out is lost."""

    budget: int = 8000
    summarize_when_compact: bool = False

    def before(self, call: Call) -> None:
        given = call._arguments
        if given.get("previous_response_id") or given.get("conversation"):  # The service holds the earlier turns.
            return
        instructions = given.get("system") or given.get("instructions")
        taken = _size(instructions) // 4 + 1 if instructions else 0
        budget = max(self.budget - taken, self.budget // 2, min(self.budget, _LEAST_BUDGET))
        # Judged by the history alone once it is long, so that the prompt does not switch back and forth.
        if max(_size(call.messages), _size(call.history) * 4 // 3) > 4 * budget:
            call._transcript.catch_up(call.memory, call.history)
            window = call.memory.window(
                call.session, budget=budget, recall=call._recalls, summarize_when_compact=self.summarize_when_compact
            ).messages
            if instructions and not any(message.get("role") in INSTRUCTIONS for message in call.history):
                window = [message for message in window if message["role"] not in INSTRUCTIONS]
            call.messages, call._compacted = _with_true_thinking(window, call.history), True


def _is_from_a_person(message: Message) -> bool:
    return message.get("role") == "user" and any(block.get("type") != "tool_result" for block in blocks_of(message))


def _with_true_thinking(window: list[Message], history: list[Message]) -> list[Message]:
    """Services check thinking against its signature, and the transcript's copy may be masked or clipped.

    So the calls that are being answered go back as the model made them, and other thinking only if it is unchanged.
    """
    signed = {repr(sorted(block.items())) for message in history for block in thinking_of(message)}
    last = next((message for message in reversed(history) if message.get("role") == "assistant"), {})
    thinks = thinking_of(last) or reasoning_of(last) or any(map(reasoning_of, last.get("tool_calls") or ()))
    place = max((n for n, message in enumerate(window) if message["role"] == "assistant"), default=None)
    messages = []
    for n, message in enumerate(window):
        changed = [block for block in thinking_of(message) if repr(sorted(block.items())) not in signed]
        if n == place and thinks and _call_ids(last) and _call_ids(message) == _call_ids(last):
            messages.append(last)
        elif changed:
            messages.append(message | {"content": [b for b in blocks_of(message) if b not in changed] or "…"})
        else:
            messages.append(message)
    return messages


def _call_ids(message: Message) -> list[str]:
    return [call.id for call in calls_of(message | {"tool_calls": message.get("tool_calls") or ()})]


def _size(messages: Any) -> int:
    return len(json.dumps(messages, ensure_ascii=False, default=str).encode(errors="replace"))
