"""The one place where a vault's parts are made, given their collaborators, and closed again."""

import contextlib
from collections.abc import Mapping
from pathlib import Path

from remefs.app.doctor import Doctor
from remefs.app.limits import Limits
from remefs.app.memory import Models, Rooted
from remefs.app.parts import CommonParts
from remefs.app.pictures import start_reading_pictures
from remefs.app.space_worker import SpaceWorker
from remefs.app.spaces import Shared, Spaces, rooted_at
from remefs.app.status import StatusReporter
from remefs.config.settings import load_settings
from remefs.erase.coordinator import EraseCoordinator
from remefs.erase.hashes import MemoryHashes
from remefs.errors import RemefsError
from remefs.journal.archive import Archive
from remefs.journal.erase.erasure import Erasure
from remefs.search.engine import SearchEngine
from remefs.search.query import standing_mask
from remefs.sync.loop import SyncLoop
from remefs.sync.replica import SyncOptions
from remefs.vault.access import Access
from remefs.vault.appender import Appender
from remefs.vault.folder import Folder
from remefs.vault.home import Home
from remefs.vault.installer import Installer
from remefs.vault.subvault import Sight
from remefs.vault.throttle import Throttle
from remefs.vault.vault import Vault
from remefs.vault.withholding import withheld

_MANY_FILES, _FIRST_ANSWER = 1000, 1.0


