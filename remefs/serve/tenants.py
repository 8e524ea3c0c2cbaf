"""The vaults that a server holds: one, or each subfolder of a folder."""

import contextlib
import logging
import os
import re
import shutil
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from remefs.client.transports import LocalTransport
from remefs.config.folders import split_folders
from remefs.config.settings import load_settings
from remefs.errors import Conflict, NotFound, RemefsError, VaultBusy, cause
from remefs.layout import LOCAL, STATE
from remefs.rpc.connection import Connection
from remefs.serve.answers import Refused
from remefs.vault.access import Access
from remefs.vault.changes import this_process
from remefs.vault.home import Home
from remefs.vault.mounts import mounts
from remefs.worker import Worker

_log = logging.getLogger(__name__)
_NAME = re.compile(r"\w[\w.@+-]{0,63}")
_PATIENCE = 30.0


class Vaults(Protocol):
    """The only vault of a server has the name ``."""

    @property
    def open_count(self) -> int: ...

    def names(self) -> list[str]: ...

    def require(self, name: str) -> None:
        """Raises `NotFound` unless it is served."""

    def create(self, name: str) -> bool:
        """Returns whether it is new."""

    def delete(self, name: str, revoke: Callable[[], None]) -> None:
        """`revoke` ends the tenant's tokens, and is called before the name is free again."""

    def transport(
        self, name: str, *, writes: bool = False, current: bool = True
    ) -> contextlib.AbstractContextManager[LocalTransport]:
        """It stays open until the block ends, and what the block `writes` is safe by then. This may block.

        Unless it is `current`, it may lack what other servers have acknowledged.
        """

    def close(self) -> None: ...


def no_vault(name: str) -> NotFound:
    """The same whether it is absent or someone else's."""
    if not name:
        return NotFound("this server holds many vaults; call /vaults/NAME/v1/OPERATION")
    return NotFound(f"there is no vault {name[:80]!r} that this token may open")


def is_name(name: str) -> bool:
    return bool(_NAME.fullmatch(name))


def checked_name(name: str) -> str:
    if not is_name(name):
        raise RemefsError(
            f"{name[:80]!r} cannot name a tenant; give up to 64 letters, digits and . @ + - _, with no . @ + - first"
        )
    return name


def is_tenant(root: Path, name: str) -> bool:
    """A symlink, at the folder or on the way to its owner's socket, would lead to another vault."""
    if not is_name(name):
        return False
    folder = root / name
    ways = (folder, folder / STATE, folder / LOCAL, folder / LOCAL / "socket")
    return os.path.isdir(folder) and not any(map(os.path.islink, ways))


@dataclass(frozen=True)
class OneVault:
    only: LocalTransport
    open_count: int = 1

    def names(self) -> list[str]:
        return []

    def require(self, name: str) -> None:
        if name:
            raise NotFound("this server holds one vault; call /v1/OPERATION")

    def create(self, name: str) -> bool:
        raise NotFound("this server holds one vault; start it with --vaults to have tenants")

    def delete(self, name: str, revoke: Callable[[], None]) -> None:
        raise NotFound("this server holds one vault; start it with --vaults to have tenants")

    def transport(
        self, name: str, *, writes: bool = False, current: bool = True
    ) -> contextlib.AbstractContextManager[LocalTransport]:
        return contextlib.nullcontext(self.only)

    def close(self) -> None:
        self.only.close()


@dataclass
class _Slot:
    opening: threading.Lock = field(default_factory=threading.Lock)
    transport: LocalTransport | None = None
    calls: int = 0
    used: float = 0.0
    closing: bool = False

    @property
    def busy(self) -> bool:
        return bool(self.calls or self.closing)


