"""remefs as a user meets it: a command and a mount."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from .system import Process, detach, run

KEYWORDS_ONLY = "embeddings=off"

# Left in, these would send every note to whatever service the shell happens to name.
_WITHHELD = ("LLM_", "EMBEDDING_", "AWS_", "PYTHONPATH")


@dataclass(frozen=True)
class Remefs:
    program: Path
    env: Mapping[str, str] = field(default_factory=dict)

    def command(self, *words: str | Path, given: str = "") -> str:
        env = {name: value for name, value in os.environ.items() if not name.startswith(_WITHHELD)}
        return run(self.program, *words, env={**env, **self.env}, given=given)

    @contextmanager
    def mount(self, source: str | Path, point: Path, options: str = "") -> Iterator["Mount"]:
        if isinstance(source, Path):
            source.mkdir(exist_ok=True)
        point.mkdir(exist_ok=True)
        try:
            self.command("mount", source, point, *(("-o", options) if options else ()))
            yield Mount(self, point)
            self.command("umount", point)
        finally:
            detach(point)


@dataclass(frozen=True)
class Mount:
    remefs: Remefs
    point: Path

    def search(self, query: str) -> str:
        escaped = query.translate({ord("%"): "%25", ord("/"): "%2F"})
        return (self.point / f"search/{escaped}.md").read_text(encoding="utf-8")

    def search_by_command(self, query: str) -> str:
        return self.remefs.command("search", query, "--vault", self.point)

    def wait(self) -> None:
        self.remefs.command("wait", "--vault", self.point)

    def daemon(self) -> Process:
        return Process(json.loads(self.remefs.command("status", "--json", "--vault", self.point))["pid"])
