"""`remefs erase`: say what would go, and clean all that lies outside the journal."""

import contextlib
import hashlib
import secrets
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Protocol

from remefs.erase.reach import scrub_hook_notes
from remefs.erase.space_use import split_memo
from remefs.erase.strays import clear_strays
from remefs.errors import RemefsError
from remefs.journal.archive import Archive
from remefs.journal.erase.erasure import Erasure
from remefs.journal.erase.lines import is_derived
from remefs.journal.erase.numbering import is_only_renumbered
from remefs.journal.erase.scrub import Scrubbed, scrub
from remefs.layout import (
    FOLDERS,
    MARKER,
    METADATA,
    STATE,
    is_dot_folder,
    is_kept,
    is_private,
    is_safe,
    is_under,
    parent,
)
from remefs.notes.claims import without_comment
from remefs.notes.encoding import one_line
from remefs.spaces import ROOT, Space
from remefs.sync.loop import SyncLoop
from remefs.sync.replica import SyncOptions
from remefs.vault.home import Home
from remefs.vault.installer import Installer
from remefs.vault.vault import Vault

_PATIENCE = 3.0
_EVERYTHING = SyncOptions(full=True, thorough=True)
_CUT_SHORT = "erase cut short"
_LINES_SHOWN, _WIDTH = 20, 160


class Lock(Protocol):
    def acquire(self, blocking: bool = ..., timeout: float = ...) -> bool: ...

    def release(self) -> None: ...


@dataclass(frozen=True)
class Preview:
    text: str
    token: str
    """Stands for the changes to files that it shows, so that a person's yes covers no others."""


