"""Ask each part of a vault's owner how it is doing."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from remefs.app.status import CaptureStatus, Problem, Status
from remefs.capture.worker import CaptureWorker
from remefs.dream.scheduler import DreamScheduler
from remefs.journal.archive import Archive
from remefs.memory.token_budget import TokenBudget
from remefs.search.engine import SearchEngine
from remefs.search.progress import Progress
from remefs.sync.loop import SyncLoop
from remefs.vault.vault import Vault

_PROBLEMS_SHOWN = 200


@dataclass(slots=True)
class StatusReporter:
    vault: Vault
    archive: Archive
    engine: SearchEngine
    capture_worker: CaptureWorker
    token_budget: TokenBudget
    dream_scheduler: DreamScheduler
    sync: SyncLoop | None
    other_troubles: Callable[[], Iterable[str | None]]
    mountpoint: str | None = None

    def progress(self, *, hurry: bool = False) -> Progress:
        """With `hurry`, capture stops waiting for sources to go quiet, and counts as work."""
        self.vault.watcher.drain()
        indexed, sync, left = self.engine.progress(), self.sync, self.capture_worker.left
        captured = not hurry or (indexed.keywords_idle and self.capture_worker.hurry())
        recorded = not self.archive.recorder.pending or bool(self.archive.problem)
        # The index is asked again last, since the others may just have written.
        idle = indexed.idle and captured and recorded and self.dream_scheduler.idle and (not sync or sync.idle)
        steps = (dict([step]) if sync and (step := sync.step) else {}) | ({"Capturing sources": left} if left else {})
        return replace(indexed, idle=idle and self.engine.progress().idle, steps=steps)

    def status(self) -> Status:
        counts, of_files = self.engine.read(
            lambda store: (store.catalog.counts(), store.catalog.problems(_PROBLEMS_SHOWN))
        )
        self.archive.catch_up("")
        others = (
            self.archive.checkout.blocked | self.capture_worker.problems | (self.sync.problems if self.sync else {})
        )
        problems = [Problem(*problem) for problem in [*others.items(), *of_files] if self._may_name(problem[0])]
        spent, writer = self.token_budget.today(), self.capture_worker.capture.extractor.name
        return Status(
            vault=str(self.vault.folder.root),
            mountpoint=self.mountpoint,
            pid=os.getpid(),
            notes=counts["notes"],
            passages=counts["passages"],
            links=counts["links"],
            embeddings=self.engine.embeddings(),
            pending=self.progress(),
            warnings=self._warnings(),
            problems=problems[:_PROBLEMS_SHOWN],
            problem_count=len(problems) if self.vault.access.folders else counts["problems"] + len(others),
            conflicts=list(filter(self._may_name, self.archive.history.conflict_copies())),
            capture=CaptureStatus(
                writer, self.capture_worker.waiting(), spent.calls, spent.tokens, self.token_budget.daily_tokens
            ),
            sync=self.sync.status() if self.sync else None,
            dream=self.dream_scheduler.status(),
        )

    def _warnings(self) -> list[str]:
        paused = self.capture_worker.outage and f"capture is paused: {self.capture_worker.outage}"
        troubles = filter(None, (self.archive.problem, self.vault.watcher.problem, paused, *self.other_troubles()))
        return [
            *troubles,
            *self.dream_scheduler.warnings,
            *self.engine.warnings(),
            *(self.sync.warnings if self.sync else ()),
        ]

    def _may_name(self, path: str) -> bool:
        """remefs's own files can have problems too, though no caller is shown them."""
        return not self.vault.access.folders or self.vault.access.shows(path)
