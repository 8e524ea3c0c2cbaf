"""The process that has a vault open, and answers the other processes of its user."""

import contextlib
import logging
import socket
import threading
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from remefs.api.operations import perform
from remefs.app.wiring import App
from remefs.errors import RemefsError, cause, kind_of
from remefs.rpc.wire import OWN, address, decode, encode
from remefs.vault.access import Caller
from remefs.vault.home import Home

log = logging.getLogger(__name__)


class Owner:
    def __init__(self, home: Home, options: Mapping[str, str], *, brief: bool = False, read_only: bool = False) -> None:
        """`home` must be acquired, and is released on close."""
        self.app = App(home, options, brief=brief, read_only=read_only)
        self.make_way: Callable[[], None] = lambda: None
        """Called when a mount wants the vault."""
        self.last_visit = time.monotonic()
        """When another process last connected or asked."""
        self._clients: dict[socket.socket, threading.Thread] = {}
        self._listener: socket.socket | None = None
        self._acceptor = threading.Thread(target=self._accept, name="socket", daemon=True)
        try:
            self._listener = _listen(home.socket)
        except OSError as error:
            if not (brief and isinstance(error, PermissionError)):  # In a sandbox, others wait for the command to end.
                self.app.close()
                raise RemefsError(f"cannot listen on {home.socket}: {cause(error)}") from None
        home.hand_back()
        self._acceptor.start()

    def call(self, method: str, caller: Caller = OWN, /, **arguments: Any) -> Any:
        return perform(self.app, caller, method, **arguments)

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self.app.home.socket.unlink()
        if self._listener:
            with contextlib.suppress(OSError), self._listener:
                self._listener.shutdown(socket.SHUT_RDWR)
        self._acceptor.join(1)
        for client, thread in list(self._clients.items()):
            with contextlib.suppress(OSError):
                client.shutdown(socket.SHUT_RD)  # A request that is in hand still gets its answer.
            thread.join(30)
        self.app.close()

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            while self._listener:
                client, _ = self._listener.accept()
                self.last_visit = time.monotonic()
                thread = threading.Thread(target=self._serve, args=(client,), name="client", daemon=True)
                self._clients[client] = thread
                thread.start()

    def _serve(self, client: socket.socket) -> None:
        with contextlib.suppress(OSError), client, client.makefile("rb") as lines:
            for line in lines:
                client.sendall(encode(self._answer(line)))
                self.last_visit = time.monotonic()
        self._clients.pop(client, None)

    def _answer(self, line: bytes) -> dict[str, Any]:
        try:
            method, caller, arguments = decode(line)
            return {"result": self.make_way() if method == "make_way" else self.call(method, caller, **arguments)}
        except RemefsError as error:
            return {"error": str(error), "kind": kind_of(error)}
        except Exception as error:
            log.exception("a request failed")
            return {"error": f"{cause(error)}; see {self.app.home.log}"}


def _listen(path: Path) -> socket.socket:
    with contextlib.ExitStack() as stack:
        listener = stack.enter_context(socket.socket(socket.AF_UNIX))
        path.unlink(missing_ok=True)
        with address(path) as name:
            listener.bind(name)
        path.chmod(0o600)
        listener.listen(64)
        stack.pop_all()
        return listener
