"""Limited tokens. Each is a file named by the token's hash, so a running server sees a change at once."""

import contextlib
import fcntl
import hashlib
import json
import os
import re
import secrets
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_state_path

from remefs.errors import NotFound, RemefsError
from remefs.layout import is_dot_folder
from remefs.vault.access import Access
from remefs.vault.home import make_ignored_folder, write_state

_LABEL = re.compile(r"\w[\w.@+-]{0,63}")


@dataclass(frozen=True, slots=True)
class Principal:
    label: str
    """Whom history names."""
    access: Access = Access()
    tenant: str | None = None
    """Every vault that is served, if None."""

    def may_open(self, tenant: str) -> bool:
        return self.tenant in (None, tenant)


class Tokens:
    """The tokens of one vault, or with `many` of one folder of vaults. They open nothing else."""

    def __init__(self, served: Path, *, many: bool) -> None:
        self._served = served
        name = hashlib.sha256(os.fsencode(served)).hexdigest()[:16]
        self.folder = user_state_path("remefs").resolve() / "tokens" / f"{'vaults' if many else 'vault'}-{name}"
        # Whoever could write a note there could make a token.
        self._exposed = self.folder.is_relative_to(served) and not is_dot_folder(str(self.folder.relative_to(served)))

    def principal(self, token: str) -> Principal | None:
        return None if self._exposed else _read(self._file(token))

    def holders(self) -> list[Principal]:
        return sorted(filter(None, map(_read, self.folder.glob("*.json"))), key=lambda principal: principal.label)

    def add(self, principal: Principal) -> str:
        if not _LABEL.fullmatch(principal.label):
            raise RemefsError(f"{principal.label[:80]!r} is not a label; give up to 64 letters, digits and . @ + - _")
        if self._exposed:
            raise RemefsError(f"tokens would be kept inside {self._served}; set XDG_STATE_HOME to a folder outside it")
        token = f"remefs_{secrets.token_urlsafe(32)}"
        row = {"format": 1, "label": principal.label, "tenant": principal.tenant, "folders": principal.access.folders}
        with self._locked():
            if any(other.label == principal.label for other in self.holders()):
                raise RemefsError(f"there is a token {principal.label!r} already; revoke it, or give another label")
            write_state(self._file(token), json.dumps(row | {"write": principal.access.write}))
        return token

    def revoke(self, label: str) -> None:
        files = [file for file in self.folder.glob("*.json") if (principal := _read(file)) and principal.label == label]
        if not files:
            raise NotFound(f"{self._served} has no token {label!r}; see `remefs serve token list`")
        with self._locked() as folder:
            for file in files:
                file.unlink(missing_ok=True)
            os.fsync(folder)  # A power cut must not bring it back.

    def _file(self, token: str) -> Path:
        # 256 random bits need neither salt nor a slow hash.
        return self.folder / f"{hashlib.sha256(token.encode()).hexdigest()}.json"

    @contextlib.contextmanager
    def _locked(self) -> Iterator[int]:
        make_ignored_folder(self.folder)
        fd = os.open(self.folder, os.O_RDONLY)
        try:
            fcntl.flock(fd, fcntl.LOCK_EX)
            yield fd
        finally:
            os.close(fd)


def _read(file: Path) -> Principal | None:
    """A damaged file opens nothing."""
    try:
        row = json.loads(file.read_bytes())
        if row.get("format", 1) != 1:  # A later release's token may have limits that this one would ignore.
            return None
        return Principal(
            str(row["label"]), Access().narrowed(row["folders"], write=row["write"] is True), row["tenant"]
        )
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RemefsError):
        return None
