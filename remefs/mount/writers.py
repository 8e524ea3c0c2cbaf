"""Who is behind a request."""

import functools
import time

import pyfuse3

from remefs.vault.changes import Writer, user_name


def writer(ctx: pyfuse3.RequestContext) -> Writer:
    # A process changes its name when it runs another program, so an answer is reused for 10 ms at most.
    return _writer(ctx.uid, ctx.pid, int(time.monotonic() * 100))


@functools.lru_cache(16)
def _writer(uid: int, thread: int, tick: int) -> Writer:
    pid = _process_of(thread, tick // 1000)
    try:
        with open(f"/proc/{pid}/comm", "rb", buffering=0) as file:
            program = file.read(64).decode(errors="replace").strip()
    except OSError:
        program = ""
    return Writer(user_name(uid), program, pid)


@functools.lru_cache(64)
def _process_of(thread: int, _period: int) -> int:
    """The kernel names the thread, and a thread's own name is often its pool's, such as `libuv-worker`."""
    try:
        with open(f"/proc/{thread}/status", "rb", buffering=0) as file:
            return int(file.read(256).partition(b"\nTgid:")[2].split()[0])
    except (OSError, IndexError):
        return thread
