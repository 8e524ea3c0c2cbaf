"""Run the dream: on its schedule or when asked, on one replica, and with the tidying that follows it."""

import contextlib
import json
import logging
import os
import stat
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from remefs.config.schedule import Schedule
from remefs.config.settings import Settings
from remefs.dream.dream import DreamOutcome
from remefs.dream.folding import FoldWorker, fold, wants_folds
from remefs.dream.git import commit_paths
from remefs.dream.leader import LeaderElection
from remefs.dream.runner import DreamRunner
from remefs.errors import RemefsError, cause
from remefs.journal.archive import Archive
from remefs.layout import SCRATCH, parent
from remefs.notes.encoding import one_line
from remefs.spaces import ROOT, Space
from remefs.vault.changes import Author, Change, this_process
from remefs.vault.folder import ABSENT
from remefs.vault.home import write_state
from remefs.vault.throttle import Throttle
from remefs.vault.vault import Vault
from remefs.worker import Worker

log = logging.getLogger(__name__)

_LOOK_EVERY = 30.0
"""A timer stands still while the machine sleeps, so the clock is read this often."""
_FIRST_RETRY, _LAST_RETRY = 30.0, 3600.0
_DAY = 86400
_ANY_REPLICA = "any"


class Stopped(RemefsError):
    """The dream was cut short, and what it had not committed is dropped."""


@dataclass(frozen=True)
class DreamStatus:
    """The dream's part of `remefs status`."""

    last: str | None = None
    next: str | None = None
    """None if none is planned here."""
    waiting: int = 0
    """Proposals in review."""
    running: bool = False
    elsewhere: str | None = None
    """The host that dreams this vault, if another replica does."""

    def line(self) -> str:
        coming = "running now" if self.running else f"next {self.next or 'when asked'}"
        plan = f"last {self.last or 'never'}; {coming}"
        review = f"; {self.waiting} proposals wait (view/review/)" if self.waiting else ""
        return (f"on {one_line(self.elsewhere)}" if self.elsewhere else plan) + review


