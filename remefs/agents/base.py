"""What remefs must know about a kind of agent. The hook imports every adapter, so they import little."""

import os
import shlex
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

from remefs.agents.plan import Plan
from remefs.layout import FULL, Layout
from remefs.spaces import ROOT, Space


@dataclass(frozen=True)
class VaultLink:
    """How an agent reaches a vault."""

    source: str
    folder: Path
    options: tuple[str, ...] = ()
    layout: Layout = FULL
    space: Space = ROOT
    """The one that it keeps to. At the root, hooks choose one for each project."""

    def command(self, name: str) -> list[str]:
        """By its absolute path, since an agent's PATH is seldom the shell's."""
        script = Path(sys.argv[0]).absolute()
        program = [str(script)] if script.name == "remefs" else [sys.executable, "-P", "-m", "remefs"]
        options = (word for one in self.options for word in ("-o", one))
        return [
            *program,
            name,
            "--vault",
            self.source,
            *options,
            *([f"--space={self.space.name}"] if self.space else []),
        ]

    def server(self) -> dict[str, Any]:
        program, *words = self.command("mcp")
        return {"command": program, "args": words}

    def guide(self) -> str:
        text = Path(__file__).with_name("guide.md").read_text(encoding="utf-8")
        folder = shlex.quote(str(self.folder / self.space.folder))
        layout = FULL if self.space else self.layout
        days = f"{folder}/{layout.days}" if layout.days else folder
        return text.format(search=shlex.join(self.command("search")), folder=folder, days=days)


class HookEvent(NamedTuple):
    """What a hook was called for, in terms that all agents share."""

    kind: Literal["start", "prompt", "record"]
    name: str
    """The agent's own name for it."""
    session: str
    transcript: str
    text: str
    """The prompt, or the agent's last reply."""
    after_compaction: bool = False
    cwd: str = ""


class Agent:
    """The adapter for one kind of agent. One that has no hooks overrides only `install`."""

    name: str
    """As `remefs connect` takes it."""
    has_scopes = False
    """Whether the `target` of its methods is `user` or `project`. If not, it is a file. Empty means the default."""
    events: tuple[str, ...] = ()
    sessions = ""
    """The folder of the vault that its transcripts are copied to."""
    loads: tuple[str, ...] = ()
    """The files of a repository that it reads by itself."""

    def install(self, plan: Plan, target: str, link: VaultLink | None) -> str | None:
        """Add to `plan` what connects the agent, or with no `link` what undoes that. Or return a text to paste."""
        raise NotImplementedError

    def hook_arguments(self, target: str) -> list[str]:
        """What follows `--vault` in the hooks that are installed now."""
        return []

    def parse_event(self, fields: Mapping[str, str]) -> HookEvent | None:
        """None if it is not one of this agent's."""
        return None

    def format_reply(self, event: HookEvent, context: str) -> str:
        """What a hook prints to put `context` before the model."""
        return context


def after_vault(words: list[str], name: str) -> list[str]:
    """Empty unless `VaultLink.command` could have written these words."""
    at = 4 if words[1:4] == ["-P", "-m", "remefs"] else 1
    ours = words[at : at + 2] == [name, "--vault"] and os.path.isabs(words[0]) and words[at - 1].endswith("remefs")
    return words[at + 2 :] if ours else []
