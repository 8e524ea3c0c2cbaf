"""A scratch copy of a vault, on which a candidate can be tried without touching the real one."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from remefs.app.wiring import App
from remefs.errors import RemefsError
from remefs.experience import taste_store
from remefs.experience.cases import Case
from remefs.layout import DERIVED, holds_kept, is_kept
from remefs.rpc.connection import Connection
from remefs.search.policy import Policy
from remefs.vault.folder import ABSENT, Folder
from remefs.vault.home import Home

_QUIET = {"remote": "off", "dream": "off", "capture": "manual", "experience": "off"}


class Sandbox:
    """An open scratch copy."""

    def __init__(self, app: App) -> None:
        self.app = app

    def ask(self, case: Case, policy: Policy, *options: tuple[str, str]) -> str:
        """`options` replace the case's own of the same names."""
        own = [option for option in case.options if option[0] not in dict(options)]
        reply = self.app.engine.search(case.question, (*own, *options), [], explain=False, policy=policy)
        return "" if reply.error else reply.markdown()

    def settle(self) -> None:
        self.app.vault.watcher.drain()
        if not self.app.engine.wait_idle(None):
            raise RemefsError(self.app.engine.progress().error)


@contextlib.contextmanager
def open_sandbox(
    root: Path,
    options: Mapping[str, str],
    *,
    owner: Connection | None = None,
    wanted: Callable[[str], bool] = lambda path: True,
) -> Iterator[Sandbox]:
    """Copy the `wanted` files under `root`, and open and index them. Their `owner` lends its vectors."""
    with scratch_copy(root, wanted) as scratch:
        if owner:
            (scratch / DERIVED).mkdir(parents=True)
            owner.call("lend_vectors", file=str(scratch / DERIVED / "catalog.db"))
        (home := Home(scratch)).acquire()
        if owner and (taste := owner.home.local / taste_store.FILE).exists():
            shutil.copy(taste, home.local)  # Or a redo would make the unwanted claims again.
        settings = (owner.home.remembered_options() if owner else {}) | dict(options) | _QUIET
        with contextlib.closing(App(home, settings)) as app:
            (sandbox := Sandbox(app)).settle()
            yield sandbox


@contextlib.contextmanager
def scratch_copy(root: Path, wanted: Callable[[str], bool] = lambda path: True) -> Iterator[Path]:
    """A temporary folder with those of the files under `root` that have a history and are `wanted`."""
    with tempfile.TemporaryDirectory(prefix="remefs-replay-") as name:
        scratch = Path(name).resolve()
        with contextlib.closing(Folder(root)) as folder:
            for path, status in folder.walk("", holds_kept):
                if is_kept(path) and wanted(path):
                    _copy(folder, path, scratch / path, status.st_mtime_ns)
        yield scratch


def _copy(folder: Folder, path: str, to: Path, modified: int) -> None:
    to.parent.mkdir(parents=True, exist_ok=True)
    with contextlib.suppress(*ABSENT, PermissionError), folder.reader(path) as source:
        with to.open("wb") as copy:
            shutil.copyfileobj(source, copy)
        os.utime(to, ns=(modified, modified))  # It dates a note that has no date.
