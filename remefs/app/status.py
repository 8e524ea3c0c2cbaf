"""What a vault's owner is doing, and what needs attention."""

import dataclasses
import json
import os
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import datetime

from remefs.app.memory import MemoryParts
from remefs.app.space_worker import SpacesStatus, SpaceWorker
from remefs.dream.scheduler import DreamStatus
from remefs.index.store import Store
from remefs.journal.archive import Archive
from remefs.journal.resolver import CONFLICT_COPY
from remefs.notes.encoding import one_line
from remefs.notes.masks import Mask
from remefs.search.engine import SearchEngine
from remefs.search.progress import Progress
from remefs.sync.loop import SyncLoop, SyncStatus
from remefs.vault.access import Access
from remefs.vault.vault import Vault

_PROBLEMS_SHOWN = 200


@dataclass(frozen=True)
class Problem:
    path: str
    cause: str


@dataclass(frozen=True)
class CaptureStatus:
    writer: str
    sources: int
    """Changed, and not captured since."""
    calls_today: int
    tokens_today: int
    daily_tokens: int
    lacks: str | None = None

    def line(self) -> str:
        spent = f"; today {self.calls_today} calls and {self.tokens_today:,} of {self.daily_tokens:,} tokens"
        waiting = f"{one_line(self.writer)}; {self.sources} sources wait (view/pending.md)"
        return waiting + (spent if self.calls_today else "") + (f"; {one_line(self.lacks)}" if self.lacks else "")


@dataclass(frozen=True)
class Status:
    vault: str
    mountpoint: str | None
    pid: int
    notes: int
    passages: int
    links: int
    embeddings: str
    pending: Progress
    warnings: list[str]
    problems: list[Problem]
    problem_count: int
    conflicts: list[str]
    capture: CaptureStatus
    sync: SyncStatus | None
    dream: DreamStatus = DreamStatus()
    taste: int = 0
    """How many of the owner's refusals the dream follows."""
    spaces: SpacesStatus | None = None

    def json(self, mask: Mask) -> str:
        return json.dumps(mask.within(dataclasses.asdict(self)), ensure_ascii=False, indent=2) + "\n"

    def markdown(self) -> str:
        left = {"files to index": self.pending.files, "passages to embed": self.pending.passages}
        waiting = [f"{count} {what}" for what, count in left.items() if count]
        lines = [
            "# Status\n",
            f"- Vault: {self.vault}",
            f"- Mounted at: {self.mountpoint or 'not mounted'}",
            f"- Indexed: {self.notes} notes, {self.passages} passages, {self.links} links",
            f"- Embeddings: {self.embeddings}",
            f"- Capture: {self.capture.line()}",
            f"- Dream: {self.dream.line()}",
            f"- Pending: {', '.join(waiting) or 'nothing'}",
        ]
        if self.spaces:
            lines.append(f"- Spaces: {self.spaces.line()}")
        if self.taste:
            lines.append(f"- Taste: learned from {self.taste} refusals; `remefs learn --dry-run` shows how well")
        if sync := self.sync:
            last = datetime.fromtimestamp(sync.last_sync).isoformat(timespec="seconds") if sync.last_sync else "never"
            unsent = f"{sync.unsent} files; `remefs sync` sends them now" if sync.unsent else "nothing"
            lines += [f"- Remote: {sync.remote}", f"- Last sync: {last}", f"- Unsent: {unsent}"]
        if self.conflicts:
            lines.append(
                "\n## Conflicts\n\nBoth versions were kept. Take what you want from each copy, then `rm` it.\n"
            )
            lines += [f"- {one_line(copy)} (of {one_line(CONFLICT_COPY.sub('', copy))})" for copy in self.conflicts]
        if self.warnings:
            lines += ["\n## Warnings\n", *(f"- {one_line(warning)}" for warning in self.warnings)]
        if self.problems:
            lines.append("\n## Files that need attention\n")
            lines += [f"- {one_line(problem.path)}: {one_line(problem.cause)}" for problem in self.problems]
            if more := self.problem_count - len(self.problems):
                lines.append(f"- and {more} more")
        return "\n".join(lines) + "\n"


def _of_every_cause(problems: list[Problem]) -> list[Problem]:
    """As many as are shown. The causes take turns, so that a common one hides no rare one."""
    seen, turns = Counter[str](), []
    for n, problem in enumerate(problems):
        seen[problem.cause] += 1
        turns.append((seen[problem.cause], n))
    return [problems[n] for n in sorted(n for _, n in sorted(turns)[:_PROBLEMS_SHOWN])]


