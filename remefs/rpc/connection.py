"""Reach a vault: as a client of its owner, or as the owner when there is none."""

import contextlib
import errno
import threading
import time
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from remefs.errors import OutOfReach, RemefsError, VaultBusy
from remefs.rpc.wire import OWN, Client, OwnerGone
from remefs.vault.access import Caller
from remefs.vault.home import Home
from remefs.vault.watchdog import start_watchdog

if TYPE_CHECKING:
    from remefs.rpc.owner import Owner

_PATIENCE = 60.0
_HEAD_START = 3.0
"""For the mount that this process has made way for."""


class Connection:
    """For any number of threads. If the owner ends, the next call finds the new one or takes its place.

    An owner that is not `brief` makes way for a mount, and goes on as its client.
    """

    def __init__(self, home: Home, options: Mapping[str, str], *, brief: bool, caller: Caller = OWN) -> None:
        self._default_caller = caller
        self.home = home
        self.space = caller.access.space
        self._options = options
        self._brief = brief
        self._state = threading.Condition()
        self._owner: Owner | None = None
        self._spare: list[Client] = []
        self._in_hand = 0
        self._leaving = self._closed = False
        self._not_before = 0.0
        with self._line():
            pass

    @property
    def owns(self) -> bool:
        return self._owner is not None

    @property
    def unasked_for(self) -> float:
        """Seconds since another process last came to this owner."""
        return time.monotonic() - owner.last_visit if (owner := self._owner) else 0.0

    def call(self, method: str, /, **arguments: Any) -> Any:
        with contextlib.suppress(OwnerGone):
            return self.change(method, **arguments)
        return self.change(method, **arguments)

    def change(self, method: str, caller: Caller | None = None, /, **arguments: Any) -> Any:
        """Like `call`, but never repeated once an owner has read it, since that may have done it before it ended."""
        deadline = time.monotonic() + _PATIENCE
        while True:
            try:
                with self._line() as line:
                    return line.call(method, caller or self._default_caller, **arguments)
            except OwnerGone as error:
                # A Unix socket breaks or resets only if the other end closed with the request unread.
                unread = isinstance(error.__context__, BrokenPipeError | ConnectionResetError)
                if not unread or time.monotonic() > deadline:
                    raise

    def close(self) -> None:
        self._closed = True
        self._let_go()

    def _let_go(self) -> None:
        with self._state:
            self._state.wait_for(lambda: not self._leaving)  # A mount asks again and again.
            self._leaving = True
            try:
                if self._owner:
                    self._owner.app.dream_scheduler.stop()
                    self._state.wait_for(lambda: not self._in_hand)
                if owner := self._owner:
                    self._owner = None
                    owner.close()
            finally:
                self._drop_spare()
                self._leaving, self._not_before = False, time.monotonic() + _HEAD_START
                self._state.notify_all()

    @contextlib.contextmanager
    def _line(self) -> Iterator["Owner | Client"]:
        with self._state:
            self._state.wait_for(lambda: not self._leaving)
            self._refuse_if_closed()
            line = self._owner or (self._spare.pop() if self._spare else self._reach())
            self._in_hand += 1
        sound = False
        try:
            yield line
            sound = True
        except RemefsError as error:
            sound = not isinstance(error, OwnerGone)
            raise
        finally:
            with self._state:
                self._in_hand -= 1
                if isinstance(line, Client):
                    self._spare.append(line)
                    if not sound or self._closed:  # After an interrupt, its answer is still on the way.
                        self._drop_spare()
                self._state.notify_all()

    def _refuse_if_closed(self) -> None:
        if self._closed:
            raise RemefsError(f"{self.home.root} has been closed; open it again")

    def _drop_spare(self) -> None:
        while self._spare:
            self._spare.pop().close()

    def _reach(self) -> "Owner | Client":
        deadline = time.monotonic() + _PATIENCE
        while True:
            self._refuse_if_closed()
            denied = False
            try:
                return Client(self.home.socket)
            except OSError as error:
                denied = error.errno == errno.EPERM
            if time.monotonic() < self._not_before:
                time.sleep(0.02)
            elif _acquired(self.home, deadline, denied=denied):
                from remefs.rpc.owner import Owner  # Slow to import, and a client does without it.

                self._owner = Owner(self.home, self.home.remembered_options() | dict(self._options), brief=self._brief)
                if not self._brief:
                    self._owner.make_way = lambda: threading.Thread(target=self._let_go, name="leaving").start()
                return self._owner


def acquire_for_mount(home: Home) -> None:
    """Wait for a command or an ending mount to let go, and ask any other owner to. A live mount is an error.

    Should this process be killed, its watchdog sees to it that the vault comes free.
    """
    deadline = time.monotonic() + _PATIENCE
    patience_with_a_mount = time.monotonic() + 0.5
    while not _acquired(home, deadline):
        if time.monotonic() > patience_with_a_mount and (client := _client(home)):
            try:
                if mountpoint := client.call("mountpoint"):
                    raise RemefsError(f"{home.root} is already mounted at {mountpoint}; use that, or unmount it first")
                client.call("make_way")
                patience_with_a_mount = time.monotonic() + 0.5
            except OwnerGone:
                pass
            finally:
                client.close()
    start_watchdog(home.root)


def _client(home: Home) -> Client | None:
    try:
        return Client(home.socket)
    except OSError:
        return None


def _acquired(home: Home, deadline: float, *, denied: bool = False) -> bool:
    """If sockets are `denied` to this process, there is no use in waiting for an owner to listen."""
    try:
        home.acquire()
    except VaultBusy:
        if denied:
            raise OutOfReach(
                f"another remefs process has {home.root} open, and this sandbox denies its socket;"
                " only `remefs search` works here, so use remefs's MCP tools, or run this outside the sandbox"
            ) from None
        if time.monotonic() > deadline:
            raise
        time.sleep(0.02)
        return False
    return True
