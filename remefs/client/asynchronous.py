"""`AsyncMemory`: `Memory` for asyncio and trio."""

import functools
import os
from collections.abc import Callable, Coroutine, Iterable
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from anyio import CancelScope
from anyio.to_thread import run_sync

from remefs.client.memory import Memory, Setting
from remefs.spaces import SpaceName

P = ParamSpec("P")
R = TypeVar("R")


def _awaited(
    method: Callable[Concatenate[Memory, P], R],
) -> Callable[Concatenate["AsyncMemory", P], Coroutine[Any, Any, R]]:
    @functools.wraps(method)
    async def on_a_thread(self: "AsyncMemory", /, *args: P.args, **kwargs: P.kwargs) -> R:
        return await run_sync(lambda: method(self._blocking, *args, **kwargs))

    return on_a_thread


class AsyncMemory:
    """The methods of `Memory`, each run on a worker thread. A call that is cancelled may still finish."""

    def __init__(self, blocking: Memory) -> None:
        """Use `AsyncMemory.open`."""
        self._blocking = blocking

    @property
    def session(self) -> str:
        return self._blocking.session

    @classmethod
    async def open(
        cls,
        source: str | os.PathLike[str],
        *,
        token: str | None = None,
        space: SpaceName | None = None,
        **settings: Setting,
    ) -> Self:
        return cls(await run_sync(lambda: Memory.open(source, token=token, space=space, **settings)))

    query_memory = _awaited(Memory.query_memory)
    write_memory = _awaited(Memory.write_memory)
    correct = _awaited(Memory.correct)
    forget = _awaited(Memory.forget)
    compact_memory = _awaited(Memory.compact_memory)
    feedback = _awaited(Memory.feedback)
    context = _awaited(Memory.context)
    window = _awaited(Memory.window)
    read = _awaited(Memory.read)
    spaces = _awaited(Memory.spaces)
    close = _awaited(Memory.close)

    def limited(self, folders: Iterable[str] | None = None, *, write: bool = True) -> Self:
        return type(self)(self._blocking.limited(folders, write=write))

    def space(self, id: str) -> Self:
        return type(self)(self._blocking.space(id))

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        with CancelScope(shield=True):
            await self.close()
