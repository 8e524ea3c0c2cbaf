"""The owner of a vault. All the parts are wired together here."""

import contextlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from remefs.api.export import select_files
from remefs.api.history_view import HistoryView
from remefs.api.moving import Relinker, destinations
from remefs.app.status import Progress, Status
from remefs.app.status_reporter import StatusReporter
from remefs.capture.model_extractor import ModelExtractor
from remefs.capture.neighbours import Neighbours
from remefs.capture.pipeline import Capture
from remefs.capture.rule_extractor import RuleExtractor
from remefs.capture.worker import CaptureWorker
from remefs.config.folders import join_folders
from remefs.config.settings import load_settings
from remefs.context.briefings import Briefings
from remefs.context.following import Windows
from remefs.dream.runner import DreamRunner
from remefs.dream.scheduler import DreamScheduler
from remefs.erase.coordinator import EraseCoordinator
from remefs.erase.hashes import MemoryHashes
from remefs.errors import RemefsError
from remefs.experience.experience import Experience
from remefs.experience.policy_store import PolicyStore
from remefs.index.reader import MAX_TEXT
from remefs.journal.archive import Archive
from remefs.memory.token_budget import TokenBudget
from remefs.models.chat import Chat
from remefs.models.endpoint import Endpoint
from remefs.notes.note import Note
from remefs.search.engine import SearchEngine
from remefs.search.query import standing_mask
from remefs.search.reply import Reply
from remefs.sync.loop import SyncLoop
from remefs.sync.replica import SyncOptions
from remefs.vault.access import Access
from remefs.vault.appender import Appender
from remefs.vault.changes import Author
from remefs.vault.folder import Folder
from remefs.vault.home import Home
from remefs.vault.installer import Installer
from remefs.vault.throttle import Throttle
from remefs.vault.vault import Vault


