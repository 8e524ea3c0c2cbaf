"""Background threads: one that loops, and one for a single job."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

log = logging.getLogger(__name__)

T = TypeVar("T")
_AFTER_A_FAILURE = 5.0


def meanwhile(name: str, job: Callable[[], T]) -> Future[T]:
    """Start a job on its own thread. An executor would refuse it once the main thread has ended."""
    outcome = Future[T]()

    def run() -> None:
        try:
            outcome.set_result(job())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, name=name).start()
    return outcome


class Worker:
    """Calls `step` at the start, whenever it is woken, and after the seconds that the last call returned.

    A step that returns None waits to be woken. One that raises is logged and tried again, so no thread dies unseen.
    """

    def __init__(
        self, name: str, step: Callable[[], float | None], last_step: Callable[[], None] | None = None
    ) -> None:
        """`last_step` runs on the same thread once it has been told to stop."""
        self._step = step
        self._last_step = last_step
        self._woken = threading.Event()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)

    @property
    def running(self) -> bool:
        return self._thread.is_alive()

    @property
    def stopping(self) -> bool:
        """A long step looks at this, and returns early."""
        return self._stopping.is_set()

    @property
    def woken(self) -> bool:
        """Whether there is a call to `wake` that no step has followed yet."""
        return self._woken.is_set()

    def start(self) -> None:
        """Only the first call does anything."""
        if self._thread.ident is None:
            self._thread.start()

    def wake(self) -> None:
        if not self._woken.is_set():  # Every write wakes several workers, and setting takes a lock.
            self._woken.set()

    def pause(self, seconds: float) -> bool:
        """For a step, to wait without being woken. Returns whether it is to go on."""
        return not self._stopping.wait(seconds)

    def stop(self, patience: float | None = None) -> None:
        """Waits for the thread to end, for `patience` seconds at most. It may be called again, to wait longer."""
        self._stopping.set()
        self._woken.set()
        if self.running:
            self._thread.join(patience)

    def _run(self) -> None:
        while True:
            self._woken.clear()
            if self.stopping:
                break
            try:
                delay = self._step()
            except Exception:
                if not self.stopping:
                    log.exception("%s failed", self._thread.name)
                self.pause(_AFTER_A_FAILURE)
            else:
                self._woken.wait(delay)
        if self._last_step:
            self._last_step()
