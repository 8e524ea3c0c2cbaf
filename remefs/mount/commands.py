"""A handle that takes commands, a line each."""

import errno
from collections.abc import Callable

import trio

from remefs.vault.changes import Author

_BUFFER, _LONGEST_LINE = 512, 4096


class CommandStream:
    def __init__(self, obey: Callable[[bytes, Author], None], by: Author, limiter: trio.CapacityLimiter) -> None:
        self._obey = obey
        self._by = by
        self._limiter = limiter
        self._rest = b""

    async def write(self, data: bytes) -> None:
        """A last line needs no line end, since `close` can neither wait for it nor report its failure.

        Only a write that fills a buffer is taken to stop in the middle of one.
        """
        lines, self._rest = self._rest + data, b""
        if len(data) % _BUFFER == 0 and b"\0" not in data:
            lines, _, rest = lines.rpartition(b"\n")
            if len(rest) > _LONGEST_LINE:
                raise OSError(errno.EINVAL, "no command is that long")
            await self._run(lines)
            self._rest = rest
        else:
            await self._run(lines)

    async def close(self) -> None:
        await self._run(self._rest)

    async def _run(self, lines: bytes) -> None:
        if lines:
            await trio.to_thread.run_sync(self._obey, lines, self._by, limiter=self._limiter)
