"""Limited tokens. Each is a file named by the token's hash, so a running server sees a change at once."""

import contextlib
import fcntl
import hashlib
import json
import os
import re
import secrets
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from platformdirs import user_state_path

from remefs.errors import NotAllowed, NotFound, RemefsError
from remefs.layout import is_dot_folder
from remefs.spaces import ROOT, Space
from remefs.vault.access import Access
from remefs.vault.home import make_ignored_folder, write_state

if TYPE_CHECKING:
    from remefs.sync.tenant_directory import TenantDirectory

_LABEL = re.compile(r"\w[\w.@+-]{0,63}")


@dataclass(frozen=True, slots=True)
class Principal:
    label: str
    """Whom history names."""
    access: Access = Access()
    tenant: str | None = None
    """Every vault that is served, if None."""
    with_children: bool = False
    """Whether a token of a space may enter those below it. One of the root always may."""
    may_create: bool = False
    """Whether it may make tenants, and delete them unless it is limited."""

    def access_in(self, space: Space) -> Access:
        own = self.access.space
        if own and space != own and not (self.with_children and own.contains(space)):
            below = " and those below it" if self.with_children else " alone"
            raise NotAllowed(f"this token opens the space {own.name!r}{below}; a name starts at the vault's root")
        return self.access.entered(space)

    def may_open(self, tenant: str) -> bool:
        return self.tenant in (None, tenant)


class TokenStore(ABC):
    """The tokens of one vault, or of one set of tenants. They open nothing else."""

    def __init__(self, served: Path | str) -> None:
        self._served = served

    def principal(self, token: str) -> Principal | None:
        return _parsed(self._read(_file_name(token)))

    def holders(self) -> list[Principal]:
        return sorted(self._all().values(), key=lambda principal: principal.label)

    def add(self, principal: Principal) -> str:
        if not _LABEL.fullmatch(principal.label):
            raise RemefsError(f"{principal.label[:80]!r} is not a label; give up to 64 letters, digits and . @ + - _")
        token = f"remefs_{secrets.token_urlsafe(32)}"
        with self._changing():
            if any(other.label == principal.label for other in self.holders()):
                raise RemefsError(f"there is a token {principal.label!r} already; revoke it, or give another label")
            self._write(_file_name(token), _text(principal))
        return token

    def revoke(self, label: str) -> None:
        if not (names := [name for name, principal in self._all().items() if principal.label == label]):
            raise NotFound(f"{self._served} has no token {label!r}; see `remefs serve token list`")
        with self._changing():
            for name in names:
                self._delete(name)

    def revoke_tenant(self, tenant: str) -> None:
        with self._changing():
            for name, principal in self._all().items():
                if principal.tenant == tenant:
                    self._delete(name)

    def _all(self) -> dict[str, Principal]:
        return {name: principal for name in self._names() if (principal := _parsed(self._read(name)))}

    def _changing(self) -> contextlib.AbstractContextManager[None]:
        return contextlib.nullcontext()

    @abstractmethod
    def _names(self) -> list[str]: ...

    @abstractmethod
    def _read(self, name: str) -> str | None: ...

    @abstractmethod
    def _write(self, name: str, text: str) -> None: ...

    @abstractmethod
    def _delete(self, name: str) -> None: ...


class Tokens(TokenStore):
    """Kept on this machine, for a vault, or with `many` for a folder of vaults."""

    def __init__(self, served: Path, *, many: bool) -> None:
        super().__init__(served)
        name = hashlib.sha256(os.fsencode(served)).hexdigest()[:16]
        self.folder = user_state_path("remefs").resolve() / "tokens" / f"{'vaults' if many else 'vault'}-{name}"
        # Whoever could write a note there could make a token.
        self._exposed = self.folder.is_relative_to(served) and not is_dot_folder(str(self.folder.relative_to(served)))

    def principal(self, token: str) -> Principal | None:
        return None if self._exposed else super().principal(token)

    def add(self, principal: Principal) -> str:
        if self._exposed:
            raise RemefsError(f"tokens would be kept inside {self._served}; set XDG_STATE_HOME to a folder outside it")
        return super().add(principal)

    def _names(self) -> list[str]:
        return [file.name for file in self.folder.glob("*.json")]

    def _read(self, name: str) -> str | None:
        try:
            return (self.folder / name).read_text("utf-8-sig")
        except (OSError, ValueError):
            return None

    def _write(self, name: str, text: str) -> None:
        write_state(self.folder / name, text)

    def _delete(self, name: str) -> None:
        (self.folder / name).unlink(missing_ok=True)

    @contextlib.contextmanager
    def _changing(self) -> Iterator[None]:
        make_ignored_folder(self.folder)
        fd = os.open(self.folder, os.O_RDONLY)
        try:
            fcntl.flock(fd, fcntl.LOCK_EX)
            yield
            os.fsync(fd)  # A power cut must not bring a token back.
        finally:
            os.close(fd)


class BucketTokens(TokenStore):
    """Kept beside the tenants in their bucket, so that they hold on every server."""

    def __init__(self, directory: "TenantDirectory") -> None:
        super().__init__(directory.url)
        self._directory = directory

    def _names(self) -> list[str]:
        return self._directory.names("tokens")

    def _read(self, name: str) -> str | None:
        return self._directory.recent(f"tokens/{name}")

    def _write(self, name: str, text: str) -> None:
        self._directory.write(f"tokens/{name}", text)

    def _delete(self, name: str) -> None:
        self._directory.delete(f"tokens/{name}")


def _file_name(token: str) -> str:
    # 256 random bits need neither salt nor a slow hash.
    return f"{hashlib.sha256(token.encode()).hexdigest()}.json"


def _text(principal: Principal) -> str:
    access = principal.access
    row: dict[str, object] = {"format": 1, "label": principal.label, "tenant": principal.tenant}
    row |= {"folders": access.folders, "write": access.write}
    if principal.may_create:
        row["may_create"] = True
    if access.space:  # A release that reads only format 1 would take it for a token of the whole vault.
        row |= {"format": 2, "space": access.space.ids, "children": principal.with_children}
    return json.dumps(row)


def _parsed(text: str | None) -> Principal | None:
    """A damaged file opens nothing."""
    try:
        row = json.loads(text or "")
        # A later release's token may have limits that this one would ignore.
        if (version := row.get("format", 1)) not in (1, 2):
            return None
        space = Space.named(row["space"]) if version == 2 else ROOT
        access = Access(space=space).narrowed(row["folders"], write=row["write"] is True)
        children, create = row.get("children") is True, row.get("may_create") is True
        return Principal(str(row["label"]), access, row["tenant"], with_children=children, may_create=create)
    except (ValueError, LookupError, TypeError, AttributeError, RemefsError):
        return None
