"""The parts of each space: those of a vault, given the space's folder, history and index."""

import contextlib
import hashlib
import os
import shutil
import threading
import weakref
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

from remefs.app.memory import Models, Rooted
from remefs.app.parts import CommonParts
from remefs.capture.rising import Riser
from remefs.config.settings import Settings
from remefs.dream.scheduler import DreamScheduler
from remefs.erase.reach import untouched_spaces
from remefs.errors import NotAllowed, RemefsError
from remefs.journal.archive import Archive
from remefs.journal.changeset import Changeset
from remefs.journal.erase.erasure import Erasure
from remefs.journal.subarchive import SubArchive
from remefs.journal.waiting import waiting_for_writers
from remefs.layout import DAILY, DIGEST, MARKER, SOURCES, SPACES
from remefs.search.query import standing_mask
from remefs.search.subengine import SubEngine
from remefs.spaces import Space
from remefs.sync.loop import SyncLoop
from remefs.vault.appender import Appender
from remefs.vault.changes import Author, Change
from remefs.vault.installer import Installer
from remefs.vault.space_folders import is_project, marker_text
from remefs.vault.subvault import Sight, SubAppender, SubChanges, SubFolder, SubVault
from remefs.vault.throttle import Throttle
from remefs.vault.vault import Vault
from remefs.vault.withholding import withheld

_KEPT = 32
_FOLDER_IS_TAKEN = (
    "this vault has a spaces/ folder of its own; rename it with `remefs mv spaces NEW-NAME`, and open the vault again"
)


@dataclass(frozen=True)
class Shared:
    """The whole vault's parts, from which each space's are made."""

    whole: Rooted
    appender: Appender
    models: Models
    settings: Settings
    local: Path
    throttle: Throttle
    read_only: bool
    sync_loop: SyncLoop | None
    mountpoint: Callable[[], str | None]
    dreams: DreamScheduler
    """The root's."""


def local_folder(local: Path, space: Space) -> Path:
    """Where a space keeps what is this machine's alone, given where the root does."""
    return local / SPACES / hashlib.sha256(os.fsencode(space.folder)).hexdigest()[:24] if space else local


def rooted_at(whole: Rooted, sight: Sight) -> tuple[Rooted, SubChanges]:
    """The vault as one reader sees it. It hears of changes once they are passed to the second's `note`."""
    vault = SubVault(whole.vault, SubFolder(whole.vault.folder, sight, withheld(whole.vault.folder, sight)))
    archive = SubArchive(whole.archive, sight.space, sight.folders)
    return Rooted(cast(Vault, vault), cast(Archive, archive), SubEngine(whole.engine, vault)), vault.changes


class SpaceParts(CommonParts):
    """One space, under the names that `App` has. It has no thread."""

    def __init__(self, shared: Shared, sight: Sight) -> None:
        """`sight` is that of the space's callers."""
        space = self.space = sight.space
        self.sight = sight
        self._shared = shared
        # The scratch folder and Git are the vault's, and its own dream tends them.
        settings = self.settings = replace(shared.settings, layout="full", scratch_days=0, dream_git="off")
        self.mask, self.read_only, self.mountpoint = standing_mask(settings), shared.read_only, shared.mountpoint
        self.local = local_folder(shared.local, space)
        self.make_local()
        own, own_changes = rooted_at(shared.whole, Sight(space))
        seen, seen_changes = rooted_at(shared.whole, sight)
        self._changes = own_changes, seen_changes
        self.vault, self.engine = seen.vault, seen.engine
        """With what passes down."""
        self.archive = own.archive
        self.appender = cast(Appender, SubAppender(shared.appender, space))
        self._make_memory(shared.models, own, seen, self.local, shared.throttle)
        self.dream_scheduler.place_under(shared.dreams, space)
        if sight.project:
            whole, _, searching = shared.whole
            self.capture_worker.captured = Riser(whole, shared.appender, searching.reader, space).rise

    @property
    def exists(self) -> bool:
        return self._shared.whole.vault.folder.find(self.space.folder) is not None

    @property
    def is_fetching(self) -> bool:
        return bool(self._shared.sync_loop and self._shared.sync_loop.fetching)

    def make_local(self) -> None:
        """A space that is only read, and was never made, leaves nothing on disk."""
        if self.exists and not self.read_only:
            with contextlib.suppress(OSError):  # Whoever writes there says what is wrong.
                self.local.mkdir(0o700, parents=True, exist_ok=True)

    def note(self, change: Change) -> None:
        for changes in self._changes:
            changes.note(change)

    def close(self) -> None:
        if self.exists:
            self.make_local()
            self.experience.publish()


