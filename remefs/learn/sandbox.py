"""A scratch copy of a vault, on which a candidate can be tried without touching the real one."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from remefs.app.spaces import local_folder
from remefs.app.wiring import App
from remefs.config.chat_choice import chosen_agent
from remefs.config.settings import CONFIG_FILE
from remefs.errors import RemefsError
from remefs.experience import taste_store
from remefs.experience.cases import Case
from remefs.layout import DERIVED, MARKER, SPACES, holds_kept, is_kept
from remefs.memory.skills import bank
from remefs.rpc.connection import Connection
from remefs.search.policy import Policy
from remefs.spaces import ROOT, Space
from remefs.vault.folder import ABSENT, Folder
from remefs.vault.home import Home
from remefs.vault.space_folders import spaces_are_on
from remefs.vault.subvault import Sight, SubFolder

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
    """Copy the `wanted` files under `root`, and open and index them. Their `owner` lends its vectors.

    The copy is a vault made of the owner's space alone, or of the root without its spaces.
    """
    space = owner.space if owner else ROOT
    with own_files(root, space) as folder, _copied(folder, lambda path: path != MARKER and wanted(path)) as scratch:
        if isinstance(folder, SubFolder) and space:
            _inherit(folder, scratch)
        if isinstance(folder, SubFolder) and folder.whole.find(space.outer(SPACES)):
            (scratch / SPACES).mkdir()  # So that the dream keeps out of the notes that are shared with them.
        if owner:
            (scratch / DERIVED).mkdir(parents=True)
            owner.call("lend_vectors", file=str(scratch / DERIVED / "catalog.db"))
        (home := Home(scratch)).acquire()
        if owner and (taste := local_folder(owner.home.local, space) / taste_store.FILE).exists():
            shutil.copy(taste, home.local)  # Or a redo would make the unwanted claims again.
        settings = owner.home.remembered_options() if owner else {}
        settings |= {"chat": chosen_agent(root)} | dict(options) | _QUIET
        settings |= {"layout": "full"} if space else {}
        with contextlib.closing(App(home, settings, is_trial=True)) as app:
            (sandbox := Sandbox(app)).settle()
            yield sandbox


@contextlib.contextmanager
def own_files(root: Path, space: Space) -> Iterator[Folder]:
    """Those of one space, or of the root, under its own paths."""
    with contextlib.closing(Folder(root)) as folder:
        yield SubFolder(folder, Sight(space)) if space or spaces_are_on(folder) else folder


@contextlib.contextmanager
def scratch_copy(root: Path) -> Iterator[Path]:
    """A temporary folder with those of the files under `root` that have a history."""
    with contextlib.closing(Folder(root)) as folder, _copied(folder, lambda path: True) as scratch:
        yield scratch


@contextlib.contextmanager
def _copied(folder: Folder, wanted: Callable[[str], bool]) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="remefs-replay-") as name:
        scratch = Path(name).resolve()
        for path, status in folder.walk("", holds_kept):
            if is_kept(path) and wanted(path):
                _copy(folder, path, scratch / path, status.st_mtime_ns)
        yield scratch


def _inherit(folder: SubFolder, scratch: Path) -> None:
    """Give a space's copy the vault's settings, and the root's skills that the space has not replaced."""
    own = {bank.name_of(entry.name) for entry in folder.entries(bank.FOLDER)}
    names = (entry.name for entry in folder.whole.entries(bank.FOLDER) if entry.is_file(follow_symlinks=False))
    for path in (CONFIG_FILE, *(f"{bank.FOLDER}/{name}" for name in names if bank.name_of(name) not in own)):
        if status := folder.whole.find(path):
            _copy(folder.whole, path, scratch / path, status.st_mtime_ns)


def _copy(folder: Folder, path: str, to: Path, modified: int) -> None:
    to.parent.mkdir(parents=True, exist_ok=True)
    with contextlib.suppress(*ABSENT, PermissionError), folder.reader(path) as source:
        with to.open("wb") as copy:
            shutil.copyfileobj(source, copy)
        os.utime(to, ns=(modified, modified))  # It dates a note that has no date.