@dataclass
class EraseCoordinator:
    _home: Home
    _vault: Vault
    _archive: Archive
    _turns: Sequence[Lock]
    """The locks of whatever writes what it has read: the dream and capture."""
    _logged: Callable[[Erasure], bool]
    """Whether the log of searches holds what is to go."""
    _sync: SyncLoop | None
    _hushed: bool = False

    def __post_init__(self) -> None:
        eraser = self._archive.eraser
        eraser.hush = self._hush_soon
        eraser.beforehand += [self._scrub_unkept, self._forget_notes_of_use, partial(scrub_hook_notes, self._home)]
        eraser.applier.afterwards += [self._forget_last_dream, lambda: clear_strays(self._home)]

    @property
    def problem(self) -> str | None:
        with contextlib.suppress(sqlite3.Error):  # A damaged journal has its own warning.
            if self._archive.eraser.unfinished:
                return "an erase is not finished; it goes on at the next sync, erase or start"
            if self._archive.journal.get(_CUT_SHORT):
                return "an erase was cut short before remefs was upgraded; run that `remefs erase` again"
        return None

    def preview(self, path: str | None, text: str | None, space: Space = ROOT) -> Preview:
        with self._archive.explaining():
            return self._plan(path, text, space)[1]

    def erase(self, path: str | None, text: str | None, agreed: str | None, space: Space = ROOT) -> str:
        """Returns a report. `agreed` is the token of the preview that a person saw.

        The path or the phrase is within `space`. With neither, that space goes whole.

        Raises `RemefsError` also if it is done here, and the bucket cannot be cleaned yet.
        """
        if self._sync:
            with contextlib.suppress(RemefsError):  # Offline, it erases what this replica has seen.
                self._sync.sync(_EVERYTHING)
            if self._archive.journal.is_incomplete:
                raise RemefsError(
                    "nothing was erased: this machine has lost its history, and needs it back from the remote to find"
                    " every copy; run `remefs sync`, and then erase again"
                )
        went = self._erase_here(path, text, agreed, space)
        if self._sync:
            try:
                self._sync.sync(_EVERYTHING)
            except RemefsError as error:
                raise RemefsError(f"erased here, but not yet from the bucket: {error}") from None
        elsewhere = " and in the bucket; other replicas follow when they next sync" if self._sync else ""
        return f"{'' if agreed else went}Erased here{elsewhere}.\n"

    def _erase_here(self, path: str | None, text: str | None, agreed: str | None, space: Space) -> str:
        with self.hush(), self._archive.taking_in, self._archive.explaining():
            self._hushed = True
            try:
                self._archive.eraser.finish()
                erasure, preview = self._plan(path, text, space)
                if agreed not in (None, preview.token):
                    raise RemefsError(
                        "the vault has changed since that list was made, so nothing was erased; try again"
                    )
                self._archive.eraser.erase(erasure)
                self._remove_empty_folders(erasure, "")
                self._archive.journal.set(_CUT_SHORT, None)
            finally:
                self._hushed = False
        return preview.text

    def resume(self) -> None:
        """Finish what a crash cut short. If that cannot be done yet, status says so."""
        with self._archive.taking_in, contextlib.suppress(RemefsError, OSError), self._archive.explaining():
            self._archive.eraser.finish()

    @contextlib.contextmanager
    def hush(self, patience: float = -1) -> Iterator[None]:
        """No dream and no capture runs meanwhile."""
        with contextlib.ExitStack() as stack:
            for turn in self._turns:
                if not turn.acquire(timeout=patience):
                    raise RemefsError("an erase waits for a dream or a capture to end")
                stack.callback(turn.release)
            yield

    def _hush_soon(self) -> contextlib.AbstractContextManager[None]:
        # Sync holds `taking_in`, which they may be waiting for, so it gives up and comes back.
        return contextlib.nullcontext() if self._hushed else self.hush(_PATIENCE)

    def _plan(self, path: str | None, text: str | None, space: Space) -> tuple[Erasure, Preview]:
        journal = self._archive.journal
        if text is None:
            self._archive.recorder.flush()
            self._check(path := space.outer(path or ""))
        erasure, versions = self._archive.eraser.aim(path, text, space), journal.select("1 ORDER BY n")
        present = sorted([*journal.signatures(""), *self._unkept()])
        changes = "".join(self._describe(erasure, name) for name in present)
        paths = {version.path for version in versions}
        past = sorted(p for p in paths if erasure.has("held", p) or erasure.has("cut", p) or erasure.renamed(p) != p)
        changes += "".join(f"history of {one_line(name)}\n" for name in past if name not in set(present))
        if not changes and not past:
            if not self._logged(erasure):
                raise RemefsError("no file and no version holds that phrase; nothing was erased")
            changes = "the log of searches: edited\n"
        shown = changes + f"Earlier versions of {len(past)} files, the index and the logs are cleaned too.\n"
        return erasure, Preview(shown, hashlib.sha256(changes.encode()).hexdigest())

    def _check(self, path: str) -> None:
        if not is_safe(path) or is_private(path) or is_dot_folder(parent(path)) or path in (METADATA, ".git"):
            raise RemefsError(f"cannot erase {path or 'the whole vault'}; name a file or a folder of notes")
        history = self._archive.history
        if not (history.is_file(path) or history.is_folder(path) or any(is_under(p, path) for p in self._unkept())):
            raise RemefsError(f"{path} is not in the vault or its history; nothing was erased")

    def _describe(self, erasure: Erasure, path: str) -> str:
        try:
            data = self._vault.folder.read(path)
        except FileNotFoundError:
            return ""
        within = erasure.split(path)[1]
        on_disk = self._archive.journal.on_disk(path).versions
        left = Scrubbed(None) if any(erasure.has("version", v) for v in on_disk) else scrub(erasure, path, data)
        renamed = erasure.renamed(path) != path
        if left.data == data and not renamed:
            return ""
        if self._vault.has_writer(path):
            raise RemefsError(f"{path} is open for writing, so nothing was erased; close it and try again")
        if left.data is None:
            document = erasure.phrases and not is_derived(within) and not is_under(within, STATE)
            return f"{one_line(path)}: erased whole{', since lines cannot be cut from it' if document else ''}\n"
        lines = [
            f"  {n}: {'goes' if new is None else _loss(within)}: {one_line(without_comment(old))[:_WIDTH]}\n"
            for n, (old, new) in enumerate(zip(left.old, left.new, strict=True), 1)
            if new != old and not is_under(within, STATE) and not is_only_renumbered(old, new)
        ]
        more = [f"  and {len(lines) - _LINES_SHOWN} more lines\n"] * (len(lines) > _LINES_SHOWN)
        return "".join([f"{one_line(path)}: {'renamed' if renamed else 'edited'}\n", *lines[:_LINES_SHOWN], *more])

    def _unkept(self) -> list[str]:
        """The files that have no history: scratch, and editors' leavings."""
        walk = self._vault.folder.walk("", lambda folder: not is_private(folder) and not is_dot_folder(folder))
        return [path for path, _ in walk if not is_kept(path) and path.rpartition("/")[2] != ".git"]

    def _scrub_unkept(self, erasure: Erasure) -> None:
        for path in self._unkept():
            with contextlib.suppress(FileNotFoundError):
                data = self._vault.folder.read(path)
                if scrub(erasure, path, data).data != data or erasure.renamed(path) != path:
                    self._scrub_file(erasure, path)

    def _scrub_file(self, erasure: Erasure, path: str) -> None:
        installer, folder, name = Installer(self._vault), self._vault.folder, erasure.renamed(path)
        seen = installer.look(path)
        if (left := scrub(erasure, path, folder.read(path)).data) is not None:
            draft = self._home.local / f"draft-{secrets.token_hex(8)}"
            try:
                draft.touch(folder.stat(path).st_mode & 0o777 | 0o600)
                draft.write_bytes(left)
                installer.install(name, draft, seen if name == path else None)
            finally:
                draft.unlink(missing_ok=True)
        if left is None or name != path:
            installer.install(path, None, seen)

    def _forget_notes_of_use(self, erasure: Erasure) -> None:
        """The journal notes when a claim was used and how far a source was captured, under hashes of them."""
        journal = self._archive.journal
        for (key,) in journal.rows("SELECT key FROM meta"):
            name, space = split_memo(key)
            kind, _, about = name.partition(" ")
            about = space.outer(about if kind in ("used", "captured") and about else MARKER)
            if erasure.has("key", about) or erasure.renamed(about) != about:
                journal.rows("DELETE FROM meta WHERE key = ?", key)

    def _forget_last_dream(self) -> None:
        """Its memo has an old id and a hash of the old ledger. Without it, the next dream reads every card."""
        self._archive.journal.rows("DELETE FROM meta WHERE key LIKE 'dreamt%'")

    def _remove_empty_folders(self, erasure: Erasure, top: str) -> None:
        for name in [entry.name for entry in self._vault.folder.entries(top) if entry.is_dir(follow_symlinks=False)]:
            path = f"{top}/{name}".lstrip("/")
            if not is_private(path) and not is_dot_folder(path):
                self._remove_empty_folders(erasure, path)
                if path not in FOLDERS and erasure.renamed(path) != path:
                    with contextlib.suppress(OSError):
                        self._vault.rmdir(path)


def _loss(path: str) -> str:
    return "stays, and loses only a link or a summary" if is_derived(path) else "loses a link or a value"
