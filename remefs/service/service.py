"""The owner of a vault. All the parts are wired together here."""

import contextlib
import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from remefs.config.settings import load_settings
from remefs.errors import RemefsError
from remefs.index.reader import MAX_TEXT
from remefs.journal.archive import Archive
from remefs.memory.allowance import Allowance
from remefs.memory.captor import Captor
from remefs.memory.capture import Capture
from remefs.memory.context.briefing import Briefer, Search
from remefs.memory.context.following import Windows
from remefs.memory.extractive import ExtractiveWriter
from remefs.memory.model_writer import ModelWriter
from remefs.memory.neighbours import Neighbours
from remefs.memory.profile import Profile
from remefs.models.chat import Chat
from remefs.models.endpoint import Endpoint
from remefs.notes.claims import link_to_claim
from remefs.notes.note import Note
from remefs.recall.query import standing_mask
from remefs.recall.reply import Reply
from remefs.service.dreaming import Dreaming
from remefs.service.erasing import Erasing
from remefs.service.experience import Experience
from remefs.service.finder import Finder
from remefs.service.learned import Learned
from remefs.service.moving import Relinker, destinations
from remefs.service.night import Night
from remefs.service.past import Past
from remefs.service.selection import select_files
from remefs.service.status import CaptureStatus, Problem, Progress, Status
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

_PROBLEMS_SHOWN = 200
_PROFILES_KEPT = 32


