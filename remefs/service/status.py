"""What a vault's owner is doing, and what needs attention."""

import dataclasses
import json
from dataclasses import dataclass

from remefs.recall.reply import one_line


@dataclass(frozen=True)
class Progress:
    files: int = 0
    """Waiting to be indexed."""
    passages: int = 0
    """Waiting for their vectors."""
    keywords_idle: bool = True
    idle: bool = True
    error: str | None = None
    """Why the work cannot go on."""


@dataclass(frozen=True)
class Problem:
    path: str
    cause: str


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

    def json(self) -> str:
        return json.dumps(dataclasses.asdict(self), ensure_ascii=False, indent=2) + "\n"

    def markdown(self) -> str:
        waiting = [f"{self.pending.files} files to index"] * bool(self.pending.files)
        waiting += [f"{self.pending.passages} passages to embed"] * bool(self.pending.passages)
        lines = [
            "# Status\n",
            f"- Vault: {self.vault}",
            f"- Mounted at: {self.mountpoint or 'not mounted'}",
            f"- Indexed: {self.notes} notes, {self.passages} passages, {self.links} links",
            f"- Embeddings: {self.embeddings}",
            f"- Pending: {', '.join(waiting) or 'nothing'}",
        ]
        if self.warnings:
            lines += ["\n## Warnings\n", *(f"- {one_line(warning)}" for warning in self.warnings)]
        if self.problems:
            lines.append("\n## Files that need attention\n")
            lines += [f"- {one_line(problem.path)}: {one_line(problem.cause)}" for problem in self.problems]
            if more := self.problem_count - len(self.problems):
                lines.append(f"- and {more} more")
        return "\n".join(lines) + "\n"
