"""The owner of a vault. All the parts are wired together here."""

import contextlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from remefs.config.folders import join_folders
from remefs.config.settings import load_settings
from remefs.errors import RemefsError
from remefs.index.reader import MAX_TEXT
from remefs.journal.archive import Archive
from remefs.memory.allowance import Allowance
from remefs.memory.captor import Captor
from remefs.memory.capture import Capture
from remefs.memory.context.following import Windows
from remefs.memory.extractive import ExtractiveWriter
from remefs.memory.hashes import MemoryHashes
from remefs.memory.model_writer import ModelWriter
from remefs.memory.neighbours import Neighbours
from remefs.models.chat import Chat
from remefs.models.endpoint import Endpoint
from remefs.notes.note import Note
from remefs.recall.query import standing_mask
from remefs.recall.reply import Reply
from remefs.service.briefings import Briefings
from remefs.service.erasing import Erasing
from remefs.service.finder import Finder
from remefs.service.inspector import Inspector
from remefs.service.learning.experience import Experience
from remefs.service.learning.learned import Learned
from remefs.service.moving import Relinker, destinations
from remefs.service.nightly.dreaming import Dreaming
from remefs.service.nightly.night import Night
from remefs.service.past import Past
from remefs.service.selection import select_files
from remefs.service.status import Progress, Status
from remefs.sync.loop import SyncLoop
from remefs.sync.replica import Order
from remefs.vault.appender import Appender
from remefs.vault.changes import Writer
from remefs.vault.curtain import Curtain
from remefs.vault.folder import Folder
from remefs.vault.home import Home
from remefs.vault.installer import Installer
from remefs.vault.pace import Pace
from remefs.vault.vault import Vault