class Service:
    def __init__(self, home: Home, options: Mapping[str, str], *, brief: bool = False, read_only: bool = False) -> None:
        """`home` must be acquired, and is released on close.

        A `brief` owner serves one command. It downloads no model, and leaves another model's vectors alone.
        """
        self.home = home
        self.mountpoint: str | None = None
        self.pace = Pace()
        self.read_only = read_only or not home.in_vault
        self._profiles: dict[Curtain, Profile] = {}
        with contextlib.ExitStack() as stack:
            stack.callback(home.release)
            self.settings = load_settings(home.root, options)
            self.mask = standing_mask(self.settings)
            self.vault = stack.enter_context(contextlib.closing(Vault(Folder(home.root), Curtain(self.settings.shown))))
            if home.in_vault and not brief:
                Installer(self.vault).lay_out()
            self.archive = Archive(self.vault, home.local / "journal.db", self.settings.history_days)
            stack.callback(self.archive.close)
            self.learned = Learned(home.local)
            self.windows = Windows(self.vault.folder, self.vault.appends.only_grew, self.mask)
            self.appender = Appender(self.vault)
            self.past = Past(self.archive, self.vault.curtain)
            self._sync = self._open_sync(home)
            self.finder = Finder(self.vault, home.derived, self.settings, self.pace, brief=brief)
            stack.callback(self.finder.close)
            self.vault.watcher.start()
            self.archive.start(self.pace)
            if self._sync:
                stack.callback(self._close_sync, self._sync)
            self.finder.start()
            logging = "off" if self.read_only else self.settings.experience
            self.experience = Experience(logging, home.local, self.vault.folder, self.archive, self.finder.reader)
            stack.callback(self.experience.close)
            self.experience.start()
            self._allowance = Allowance(home.local / "spent.json", self.settings.daily_tokens)
            self.captor = stack.enter_context(contextlib.closing(self._open_captor(self.read_only)))
            self.dreaming = Dreaming(
                self.vault,
                self.archive,
                self.finder,
                self.settings,
                self._allowance,
                self.experience.decided,
                read_only=self.read_only,
            )
            self.erasing = Erasing(
                home, self.vault, self.archive, (self.dreaming.turn, self.captor.turn), self.experience.holds
            )
            self.erasing.also(self.experience.scrub)
            self.erasing.also(lambda _: self.finder.indexer.purge())
            self.erasing.also(lambda _: self.dreaming.forget_answers())
            self.erasing.also(self.learned.scrub)
            self.erasing.also(lambda _: self.windows.forget())
            self.erasing.resume()
            if self._sync and not brief:
                self._sync.start(self.settings.poll, self.settings.scan)
            if self.settings.capture == "on" and not (brief or self.read_only):
                self.captor.start(self.finder.is_nearly_current)
            sync_now = (lambda: self.sync(Order(thorough=True))) if self._sync else None
            self.night = Night(
                self.dreaming,
                self.vault,
                self.archive,
                self.settings,
                home.local,
                shared=bool(self._sync),
                sync_now=sync_now,
            )
            stack.callback(self.night.close)
            if not (brief or self.read_only):
                self.night.start()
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
        within = [("in", ":".join(only))] if only and "in" not in dict(options) else []
        self.experience.searched(reply, options + within, caller, teaches=teaches)
        return reply

    def profile(self, curtain: Curtain) -> Profile:
        if len(self._profiles) > _PROFILES_KEPT:
            self._profiles.clear()
        new = Profile(self.vault.folder, curtain, light=self.settings.layout == "light")
        return self._profiles.setdefault(curtain, new)

    def briefer(self, curtain: Curtain, search: Search) -> Briefer:
        def profile(budget: int) -> str:
            text = self.profile(curtain).text(budget, self.mask)
            return text if "\n- " in text else ""

        def open_items() -> list[str]:
            where = (
                "status = 'active' AND kind = 'open-item' AND NOT instr(written, '[x] ') ORDER BY seen DESC LIMIT 30"
            )
            found = self.finder.read(lambda store: store.catalog.claims.select(where))
            return [
                self.mask(f"{claim.text} {link_to_claim(path, claim)}")
                for path, _, claim in found
                if claim.trusted and not claim.box.strip() and curtain.shows(path)
            ]

        def unasked(text: str, options: Iterable[tuple[str, str]]) -> Reply:
            with self.experience.unasked():
                return search(text, list(options))

        return Briefer(unasked, profile, open_items)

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
            with contextlib.suppress(RemefsError):  # Offline, what others wrote is scrubbed when it arrives.
                self._sync.sync(Order(full=True, thorough=True))
        went = self.erasing.erase(path, text, agreed)
        if self._sync:
            try:
                self._sync.sync(Order(full=True, thorough=True))
            except RemefsError as error:
                raise RemefsError(f"erased here, but the bucket may hold it until the next sync: {error}") from None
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
        self.vault.watcher.drain()
        indexed = self.finder.progress()
        captured = not hurry or (indexed.keywords_idle and self.captor.hurry())
        recorded = not self.archive.recorder.pending or bool(self.archive.problem)
        idle = (
            indexed.idle
            and captured
            and recorded
            and self.night.idle
            and (not self._sync or self._sync.idle)
            and self.finder.progress().idle
        )
        steps = dict([step]) if self._sync and (step := self._sync.step) else {}
        return replace(
            indexed, idle=idle, steps=steps | ({"Capturing sources": self.captor.left} if self.captor.left else {})
        )

    def status(self) -> Status:
        counts, of_files = self.finder.read(
            lambda store: (store.catalog.counts(), store.catalog.problems(_PROBLEMS_SHOWN))
        )
        self.past.catch_up()
        others = self.archive.checkout.blocked | self.captor.problems | (self._sync.problems if self._sync else {})
        curtain = self.vault.curtain
        problems = [
            Problem(*problem)
            for problem in [*others.items(), *of_files]
            if not curtain.only or curtain.shows(problem[0])
        ]
        warnings = [
            problem for problem in (self.archive.problem, self.vault.watcher.problem, self.learned.problem) if problem
        ]
        warnings += [f"capture is paused: {self.captor.outage}"] if self.captor.outage else []
        warnings += filter(None, (self.erasing.problem, self.experience.log.problem))
        spent = self._allowance.today()
        return Status(
            vault=str(self.home.root),
            mountpoint=self.mountpoint,
            pid=os.getpid(),
            notes=counts["notes"],
            passages=counts["passages"],
            links=counts["links"],
            embeddings=self.finder.embeddings(),
            pending=self.progress(),
            warnings=warnings
            + self.night.warnings
            + self.finder.warnings()
            + (self._sync.warnings if self._sync else []),
            problems=problems[:_PROBLEMS_SHOWN],
            problem_count=len(problems) if curtain.only else counts["problems"] + len(others),
            conflicts=[path for path in self.past.history.conflict_copies() if not curtain.only or curtain.shows(path)],
            capture=CaptureStatus(
                self.captor.capture.writer.name,
                self.captor.waiting(),
                spent.calls,
                spent.tokens,
                self._allowance.daily_tokens,
            ),
            sync=self._sync.status() if self._sync else None,
            dream=self.night.status(),
        )

    def _refuse_behind_a_curtain(self, command: str) -> None:
        if self.settings.only:
            raise RemefsError(f"remefs {command} follows links through the whole vault, so it cannot run with only=")

    def _open_captor(self, read_only: bool) -> Captor:
        folder, endpoint = self.vault.folder, Endpoint.from_environment("LLM")
        neighbours = Neighbours(folder, self.finder.read)
        writer = (
            ModelWriter(Chat(endpoint), self._allowance, neighbours.known_about) if endpoint else ExtractiveWriter()
        )
        capture = Capture(
            folder,
            self.finder.reader,
            self.archive,
            neighbours,
            writer,
            light=self.settings.layout == "light",
            settings=self.settings,
        )
        return Captor(
            self.vault, self.archive.journal, capture, self.pace, self.settings.capture_after, read_only=read_only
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
