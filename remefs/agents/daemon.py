"""The background owner that hooks start, so that a vault with no mount is searched, captured, synced and dreamt."""

import contextlib
import fcntl
import logging
import os
import signal
import time
from collections.abc import Mapping

from remefs.errors import RemefsError
from remefs.rpc.connection import Connection
from remefs.vault.home import Home, make_ignored_folder

log = logging.getLogger(__name__)

_IDLE = 4 * 3600.0
_LOCK = "keeper"


def serve(home: Home, options: Mapping[str, str], idle: float = _IDLE) -> None:
    """Own the vault until a mount wants it, it is deleted, SIGTERM comes, or nobody has called for `idle` seconds."""
    make_ignored_folder(home.local)
    with open(home.local / _LOCK, "a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return
        stopped: list[int] = []
        signal.signal(signal.SIGTERM, lambda number, _: stopped.append(number))
        lock.truncate(0)
        print(os.getpid(), file=lock, flush=True)
        with contextlib.closing(Connection(home, options, brief=False)) as vault:
            if "remote" in options and vault.owns:
                try:
                    vault.call("join")
                except RemefsError as error:  # Memory works offline, and sync tries again.
                    log.warning("%s", error)
            while vault.owns and not stopped and vault.unasked_for < idle and os.fstat(lock.fileno()).st_nlink:
                time.sleep(0.5)
        lock.truncate(0)


def stop(home: Home) -> None:
    """End the background owner, if there is one, and wait for it."""
    told, deadline = False, time.monotonic() + 30
    with contextlib.suppress(FileNotFoundError, ProcessLookupError), open(home.local / _LOCK) as lock:
        while time.monotonic() < deadline:
            with contextlib.suppress(BlockingIOError):
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
                return
            lock.seek(0)
            if not told and (pid := lock.read().strip()).isdecimal() and int(pid):
                os.kill(int(pid), signal.SIGTERM)
                told = True
            time.sleep(0.05)