class App:
    def __init__(self, home: Home, options: Mapping[str, str], *, brief: bool = False, read_only: bool = False) -> None:
        """`home` must be acquired, and is released on close.

        A `brief` owner serves one command. It downloads no model, and leaves another model's vectors alone.
        """
        self.home = home
        self.mountpoint: str | None = None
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

    def search(
        self,
        text: str,
        options: Iterable[tuple[str, str]] = (),
        *,
        explain: bool = True,
        only: tuple[str, ...] = (),
        caller: str = "",
        teaches: bool = True,
    ) -> Reply:
        """`only` are folders within those that the mount shows. `caller` and `teaches` are for the log."""
        options = list(options)
        arriving = ["This reply may be incomplete: notes are still arriving from other machines."]
        reply = self.engine.search(
            text,
            options,
            arriving if self._sync and self._sync.fetching else [],
            explain=explain,
            only=only,
            policy=self.policy_store.policy,
        )
        self.dream_runner.note_use(reply)
        within = [("in", join_folders(only))] if only and "in" not in dict(options) else []
        self.experience.searched(reply, options + within, caller, teaches=teaches)
        return reply

    def read_note(self, path: str, at_most: int = MAX_TEXT) -> Note:
        """Raises `OSError` or `Unreadable`."""
        return self.engine.reader.note(path, at_most)

    def move(self, old: str, new: str, by: Author) -> dict[str, Any]:
        self._refuse_behind_a_curtain("mv")
        moves = destinations(self.vault.folder, old, new)
        return self.past.move(moves, self.engine.read(lambda store: Relinker(store.graph, moves)), by)

    def select(self, tops: list[str]) -> list[str]:
        """The files for an export of these paths."""
        self._refuse_behind_a_curtain("export")
        return select_files(
            self.vault.folder, tops, lambda path: self.engine.read(lambda store: store.graph.outgoing(path))
        )

    def sync(self, order: SyncOptions) -> None:
        if not self._sync:
            raise RemefsError(f"{self.home.root} has no remote; mount it once with -o remote=s3://BUCKET/PREFIX")
        self.experience.publish()
        self._sync.sync(order)
        self.home.remember_options(self.home.remembered_options() | {"remote": self.settings.remote})

    def erase(self, path: str | None, text: str | None, agreed: str | None = None) -> str:
        """Returns a report. Raises `RemefsError` also if it is done here, and the bucket cannot be cleaned yet."""
        self.refuse_to_erase()
        if self._sync:
            with contextlib.suppress(RemefsError):  # Offline, it erases what this replica has seen.
                self._sync.sync(SyncOptions(full=True, thorough=True))
            if self.archive.journal.is_incomplete:
                raise RemefsError(
                    "nothing was erased: this machine has lost its history, and needs it back from the remote to find"
                    " every copy; run `remefs sync`, and then erase again"
                )
        went = self.erase_coordinator.erase(path, text, agreed)
        if self._sync:
            try:
                self._sync.sync(SyncOptions(full=True, thorough=True))
            except RemefsError as error:
                raise RemefsError(f"erased here, but not yet from the bucket: {error}") from None
        elsewhere = " and in the bucket; other replicas follow when they next sync" if self._sync else ""
        return f"{'' if agreed else went}Erased here{elsewhere}.\n"

    def refuse_to_erase(self) -> None:
        self._refuse_behind_a_curtain("erase")
        if self.read_only:
            raise RemefsError(f"{self.home.root} is read-only here, so nothing can be erased")

    def wait_for_remote(self) -> None:
        """A vault that is new to its remote must reach it, and is given a moment to fetch what is there."""
        if self._sync:
            self._sync.join()

    def progress(self, *, hurry: bool = False) -> Progress:
        """With `hurry`, capture stops waiting for sources to go quiet, and counts as work."""
        return self._status_reporter.progress(hurry=hurry)

    def status(self) -> Status:
        return self._status_reporter.status(self.mountpoint)

    def _refuse_behind_a_curtain(self, command: str) -> None:
        if self.settings.only:
            raise RemefsError(f"remefs {command} follows links through the whole vault, so it cannot run with only=")

    def _open_files(self, stack: contextlib.ExitStack, *, brief: bool) -> None:
        """The vault, and what follows its changes: history, sync and the index."""
        home, settings = self.home, self.settings
        vault = self.vault = stack.enter_context(contextlib.closing(Vault(Folder(home.root), Access(settings.shown))))
        if home.in_vault and not brief:
            Installer(vault).lay_out()
        self.archive = stack.enter_context(
            contextlib.closing(Archive(vault, home.local / "journal.db", settings.history_days))
        )
        self.appender = Appender(vault)
        self.past = HistoryView(self.archive, vault.access)
        self._sync = self._open_sync(home)
        self.engine = stack.enter_context(
            contextlib.closing(SearchEngine(vault, home.derived, settings, self.throttle, brief=brief))
        )
        vault.watcher.start()
        self.archive.start(self.throttle)
        if self._sync:
            stack.callback(self._close_sync, self._sync)
        self.engine.start()

    def _open_memory(self, stack: contextlib.ExitStack) -> None:
        """What is made of the files: cards, claims, context, and what is learned. Erase reaches all of it."""
        home, settings, vault, archive, engine = self.home, self.settings, self.vault, self.archive, self.engine
        self.policy_store = PolicyStore(home.local)
        logging = "off" if self.read_only else settings.experience
        self.experience = Experience(logging, home.local, vault.folder, archive, engine.reader)
        stack.callback(self.experience.close)
        self.experience.start()
        self.windows = Windows(vault.folder, vault.appends.only_grew, self.mask)
        self.briefings = Briefings(vault.folder, engine, self.experience, self.mask, light=settings.layout == "light")
        token_budget = TokenBudget(home.local / "spent.json", settings.daily_tokens)
        self.capture_worker = stack.enter_context(contextlib.closing(self._open_captor(token_budget)))
        self.dream_runner = DreamRunner(
            vault, archive, engine, settings, token_budget, self.experience.decided, read_only=self.read_only
        )
        self.erase_coordinator = EraseCoordinator(
            home, vault, archive, (self.dream_runner.turn, self.capture_worker.turn), self.experience.holds
        )
        archive.eraser.hashes = MemoryHashes(vault.folder, engine.reader)
        archive.eraser.beforehand += [self.experience.scrub, self.policy_store.scrub]
        archive.eraser.applier.afterwards[:0] = [
            engine.indexer.purge,
            self.dream_runner.forget_answers,
            self.windows.forget,
        ]
        self.erase_coordinator.resume()
        sync_now = (lambda: self.sync(SyncOptions(thorough=True))) if self._sync else None
        self.dream_scheduler = DreamScheduler(
            self.dream_runner, vault, archive, settings, home.local, shared=bool(self._sync), sync_now=sync_now
        )
        stack.callback(self.dream_scheduler.close)

        def troubles() -> list[str | None]:
            return [self.policy_store.problem, self.erase_coordinator.problem, self.experience.log.problem]

        self._status_reporter = StatusReporter(
            vault, archive, engine, self.capture_worker, token_budget, self.dream_scheduler, self._sync, troubles
        )

    def _start_background_work(self) -> None:
        if self._sync:
            self._sync.start(self.settings.poll, self.settings.scan)
        if not self.read_only:
            if self.settings.capture == "on":
                self.capture_worker.start(self.engine.is_nearly_current)
            self.dream_scheduler.start()

    def _open_captor(self, token_budget: TokenBudget) -> CaptureWorker:
        folder, settings, endpoint = self.vault.folder, self.settings, Endpoint.from_environment("LLM")
        neighbours = Neighbours(folder, self.engine.read)
        writer = ModelExtractor(Chat(endpoint), token_budget, neighbours.known_about) if endpoint else RuleExtractor()
        light = settings.layout == "light"
        capture = Capture(folder, self.engine.reader, self.archive, neighbours, writer, light=light, settings=settings)
        return CaptureWorker(
            self.vault, self.archive.journal, capture, self.throttle, settings.capture_after, read_only=self.read_only
        )

    def _open_sync(self, home: Home) -> SyncLoop | None:
        remote = self.settings.remote
        if Path(remote).is_absolute() and (home.root.is_relative_to(remote) or Path(remote).is_relative_to(home.root)):
            raise RemefsError(f"the remote {remote} and the vault {home.root} overlap; choose a folder elsewhere")
        return None if remote == "off" else SyncLoop(self.archive, remote, self.throttle)

    def _close_sync(self, sync: SyncLoop) -> None:
        sync.close()
        status = sync.status()
        reason = "; ".join(sync.warnings) or "there was no time"
        words = f"{status.unsent} files were not sent ({reason}). They are safe here, and go with the next sync"
        self.home.leave_last_words(words if status.unsent else "" if status.error else "; ".join(sync.warnings))
