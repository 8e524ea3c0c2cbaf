"""The background work of all the spaces: capture, folds, and their part of the night's dream."""

import contextlib
import logging
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from remefs.app.space_changes import CAPTURED, DREAMT, FOLDED, SpaceChanges, Written
from remefs.app.spaces import Shared, SpaceParts, Spaces
from remefs.capture.pipeline import CaptureOutcome
from remefs.capture.worker import LEFT_TO_ITS_MACHINE
from remefs.dream.dream import DreamOutcome
from remefs.dream.folding import wants_folds
from remefs.dream.runner import Paused
from remefs.dream.scheduler import Stopped
from remefs.dream.units import is_card
from remefs.errors import RemefsError, cause
from remefs.journal.checkout import Moved
from remefs.journal.versions import CAPTURE
from remefs.layout import FULL, SPACES, is_under
from remefs.memory.sources import is_source
from remefs.notes.claims import holds_claims
from remefs.spaces import Space
from remefs.vault.changes import Author, Change
from remefs.vault.space_folders import has_spaces
from remefs.worker import Worker

log = logging.getLogger(__name__)

_BREATH, _LOOK_EVERY = 0.2, 10.0
_FOLD_AFTER = 2.0
_MOST_WAITS = 10
"""A space that never goes quiet is taken after this many times its delay."""
_FIRST_RETRY, _HOUR, _DAY = 30.0, 3600.0, 86400.0
_WARNINGS_SHOWN = 5


@dataclass
class _Job:
    """A capture or a fold that one space waits for."""

    after: int
    """The place in history before the first version that called for it."""
    due: float
    latest: float
    own: bool
    """This machine wrote some of it."""
    versions: int = 0
    tries: int = 0


@dataclass(frozen=True)
class SpacesStatus:
    """The spaces' part of `remefs status`."""

    count: int
    pending: int
    """Those that wait for capture or a fold."""
    waiting: int
    """Proposals in review."""

    def line(self) -> str:
        review = f"; {self.waiting} proposals wait (`remefs review --space NAME`)" if self.waiting else ""
        return f"{self.count}; {self.pending} have work pending{review}"


