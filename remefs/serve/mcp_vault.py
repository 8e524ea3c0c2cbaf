"""The vault behind the MCP tools. A client shows its model no log, so trouble with the remote goes in the answers."""

import contextlib
import threading
from collections.abc import Callable
from typing import Any

from remefs.client.transports import LocalTransport, Transport
from remefs.config.environment import complete_environment, environment_file
from remefs.errors import RemefsError

_SENDING = 5.0


class McpVault:
    def __init__(self, open_transport: Callable[[], Transport], *, remote: bool) -> None:
        """A `remote` vault that cannot be opened is tried again at each call, which says why."""
        self._open = open_transport
        self._transport: Transport | None = None
        self._opening = threading.Lock()
        with contextlib.suppress(*([RemefsError] if remote else [])):
            self._transport = open_transport()

    def call(self, operation: str, /, **arguments: Any) -> Any:
        with self._opening:
            if not self._transport:
                complete_environment()
                try:
                    self._transport = self._open()
                except RemefsError as error:
                    raise RemefsError(
                        f"Memory cannot be opened, so nothing was done: {error}.{_advice(error)}"
                    ) from None
        return self._transport.call(operation, **arguments)

    def unsent(self) -> str:
        """Waits a moment for the last change to reach the remote. Empty if it did, or if there is none."""
        trouble = self._trouble(_SENDING)
        return trouble and f"It is saved on this machine only, and other machines do not have it yet: {trouble}"

    def stale(self) -> str:
        trouble = self._trouble(None)
        return trouble and f"What other machines have saved may be missing: {trouble}"

    def close(self) -> None:
        if self._transport:
            self._transport.close()

    def _trouble(self, sending: float | None) -> str:
        if not isinstance(transport := self._transport, LocalTransport):
            return ""
        owner = transport.connection
        try:
            if (reason := owner.call("sync_trouble", sending=sending)) and complete_environment() and owner.owns:
                with contextlib.suppress(RemefsError):
                    owner.call("sync", full=False)
                reason = owner.call("sync_trouble", sending=sending)
        except RemefsError as error:  # The call itself went well, and must not seem to have failed.
            reason = str(error)
        if reason and transport.access.limited and not _advice(reason):  # It may name a file that is hidden here.
            return "sync is behind, and `remefs status` says why."
        return reason and f"{reason}.{_advice(reason)}"


def _advice(reason: object) -> str:
    if "AWS_" not in str(reason) and "check the keys" not in str(reason):
        return ""
    return (
        " Tell the user. An MCP server does not get the shell's variables, but remefs reads AWS_* as NAME=VALUE lines"
        f" from {environment_file()}. Do not ask for the keys."
    )
