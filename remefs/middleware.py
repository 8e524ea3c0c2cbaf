"""Layers around a call to a chat model. Each may be added or left out; the first is outermost.

chat = wrap(model, memory, Permit(space=["shop", user_id]), Recall(), Record(), Compact(8000))
"""

import inspect
import json
import warnings
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from remefs.client.asynchronous import AsyncMemory
from remefs.client.memory import Memory, as_message, listed, new_session
from remefs.client.results import Message
from remefs.client.transcript import Transcript, text_in
from remefs.errors import NotAllowed, RemefsError, cause
from remefs.spaces import Space, SpaceName

__all__ = ["Call", "Compact", "Layer", "Permit", "Recall", "Record", "wrap", "wrap_async"]

R = TypeVar("R")


@dataclass
class Call:
    """One call on its way through the layers."""

    memory: Memory
    history: list[Message]
    """As the caller gave it."""
    messages: list[Message]
    """What the model will get."""
    _transcript: Transcript = field(repr=False)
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
    """Add what bears on the latest user message. It comes last, so that the start of the prompt stays cached."""

    budget: int = 1500

    def before(self, call: Call) -> None:
        call._recalls = True
        asked = next((text for m in reversed(call.history) if m.get("role") == "user" and (text := text_in(m))), "")
        if recalled := call.memory.context(asked, budget=self.budget):
            call.messages = [*call.messages, {"role": "user", "content": recalled}]


@dataclass
class Record(Layer):
    """Append the new messages and the reply to the session's transcript."""

    def after(self, call: Call, reply: Message) -> None:
        try:
            call._transcript.catch_up(call.memory, call.history, reply)
        except NotAllowed:
            raise
        except (RemefsError, OSError) as error:  # The reply has been paid for, and the caller must get it.
            warnings.warn(f"remefs could not record this turn: {cause(error)}", RuntimeWarning, stacklevel=4)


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
        _refuse_a_stream(more)
        call = chain.before(messages)
        reply = model(messages=call.messages, **more)
        if inspect.iscoroutine(reply):
            reply.close()
            raise RemefsError("this model is async; use wrap_async")
        chain.after(call, reply)
        return reply

    return chat


def wrap_async(
    model: Callable[..., Awaitable[R]], memory: Memory | AsyncMemory, *layers: Layer, session: str | None = None
) -> Callable[..., Awaitable[R]]:
    """The same for asyncio and trio. The layers run on a worker thread."""
    from anyio.to_thread import run_sync

    chain = _Chain(memory._blocking if isinstance(memory, AsyncMemory) else memory, layers, session)

    async def chat(messages: str | Iterable[Any], **more: Any) -> R:
        _refuse_a_stream(more)
        call = await run_sync(chain.before, messages)
        reply = await model(messages=call.messages, **more)
        await run_sync(chain.after, call, reply)
        return reply

    return chat


class _Chain:
    def __init__(self, memory: Memory, layers: tuple[Layer, ...], session: str | None) -> None:
        if not isinstance(memory, Memory):
            raise RemefsError(f"wrap takes a Memory, and wrap_async an AsyncMemory too, not {type(memory).__name__}")
        for layer in layers:
            if not isinstance(layer, Layer):
                raise RemefsError(f"{layer!r} is not a layer; give each as an argument of its own, such as Recall()")
        _refuse_a_misplaced_space(layers)
        self._memory = memory
        self._layers = layers or (Recall(), Record(), Compact())
        self._transcript = Transcript(session or new_session())

    def before(self, messages: str | Iterable[Any]) -> Call:
        given = [{"role": "user", "content": messages}] if isinstance(messages, str) else messages
        history = list(map(as_message, given))
        call = Call(self._memory, history, list(history), self._transcript)
        for layer in self._layers:
            layer.before(call)
        return call

    def after(self, call: Call, reply: Any) -> None:
        message = {"role": "assistant", "content": reply} if isinstance(reply, str) else as_message(reply)
        for layer in reversed(self._layers):
            layer.after(call, message)


def _refuse_a_misplaced_space(layers: tuple[Layer, ...]) -> None:
    """A layer before it would give a person what the whole vault knows, and with none after it nothing is kept."""
    for n, layer in enumerate(layers):
        is_late = n == len(layers) - 1 or any(isinstance(outer, Recall | Record | Compact) for outer in layers[:n])
        if is_late and isinstance(layer, Permit) and layer.space is not None:
            example = "Permit(space=...), Recall(), Record(), Compact()"
            raise RemefsError(f"a Permit holds only for the layers after it; give them as {example}")


def _refuse_a_stream(arguments: dict[str, Any]) -> None:
    if arguments.get("stream") is True:
        raise RemefsError("a stream cannot be wrapped; call Memory.context before it and Memory.write_memory after")


def _size(messages: list[Message]) -> int:
    return len(json.dumps(messages, ensure_ascii=False, default=str).encode(errors="replace"))
