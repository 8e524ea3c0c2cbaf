"""Dreams for the tenants of a bucket, open or closed, shared out among the servers that are alive."""

import contextlib
import hashlib
import logging
import re
import secrets
import time
from collections.abc import Callable

from remefs.config.schedule import Schedule
from remefs.config.settings import Settings
from remefs.errors import RemefsError, Unreachable
from remefs.sync.tenant_directory import TenantDirectory
from remefs.worker import Worker

_log = logging.getLogger(__name__)
_LOOK_EVERY, _SILENT_FOR, _RETRY_AFTER = 60.0, 180.0, 3600.0
_MARK = re.compile(r"([^/]+)/([0-9]{1,11})-\w+")


class Night:
    """A mark `due/NAME/TIME-RANDOM` stays until a dream has followed it, so a night that was missed is made up."""

    def __init__(
        self, directory: TenantDirectory, settings: Settings, dream: Callable[[str], None], tidy: Callable[[], None]
    ) -> None:
        """`tidy` is called before each look for tenants that are due."""
        self._directory, self._dream, self._tidy = directory, dream, tidy
        self._schedule = Schedule(settings.dream, settings.quiet_hours, settings.zone)
        self._id = secrets.token_hex(8)
        self._marks: dict[str, str] = {}
        self._retry_at: dict[str, float] = {}
        self._heart, self._dreamer = Worker("heartbeat", self._beat), Worker("night", self._step)

    def start(self) -> None:
        self._heart.start()
        self._dreamer.start()

    def stop(self) -> None:
        """Start no further dream."""
        self._heart.stop(patience=0)
        self._dreamer.stop(patience=0)

    def close(self) -> None:
        self._heart.stop(patience=5)
        self._dreamer.stop(patience=5)
        with contextlib.suppress(Unreachable):
            self._directory.delete(f"servers/{self._id}")

    def mark(self, name: str) -> None:
        """For after a write is in the bucket. The mark is a new one, since a dream may be about to delete the last."""
        mark = f"due/{name}/{int(time.time())}-{secrets.token_hex(8)}"
        self._directory.write(mark, "due\n")
        last, self._marks[name] = self._marks.get(name), mark
        if last:
            with contextlib.suppress(Unreachable):
                self._directory.delete(last)

    def dream_what_is_due(self, now: float) -> None:
        marks: dict[str, list[str]] = {}
        due = set()
        for found in filter(None, map(_MARK.fullmatch, self._directory.names("due"))):
            marks.setdefault(found[1], []).append(f"due/{found[0]}")
            if (self._schedule.due(int(found[2]), now) or float("inf")) <= now:
                due.add(found[1])
        servers = self._servers() if due else set()
        for name in sorted(due):
            if self._dreamer.stopping:
                return
            if _chosen(name, servers) == self._id and self._retry_at.get(name, 0) <= now:
                try:
                    self._dream(name)
                except RemefsError as error:
                    _log.warning("%s was not dreamt: %s", name, error)
                    self._retry_at[name] = now + _RETRY_AFTER
                    continue
                for mark in marks[name]:
                    self._directory.delete(mark)

    def _servers(self) -> set[str]:
        alive = {self._id}
        for id in self._directory.names("servers"):
            beat = self._directory.read(f"servers/{id}") or ""
            if beat.isdecimal() and abs(time.time() - int(beat)) < _SILENT_FOR:
                alive.add(id)
            else:
                self._directory.delete(f"servers/{id}")
        return alive

    def _beat(self) -> float:
        with contextlib.suppress(Unreachable):
            self._directory.write(f"servers/{self._id}", str(int(time.time())))
        return _LOOK_EVERY

    def _step(self) -> float:
        try:
            self._tidy()
            self.dream_what_is_due(time.time())
        except Unreachable as error:
            _log.warning("cannot look for tenants to dream: %s", error)
        return _LOOK_EVERY


def _chosen(name: str, servers: set[str]) -> str:
    """Rendezvous hashing: a server that comes or goes moves only its own share."""
    return max(servers, key=lambda id: hashlib.sha256(f"{id}/{name}".encode()).digest())
