"""Search a vault whose owner and state are out of reach, as they are from an agent's sandbox."""

import contextlib
import os
import shutil
import tempfile
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

from remefs.errors import OutOfReach, RemefsError
from remefs.layout import DERIVED, LOCAL
from remefs.rpc.connection import Connection
from remefs.vault.access import Caller
from remefs.vault.folder import signature
from remefs.vault.home import Home, remembered_options

_PREFIX = "remefs-visit-"
_ABANDONED = 3600
_COPIES = 3


@contextlib.contextmanager
def visit(home: Home, options: Mapping[str, str], caller: Caller) -> Iterator[Connection]:
    """The vault's owner if it can be had. Otherwise the files are only read, with a copy of the index."""
    with contextlib.ExitStack() as stack:
        try:
            if not home.in_vault and os.access(home.root / LOCAL, os.R_OK) and not home.socket.exists():
                raise OutOfReach  # Its index and its settings are in the vault, and none are in the cache.
            vault = Connection(home, options, brief=True, caller=caller)
        except OutOfReach:
            state = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix=_PREFIX, dir=_scratch(home.root))))
            copy = Home(home.root, state=state)
            _copy_state(home.root, copy)
            settings = remembered_options(home.root / LOCAL) | dict(options) | {"remote": "off"}
            vault = Connection(copy, settings, brief=True, caller=caller)
        with contextlib.closing(vault):
            yield vault


def _scratch(root: Path) -> str:
    """Memory first, where nothing outlasts a kill for long. Never the working folder, which `tempfile` may choose."""
    room = 2 * sum(status.st_size for status in _files(root / DERIVED).values()) + (128 << 20)
    usable = [at for at in ("/dev/shm", os.environ.get("TMPDIR"), "/tmp") if at and os.access(at, os.W_OK)]
    for folder in sorted(usable, key=lambda at: shutil.disk_usage(at).free < room):
        with contextlib.suppress(OSError):
            os.rmdir(tempfile.mkdtemp(dir=folder))  # A sandbox may refuse what the folder's mode allows.
            for old in Path(folder).glob(f"{_PREFIX}*"):
                with contextlib.suppress(OSError):
                    if (status := old.lstat()).st_uid == os.geteuid() and time.time() - status.st_mtime > _ABANDONED:
                        shutil.rmtree(old)
            return folder
    raise RemefsError(
        f"this sandbox lets remefs write nowhere, and a search needs a temporary folder; use remefs's MCP tool"
        f" `retrieve`, or grep the Markdown under {root}"
    )


def _copy_state(root: Path, copy: Home) -> None:
    """A copy that the owner did not write during is what a crash would leave, and the index opens from that."""
    for _ in range(_COPIES):
        before = _files(root / DERIVED)
        with contextlib.suppress(OSError):
            _copy(list(before), root / DERIVED, copy.derived)
            if _signatures(before) == _signatures(_files(root / DERIVED)):
                break
        shutil.rmtree(copy.derived, ignore_errors=True)
    with contextlib.suppress(OSError):
        local = root / LOCAL
        _copy(
            [*local.glob("format"), *local.glob("policy.json"), *local.glob("spaces/*/policy.json")], local, copy.local
        )


def _copy(files: list[Path], source: Path, target: Path) -> None:
    for file in files:
        (there := target / file.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, there)


def _files(folder: Path) -> dict[Path, os.stat_result]:
    found = {}
    for top, _, names in os.walk(folder):
        for name in names:
            with contextlib.suppress(OSError):
                found[Path(top, name)] = os.lstat(Path(top, name))
    return found


def _signatures(files: dict[Path, os.stat_result]) -> dict[Path, str]:
    return {file: signature(status) for file, status in files.items()}