class Service:
    def __init__(self, home: Home, options: Mapping[str, str], *, brief: bool = False, read_only: bool = False) -> None:
        """`home` must be acquired, and is released on close.

        A `brief` owner serves one command. It downloads no model, and leaves another model's vectors alone.
        """
        self.home = home
        self.mountpoint: str | None = None
        self.pace = Pace()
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
        reply = self.finder.search(
            text,
            options,
            arriving if self._sync and self._sync.fetching else [],
            explain=explain,
            only=only,
            policy=self.learned.policy,
        )
        self.dreaming.note_use(reply)
        within = [("in", join_folders(only))] if only and "in" not in dict(options) else []
        self.experience.searched(reply, options + within, caller, teaches=teaches)
        return reply

    def read_note(self, path: str, at_most: int = MAX_TEXT) -> Note:
        """Raises `OSError` or `Unreadable`."""
        return self.finder.reader.note(path, at_most)

    def move(self, old: str, new: str, by: Writer) -> dict[str, Any]:
        self._refuse_behind_a_curtain("mv")
        moves = destinations(self.vault.folder, old, new)
        return self.past.move(moves, self.finder.read(lambda store: Relinker(store.graph, moves)), by)

    def select(self, tops: list[str]) -> list[str]:
        """The files for an export of these paths."""
        self._refuse_behind_a_curtain("export")
        return select_files(
            self.vault.folder, tops, lambda path: self.finder.read(lambda store: store.graph.outgoing(path))
        )

    def sync(self, order: Order) -> None:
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
                self._sync.sync(Order(full=True, thorough=True))
            if self.archive.journal.is_incomplete:
                raise RemefsError(
                    "nothing was erased: this machine has lost its history, and needs it back from the remote to find"
                    " every copy; run `remefs sync`, and then erase again"
                )
        went = self.erasing.erase(path, text, agreed)
        if self._sync:
            try:
                self._sync.sync(Order(full=True, thorough=True))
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
        return self._inspector.progress(hurry=hurry)

    def status(self) -> Status:
        return self._inspector.status(self.mountpoint)

    def _refuse_behind_a_curtain(self, command: str) -> None:
        if self.settings.only:
            raise RemefsError(f"remefs {command} follows links through the whole vault, so it cannot run with only=")

    def _open_files(self, stack: contextlib.ExitStack, *, brief: bool) -> None:
        """The vault, and what follows its changes: history, sync and the index."""
        home, settings = self.home, self.settings
        vault = self.vault = stack.enter_context(contextlib.closing(Vault(Folder(home.root), Curtain(settings.shown))))
        if home.in_vault and not brief:
            Installer(vault).lay_out()
        self.archive = stack.enter_context(
            contextlib.closing(Archive(vault, home.local / "journal.db", settings.history_days))
        )
        self.appender = Appender(vault)
        self.past = Past(self.archive, vault.curtain)
        self._sync = self._open_sync(home)
        self.finder = stack.enter_context(
            contextlib.closing(Finder(vault, home.derived, settings, self.pace, brief=brief))
        )
        vault.watcher.start()
        self.archive.start(self.pace)
        if self._sync:
            stack.callback(self._close_sync, self._sync)
        self.finder.start()

    def _open_memory(self, stack: contextlib.ExitStack) -> None:
        """What is made of the files: cards, claims, context, and what is learned. Erase reaches all of it."""
        home, settings, vault, archive, finder = self.home, self.settings, self.vault, self.archive, self.finder
        self.learned = Learned(home.local)
        logging = "off" if self.read_only else settings.experience
        self.experience = Experience(logging, home.local, vault.folder, archive, finder.reader)
        stack.callback(self.experience.close)
        self.experience.start()
        self.windows = Windows(vault.folder, vault.appends.only_grew, self.mask)
        self.briefings = Briefings(vault.folder, finder, self.experience, self.mask, light=settings.layout == "light")
        allowance = Allowance(home.local / "spent.json", settings.daily_tokens)
        self.captor = stack.enter_context(contextlib.closing(self._open_captor(allowance)))
        self.dreaming = Dreaming(
            vault, archive, finder, settings, allowance, self.experience.decided, read_only=self.read_only
        )
        self.erasing = Erasing(home, vault, archive, (self.dreaming.turn, self.captor.turn), self.experience.holds)
        archive.eraser.hashes = MemoryHashes(vault.folder, finder.reader)
        archive.eraser.beforehand += [self.experience.scrub, self.learned.scrub]
        archive.eraser.applier.afterwards[:0] = [
            finder.indexer.purge,
            self.dreaming.forget_answers,
            self.windows.forget,
        ]
        self.erasing.resume()
        sync_now = (lambda: self.sync(Order(thorough=True))) if self._sync else None
        self.night = Night(
            self.dreaming, vault, archive, settings, home.local, shared=bool(self._sync), sync_now=sync_now
        )
        stack.callback(self.night.close)

        def troubles() -> list[str | None]:
            return [self.learned.problem, self.erasing.problem, self.experience.log.problem]

        self._inspector = Inspector(vault, archive, finder, self.captor, allowance, self.night, self._sync, troubles)

    def _start_background_work(self) -> None:
        if self._sync:
            self._sync.start(self.settings.poll, self.settings.scan)
        if not self.read_only:
            if self.settings.capture == "on":
                self.captor.start(self.finder.is_nearly_current)
            self.night.start()

    def _open_captor(self, allowance: Allowance) -> Captor:
        folder, settings, endpoint = self.vault.folder, self.settings, Endpoint.from_environment("LLM")
        neighbours = Neighbours(folder, self.finder.read)
        writer = ModelWriter(Chat(endpoint), allowance, neighbours.known_about) if endpoint else ExtractiveWriter()
        light = settings.layout == "light"
        capture = Capture(folder, self.finder.reader, self.archive, neighbours, writer, light=light, settings=settings)
        return Captor(
            self.vault, self.archive.journal, capture, self.pace, settings.capture_after, read_only=self.read_only
        )

    def _open_sync(self, home: Home) -> SyncLoop | None:
        remote = self.settings.remote
        if Path(remote).is_absolute() and (home.root.is_relative_to(remote) or Path(remote).is_relative_to(home.root)):
            raise RemefsError(f"the remote {remote} and the vault {home.root} overlap; choose a folder elsewhere")
        return None if remote == "off" else SyncLoop(self.archive, remote, self.pace)

    def _close_sync(self, sync: SyncLoop) -> None:
        sync.close()
        status = sync.status()
        reason = "; ".join(sync.warnings) or "there was no time"
        words = f"{status.unsent} files were not sent ({reason}). They are safe here, and go with the next sync"
        self.home.leave_last_words(words if status.unsent else "" if status.error else "; ".join(sync.warnings))
