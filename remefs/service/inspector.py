"""Ask each part of a vault's owner how it is doing."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from remefs.journal.archive import Archive
from remefs.memory.allowance import Allowance
from remefs.memory.captor import Captor
from remefs.service.finder import Finder
from remefs.service.nightly.night import Night
from remefs.service.status import CaptureStatus, Problem, Progress, Status
from remefs.sync.loop import SyncLoop
from remefs.vault.vault import Vault

_PROBLEMS_SHOWN = 200


@dataclass(frozen=True, slots=True)
class Inspector:
    vault: Vault
    archive: Archive
    finder: Finder
    captor: Captor
    allowance: Allowance
    night: Night
    sync: SyncLoop | None
    other_troubles: Callable[[], Iterable[str | None]]

    def progress(self, *, hurry: bool = False) -> Progress:
        self.vault.watcher.drain()
        indexed, sync, left = self.finder.progress(), self.sync, self.captor.left
        captured = not hurry or (indexed.keywords_idle and self.captor.hurry())
        recorded = not self.archive.recorder.pending or bool(self.archive.problem)
        # The index is asked again last, since the others may just have written.
        idle = indexed.idle and captured and recorded and self.night.idle and (not sync or sync.idle)
        steps = (dict([step]) if sync and (step := sync.step) else {}) | ({"Capturing sources": left} if left else {})
        return replace(indexed, idle=idle and self.finder.progress().idle, steps=steps)

    def status(self, mountpoint: str | None) -> Status:
        counts, of_files = self.finder.read(
            lambda store: (store.catalog.counts(), store.catalog.problems(_PROBLEMS_SHOWN))
        )
        self.archive.catch_up("")
        others = self.archive.checkout.blocked | self.captor.problems | (self.sync.problems if self.sync else {})
        problems = [Problem(*problem) for problem in [*others.items(), *of_files] if self._may_name(problem[0])]
        spent, writer = self.allowance.today(), self.captor.capture.writer.name
        return Status(
            vault=str(self.vault.folder.root),
            mountpoint=mountpoint,
            pid=os.getpid(),
            notes=counts["notes"],
            passages=counts["passages"],
            links=counts["links"],
            embeddings=self.finder.embeddings(),
            pending=self.progress(),
            warnings=self._warnings(),
            problems=problems[:_PROBLEMS_SHOWN],
            problem_count=len(problems) if self.vault.curtain.only else counts["problems"] + len(others),
            conflicts=list(filter(self._may_name, self.archive.history.conflict_copies())),
            capture=CaptureStatus(
                writer, self.captor.waiting(), spent.calls, spent.tokens, self.allowance.daily_tokens
            ),
            sync=self.sync.status() if self.sync else None,
            dream=self.night.status(),
        )

    def _warnings(self) -> list[str]:
        paused = self.captor.outage and f"capture is paused: {self.captor.outage}"
        troubles = filter(None, (self.archive.problem, self.vault.watcher.problem, paused, *self.other_troubles()))
        return [*troubles, *self.night.warnings, *self.finder.warnings(), *(self.sync.warnings if self.sync else ())]

    def _may_name(self, path: str) -> bool:
        """remefs's own files can have problems too, though no curtain shows them."""
        return not self.vault.curtain.only or self.vault.curtain.shows(path)