@dataclass
class DreamScheduler:
    """Starts each dream that is due here, and any that is asked for."""

    dream_runner: DreamRunner
    vault: Vault
    archive: Archive
    settings: Settings
    local: Path
    sync_now: Callable[[], None] | None
    """None unless the vault is shared."""
    read_only: bool = False
    clock: Callable[[], float] = time.time
    throttle: Throttle = field(default_factory=Throttle)

    def __post_init__(self) -> None:
        settings, folder = self.settings, self.vault.folder
        self.dream_spaces: Callable[[Author, Callable[[], None]], DreamOutcome] = lambda by, between: DreamOutcome("")
        """Called after the root's dream, in the same turn."""
        self._root, self._space = self, ROOT
        self._file = self.local / "night.json"
        self._limited = self.read_only or bool(settings.only)
        """The dream refuses such a mount, so it must not make itself the dreamer."""
        self._schedule = Schedule(settings.dream, settings.quiet_hours, settings.zone)
        elects = self.sync_now and settings.dreamer.strip().lower() != _ANY_REPLICA
        self._election = LeaderElection(folder, self.archive, settings.dreamer, self.clock) if elects else None
        self._since, self._last = self._load()
        """From when the next dream is counted, and when one last finished here."""
        self._retry_at = self._delay = 0.0
        self._troubles: dict[str, str] = {}
        self._running = False
        self._worker = Worker("dream", self._step)
        self._folds: FoldWorker | None = None
        self._last_fold: str | None = None
        """Its change, if there has been one since the last dream."""

    @property
    def idle(self) -> bool:
        folding = bool(self._folds and self._folds.running)
        return not (self._running or folding) and not (self._worker.running and self._is_due())

    def hurry(self) -> bool:
        """Have the next fold start now. Returns whether none is left to wait for."""
        return not self._folds or self._folds.hurry()

    @property
    def warnings(self) -> list[str]:
        return list(filter(None, (*self._troubles.values(), self._folds.trouble if self._folds else None)))

    def status(self) -> DreamStatus:
        other = self._election.other() if self._election else None
        due = self._due(self.clock()) if self._worker.running and not other else None
        spell = self._schedule.spell
        last = spell(self._last) if self._last else None
        return DreamStatus(last, spell(due) if due else None, self.dream_runner.waiting(), self._running, other)

    def place_under(self, root: "DreamScheduler", space: Space) -> None:
        """Make this a space's. The election, Git and the order to stop are then the root's."""
        self._root, self._space = root, space

    def start(self) -> None:
        if self.settings.dream != "off" and not self._limited:
            self._save()
            self._worker.start()
            if wants_folds(self.settings) and not self._folds:
                self._folds = FoldWorker(self.dream_runner, self.throttle, self._may_fold, self._folded)
                self.vault.changes.follow(self._folds.note)
                self._folds.start()

    def close(self) -> None:
        self.stop()
        self._worker.stop()
        if self._folds:
            self._folds.stop()
        with self.dream_runner.turn:  # A dream that somebody asked for runs on their thread.
            pass

    def stop(self) -> None:
        """Have a running dream end at its next step, and start no other."""
        self._worker.stop(patience=0)
        if self._folds:
            self._folds.stop(patience=0)

    def run(self, by: Author, dry_run: bool = False) -> DreamOutcome:
        """Dream now, and return the outcome. Raises what the dream does, or `RemefsError` on the wrong replica."""
        with self.dream_runner.turn:
            self._between()
            if dry_run:
                return self.dream_runner.dream(by, dry_run=True, between=self._between)
            self._running = True
            try:
                if self._root._election and not self._limited:
                    self._take_the_roots_turn(self._root._election)
                elif not self._limited:
                    self._sync()
                outcome = self._dream_with_spaces(by)
                self._tidy(outcome)
                if outcome.paused:
                    self._put_off(outcome.paused)
                else:
                    self._last = self.clock()
                    self._rest()
                return self._with_last_fold(outcome)
            finally:
                self._running = False

    def fold(self, between: Callable[[], None]) -> bool:
        """Fold now, unless another replica dreams. Returns whether cards are left."""
        with self.dream_runner.turn:
            return fold(self.dream_runner, self._root._may_fold, self._folded, between)

    def _dream_with_spaces(self, by: Author) -> DreamOutcome:
        try:
            own = self.dream_runner.dream(by, dry_run=False, between=self._between)
        except (RemefsError, OSError):
            if not (self._limited or self._worker.stopping):  # What is wrong at the root holds up no space.
                self._commit_to_git(self.dream_spaces(by, self._between))
            raise
        with self.archive.explaining():
            below = self.dream_spaces(by, self._between)
        if not below.report:
            return own
        report = (own.report if own.paths or own.paused or not below.paths else "") + below.report
        return replace(own, report=report, paths=(*own.paths, *below.paths), paused=own.paused or below.paused)

    def _with_last_fold(self, outcome: DreamOutcome) -> DreamOutcome:
        """Whoever asks for a dream expects to hear of their new statements, which a fold may have taken already."""
        change, self._last_fold = self._last_fold, None
        if not change:
            return outcome
        told = f"Earlier changes were folded into claims as they came; `remefs undo {change}` takes the last back."
        return replace(outcome, report=f"{outcome.report}\n{told}\n")

    def _may_fold(self, writes: bool) -> bool:
        """Only the replica that dreams folds. If none does yet, the first with something to write bids."""
        if self._election and writes and not self._election.is_settled:
            try:
                self._take_the_turn(self._election)
            except RemefsError:
                if not self._election.other():
                    raise
        return not (self._election and self._election.other())

    def _folded(self, outcome: DreamOutcome) -> None:
        self._last_fold = outcome.change
        self._commit_to_git(outcome)

    def _step(self) -> float:
        with self.dream_runner.turn:
            if self._is_due():
                self._dream_on_schedule()
        now = self.clock()
        return min(_LOOK_EVERY, max(0.05, (self._due(now) or float("inf")) - now))

    def _dream_on_schedule(self) -> None:
        try:
            self.run(this_process("remefs dream"))
        except Stopped:
            pass
        except (RemefsError, OSError) as error:
            if self._election and self._election.other():
                self._clear_scratch()  # Each replica has its own.
                self._rest()
            else:
                self._put_off(cause(error))
        except Exception as error:
            log.exception("the dream failed")
            self._put_off(cause(error))

    def _due(self, now: float) -> float | None:
        if self._delay:
            return self._schedule.due(0, max(now, self._retry_at))
        # A clock that was ahead and has been put right must not hold dreams back.
        self._since = min(self._since, now)
        return self._schedule.due(self._since, now)

    def _is_due(self) -> bool:
        now = self.clock()
        return (self._due(now) or float("inf")) <= now

    def _between(self) -> None:
        if self._root._worker.stopping:
            raise Stopped("the dream was stopped because the vault is closing; its cards stay pending")

    def _take_the_roots_turn(self, election: LeaderElection) -> None:
        """A caller in a space is told of no host and no bucket."""
        try:
            self._root._take_the_turn(election)
        except RemefsError as error:
            if not self._space or isinstance(error, Stopped):
                raise
            raise RemefsError(
                "this space cannot be dreamt here now, and is left to the replica that dreams the vault;"
                " `remefs status` at the root says more"
            ) from None

    def _take_the_turn(self, election: LeaderElection) -> None:
        failure = self._sync()
        if failure and not election.is_settled:
            raise RemefsError(
                f"cannot tell whether another replica dreams this vault ({failure}); sync first, or set dreamer"
            )
        now = self.clock()
        if not election.other() and election.bid(self._schedule.due(now, now)):
            self._sync()  # A rival's bid shows now.
        if other := election.other():
            election.wait_for_named()
            raise RemefsError(election.refusal(other))

    def _sync(self) -> str | None:
        """Why it failed. Sync has its own warning, and a dream does not wait for the remote."""
        self._between()
        try:
            if self.sync_now:
                self.sync_now()
        except RemefsError as error:
            return cause(error)
        return None

    def _clear_scratch(self) -> None:
        """Remove the old files of `mem_session/`, and the folders that this empties."""
        self._troubles.pop("scratch", None)
        days, folder, failures = self.settings.scratch_days, self.vault.folder, []
        if not (days and (top := folder.find(SCRATCH)) and stat.S_ISDIR(top.st_mode)):
            return
        before = self.clock() - days * _DAY
        for path, status in list(folder.walk(SCRATCH, lambda _: True)):
            try:
                # A placeholder keeps the folder in Git.
                if status.st_mtime < before and path not in (f"{SCRATCH}/.gitkeep", f"{SCRATCH}/.gitignore"):
                    _remove(self.vault, path, before)
            except ABSENT:
                continue
            except OSError as error:
                failures.append(OSError(error.errno, error.strerror, path))
        if failures:
            self._troubles["scratch"] = f"{len(failures)} old files stay in mem_session/: {cause(failures[0])}"

    def _tidy(self, outcome: DreamOutcome) -> None:
        self._clear_scratch()
        self._commit_to_git(outcome)
        if outcome.paths and self.sync_now:
            with contextlib.suppress(Stopped):
                self._sync()

    def _commit_to_git(self, outcome: DreamOutcome) -> None:
        if self._space:  # A commit's message cannot be erased with the space, so it gets none of the report.
            self._root._commit_to_git(DreamOutcome("Dream in a space", tuple(map(self._space.outer, outcome.paths))))
        elif outcome.paths and self.settings.dream_git == "on":
            try:
                commit_paths(self.vault.folder.root, outcome.paths, outcome.report)
                self._troubles.pop("git", None)
            except (RemefsError, OSError) as error:
                self._troubles["git"] = f"the last dream is in the vault, but not in Git: {cause(error)}"

    def _put_off(self, reason: str) -> None:
        self._delay = min(_LAST_RETRY, self._delay * 2 or _FIRST_RETRY)
        self._retry_at = self.clock() + self._delay
        self._troubles["paused"] = f"the dream is paused: {reason}"

    def _rest(self) -> None:
        self._since, self._delay = self.clock(), 0.0
        self._troubles.pop("paused", None)
        self._save()

    def _load(self) -> tuple[float, float]:
        now = self.clock()
        try:
            saved = json.loads(self._file.read_text())
            since, last = (min(now, max(0, int(saved[key]))) for key in ("since", "last"))
        except (OSError, ValueError, KeyError, TypeError, OverflowError):
            return now, 0
        return since, last

    def _save(self) -> None:
        with contextlib.suppress(OSError):  # At worst a dream is repeated, and finds nothing to do.
            write_state(self._file, json.dumps({"since": self._since, "last": self._last}))


def _remove(vault: Vault, path: str, before: float) -> None:
    with vault.lock, vault.folder.place(path) as (fd, name):
        status = os.stat(name, dir_fd=fd, follow_symlinks=False)
        if status.st_mtime >= before or vault.has_writer(path):
            return
        os.unlink(name, dir_fd=fd)
    vault.changes.publish(Change(path, outside=True, removed=True))
    with contextlib.suppress(OSError):  # The first folder that still holds something ends it.
        while (path := parent(path)) != SCRATCH:
            with vault.folder.place(path) as (fd, name):
                os.rmdir(name, dir_fd=fd)
            vault.changes.publish(Change(path, folder=True, outside=True, removed=True))