class SpaceWorker:
    """One thread for any number of spaces. It holds only those that are due, and a failure holds up no other."""

    def __init__(self, spaces: Spaces, shared: Shared) -> None:
        self._spaces = spaces
        self._shared = shared
        self._vault, self._archive, self._engine = shared.whole
        self._settings = shared.settings
        self._changes = SpaceChanges(shared.whole)
        self._lock = threading.Lock()
        """For the jobs, and the place up to which history has been read."""
        self._captures: dict[Space, _Job] = {}
        self._folds: dict[Space, _Job] = {}
        self._read: tuple[int, str | None] = (0, "")
        self._folds_unasked = False
        self._troubles: dict[tuple[Space, str], str] = {}
        self._in_hand: list[SpaceParts] = []
        self._paused_until = 0.0
        """While the chat model is out, for every space alike."""
        self._worker = Worker("spaces", self._step)
        self._vault.changes.follow(self._note)

    @property
    def warnings(self) -> list[str]:
        troubles = [(key, why) for key, why in list(self._troubles.items()) if self._exists(key[0])]
        found = [f"{what} failed in the space {s.name}: {why}" for (s, what), why in troubles]
        more = len(found) - _WARNINGS_SHOWN
        return found[:_WARNINGS_SHOWN] + ([f"{more} more failures are in other spaces"] if more > 0 else [])

    def status(self) -> SpacesStatus | None:
        if not self._has_spaces():
            return None
        with self._archive.explaining():
            self._scan()
            count, waiting = self._changes.counts()
        return SpacesStatus(count, len(self._captures | self._folds), waiting)

    def start(self) -> None:
        self._folds_unasked = wants_folds(self._settings)
        if self._settings.capture == "on" or self._folds_unasked:
            self._worker.start()

    def close(self) -> None:
        self._worker.stop(0)
        for parts in list(self._in_hand):
            parts.capture_worker.close()
        self._worker.stop(5)  # A model's answer is not waited for. Its span stays pending.

    def hurry(self) -> bool:
        """Stop waiting for spaces to go quiet. Returns whether nothing is left that can be done now."""
        if not (self._worker.running and self._has_spaces()):
            return True
        self._catch_up()
        with self._lock:
            ready = [job for job in self._captures.values() if job.own and self._captures_unasked]
            ready = [job for job in (*ready, *self._folds.values()) if not job.tries]
            for job in ready:
                job.due = 0.0
        self._worker.wake()
        return not ready

    def capture(self) -> tuple[CaptureOutcome, list[str]]:
        """Capture every space that has something new. With the failures."""
        total, failures = CaptureOutcome(), []
        if self._has_spaces() and not self._shared.read_only:
            self._catch_up()
            self._paused_until = 0.0
            for space in list(self._captures):
                if outcome := self._capture(space):
                    total.add(replace(outcome, cards=set(map(space.outer, outcome.cards))))
                elif why := self._troubles.get((space, "capture")):
                    failures.append(f"capture failed in the space {space.name}: {why}")
                if self._paused_until or self._worker.stopping:
                    break
            self._save()
        return total, failures

    def dream(self, by: Author, between: Callable[[], None]) -> DreamOutcome:
        """Dream each space that has changed, or has a claim that expires. The report only counts them."""
        if not self._has_spaces():
            return DreamOutcome("")
        while not self._engine.wait_current(_BREATH) and not self._engine.progress().error:
            between()
        self._archive.catch_up()
        changes, latest = self._changes, self._changes.latest()
        left: dict[Space, int] = {}
        for written in changes.between(changes.place(DREAMT), latest):
            left.setdefault(written.space, written.n - 1)
        expiring = changes.with_expiring_claims(self._settings, self._shared.dreams.dream_runner.today())
        paths, dreamt, failed, paused = list[str](), 0, 0, None
        for space in [*left, *(expiring - left.keys())]:
            between()
            arriving = changes.is_arriving(space)
            with self._attempt(space, "the dream"):
                if self._exists(space) and (space in expiring or changes.is_undreamt(space, fold=False)):
                    try:
                        outcome = self._spaces.parts(space).dream_runner.dream(by, between=between)
                    except Paused as error:
                        outcome = DreamOutcome("", paused=cause(error))
                    paths += map(space.outer, outcome.paths)
                    dreamt, paused = dreamt + bool(outcome.paths), outcome.paused
            if paused:
                break
            if (space, "the dream") in self._troubles:
                failed += 1
            elif not arriving:
                left.pop(space, None)
        changes.save_place(DREAMT, min(left.values(), default=latest))
        report = f"Dreamt {dreamt} space{'s' * (dreamt != 1)}.\n" if dreamt else ""
        report += f"The dream failed in {failed} of the spaces; see `remefs status`.\n" if failed else ""
        report += f"Some spaces stay pending: {paused}\n" if paused else ""
        return DreamOutcome(report, tuple(paths), paused)

    @property
    def _captures_unasked(self) -> bool:
        return self._settings.capture == "on" and self._paused_until <= time.monotonic()

    def _has_spaces(self) -> bool:
        return self._vault.spaces_on and not self._vault.access.folders and has_spaces(self._vault.folder)

    def _exists(self, space: Space) -> bool:
        return self._vault.folder.find(space.folder) is not None

    def _note(self, change: Change) -> None:
        if not change.path or is_under(change.path, SPACES):
            self._worker.wake()

    def _step(self) -> float | None:
        if not (self._has_spaces() and self._worker.pause(_BREATH)):
            return None
        with self._archive.explaining():
            self._scan()
            for space in _due(self._captures):
                if self._captures_unasked and not self._worker.stopping:
                    self._capture(space)
            self._scan()
            # The judge finds claims by their meaning, so it needs their vectors.
            if (due := _due(self._folds)) and ((progress := self._engine.progress()).idle or progress.error):
                for space in due:
                    self._fold(space)
            self._save()
        if self._archive.recorder.pending:
            return _BREATH
        with self._lock:
            jobs = [*self._folds.values(), *(self._captures.values() if self._captures_unasked else ())]
            return max(0.0, min([_LOOK_EVERY, *(job.due - time.monotonic() for job in jobs)]))

    def _catch_up(self) -> None:
        self._vault.watcher.drain()
        self._archive.catch_up()
        with self._archive.explaining():
            self._scan()

    def _scan(self) -> None:
        """Make jobs of the versions that are new."""
        changes = self._changes
        with self._lock:
            (read, version), latest = self._read, changes.latest()
            captured = folded = read
            if version != changes.id_at(read):  # At the start, and if an erase has freed that number.
                captured, folded = changes.place(CAPTURED), changes.place(FOLDED)
            folded = folded if self._folds_unasked else latest
            for written in changes.between(min(captured, folded), latest):
                if is_source(written.path) and written.n > captured:
                    theirs = 0 if written.own else LEFT_TO_ITS_MACHINE - max(0, time.time() - written.time)
                    _plan(self._captures, written, max(self._settings.capture_after, theirs))
                elif written.n > folded and (holds_claims(written.path) or is_card(written.path, FULL)):
                    _plan(self._folds, written, _FOLD_AFTER)
            self._read = latest, changes.id_at(latest)

    def _save(self) -> None:
        """The next start reads history from before the oldest job that is left."""
        with self._lock, self._archive.explaining():
            for name, jobs in ((CAPTURED, self._captures), (FOLDED, self._folds)):
                if jobs is self._captures or self._folds_unasked:
                    self._changes.save_place(name, min((job.after for job in jobs.values()), default=self._read[0]))

    def _capture(self, space: Space) -> CaptureOutcome | None:
        if not (job := self._captures.get(space)):
            return None
        versions, outcome, parts = job.versions, None, None
        with self._attempt(space, "capture"):
            if self._exists(space):
                self._in_hand.append(parts := self._spaces.parts(space))
                try:
                    outcome = parts.capture_worker.now(redo=False)
                finally:
                    self._in_hand.remove(parts)
                with self._shared.models.capture_turn:  # So that no erase comes between the look and the marker.
                    if outcome.spans and job.own and parts.exists:
                        self._spaces.make(space, Author("", CAPTURE))
        outage = bool(parts and parts.capture_worker.outage)
        # A source that a paid model keeps failing on is tried less and less often.
        self._finish(
            self._captures, space, "capture", versions, _DAY if self._shared.models.chat and not outage else _HOUR
        )
        if outage:
            self._paused_until = job.due
        elif outcome and self._folds_unasked:
            with self._lock:  # A changed row ends its claim, even if it gives no new card.
                self._folds.setdefault(space, _Job(job.after, 0.0, 0.0, job.own))
        return outcome

    def _fold(self, space: Space) -> None:
        versions, again = self._folds[space].versions, False
        with contextlib.suppress(Stopped), self._attempt(space, "a fold"):
            self._between()
            try:
                if self._exists(space) and self._changes.is_undreamt(space, fold=True):
                    again = self._spaces.parts(space).dream_scheduler.fold(self._between)
            except Moved:  # Someone's edit came first, and the work is done again on top of it.
                if self._folds[space].versions != versions or self._archive.recorder.pending:
                    return
                raise
        if not again:
            self._finish(self._folds, space, "a fold", versions, _HOUR)

    def _finish(self, jobs: dict[Space, _Job], space: Space, what: str, versions: int, longest: float) -> None:
        """The job stays if it failed or was cut short, or if more than those `versions` have come."""
        with self._lock:
            if not (job := jobs.get(space)) or self._worker.stopping:
                return
            if (space, what) in self._troubles:
                job.due = job.latest = time.monotonic() + min(longest, _FIRST_RETRY * 4 ** min(job.tries, 10))
                job.tries += 1
            elif job.versions == versions:
                del jobs[space]
            else:
                job.tries, job.latest = 0, float("inf")

    @contextlib.contextmanager
    def _attempt(self, space: Space, what: str) -> Iterator[None]:
        """Keeps a failure for `remefs status`, and goes on."""
        try:
            with self._archive.explaining():
                yield
        except Stopped:
            raise
        except Exception as error:
            if not (isinstance(error, RemefsError | OSError) or self._worker.stopping):
                log.exception("%s failed in a space", what)
            self._troubles[space, what] = cause(error)
        else:
            self._troubles.pop((space, what), None)

    def _between(self) -> None:
        if self._worker.stopping:
            raise Stopped("the vault is closing")
        self._shared.throttle.breathe()


def _plan(jobs: dict[Space, _Job], written: Written, delay: float) -> None:
    """Each version puts the job off, up to its latest time. One that has failed keeps the time of its retry."""
    now = time.monotonic()
    job = jobs.setdefault(written.space, _Job(written.n - 1, now, float("inf"), written.own))
    job.versions, job.own = job.versions + 1, job.own or written.own
    if not job.tries:
        job.latest = min(job.latest, now + _MOST_WAITS * delay)
        job.due = min(now + delay, job.latest)


def _due(jobs: dict[Space, _Job]) -> list[Space]:
    now = time.monotonic()
    return [space for space, job in jobs.copy().items() if job.due <= now]
