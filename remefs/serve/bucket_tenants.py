"""Tenants that live in a bucket. Each server is an ordinary replica of each, so it needs no lease."""

import contextlib
import logging
import secrets
import threading
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from remefs.client.transports import LocalTransport
from remefs.config.settings import load_settings
from remefs.errors import Conflict, NotFound, RemefsError, Unreachable
from remefs.rpc.connection import Connection
from remefs.serve.answers import Refused
from remefs.serve.night import Night
from remefs.serve.tenant_cache import TenantCache
from remefs.serve.tenants import Tenants, checked_name, is_name, no_vault
from remefs.sync.succession import set_lineage
from remefs.sync.tenant_directory import TenantDirectory
from remefs.vault.home import Home

_log = logging.getLogger(__name__)


@dataclass
class _Rounds:
    """Callers that wait together share one round, which starts after they all came."""

    _turn: threading.Lock = field(default_factory=threading.Lock)
    _started: int = 0
    _succeeded: bool = False

    def run(self, name: str, work: Callable[[], None]) -> bool:
        before = self._started
        with self._turn:
            if self._started == before:
                self._started, self._succeeded = before + 1, False
                try:
                    work()
                    self._succeeded = True
                except RemefsError as error:
                    _log.warning("%s: %s", name, error)
            return self._succeeded


class BucketTenants(Tenants):
    """A call sees all that any server acknowledged before it, and a write is acknowledged once it is in the bucket.

    Slots and copies go by a key, `NAME/ID`, so that a name that is used again never gets the old tenant's copy.
    """

    def __init__(
        self,
        directory: TenantDirectory,
        settings: Mapping[str, str],
        *,
        cache: Path,
        cache_size: int,
        most_open: int,
        idle: float,
    ) -> None:
        self._directory = directory
        self._cache = TenantCache(cache, directory.url, cache_size)
        self._lineage = secrets.token_hex(16)
        self._rounds: dict[str, tuple[_Rounds, _Rounds]] = {}
        super().__init__(self._cache.root, settings, most_open=most_open, idle=idle)
        self.night = Night(directory, load_settings(self._root, self._options), self._dream, self.tidy)

    def names(self) -> list[str]:
        return list(filter(is_name, self._directory.names("tenants")))

    def require(self, name: str) -> None:
        self._key(name)

    def create(self, name: str) -> bool:
        if self._directory.read(marker := f"tenants/{checked_name(name)}") is not None:
            return False
        if self._directory.read(f"deleting/{name}") is not None:
            raise Conflict(f"the tenant {name!r} is being deleted; if that was cut short, delete it again")
        self._directory.write(marker, secrets.token_hex(16))
        return True

    def delete(self, name: str, revoke: Callable[[], None]) -> None:
        directory, marker, unfinished = self._directory, f"tenants/{name}", f"deleting/{name}"
        if not is_name(name) or not (id := directory.read(marker) or directory.read(unfinished)):
            raise no_vault(name)
        directory.write(unfinished, id)
        revoke()
        directory.delete(marker)
        directory.wait_for_every_server()
        self._drop(f"{name}/{id}")
        directory.empty(name)
        for mark in directory.names(f"due/{name}"):
            directory.delete(f"due/{name}/{mark}")
        directory.delete(unfinished)

    @contextlib.contextmanager
    def transport(self, name: str, *, writes: bool = False, current: bool = True) -> Iterator[LocalTransport]:
        with self._held(key := self._key(name)) as transport:
            pulls, pushes = self._rounds[key]
            wanted = current or not self._cache.is_fetched(key)
            pulled = wanted and pulls.run(name, lambda: self._sync(key, transport))
            if not pulled and (writes or not self._cache.is_fetched(key)):
                raise Refused(503, "the server cannot sync this vault with its bucket, and did nothing; try again")
            if self._key(name) != key:  # It was deleted while this call waited.
                raise no_vault(name)
            yield transport
            if writes and not pushes.run(name, lambda: self._send(key, transport)):
                raise Refused(503, "the bucket did not take this write. It may still arrive; look before you repeat it")

    def tidy(self) -> None:
        """Drop the copies of deleted tenants, and send what other closed copies still hold."""
        keys = self._cache.keys()  # Before the listing, which then has every one of them that still exists.
        names = set(self.names()) if keys else set()
        for key in keys:
            try:
                if _name_in(key) not in names:
                    self._drop(key)
                elif key in self._cache.unsent:
                    self._send_what_is_left(key)
            except Unreachable:
                raise
            except RemefsError as error:
                _log.warning("the copy of %s was left as it is: %s", _name_in(key), error)

    def close(self) -> None:
        self.night.stop()
        super().close()
        self.night.close()
        self._cache.close()

    def _key(self, name: str) -> str:
        if not is_name(name) or (id := self._directory.recent(f"tenants/{name}")) is None:
            raise no_vault(name)
        return f"{name}/{id}"

    def _open(self, key: str) -> LocalTransport:
        options = {"dreamer": "any"} | self._options | {"remote": f"{self._directory.url}/{_name_in(key)}"}
        home = Home(self._cache.take(key))
        try:
            set_lineage(home, self._lineage)
            transport = self._through(Connection(home, options, brief=False))
        except BaseException:
            self._cache.give_back(key, sent=False)
            raise
        self._rounds[key] = _Rounds(), _Rounds()
        return transport

    def _shut(self, key: str, transport: LocalTransport) -> None:
        sent, owned = False, transport.connection.owns
        try:
            transport.close()
            sent = owned and not transport.connection.home.take_last_words()
        finally:
            self._cache.give_back(key, sent=sent)
            del self._rounds[key]

    def _sync(self, key: str, transport: LocalTransport) -> None:
        """Raises unless all that was written before is now in the bucket, and all that was there is here."""
        call = transport.connection.call
        try:
            call("sync", full=False)
        except RemefsError:  # It also raises for a mere warning.
            state = call("status")["sync"]
            if state["held_deletes"] and state["unsent"] and not state["error"]:
                call("sync", full=False, deletes="allow")  # A caller asked for each of them, and history keeps them.
            elif state["error"] or state["unsent"]:
                raise
        self._cache.note_fetched(key)

    def _send(self, key: str, transport: LocalTransport) -> None:
        self._sync(key, transport)
        self.night.mark(_name_in(key))

    def _dream(self, name: str) -> None:
        try:
            key = self._key(name)
        except NotFound:  # It has been removed since.
            return
        with self._held(key) as transport:
            self._sync(key, transport)
            if load_settings(self._cache.vault(key), self._options).dream != "off":
                # The last two raise if `compact` had to leave something, as when a model is down.
                for operation in ("compact", "capture", "dream"):
                    transport.connection.call(operation)
                self._sync(key, transport)

    def _send_what_is_left(self, key: str) -> None:
        if self._key(_name_in(key)) != key:
            self._drop(key)
            return
        with self._held(key) as transport:
            self._send(key, transport)

    def _drop(self, key: str) -> None:
        with self._closed(key):
            self._cache.drop(key)


def _name_in(key: str) -> str:
    return key.partition("/")[0]