class App(CommonParts):
    """The parts of an open vault. It does no work itself, and no part is given it."""

    def __init__(
        self,
        home: Home,
        options: Mapping[str, str],
        *,
        brief: bool = False,
        read_only: bool = False,
        is_trial: bool = False,
    ) -> None:
        """`home` must be acquired, and is released on close.

        A `brief` owner serves one command. It starts no background work, and downloads no model for a search.
        A trial is a scratch copy, on which something is tried.
        """
        self._is_trial = is_trial
        self.home = home
        self.throttle = Throttle()
        self.read_only = read_only or not home.in_vault
        with contextlib.ExitStack() as stack:
            stack.callback(home.release)
            self.settings = load_settings(home.root, options)
            self.mask = standing_mask(self.settings)
            self._open_files(stack, brief=brief)
            self._open_memory(stack)
            if not brief:
                self._start_background_work()
            self._stack = stack.pop_all()

    def close(self) -> None:
        self._stack.close()

    def mountpoint(self) -> str | None:
        return self.status_reporter.mountpoint

    @property
    def is_fetching(self) -> bool:
        """Whether notes are still arriving from other machines."""
        return bool(self.sync_loop and self.sync_loop.fetching)

    def sync_now(self, options: SyncOptions) -> None:
        if not self.sync_loop:
            raise RemefsError(f"{self.home.root} has no remote; mount it once with -o remote=s3://BUCKET/PREFIX")
        self.experience.publish()
        self.sync_loop.sync(options)
        self.home.remember_remote(self.settings.remote)

    def _open_files(self, stack: contextlib.ExitStack, *, brief: bool) -> None:
        """The vault, and what follows its changes: history, sync and the index."""
        home, settings = self.home, self.settings
        folder = Folder(home.root)
        access = Access(settings.shown, withheld=withheld(folder, Sight(folders=settings.shown)))
        vault = self.vault = stack.enter_context(contextlib.closing(Vault(folder, access)))
        if home.in_vault and not brief:
            Installer(vault).lay_out()
        self.archive = Archive(vault, home.local / "journal.db", settings.history_days)
        stack.callback(self.archive.close)
        self.appender = Appender(vault)
        self.sync_loop = self._open_sync()
        self.engine = SearchEngine(vault, home.derived, settings, self.throttle, brief=brief)
        stack.callback(self.engine.close)
        vault.watcher.start(at_once=brief)
        if self.engine.store.files_at_start > _MANY_FILES:  # The first answer waits for the index's scan, not this one.
            self.archive.recorder.hold_back(_FIRST_ANSWER)
        self.archive.start(self.throttle)
        if self.sync_loop:
            stack.callback(self._close_sync, self.sync_loop)
        self.engine.start()

    def _open_memory(self, stack: contextlib.ExitStack) -> None:
        """What is made of the files: cards, claims, context, and what is learned. Erase reaches all of it."""
        home, settings, vault, archive, engine = self.home, self.settings, self.vault, self.archive, self.engine
        sync_now = (lambda: self.sync_now(SyncOptions(thorough=True))) if self.sync_loop else None
        models = Models(settings, home.local, is_trial=self._is_trial)
        stack.callback(models.close)
        own = whole = Rooted(vault, archive, engine)
        if vault.spaces_on:
            own, changes = rooted_at(whole, Sight())
            vault.changes.follow(changes.note)
        memory = self._make_memory(models, own, own, home.local, self.throttle, sync_now)
        stack.callback(self.experience.close)
        self.experience.start()
        stack.callback(memory.close)
        self.doctor = Doctor(vault.folder, engine, self.mask, models.language)
        shared = Shared(
            whole,
            self.appender,
            models,
            settings,
            home.local,
            self.throttle,
            self.read_only,
            self.sync_loop,
            self.mountpoint,
            self.dream_scheduler,
        )
        self.spaces = Spaces(shared)
        self.limits = Limits(whole)
        stack.callback(self.spaces.forget)
        self.space_worker = SpaceWorker(self.spaces, shared)
        stack.callback(self.space_worker.close)
        stack.callback(self.dream_scheduler.close)  # Before the spaces, which it may be dreaming.
        self.dream_scheduler.dream_spaces = self.space_worker.dream
        turns = (self.dream_runner.turn, self.capture_worker.turn)

        def held(erasure: Erasure) -> bool:
            return self.experience.holds(erasure) or memory.taste_store.holds(erasure)

        self.erase_coordinator = EraseCoordinator(home, vault, archive, turns, held, self.sync_loop)
        archive.eraser.hashes = MemoryHashes(vault.folder, engine.reader)
        archive.eraser.beforehand += [self.experience.scrub, self.policy_store.scrub, memory.taste_store.scrub]
        archive.eraser.beforehand.append(self.spaces.scrub)
        caches = [engine.indexer.purge, self.dream_runner.forget_answers, self.windows.forget, memory.taste.forget]
        archive.eraser.applier.afterwards[:0] = [engine.subindexes.clear, self.limits.forget, *caches]
        self.erase_coordinator.resume()
        stack.callback(engine.pictures.close)
        start_reading_pictures(engine, archive, models, lambda: self.is_fetching, read_only=self.read_only)

        def troubles() -> list[str | None]:
            learned = [self.policy_store.problem, memory.taste_store.problem]
            return [*learned, self.erase_coordinator.problem, self.experience.log.problem]

        self.status_reporter = StatusReporter(
            vault, archive, engine, memory, self.space_worker, self.sync_loop, troubles
        )

    def _start_background_work(self) -> None:
        if self.sync_loop:
            self.sync_loop.start(self.settings.poll, self.settings.scan)
        if not self.read_only:
            self.memory.start()
            self.space_worker.start()

    def _open_sync(self) -> SyncLoop | None:
        home, remote = self.home, self.settings.remote
        if Path(remote).is_absolute() and (home.root.is_relative_to(remote) or Path(remote).is_relative_to(home.root)):
            raise RemefsError(f"the remote {remote} and the vault {home.root} overlap; choose a folder elsewhere")
        return None if remote == "off" else SyncLoop(self.archive, remote, self.throttle)

    def _close_sync(self, sync: SyncLoop) -> None:
        sync.close()
        status = sync.status()
        reason = "; ".join(sync.warnings) or "there was no time"
        words = f"{status.unsent} files were not sent ({reason}). They are safe here, and go with the next sync"
        self.home.leave_last_words(words if status.unsent else "" if status.error else "; ".join(sync.warnings))
