"""Carry on in the background, once the foreground has heard that all is well."""

import contextlib
import ctypes
import logging
import logging.handlers
import os
import socket
import sys
from collections.abc import Callable
from pathlib import Path

from remefs.errors import RemefsError, cause

_READY = b"\0"
_M_ARENA_MAX = -8


def detach(work: Callable[[Callable[[], None]], None]) -> None:
    """Run `work` in a daemon, and return when it calls its argument. If it fails first, raise its error here."""
    reader, writer = os.pipe()
    if child := os.fork():
        os.close(writer)
        with open(reader, "rb") as pipe:
            said = pipe.read()
        os.waitpid(child, 0)
        if not said.endswith(_READY):
            lines = said.decode(errors="replace").strip().splitlines()
            raise RemefsError("; ".join(lines[-2:]) or "the background process ended before it was ready")
        return
    os.close(reader)
    os.setsid()
    if os.fork():
        os._exit(0)
    os.chdir("/")
    null = os.open(os.devnull, os.O_RDWR)
    for fd, target in ((0, null), (1, null), (2, writer)):  # libfuse explains a failure on standard error.
        os.dup2(target, fd)
    os.close(writer)

    def ready() -> None:
        os.write(2, _READY)
        os.dup2(null, 2)

    try:
        work(ready)
    except BaseException as error:
        if not isinstance(error, RemefsError):
            logging.getLogger(__name__).exception("the daemon failed")
        print(error if isinstance(error, RemefsError) else cause(error), file=sys.stderr, flush=True)
        os._exit(1)
    os._exit(0)


def tell_systemd() -> bool:
    """Say that we are ready, if systemd started us and waits to hear it."""
    if address := os.environ.pop("NOTIFY_SOCKET", ""):
        with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
            systemd.sendto(b"READY=1", "\0" + address[1:] if address.startswith("@") else address)
    return bool(address)


def log_to(file: Path | None) -> None:
    """To standard error if there is no file."""
    logging.raiseExceptions = False  # The disk may be full.
    handler = (
        logging.handlers.RotatingFileHandler(file, "a", 1 << 20, 1, "utf-8", True, "backslashreplace")
        if file
        else logging.StreamHandler()
    )
    logging.basicConfig(handlers=[handler], format="%(asctime)s %(levelname)s %(name)s: %(message)s")


def use_few_arenas() -> None:
    """Call it before any thread starts. Each commit of the index runs on a new one, and leaves 14 MiB in its arena."""
    with contextlib.suppress(AttributeError):  # Only glibc has arenas.
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 2)
