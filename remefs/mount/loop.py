"""How the mount waits: for the kernel's next request, and for work on other threads.

Left to itself, pyfuse3 takes several rounds of trio's scheduler for each request, which cost more than most handlers.
Here a task that would wait first blocks in a plain `poll`, and carries on at once if its own event is the next one.
trio runs when some other task has something to do, and at least once in each turn.
"""

import contextlib
import os
import select
import time
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, TypeVar

import pyfuse3
import trio

T = TypeVar("T")
_TURN_MS = 20
_SPARE_TASKS = 8


class _ReadLock:
    """Unlike trio's lock it is unfair: the task that has just answered a request also reads the next one."""

    def __init__(self) -> None:
        self._held = self._waking = False
        self._waiting = trio.lowlevel.ParkingLot()

    async def __aenter__(self) -> None:
        while self._held:
            await self._waiting.park()
            self._waking = False
        self._held = True

    async def __aexit__(self, *_: object) -> None:
        self._held = False
        if not self._waking:  # It takes over if this task's handler has to wait.
            self._waking = bool(self._waiting.unpark())


class Loop:
    def __init__(self) -> None:
        """Make it before `pyfuse3.init`."""
        self._token: trio.lowlevel.TrioToken | None = None
        self._kernel = -1
        self._hurry = os.eventfd(0, os.EFD_CLOEXEC | os.EFD_NONBLOCK)
        """Readable while trio has an urgent call to make. Other threads may write to it until the process ends."""
        self._awaited = select.poll()
        """Those two descriptors, and one for each job on another thread."""
        self._awaited.register(self._hurry, select.POLLIN)
        self._turn_ends = 0.0
        # pyfuse3 reaches its event loop through this name, which its own asyncio support replaces likewise.
        lowlevel = SimpleNamespace(**vars(trio.lowlevel) | {"wait_readable": self._next_request})
        vars(pyfuse3)["trio"] = SimpleNamespace(**vars(trio) | {"Lock": _ReadLock, "lowlevel": lowlevel})

    async def serve(self) -> None:
        """Answer requests until the mount ends."""
        self._token = trio.lowlevel.current_trio_token()
        await pyfuse3.main(min_tasks=_SPARE_TASKS)

    def call_soon(self, function: Callable[[], None], *, hurry: bool) -> None:
        """From any thread, have the loop's thread call it, if that is serving. Only `hurry` cuts a turn short."""
        with contextlib.suppress(trio.RunFinishedError):
            if self._token:
                self._token.run_sync_soon(function, idempotent=True)
                if hurry:
                    os.eventfd_write(self._hurry, 1)
                    self._token.run_sync_soon(self._calm, idempotent=True)

    async def in_thread(self, function: Callable[..., T], *arguments: Any) -> T:
        """Call it on another thread, while this one answers other requests. It cannot be cancelled."""
        done, outcomes = os.eventfd(0), []

        def deliver(outcome: Any) -> None:
            outcomes.append(outcome)
            os.eventfd_write(done, 1)

        self._awaited.register(done, select.POLLIN)
        try:
            trio.lowlevel.start_thread_soon(lambda: function(*arguments), deliver)
            if (done, select.POLLIN) not in self._awaited.poll(_TURN_MS):
                with trio.CancelScope(shield=True):
                    await trio.lowlevel.wait_readable(done)
        finally:
            self._awaited.unregister(done)
            os.close(done)
        result: T = outcomes.pop().unwrap()
        return result

    def _calm(self) -> None:
        with contextlib.suppress(BlockingIOError):
            os.eventfd_read(self._hurry)

    async def _next_request(self, kernel: int) -> None:
        if self._kernel != kernel:
            self._kernel = kernel
            self._awaited.register(kernel, select.POLLIN)
        left = self._turn_ends - time.monotonic() * 1000
        if left < 0 or self._awaited.poll(left) != [(kernel, select.POLLIN)]:
            await trio.lowlevel.wait_readable(kernel)
            self._turn_ends = time.monotonic() * 1000 + _TURN_MS
