"""Streams that pass on every event as it is, and hand the reply to the layers however the reading ends."""

import inspect
import threading
import weakref
from collections.abc import Callable
from typing import Any, Self

from remefs.client.results import Message
from remefs.client.unfinished import Unfinished
from remefs.middleware.replies import Event, as_event, streamed_reply

_PATIENCE = 2.0


class Recording:
    """The events that the caller has been given, and the layers have not."""

    def __init__(self, deliver: Callable[[Message], None], unfinished: Unfinished) -> None:
        self._deliver = deliver
        self._unfinished = unfinished
        self._events: list[Event] = []
        self._lock = threading.Lock()

    def take(self, event: Any) -> None:
        with self._lock:
            self._events.append(as_event(event))
            self._unfinished.add(self.finish)

    def finish(self) -> None:
        with self._lock:
            events, self._events = self._events, []
            try:
                if reply := streamed_reply(events):
                    self._deliver(reply)
            finally:
                self._unfinished.discard(self.finish)

    async def finish_async(self) -> None:
        import anyio

        with anyio.CancelScope(shield=True):
            await anyio.to_thread.run_sync(self.finish)

    def dropped(self) -> None:
        """The collector may call this in a thread that holds one of the vault's locks, so another thread writes."""
        if self._events:
            (thread := threading.Thread(target=self.finish, name="record-stream")).start()
            thread.join(_PATIENCE)


class _Proxy:
    def __init__(self, inner: Any, recording: Recording) -> None:
        self._inner = inner
        self._recording = recording
        weakref.finalize(self, recording.dropped).atexit = False

    def __getattr__(self, name: str) -> Any:
        return getattr(self._inner, name)


class Stream(_Proxy):
    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        try:
            event = next(self._inner)
        except BaseException:
            self._recording.finish()
            raise
        self._recording.take(event)
        return event

    def close(self) -> None:
        try:
            if hasattr(self._inner, "close"):
                self._inner.close()
        finally:
            self._recording.finish()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncStream(_Proxy):
    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Any:
        try:
            event = await anext(self._inner)
        except BaseException:
            await self._recording.finish_async()
            raise
        self._recording.take(event)
        return event

    async def close(self) -> None:
        try:
            close = getattr(self._inner, "close", None) or getattr(self._inner, "aclose", None)
            if close and inspect.isawaitable(closing := close()):
                await closing
        finally:
            await self._recording.finish_async()

    aclose = close

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


class Manager(_Proxy):
    """Around what the clients' `stream` methods return."""

    def __enter__(self) -> Any:
        return _listened_to(self._inner.__enter__(), Stream, self._recording)

    def __exit__(self, *error: object) -> Any:
        try:
            return self._inner.__exit__(*error)
        finally:
            self._recording.finish()


class AsyncManager(_Proxy):
    async def __aenter__(self) -> Any:
        return _listened_to(await self._inner.__aenter__(), AsyncStream, self._recording)

    async def __aexit__(self, *error: object) -> Any:
        try:
            return await self._inner.__aexit__(*error)
        finally:
            await self._recording.finish_async()


def _listened_to(stream: Any, proxy: type[_Proxy], recording: Recording) -> Any:
    """The clients' helpers, such as `text_stream`, read from an inner stream. Only there is every event seen."""
    if not hasattr(stream, "_raw_stream"):
        return proxy(stream, recording)
    stream._raw_stream = proxy(stream._raw_stream, recording)
    return stream


def proxy_for(reply: Any) -> type[_Proxy] | None:
    """None for a reply that is whole."""
    kinds = {"__next__": Stream, "__anext__": AsyncStream, "__enter__": Manager, "__aenter__": AsyncManager}
    return next((proxy for method, proxy in kinds.items() if hasattr(type(reply), method)), None)
