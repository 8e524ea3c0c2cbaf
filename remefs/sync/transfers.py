"""Move many files at once, without holding a large one in memory."""

import collections
import tempfile
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import IO

from remefs.journal.journal import Journal

SMALL = 32 << 10
"""The time to move a file of up to this size is mostly its round trip."""
_IN_MEMORY = 1 << 20
_FEW = 8


def spool(journal: Journal) -> IO[bytes]:
    return tempfile.SpooledTemporaryFile(_IN_MEMORY, dir=str(journal.file.parent))


class TransferPool:
    def __init__(self, workers: int, progress: Callable[[str, int], None]) -> None:
        self._workers = workers
        self._progress = progress
        self._reporting = threading.Semaphore(_FEW)
        """`progress` pauses its caller while people use the vault. More workers must not make up for that."""

    def each(self, step: str, work: Callable[[str], object], paths: list[str], *, small: bool) -> None:
        """A failure ends the step, once the requests that are under way have.

        Only `small` files get all the workers. Many large ones at once would time out on a slow line.
        """
        remaining: Iterator[tuple[int, str]] = enumerate(paths)

        def drain() -> None:
            try:
                for n, path in remaining:
                    with self._reporting:
                        self._progress(step, len(paths) - n)
                    work(path)
            finally:
                collections.deque(remaining, 0)

        if (count := min(self._workers, len(paths), self._workers if small else _FEW)) <= 1:
            drain()
            return
        with ThreadPoolExecutor(count, "mirror") as pool:
            try:
                for worker in [pool.submit(drain) for _ in range(count)]:
                    worker.result()
            finally:  # Ctrl-C reaches only this thread.
                collections.deque(remaining, 0)
