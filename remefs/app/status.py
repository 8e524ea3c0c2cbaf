"""What a vault's owner is doing, and what needs attention."""

import dataclasses
import json
from dataclasses import dataclass
from datetime import datetime

from remefs.dream.scheduler import DreamStatus
from remefs.journal.resolver import CONFLICT_COPY
from remefs.notes.encoding import one_line
from remefs.notes.masks import Mask
from remefs.search.progress import Progress
from remefs.sync.loop import SyncStatus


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

    def line(self) -> str:
        spent = f"; today {self.calls_today} calls and {self.tokens_today:,} of {self.daily_tokens:,} tokens"
        return (
            f"{one_line(self.writer)}; {self.sources} sources wait (view/pending.md){spent if self.calls_today else ''}"
        )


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

    def json(self, mask: Mask) -> str:
        return json.dumps(mask.within(dataclasses.asdict(self)), ensure_ascii=False, indent=2) + "\n"

    def markdown(self) -> str:
        waiting = [f"{self.pending.files} files to index"] * bool(self.pending.files)
        waiting += [f"{self.pending.passages} passages to embed"] * bool(self.pending.passages)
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
