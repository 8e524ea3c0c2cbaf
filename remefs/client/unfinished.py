"""Writes that must be made before a vault closes, such as the reply of a stream that nobody read to its end."""

import atexit
from collections.abc import Callable


class Unfinished:
    def __init__(self) -> None:
        self._writes: set[Callable[[], None]] = set()
        self._runs_at_exit = False

    def add(self, write: Callable[[], None]) -> None:
        self._writes.add(write)
        if not self._runs_at_exit:  # Registered after the vault's own closing, and so run before it.
            self._runs_at_exit = True
            atexit.register(self.finish)

    def discard(self, write: Callable[[], None]) -> None:
        self._writes.discard(write)

    def finish(self) -> None:
        atexit.unregister(self.finish)
        self._runs_at_exit = False
        for write in list(self._writes):
            write()