@dataclass(slots=True)
class StatusReporter:
    """Asks each part of a vault's owner how it is doing."""

    vault: Vault
    archive: Archive
    engine: SearchEngine
    memory: MemoryParts
    spaces: SpaceWorker
    sync: SyncLoop | None
    other_troubles: Callable[[], Iterable[str | None]]
    mountpoint: str | None = None

    def progress(self, *, hurry: bool = False) -> Progress:
        """With `hurry`, capture and the fold stop waiting for files to go quiet, and count as work."""
        watched = not self.vault.watcher.is_starting
        self.vault.watcher.drain()
        capture, dreams = self.memory.capture_worker, self.memory.dream_scheduler
        indexed, sync, left = self.engine.progress(), self.sync, capture.left
        if pictures := self.engine.pictures.pending:  # Nothing else waits for them, so the engine leaves them out.
            indexed = replace(indexed, files=indexed.files + pictures, idle=False)
        captured = not hurry or (indexed.keywords_idle and self.spaces.hurry() and capture.hurry() and dreams.hurry())
        recorded = not self.archive.recorder.pending or bool(self.archive.problem)
        # The index is asked again last, since the others may just have written.
        idle = watched and indexed.idle and captured and recorded and dreams.idle and (not sync or sync.idle)
        steps = (dict([step]) if sync and (step := sync.step) else {}) | ({"Capturing sources": left} if left else {})
        return replace(indexed, idle=idle and self.engine.progress().idle, steps=steps)

    def status(self, *, all_problems: bool = False) -> Status:
        def read(store: Store) -> tuple[dict[str, int], list[tuple[str, str]], int]:
            if all_problems or self.vault.access.folders:
                return store.catalog.counts(), store.catalog.problems(), 0
            return store.catalog.counts(), *store.catalog.some_problems(_PROBLEMS_SHOWN)

        counts, of_files, left_out = self.engine.read(read)
        self.archive.catch_up("")
        capture, budget = self.memory.capture_worker, self.memory.token_budget
        others = self._other_problems()
        problems = [Problem(*problem) for problem in [*others.items(), *of_files] if self._may_name(problem[0])]
        spent, writer = budget.today(), capture.capture.extractor.name
        lacks = None if self.memory.chat else self.memory.language.lacks()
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
            problems=problems if all_problems else _of_every_cause(problems),
            problem_count=len(problems) + left_out,
            conflicts=list(filter(self._may_name, self.archive.history.conflict_copies())),
            capture=CaptureStatus(writer, capture.waiting(), spent.calls, spent.tokens, budget.daily_tokens, lacks),
            sync=self.sync.status() if self.sync else None,
            dream=self.memory.dream_scheduler.status(),
            taste=sum(example.refused for example in self.memory.taste_store.examples),
            spaces=self.spaces.status(),
        )

    def limited(self, seen: SearchEngine, access: Access) -> Status:
        """With the counts of a caller that has only some folders. `seen` is that caller's engine."""
        whole, capture = self.status(), self.memory.capture_worker
        counts, of_files = seen.read(lambda store: (store.catalog.counts(), store.catalog.problems()))
        found = [*self._other_problems().items(), *of_files]
        problems = [Problem(*problem) for problem in found if access.shows(problem[0])]
        sources = sum(map(access.shows, capture.pending()[0]))
        return replace(
            whole,
            notes=counts["notes"],
            passages=counts["passages"],
            links=counts["links"],
            warnings=[warning for warning in whole.warnings if warning not in self.spaces.warnings],
            problems=_of_every_cause(problems),
            problem_count=len(problems),
            conflicts=list(filter(access.shows, whole.conflicts)),
            capture=replace(whole.capture, sources=sources, calls_today=0, tokens_today=0),
            dream=replace(whole.dream, waiting=0),
            taste=0,
            spaces=None,
        )

    def _other_problems(self) -> dict[str, str]:
        of_sync = self.sync.problems if self.sync else {}
        return self.archive.checkout.blocked | self.memory.capture_worker.problems | of_sync

    def _warnings(self) -> list[str]:
        paused = (outage := self.memory.capture_worker.outage) and f"capture is paused: {outage}"
        troubles = filter(None, (self.archive.problem, self.vault.watcher.problem, paused, *self.other_troubles()))
        of_sync = self.sync.warnings if self.sync else ()
        limit = self.memory.limit()
        return [
            *troubles,
            *([f"{limit}, so cards are made locally; `remefs capture --redo` rewrites them later"] if limit else ()),
            *self.memory.dream_scheduler.warnings,
            *self.spaces.warnings,
            *self.engine.warnings(),
            *of_sync,
        ]

    def _may_name(self, path: str) -> bool:
        """remefs's own files can have problems too, though no caller is shown them."""
        return not self.vault.access.folders or self.vault.access.shows(path)
