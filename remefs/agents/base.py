"""What remefs must know about a kind of agent. The hook imports every adapter, so they import little."""

import json
import os
import shlex
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple

from remefs.agents.plan import Plan
from remefs.config.environment import PASSED_THROUGH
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
    token_file: Path | None = None
    """If the source is a server's URL. `folder` then holds it, and what has yet to be sent."""
    token: str = field(default="", repr=False)
    trusted: bool | None = None
    """Whether the agent may call the MCP tools without asking. None leaves that as it is."""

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
            *([f"--token-file={self.token_file}"] if self.token_file else []),
            *([f"--space={self.space.name}"] if self.space else []),
        ]

    def server(self, *, by_project: bool = False, folder: str = ".") -> dict[str, Any]:
        """With `by_project` it keeps to the space that hooks would choose in `folder`."""
        program, *words = self.command("mcp")
        if by_project and not self.space and not any(one.startswith("only=") for one in self.options):
            words.append(f"--project={folder}")
        return {"command": program, "args": words}

    def references(self, form: str) -> dict[str, Any]:
        """For a client that withholds its environment from a server. `form` is how it refers to the variable NAME."""
        return {} if self.token_file else {"env": {name: form.replace("NAME", name) for name in PASSED_THROUGH}}

    def guide(self) -> str:
        text = Path(__file__).with_name("guide.md").read_text(encoding="utf-8")
        folder = shlex.quote(str(self.folder / self.space.folder))
        layout = FULL if self.space else self.layout
        days = f"{folder}/{layout.days}" if layout.days else folder
        return text.format(search=shlex.join(self.command("search")), folder=folder, days=days)


Kind = Literal["start", "prompt", "record"]


class HookEvent(NamedTuple):
    """What a hook was called for, in terms that all agents share."""

    kind: Kind
    name: str
    """The agent's own name for it."""
    session: str
    transcript: str
    text: str
    """The prompt, or the agent's last reply."""
    after_compaction: bool = False
    cwd: str = ""
    messages: tuple[Any, ...] = ()
    """What a plug-in or an adapter hands over in place of a transcript."""


class Agent:
    """The adapter for one kind of agent."""

    name: str
    """As `remefs connect` takes it."""
    scopes: tuple[str, ...] = ()
    """What the `target` of its methods may be. With none, that is a file. Empty means the default."""

    def install(self, plan: Plan, target: str, link: VaultLink | None) -> str | None:
        """Add to `plan` what connects the agent, or with no `link` what undoes that. Or return a text to paste."""
        raise NotImplementedError

    def hook_arguments(self, target: str) -> list[str]:
        """What follows `--vault` in the hooks that are installed now."""
        return []


class CodingAgent(Agent):
    """One that tells `remefs hook` of its events. By default they have the shape of Claude Code's."""

    scopes: tuple[str, ...] = ("user", "project")
    program: str
    dot_folder: str
    """Where it keeps its settings, in the home or in a project."""
    folder_variable = ""
    """The environment variable that moves the one in the home."""
    events: ClassVar[Mapping[str, Kind]]
    reply_field = "last_assistant_message"
    sessions: str
    """The folder of the vault that its transcripts are copied to."""
    loads: tuple[str, ...]
    """The files of a repository that it reads by itself."""
    has_skill = False
    """It searches and saves with commands, and so must be told a project's space."""
    asks_for_trust = False
    next_step: str
    """What the user must do before events arrive."""

    def own_folder(self) -> Path:
        return Path(os.environ.get(self.folder_variable) or f"~/{self.dot_folder}").expanduser()

    def folder(self, scope: str) -> Path:
        return Path(self.dot_folder) if scope == "project" else self.own_folder()

    def is_installed(self) -> bool:
        import shutil

        return bool(shutil.which(self.program)) or self.own_folder().is_dir()

    def hook_command(self, link: VaultLink) -> list[str]:
        return [*link.command("hook"), f"--agent={self.name}"]

    def parse_event(self, given: Mapping[str, Any]) -> HookEvent | None:
        """None if it is not one of this agent's."""
        fields = {key: value for key, value in given.items() if isinstance(value, str)}
        name, transcript = fields.get("hook_event_name", ""), fields.get("transcript_path", "")
        if not (kind := self.events.get(name)):
            return None
        session, messages = fields.get("session_id") or transcript, given.get("messages")
        text = "" if kind == "start" else fields.get("prompt" if kind == "prompt" else self.reply_field, "")
        compacted = kind == "start" and fields.get("source") == "compact"
        handed = tuple(messages) if isinstance(messages, list) else ()
        return HookEvent(kind, name, session, transcript, text, compacted, fields.get("cwd", ""), handed)

    def format_reply(self, event: HookEvent, context: str) -> str:
        """What a hook prints to put `context` before the model."""
        return json.dumps({"hookSpecificOutput": {"hookEventName": event.name, "additionalContext": context}})


def after_vault(words: list[str], name: str) -> list[str]:
    """Empty unless `VaultLink.command` could have written these words."""
    at = 4 if words[1:4] == ["-P", "-m", "remefs"] else 1
    ours = words[at : at + 2] == [name, "--vault"] and os.path.isabs(words[0]) and words[at - 1].endswith("remefs")
    return words[at + 2 :] if ours else []


def flag_in(words: list[str], name: str) -> str:
    """The value of `--NAME=VALUE`, or empty."""
    return next((word.partition("=")[2] for word in words if word.startswith(f"--{name}=")), "")


def options_in(hooked: list[str]) -> list[str]:
    """The settings that a hook's command gives with `-o`."""
    return [value for flag, value in pairwise(hooked) if flag == "-o"]
