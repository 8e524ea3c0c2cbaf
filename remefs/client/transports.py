"""The way to a vault's operations: through its owner on this machine, or through `remefs serve`."""

import atexit
import contextlib
import http.client
import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlencode, urlsplit

from remefs.config.folders import split_folders
from remefs.errors import RemefsError, cause, of_kind
from remefs.rpc.connection import Connection
from remefs.rpc.locate import is_bucket, locate
from remefs.spaces import ROOT, Space
from remefs.vault.access import Access, Caller
from remefs.vault.changes import Author, this_process
from remefs.vault.mounts import absolute

_LONGEST_CALL = 3600.0
"""A dream with a slow model."""


@dataclass(frozen=True)
class LocalTransport:
    connection: Connection
    by: Author
    """Whom history names."""
    access: Access = Access()
    pid: int = field(default_factory=os.getpid)
    """A forked child shares the sockets and databases, and has none of the threads."""

    def call(self, operation: str, /, **arguments: Any) -> Any:
        if self.pid != os.getpid():
            raise RemefsError(f"{self.connection.home.root} was opened before a fork; open it again in this process")
        try:
            given = json.loads(json.dumps(arguments))  # As any other process would get them.
        except (TypeError, ValueError, RecursionError) as error:
            raise RemefsError(f"{operation} takes only what JSON can hold: {cause(error)}") from None
        return self.connection.change(operation, Caller(self.by, self.access, is_program=True), **given)

    def entered(self, space: Space) -> "LocalTransport":
        return replace(self, access=self.access.entered(space))

    def limited(self, folders: Iterable[str] = (), *, write: bool = True) -> "LocalTransport":
        return replace(self, access=self.access.narrowed(folders, write=write))

    def close(self) -> None:
        atexit.unregister(self.close)
        if self.pid == os.getpid():
            self.connection.close()


@dataclass(frozen=True)
class HttpTransport:
    url: str
    token: str = field(repr=False)
    access: Access = Access()

    def call(self, operation: str, /, **arguments: Any) -> Any:
        limits = [("folder", name) for name in self.access.folders] + [("write", "false")] * (not self.access.write)
        limits += [("id", id) for id in self.access.space.ids or self.access.space.segments]
        try:
            url, body = urlsplit(self.url), json.dumps(arguments).encode()
            # http.client follows no redirect and uses no proxy, so the token goes only where it was meant to.
            kind = http.client.HTTPSConnection if url.scheme == "https" else http.client.HTTPConnection
            with contextlib.closing(kind(url.hostname or "", url.port, timeout=10)) as connection:
                connection.connect()
                connection.sock.settimeout(_LONGEST_CALL)
                headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
                connection.request("POST", f"{url.path.rstrip('/')}/v1/{operation}?{urlencode(limits)}", body, headers)
                response = connection.getresponse()
                answer = json.loads(response.read())
        except json.JSONDecodeError:
            raise RemefsError(f"{self.url} answered {response.status}, and not as `remefs serve` does") from None
        except (OSError, TypeError, ValueError, http.client.HTTPException) as error:
            raise RemefsError(f"cannot call {self.url}: {cause(error)}") from None
        if response.status != 200:
            problem = answer if isinstance(answer, dict) else {}
            raise of_kind(problem.get("kind", ""), problem.get("error", f"{self.url} answered {response.status}"))
        return answer

    def entered(self, space: Space) -> "HttpTransport":
        return replace(self, access=self.access.entered(space))

    def limited(self, folders: Iterable[str] = (), *, write: bool = True) -> "HttpTransport":
        return replace(self, access=self.access.narrowed(folders, write=write))

    def close(self) -> None:
        pass


Transport = LocalTransport | HttpTransport
"""Either calls the public operations, from any number of threads, and raises `RemefsError` or one of its kinds."""


def open_transport(
    source: str, settings: Mapping[str, str], program: str, token: str | None = None, space: Space = ROOT
) -> Transport:
    """`source` is a folder, a mountpoint, `s3://BUCKET/PREFIX` or a URL. History names `program`."""
    if not source.lower().startswith(("http://", "https://")):
        return open_local_transport(source, settings, program, space)
    # `remefs serve` prints its address with the token, which must stay out of error messages.
    source, _, printed = source.partition("#token=")
    token = (token or unquote(printed) or os.environ.get("REMEFS_TOKEN", "")).strip()
    if not (token and token.isascii() and token.isprintable()):
        raise RemefsError(f"{source} needs a token; give token=, or set REMEFS_TOKEN")
    if other := settings.keys() - {"only"}:
        raise RemefsError(f"{min(other)} cannot be set for {source}; the server's vault has its own settings")
    transport = HttpTransport(source, token).entered(space)
    own = transport.limited(_shown(settings)).call("status")["access"].get("space")
    if own and not space:  # The token's. Ids that are added later must count from there, and not from the root.
        transport = transport.entered(Space.named(own))
    return transport.limited(_shown(settings))


def open_local_transport(source: str, settings: Mapping[str, str], program: str, space: Space = ROOT) -> LocalTransport:
    """A folder is made if it is missing. Settings count only if no other process has the vault open."""
    options = {key: value for key, value in settings.items() if key not in ("only", "workdir")}
    if not source:
        raise RemefsError("name a vault: a folder, s3://BUCKET/PREFIX or a URL")
    try:
        if not is_bucket(source):
            absolute(source).mkdir(parents=True, exist_ok=True)
        home = locate(source, options, settings.get("workdir"), may_be_new=True)
    except OSError as error:
        raise RemefsError(f"cannot use {source} as a vault: {cause(error)}") from None
    access = Access(space=space).narrowed(_shown(settings, home.root))
    transport = LocalTransport(Connection(home, options, brief=False), this_process(program), access)
    atexit.register(transport.close)
    try:
        if "remote" in options:
            transport.connection.call("join")
    except BaseException:
        transport.close()
        raise
    return transport


def _shown(settings: Mapping[str, str], root: Path | None = None) -> list[str]:
    """`only` limits this caller, whoever owns the vault."""
    return split_folders(settings["only"], root) if "only" in settings else []
