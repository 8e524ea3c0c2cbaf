"""Layers around a call to a chat model. Each may be added or left out; the first is outermost.

chat = wrap(model, memory, Permit(["digest", "session/ana"]), Recall(), Record(), Compact(8000))
"""

import json
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from remefs.client.asynchronous import AsyncMemory
from remefs.client.memory import Memory, as_message, listed, new_session
from remefs.client.results import Message

__all__ = ["Call", "Compact", "Layer", "Permit", "Recall", "Record", "wrap", "wrap_async"]

R = TypeVar("R")


class _Transcript:
    """One conversation's session. Callers pass the whole chat each time, or only what is new."""

    def __init__(self, session: str) -> None:
        self.session = session
        self._known: list[Any] = []
        self._answered = False

    def catch_up(self, memory: Memory, history: list[Message], reply: Message | None = None) -> None:
        gists = list(map(_gist, history))
        same = next((n for n, (a, b) in enumerate(zip(gists, self._known, strict=False)) if a != b), None)
        start = min(len(gists), len(self._known)) if same is None else same
        answered = max((n + 1 for n, message in enumerate(history) if message.get("role") == "assistant"), default=0)
        if start < len(self._known) and self._answered:
            # The chat was trimmed, edited or begun again, so only what follows its last reply is new.
            start = answered or next((n for n, m in enumerate(history) if m.get("role") != "system" or n >= start), 0)
        if new := history[start:] + ([reply] if reply else []):
            memory.write_memory(new, session=self.session)
        self._known, self._answered = gists + ([_gist(reply)] if reply else []), reply is not None


@dataclass
class Call:
    """One call on its way through the layers."""

    memory: Memory
    history: list[Message]
    """As the caller gave it."""
    messages: list[Message]
    """What the model will get."""
    _transcript: _Transcript = field(repr=False)
    _recalls: bool = field(default=False, repr=False)

    @property
    def session(self) -> str:
        return self._transcript.session


class Layer:
    """Subclass it for a layer of your own."""

    def before(self, call: Call) -> None:
        """Runs from the outermost layer in."""

    def after(self, call: Call, reply: Message) -> None:
        """Runs from the innermost layer out, if the model answered."""


@dataclass
class Permit(Layer):
    """The layers inside see only these folders, and with `write=False` can change nothing."""

    folders: Iterable[str] = ()
    write: bool = True

    def __post_init__(self) -> None:
        self.folders = listed(self.folders)

    def before(self, call: Call) -> None:
        call.memory = call.memory.limited(self.folders, write=self.write)


@dataclass
class Recall(Layer):
    """Add what bears on the latest user message. It comes last, so that the start of the prompt stays cached."""

    budget: int = 1500

    def before(self, call: Call) -> None:
        call._recalls = True
        asked = next((text for m in reversed(call.history) if m.get("role") == "user" and (text := _text(m))), "")
        if recalled := call.memory.context(asked, budget=self.budget):
            call.messages = [*call.messages, {"role": "user", "content": recalled}]


@dataclass
class Record(Layer):
    """Append the new messages and the reply to the session's transcript."""

    def after(self, call: Call, reply: Message) -> None:
        call._transcript.catch_up(call.memory, call.history, reply)


@dataclass
class Compact(Layer):
    """Keep the prompt within `budget` tokens. A chat that outgrows it is recorded, so that nothing left out is lost."""

    budget: int = 8000
    summarize_when_compact: bool = False

    def before(self, call: Call) -> None:
        # Judged by the history alone once it is long, so that the prompt does not switch back and forth.
        if max(_size(call.messages), _size(call.history) * 4 // 3) > 4 * self.budget:
            call._transcript.catch_up(call.memory, call.history)
            call.messages = call.memory.window(
                call.session,
                budget=self.budget,
                recall=call._recalls,
                summarize_when_compact=self.summarize_when_compact,
            ).messages


def wrap(model: Callable[..., R], memory: Memory, *layers: Layer, session: str | None = None) -> Callable[..., R]:
    """A function like `model`, for one conversation. With no layers: `Recall()`, `Record()` and `Compact()`.

    `model` is called as `model(messages=..., **more)`, and returns a completion, a message or a text.
    """
    chain = _Chain(memory, layers, session)

    def chat(messages: str | Iterable[Any], **more: Any) -> R:
        call = chain.before(messages)
        reply = model(messages=call.messages, **more)
        chain.after(call, reply)
        return reply

    return chat


def wrap_async(
    model: Callable[..., Awaitable[R]], memory: Memory | AsyncMemory, *layers: Layer, session: str | None = None
) -> Callable[..., Awaitable[R]]:
    """The same for asyncio and trio. The layers run on a worker thread."""
    from anyio.to_thread import run_sync

    chain = _Chain(memory.blocking if isinstance(memory, AsyncMemory) else memory, layers, session)

    async def chat(messages: str | Iterable[Any], **more: Any) -> R:
        call = await run_sync(chain.before, messages)
        reply = await model(messages=call.messages, **more)
        await run_sync(chain.after, call, reply)
        return reply

    return chat


class _Chain:
    def __init__(self, memory: Memory, layers: tuple[Layer, ...], session: str | None) -> None:
        self._memory = memory
        self._layers = layers or (Recall(), Record(), Compact())
        self._transcript = _Transcript(session or new_session())

    def before(self, messages: str | Iterable[Any]) -> Call:
        history = (
            [{"role": "user", "content": messages}] if isinstance(messages, str) else list(map(as_message, messages))
        )
        call = Call(self._memory, history, list(history), self._transcript)
        for layer in self._layers:
            layer.before(call)
        return call

    def after(self, call: Call, reply: Any) -> None:
        message = {"role": "assistant", "content": reply} if isinstance(reply, str) else as_message(reply)
        for layer in reversed(self._layers):
            layer.after(call, message)


def _text(message: Message) -> str:
    content = message.get("content") or ""
    return (
        content
        if isinstance(content, str)
        else "\n".join(p["text"] for p in content if isinstance(p, dict) and "text" in p)
    )


def _gist(message: Message) -> Any:
    """What stays the same when a caller copies a reply into its history."""
    return message.get("role"), hash(_text(message)), message.get("tool_call_id")


def _size(messages: list[Message]) -> int:
    return len(json.dumps(messages, ensure_ascii=False, default=str).encode(errors="replace"))
