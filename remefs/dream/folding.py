"""Folds: small dreams that run as soon as the notes have gone quiet, so that nobody works from an old fact all day."""

import logging
import threading
import time
from collections.abc import Callable

from remefs.config.settings import Settings
from remefs.dream.dream import Dream, DreamOutcome
from remefs.dream.model_judge import ModelJudge
from remefs.dream.runner import DreamRunner
from remefs.dream.units import is_card
from remefs.errors import RemefsError, cause
from remefs.journal.checkout import Moved
from remefs.journal.versions import FOLD
from remefs.layout import SOURCES
from remefs.memory.sources import is_source
from remefs.notes.claims import holds_claims
from remefs.vault.changes import Author, Change
from remefs.vault.throttle import Throttle
from remefs.worker import Worker

log = logging.getLogger(__name__)

_QUIET, _LONGEST_WAIT = 2.0, 20.0
"""Seconds after the last change to a note, and after the first if changes keep coming."""
_MOST_BYTES = 100_000
"""Of changed cards. More is an import or a first mount, whose minutes of work wait for the night."""
_BREATH = 0.1
_FIRST_RETRY, _LAST_RETRY = 30.0, 3600.0
_RACES = 5
"""How often in a row a fold that met someone's edit is tried again at once."""


def wants_folds(settings: Settings) -> bool:
    """Whoever set a schedule has chosen when claims change. Without embeddings, a change would only go to review."""
    if settings.dream == "off" or settings.fold != "auto":
        return settings.dream != "off" and settings.fold == "on"
    as_shipped = settings.dream == Settings().dream and settings.quiet_hours in ("", "off")
    return as_shipped and settings.capture == "on" and settings.embeddings != "off"


def fold(
    runner: DreamRunner,
    may_fold: Callable[[bool], bool],
    folded: Callable[[DreamOutcome], None],
    between: Callable[[], None],
) -> bool:
    """One fold, for a caller that holds the runner's turn. Returns whether cards are left."""
    if not may_fold(False):
        return False
    judges = not isinstance(runner.parts.judge, ModelJudge)  # It is paid for, so its statements wait for the night.
    with runner.parts.archive.explaining():
        dream = Dream(runner.parts, runner.today(), fold=True)
        dream.plan(between, judge=judges and dream.bytes_of_cards() <= _MOST_BYTES)
        if dream.writes and not may_fold(True):
            return False
        outcome = dream.commit(Author("", FOLD))
    if outcome.paths:
        folded(outcome)
    return outcome.more


class _Stopped(Exception):
    """The worker is closing."""


class FoldWorker:
    """Runs a fold after changes to cards, days' notes, claims and their evidence."""

    def __init__(
        self,
        runner: DreamRunner,
        throttle: Throttle,
        may_fold: Callable[[bool], bool],
        folded: Callable[[DreamOutcome], None],
    ) -> None:
        """`may_fold` says whether this replica may; its argument, whether there is known to be something to write."""
        self._runner = runner
        self._throttle = throttle
        self._may_fold = may_fold
        self._folded = folded
        self._settings = runner.parts.settings
        self._lock = threading.Lock()
        self._due: float | None = time.monotonic() + _QUIET  # For what changed while the vault was closed.
        self._latest: float | None = None
        self._retry_at = self._delay = 0.0
        self._races = 0
        self._thread: int | None = None
        """The one that is folding."""
        self.trouble: str | None = None
        self._worker = Worker("fold", self._step)

    @property
    def running(self) -> bool:
        return self._thread is not None

    def start(self) -> None:
        self._worker.start()

    def stop(self, patience: float | None = None) -> None:
        self._worker.stop(patience)

    def hurry(self) -> bool:
        """Stop waiting for the notes to go quiet. Returns whether nothing is left that can be done now."""
        with self._lock:
            if not self._worker.running or self._due is None or self._retry_at > time.monotonic():
                return not self.running
            self._due = 0.0
        self._worker.wake()
        return False

    def note(self, change: Change) -> None:
        path, now = change.path, time.monotonic()
        if threading.get_ident() == self._thread:
            return
        if is_source(path) or (change.folder and path.partition("/")[0] in SOURCES):
            # Capture goes first, so that a changed row ends its claim and gets the new one in the same fold.
            with self._lock:
                if self._due is not None:
                    return
                self._due = now + self._settings.capture_after + _QUIET
        elif change.folder or holds_claims(path) or is_card(path, self._settings.vault_layout):
            with self._lock:
                self._latest = self._latest or now + _LONGEST_WAIT
                before, self._due = self._due, min(now + _QUIET, self._latest)
                if before is not None and before <= self._due:  # The worker wakes by then, and looks again.
                    return
        else:
            return
        self._worker.wake()

    def _step(self) -> float | None:
        with self._lock:
            if self._due is None:
                return None
            if (left := max(self._due, self._retry_at) - time.monotonic()) > 0:
                return left
        # The judge finds claims by their meaning, so it needs their vectors.
        if not ((progress := self._runner.engine.progress()).idle or progress.error):
            return _BREATH
        with self._runner.turn:
            with self._lock:
                self._thread, self._due, self._latest = threading.get_ident(), None, None
            try:
                self._attempt()
            finally:
                self._thread = None
        return 0.0

    def _attempt(self) -> None:
        try:
            if fold(self._runner, self._may_fold, self._folded, self._between):
                self._again(0)
        except _Stopped:
            pass
        except Exception as error:
            if isinstance(error, Moved) and self._races < _RACES:
                self._races += 1
                self._again(_BREATH)
            elif not self._worker.stopping:
                if not isinstance(error, RemefsError | OSError):
                    log.exception("a fold failed")
                self._delay = min(_LAST_RETRY, self._delay * 2 or _FIRST_RETRY)
                self._retry_at = time.monotonic() + self._delay
                self.trouble = f"new statements are not being folded into claims: {cause(error)}"
                self._again(0)
        else:
            self._races, self._delay, self.trouble = 0, 0.0, None

    def _again(self, seconds: float) -> None:
        with self._lock:
            self._due = time.monotonic() + seconds

    def _between(self) -> None:
        if self._worker.stopping:
            raise _Stopped
        self._throttle.breathe()