class Spaces:
    """Makes spaces, and keeps the parts of those that were used last."""

    def __init__(self, shared: Shared) -> None:
        self._shared = shared
        self._vault = shared.whole.vault
        self._open: dict[Space, SpaceParts] = {}
        """The longest unused first. It is replaced and never changed, since `_note` takes no lock."""
        self._left: weakref.WeakSet[SpaceParts] = weakref.WeakSet()
        """Parts of spaces that have been moved away. They are dropped unclosed, so that they write nothing."""
        self._lock = threading.Lock()
        self._vault.changes.follow(self._note)

    def parts(self, space: Space) -> SpaceParts:
        """It makes nothing on disk, and opens no subindex. Raises `RemefsError` if the vault can have no spaces."""
        self.require_spaces()
        sight = Sight(space, above=True, project=is_project(self._vault.folder, space))
        with self._lock:
            others = {key: each for key, each in self._open.items() if each not in self._left}
            old = others.pop(space, None)
            parts = old if old and old.sight == sight else SpaceParts(self._shared, sight)
            leaving = [others.pop(key) for key in list(others)[: 1 - _KEPT]]
            self._open = others | {space: parts}
        for each in [*leaving, *([old] if old and old is not parts else [])]:
            each.close()
        return parts

    def make(self, space: Space, by: Author, *, project: bool = False) -> None:
        """Give it, and each space above it, a marker and the usual folders. One that has a marker is left alone."""
        self.require_spaces()
        folder, archive = self._vault.folder, self._shared.whole.archive
        if not (new := [each for each in (space, *space.above) if each and not folder.find(each.outer(MARKER))]):
            return
        with waiting_for_writers(archive, by):
            changeset = Changeset(archive.checkout)
            for each in new:
                if changeset.read(marker := each.outer(MARKER)) is None:
                    id = (each.ids or each.segments)[-1]
                    changeset.write(marker, marker_text(id, project=project and each == space))
            changeset.commit(by)
            for each in new:
                for name in (*SOURCES, DAILY, DIGEST):
                    Installer(self._vault).make_folder(each.outer(name))
        if parts := self._open.get(space):
            parts.make_local()

    def local_of(self, space: Space) -> Path:
        """Where its log of use and what it has learned are kept on this machine."""
        return local_folder(self._shared.local, space)

    def forget(self) -> None:
        """Close every space's parts, as after a move."""
        with self._lock:
            leaving, self._open = self._open, {}
        for parts in leaving.values():
            if parts not in self._left:
                parts.close()

    def scrub(self, erasure: Erasure) -> None:
        """Drop all that spaces hold in memory, and what those that it concerns have learned on this machine."""
        kept = set(map(self.local_of, untouched_spaces(self._vault.folder, erasure)))
        with self._lock:
            leaving, self._open = self._open, {}
            for parts in leaving.values():
                if parts.local in kept and parts not in self._left:
                    parts.experience.log.flush()
            for local in set(self._shared.local.glob(f"{SPACES}/*")) - kept:
                shutil.rmtree(local, ignore_errors=True)

    def require_spaces(self) -> None:
        if not self._vault.spaces_on:
            raise RemefsError(_FOLDER_IS_TAKEN)
        if self._vault.access.folders:
            raise NotAllowed(
                "only some folders of this vault are open, so its spaces cannot be used; open it without only="
            )

    def _note(self, change: Change) -> None:
        if change.installed and change.path.endswith(MARKER) and not self._vault.folder.find(change.path):
            # Someone else may get the name, and must not get the searches and what was learned from them.
            if gone := self._open.get(space := Space.of(change.path)):
                self._left.add(gone)
            shutil.rmtree(self.local_of(space), ignore_errors=True)
        for parts in self._open.values():
            parts.note(change)
