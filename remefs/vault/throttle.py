"""Lets background work give way to people and agents, since all threads share one interpreter lock."""

import time
from collections.abc import Callable

_BUSY_FOR = 0.02
_STEP_ASIDE = 0.08


class Throttle:
    def __init__(self) -> None:
        self._last = 0.0
        self._reserved_until = 0.0
        self.on_touch: Callable[[], None] = lambda: None

    def touch(self) -> None:
        """Someone is waiting for us."""
        self._last = time.monotonic()
        self.on_touch()

    def reserve(self, seconds: float) -> None:
        """Have other background work give way for this long from now. The caller itself uses `let_people_pass`."""
        self._reserved_until = time.monotonic() + seconds

    @property
    def busy(self) -> bool:
        return time.monotonic() < max(self._last + _BUSY_FOR, self._reserved_until)

    def let_people_pass(self) -> None:
        """Like `breathe`, but heeds no reservation."""
        if time.monotonic() < self._last + _BUSY_FOR:
            time.sleep(_STEP_ASIDE)

    def breathe(self) -> None:
        """Call between small steps of background work, holding no lock. It slows that work, and never stops it."""
        if self.busy:
            time.sleep(_STEP_ASIDE)
