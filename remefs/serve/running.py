"""Run an ASGI application until the process is told to stop."""

import errno
import ipaddress
import logging
import signal
import socket
from collections.abc import Callable

import uvicorn
from starlette.types import ASGIApp

from remefs.errors import RemefsError, cause

_log = logging.getLogger(__name__)
_GRACE = 10
"""Seconds that calls in hand get, to be answered."""


def run_app(app: ASGIApp, host: str, port: int, announce: Callable[[str], None]) -> None:
    """`announce` gets the base URL once connections are accepted. Returns after SIGTERM or Ctrl-C."""
    config = uvicorn.Config(
        app,
        ws="none",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=_GRACE,
    )
    server = uvicorn.Server(config)

    def stop(*_: object) -> None:
        server.should_exit = True

    # uvicorn raises the signal again when it is done, which would end the process before the vault is closed.
    before = {number: signal.signal(number, stop) for number in (signal.SIGTERM, signal.SIGINT)}
    try:
        with _listener(host, port) as listener:
            bound, port = listener.getsockname()[:2]
            address = ipaddress.ip_address(bound)
            if not address.is_loopback:
                _log.warning("%s is open to other machines, and tokens travel as plain text; put TLS in front", host)
            if address.is_unspecified:
                bound = "::1" if address.version == 6 else "127.0.0.1"
            announce(f"http://[{bound}]:{port}" if address.version == 6 else f"http://{bound}:{port}")
            server.run([listener])
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _listener(host: str, port: int) -> socket.socket:
    if not 0 <= port <= 65535:
        raise RemefsError(f"{port} is not a port; give 1 to 65535, or 0 for any free one")
    try:
        found = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)
        family, kind, protocol, _, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
        listener = socket.socket(family, kind, protocol)  # asyncio turns Nagle's delay off only if TCP is named.
        try:
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            listener.bind(address)
            listener.listen(1024)
        except OSError:
            listener.close()
            raise
    except (OSError, UnicodeError) as error:
        if isinstance(error, OSError) and error.errno == errno.EADDRINUSE:
            raise RemefsError(f"port {port} of {host} is taken; give another with --port, or 0 for any") from None
        raise RemefsError(f"cannot listen on {host!r}, port {port}: {cause(error)}") from None
    return listener
