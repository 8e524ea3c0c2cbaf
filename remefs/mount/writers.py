"""Who is behind a request."""

import functools
import time

import pyfuse3

from remefs.vault.changes import Writer, user_name


def writer(ctx: pyfuse3.RequestContext) -> Writer:
    # A process changes its name when it runs another program, so an answer is reused for 10 ms at most.
    return _writer(ctx.uid, ctx.pid, int(time.monotonic() * 100))


@functools.lru_cache(16)
def _writer(uid: int, pid: int, _tick: int) -> Writer:
    try:
        with open(f"/proc/{pid}/comm", "rb", buffering=0) as file:
            program = file.read(64).decode(errors="replace").strip()
    except OSError:
        program = ""
    return Writer(user_name(uid), program, pid)
