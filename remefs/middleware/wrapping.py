"""Takes a call through the layers to the model, and the reply back."""

import contextlib
import inspect
from collections.abc import Awaitable, Callable, Coroutine, Generator, Iterable
from functools import partial
from typing import Any, TypeVar, cast

from remefs.client.asynchronous import AsyncMemory
from remefs.client.memory import Memory, as_message, new_session
from remefs.client.results import Message
from remefs.client.transcript import Transcript
from remefs.errors import RemefsError
from remefs.middleware.layers import Call, Compact, Layer, Permit, Recall, Record
from remefs.middleware.replies import whole_reply
from remefs.middleware.responses import Items
from remefs.middleware.streams import AsyncManager, AsyncStream, Recording, proxy_for

R = TypeVar("R")
Given = str | Iterable[Any] | None


def wrap(model: Callable[..., R], memory: Memory, *layers: Layer, session: str | None = None) -> Callable[..., R]:
    """A function like `model`, for one conversation. With no layers: `Recall()`, `Record()` and `Compact()`.

    `model` is called as `model(messages=..., **more)`, or with `input=` if it is like `responses.create`.
    It returns a completion, a response, a message, a text or a stream.
    """
    chain = _Chain(model, memory, layers, session)

    def chat(messages: Given = None, **more: Any) -> R:
        call, arguments = chain.before(messages, more)
        reply = model(**arguments)
        if inspect.iscoroutine(reply):
            reply.close()
        if inspect.iscoroutine(reply) or proxy_for(reply) in (AsyncStream, AsyncManager):
            raise RemefsError("this model is async; use wrap_async")
        return chain.after(call, reply)

    return chat


def wrap_async(
    model: Callable[..., Awaitable[R] | R], memory: Memory | AsyncMemory, *layers: Layer, session: str | None = None
) -> "Callable[..., _Pending[R]]":
    """The same for asyncio and trio. The layers run on a worker thread."""
    from anyio.to_thread import run_sync

    chain = _Chain(model, memory._blocking if isinstance(memory, AsyncMemory) else memory, layers, session)

    async def ask(messages: Given, more: dict[str, Any]) -> R:
        call, arguments = await run_sync(chain.before, messages, more)
        reply = model(**arguments)
        return cast(R, await run_sync(chain.after, call, await reply if inspect.isawaitable(reply) else reply))

    def chat(messages: Given = None, **more: Any) -> _Pending[R]:
        return _Pending(ask(messages, more))

    return chat


class _Pending(Coroutine[Any, Any, R]):
    """A coroutine that `async with` takes too, as it takes what an async client's `stream` method returns."""

    def __init__(self, call: Coroutine[Any, Any, R]) -> None:
        self._call = call

    def __getattr__(self, name: str) -> Any:
        return getattr(self._call, name)

    def send(self, value: Any) -> Any:
        return self._call.send(value)

    def throw(self, *error: Any) -> Any:
        return self._call.throw(*error)

    def close(self) -> None:
        self._call.close()

    def __await__(self) -> Generator[Any, None, R]:
        return self._call.__await__()

    async def __aenter__(self) -> Any:
        self._stream = cast(Any, await self._call)
        return await self._stream.__aenter__()

    async def __aexit__(self, *error: object) -> Any:
        return await self._stream.__aexit__(*error)


class _Chain:
    def __init__(
        self, model: Callable[..., Any], memory: Memory, layers: tuple[Layer, ...], session: str | None
    ) -> None:
        if not isinstance(memory, Memory):
            raise RemefsError(f"wrap takes a Memory, and wrap_async an AsyncMemory too, not {type(memory).__name__}")
        for layer in layers:
            if not isinstance(layer, Layer):
                raise RemefsError(f"{layer!r} is not a layer; give each as an argument of its own, such as Recall()")
        _refuse_a_misplaced_space(layers)
        self._takes_items = _takes_items(model)
        self._memory = memory
        self._layers = layers or (Recall(), Record(), Compact())
        self._transcript = Transcript(session or new_session())
        self._recording: Recording | None = None

    def before(self, messages: Given, more: dict[str, Any]) -> tuple[Call, dict[str, Any]]:
        """Also the arguments for the model."""
        takes_items = self._takes_items or (messages is None and "input" in more)
        if messages is None and not takes_items:
            raise RemefsError("there is nothing to send; give the messages, or a string")
        if self._recording:  # A stream that was left open comes before this call in the transcript.
            self._recording.finish()
        given = more.get("input", ()) if messages is None else messages
        given = [{"role": "user", "content": given}] if isinstance(given, str) else given
        items = Items(given) if takes_items else None
        history = items.messages if items else list(map(as_message, given))
        call = Call(self._memory, history, list(history), self._transcript, more)
        for layer in self._layers:
            layer.before(call)
        if items:
            return call, more | ({"input": items.of(call.messages, compacted=call._compacted)} if call.messages else {})
        return call, more | {"messages": call.messages}

    def after(self, call: Call, reply: R) -> R:
        if not (proxy := proxy_for(reply)):
            self._deliver(call, whole_reply(reply))
            return reply
        for layer in reversed(self._layers):
            layer._streaming(call)
        self._recording = Recording(partial(self._deliver, call), self._memory._unfinished)
        return cast(R, proxy(reply, self._recording))

    def _deliver(self, call: Call, reply: Message) -> None:
        for layer in reversed(self._layers):
            layer.after(call, reply)


def _takes_items(model: Callable[..., Any]) -> bool:
    with contextlib.suppress(ValueError):  # Some built-in functions have no signature.
        names = inspect.signature(model).parameters
        return "input" in names and "messages" not in names
    return False


def _refuse_a_misplaced_space(layers: tuple[Layer, ...]) -> None:
    """A layer before it would give a person what the whole vault knows, and with none after it nothing is kept."""
    for n, layer in enumerate(layers):
        is_late = n == len(layers) - 1 or any(isinstance(outer, Recall | Record | Compact) for outer in layers[:n])
        if is_late and isinstance(layer, Permit) and layer.space is not None:
            example = "Permit(space=...), Recall(), Record(), Compact()"
            raise RemefsError(f"a Permit holds only for the layers after it; give them as {example}")
