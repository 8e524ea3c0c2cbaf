"""Who is behind a request."""

import functools
import os
import time

import pyfuse3

from remefs.vault.changes import Author, user_name


def writer(ctx: pyfuse3.RequestContext) -> Author:
    # A process changes its name when it runs another program, so an answer is reused for 10 ms at most.
    return _writer(ctx.uid, ctx.pid, int(time.monotonic() * 100))


def is_git(ctx: pyfuse3.RequestContext) -> bool:
    """Never from the cache: a shell's child is Git from one moment to the next."""
    return _program(_process_of(ctx.pid, int(time.monotonic() / 10))).partition("-")[0] == "git"


@functools.lru_cache(16)
def _writer(uid: int, thread: int, tick: int) -> Author:
    pid = _process_of(thread, tick // 1000)
    return Author(user_name(uid), _program(pid), pid)


def _program(pid: int) -> str:
    try:
        return _start_of(f"/proc/{pid}/comm").decode(errors="replace").strip()
    except OSError:
        return ""


@functools.lru_cache(64)
def _process_of(thread: int, _period: int) -> int:
    """The kernel names the thread, and a thread's own name is often its pool's, such as `libuv-worker`."""
    try:
        return int(_start_of(f"/proc/{thread}/status").partition(b"\nTgid:")[2].split()[0])
    except (OSError, IndexError):
        return thread


def _start_of(path: str) -> bytes:
    fd = os.open(path, os.O_RDONLY)
    try:
        return os.read(fd, 256)
    finally:
        os.close(fd)