class Tenants:
    """Opens a tenant's vault for a call, and closes it when it has been idle or its place is needed."""

    def __init__(self, root: Path, settings: Mapping[str, str], *, most_open: int, idle: float) -> None:
        if shared := settings.keys() & {"remote", "workdir"}:
            raise RemefsError(f"{min(shared)} cannot be set with --vaults, since all tenants would share it")
        load_settings(root, settings)  # A slip is told now, and not to each tenant.
        self._root, self._most_open, self._idle = root, most_open, idle
        self._options = {key: value for key, value in settings.items() if key != "only"}
        self._access = Access().narrowed(split_folders(settings["only"]) if "only" in settings else ())
        self._slots: dict[str, _Slot] = {}
        self._state = threading.Condition()
        self._sweeper = Worker("tenants", self._sweep)
        self._sweeper.start()

    @property
    def open_count(self) -> int:
        return len(self._slots)

    def names(self) -> list[str]:
        return sorted(name for name in os.listdir(self._root) if is_tenant(self._root, name))

    def require(self, name: str) -> None:
        if not is_tenant(self._root, name):
            raise no_vault(name)

    def create(self, name: str) -> bool:
        try:
            (self._root / checked_name(name)).mkdir()
        except FileExistsError:
            if not is_tenant(self._root, name):
                raise Conflict(f"the name {name!r} is taken by something that is not a vault") from None
            return False
        except OSError as error:
            raise RemefsError(f"cannot make the tenant {name!r}: {error.strerror}") from None
        return True

    def delete(self, name: str, revoke: Callable[[], None]) -> None:
        with self._closed(name):
            self.require(name)
            home = Home(self._root / name)
            try:
                home.acquire()
            except VaultBusy:
                raise Conflict(f"{name!r} is mounted, or open in another program; end that first") from None
            home.release()
            try:
                revoke()
                # In one step, to a name that no tenant can have, so that half a vault is never served.
                home.root.rename(trash := tempfile.mkdtemp(prefix=".deleted-", dir=self._root))
                shutil.rmtree(trash)
            except OSError as error:
                raise RemefsError(f"cannot delete all of the tenant {name!r}: {cause(error)}") from None

    def transport(
        self, name: str, *, writes: bool = False, current: bool = True
    ) -> contextlib.AbstractContextManager[LocalTransport]:
        self.require(name)
        return self._held(name)

    @contextlib.contextmanager
    def _held(self, name: str) -> Iterator[LocalTransport]:
        slot = self._claim(name)
        try:
            with slot.opening:
                slot.transport = slot.transport or self._open(name)
            yield slot.transport
        finally:
            with self._state:
                slot.calls -= 1
                slot.used = time.monotonic()
                if not slot.calls and not slot.transport:
                    del self._slots[name]
                self._state.notify_all()

    @contextlib.contextmanager
    def _closed(self, name: str) -> Iterator[None]:
        """Waits for the vault's calls to end and closes it. Further calls wait for the end of the block."""
        with self._state:
            if not self._state.wait_for(lambda: not (name in self._slots and self._slots[name].busy), _PATIENCE):
                raise Conflict("this vault is still answering calls; stop them, and try again")
            slot = self._slots.setdefault(name, _Slot())
            slot.closing = True
        try:
            if slot.transport:
                self._shut(name, slot.transport)
            yield
        finally:
            with self._state:
                del self._slots[name]
                self._state.notify_all()

    def close(self) -> None:
        self._sweeper.stop()
        for name, slot in list(self._slots.items()):
            with slot.opening:
                with self._state:
                    closing, slot.closing = slot.closing, True
                if slot.transport and not closing:
                    self._shut(name, slot.transport)

    def _open(self, name: str) -> LocalTransport:
        self.require(name)  # It may have been deleted while this call waited.
        # Not `find_home`, which would take a vault further up for this one.
        folder = self._root / name
        home = Home(folder, read_only=any(mount.read_only for mount in mounts() if mount.source == folder))
        return self._through(Connection(home, self._options, brief=False))

    def _through(self, connection: Connection) -> LocalTransport:
        return LocalTransport(connection, this_process("serve"), self._access)

    def _shut(self, name: str, transport: LocalTransport) -> None:
        transport.close()

    def _claim(self, name: str) -> _Slot:
        deadline = time.monotonic() + _PATIENCE
        while True:
            with self._state:
                if self._sweeper.stopping or time.monotonic() > deadline:
                    raise Refused(503, "the server has no room to open this vault now; try again")
                if name not in self._slots and len(self._slots) < self._most_open:
                    self._slots[name] = _Slot()
                if (slot := self._slots.get(name)) and not slot.closing:
                    slot.calls += 1
                    return slot
                if slot or not (leaving := self._take_idle(time.monotonic())):
                    self._state.wait(1)
                    continue
            self._close(leaving)

    def _take_idle(self, since: float) -> str | None:
        """The vault that has been idle longest, which no call can claim from now on."""
        with self._state:
            idle = [(s.used, name) for name, s in self._slots.items() if not s.busy and s.used <= since]
            if not idle:
                return None
            self._slots[name := min(idle)[1]].closing = True
            return name

    def _close(self, name: str) -> None:
        try:
            if transport := self._slots[name].transport:
                self._shut(name, transport)
        except (RemefsError, OSError) as error:  # The caller who needs its place is another tenant.
            _log.warning("%s did not close cleanly: %s", name, error)
        finally:
            with self._state:
                del self._slots[name]
                self._state.notify_all()

    def _sweep(self) -> float:
        while name := self._take_idle(time.monotonic() - self._idle):
            self._close(name)
        return min(max(self._idle / 4, 0.05), 10)
