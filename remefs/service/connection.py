"""Reach a vault: as a client of its owner, or as the owner when there is none."""

import time
from collections.abc import Mapping
from typing import Any, Protocol

from remefs.errors import RemefsError, VaultBusy
from remefs.service.wire import Client, OwnerGone
from remefs.vault.home import Home

_PATIENCE = 60.0


class _Caller(Protocol):
    def call(self, method: str, **arguments: Any) -> Any: ...

    def close(self) -> None: ...


class Connection:
    """If the owner ends, the next call finds the new one or takes its place."""

    def __init__(self, home: Home, options: Mapping[str, str], *, brief: bool) -> None:
        self.home = home
        self._options = options
        self._brief = brief
        self._caller = self._reach()

    @property
    def owns(self) -> bool:
        return not isinstance(self._caller, Client)

    def call(self, method: str, **arguments: Any) -> Any:
        try:
            return self._caller.call(method, **arguments)
        except OwnerGone:
            self._caller.close()
            self._caller = self._reach()
            return self._caller.call(method, **arguments)

    def change(self, method: str, **arguments: Any) -> Any:
        """Like `call`, but never repeated, since the owner may have done it before it ended."""
        return self._caller.call(method, **arguments)

    def close(self) -> None:
        self._caller.close()

    def _reach(self) -> _Caller:
        deadline = time.monotonic() + _PATIENCE
        while True:
            if client := _client(self.home):
                return client
            if _acquired(self.home, deadline):
                from remefs.service.owner import Owner  # Slow to import, and a client does without it.

                remembered = self.home.remembered_options()
                return Owner(self.home, remembered | dict(self._options), brief=self._brief)


def acquire_for_mount(home: Home) -> None:
    """Wait for a command or an ending mount to let go of the vault. A live mount is an error."""
    deadline = time.monotonic() + _PATIENCE
    patience_with_a_mount = time.monotonic() + 0.5
    while not _acquired(home, deadline):
        if time.monotonic() > patience_with_a_mount and (client := _client(home)):
            try:
                if mountpoint := client.call("mountpoint"):
                    raise RemefsError(f"{home.root} is already mounted at {mountpoint}; use that, or unmount it first")
            except OwnerGone:
                pass
            finally:
                client.close()


def _client(home: Home) -> Client | None:
    try:
        return Client(home.socket)
    except OSError:
        return None


def _acquired(home: Home, deadline: float) -> bool:
    try:
        home.acquire()
    except VaultBusy:
        if time.monotonic() > deadline:
            raise
        time.sleep(0.02)
        return False
    return True
