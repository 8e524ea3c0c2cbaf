"""Carry on in the background, once the foreground has heard that all is well."""

import logging
import logging.handlers
import os
import sys
from collections.abc import Callable
from pathlib import Path

from remefs.errors import RemefsError, cause

_READY = b"\0"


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


def log_to(file: Path | None) -> None:
    """To standard error if there is no file."""
    logging.raiseExceptions = False  # The disk may be full.
    handler = (
        logging.handlers.RotatingFileHandler(file, "a", 1 << 20, 1, "utf-8", True, "backslashreplace")
        if file
        else logging.StreamHandler()
    )
    logging.basicConfig(handlers=[handler], format="%(asctime)s %(levelname)s %(name)s: %(message)s")
