"""What each kind of agent needs in its own files, and how to take it out again."""

import os
import re
import shlex
import sys
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

from remefs.agents.hook import RECALLING, RECORDING
from remefs.agents.plan import JsonFile, Plan
from remefs.errors import RemefsError

_BEGIN = "<!-- remefs:begin (`remefs connect` rewrites this section) -->"
_END = "<!-- remefs:end -->"
_SECTION = re.compile(rf"(\r?\n)?^{re.escape(_BEGIN)}.*?^{re.escape(_END)}(\r?\n)?", re.DOTALL | re.MULTILINE)
_SKILL_HEAD = """---
name: remefs-memory
description: Search and save long-term memory. Use when the user mentions earlier work, decisions or preferences, \
or asks you to remember or forget something.
---
"""
_HOOKED = "\nHooks record this conversation and bring relevant memory to each prompt. Search when you need more.\n"
_TIMEOUT = 10


@dataclass(frozen=True)
class Link:
    """How an agent reaches a vault."""

    source: str
    folder: Path
    options: tuple[str, ...] = ()
    light: bool = False
    """In that layout a day's note is at the top, and one in daily/ would change the layout."""

    def command(self, name: str) -> list[str]:
        """By its absolute path, since an agent's PATH is seldom the shell's."""
        script = Path(sys.argv[0]).absolute()
        program = [str(script)] if script.name == "remefs" else [sys.executable, "-P", "-m", "remefs"]
        return [*program, name, "--vault", self.source, *(word for one in self.options for word in ("-o", one))]

    def server(self) -> dict[str, Any]:
        program, *words = self.command("mcp")
        return {"command": program, "args": words}

    def guide(self) -> str:
        text = files(__package__).joinpath("guide.md").read_text(encoding="utf-8")
        folder = shlex.quote(str(self.folder))
        days = folder if self.light else f"{folder}/daily"
        return text.format(search=shlex.join(self.command("search")), folder=folder, days=days)


def claude_files(scope: str) -> tuple[Path, Path]:
    """The settings and the skill. A project's hooks name this machine's paths, so they go in its local settings."""
    own = Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser()
    folder, name = (own, "settings.json") if scope == "user" else (Path(".claude"), "settings.local.json")
    return folder / name, folder / "skills/remefs-memory/SKILL.md"


def hooked_words(scope: str) -> list[str]:
    """What follows `--vault` in the hooks that are there now."""
    groups = JsonFile(Plan(), claude_files(scope)[0]).get(("hooks", "Stop"), list)
    return next((words for _, _, words in _our_hooks(groups)), [])


def claude_code(plan: Plan, scope: str, link: Link | None) -> None:
    """With no `link`, this and the two below undo."""
    settings_path, skill_path = claude_files(scope)
    settings = JsonFile(plan, settings_path)
    command = shlex.join(link.command("hook")) if link else ""
    for event in (*RECALLING, *RECORDING):
        place = ("hooks", event)
        ours = _our_hooks(groups := settings.get(place, list))
        for group, n, _ in reversed(ours):
            if not link:
                alone = len(settings.get(place, list)[group]["hooks"]) == 1
                settings.remove((*place, group) if alone else (*place, group, "hooks", n))
            elif groups[group]["hooks"][n]["command"] != command:
                settings.replace((*place, group, "hooks", n, "command"), command)
        if not link:
            settings.prune(place, list)
        elif not ours:
            settings.add(place, None, {"hooks": [{"type": "command", "command": command, "timeout": _TIMEOUT}]})
    skill = plan.open(skill_path)
    if link and skill.text and _BEGIN not in skill.text:
        raise RemefsError(f"{skill.path} was not written by remefs; nothing was changed, so move it away first")
    if link or _BEGIN in (skill.text or ""):
        text = _with_section(skill.path, skill.text or _SKILL_HEAD, link.guide() + _HOOKED if link else "")
        skill.text = None if text.replace("\r\n", "\n") == _SKILL_HEAD else text


def agents_md(plan: Plan, path: Path, link: Link | None) -> None:
    file = plan.open(path)
    text = _with_section(file.path, file.text or "", link.guide() if link else "")
    file.text = None if not text and (file.text is None or str(file.path) in plan.made) else text


def mcp_client(plan: Plan, path: Path, link: Link | None) -> None:
    config, place = JsonFile(plan, path), ("mcpServers",)
    entry = config.get((*place, "remefs"), dict)
    words = entry.get("args")
    ours = isinstance(words, list) and bool(_after_vault([str(entry.get("command")), *map(str, words)], "mcp"))
    if not link:
        if ours:
            config.remove((*place, "remefs"))
            config.prune(place, dict)
    elif ours:  # Its other keys, such as env, are the user's.
        for key, value in link.server().items():
            if entry[key] != value:
                config.replace((*place, "remefs", key), value)
    elif "remefs" in config.get(place, dict):
        raise RemefsError(f"{path} has another server called remefs; nothing was changed, so rename that first")
    else:
        config.add(place, "remefs", link.server())


def _our_hooks(groups: list[Any]) -> list[tuple[int, int, list[str]]]:
    found = []
    for group, entry in enumerate(groups):
        hooks = entry.get("hooks") if isinstance(entry, dict) else None
        for n, hook in enumerate(hooks if isinstance(hooks, list) else []):
            try:
                words = shlex.split(str(hook.get("command"))) if isinstance(hook, dict) else []
            except ValueError:
                continue
            if rest := _after_vault(words, "hook"):
                found.append((group, n, rest))
    return found


def _after_vault(words: list[str], name: str) -> list[str]:
    """Empty unless `Link.command` could have written these words."""
    at = 4 if words[1:4] == ["-P", "-m", "remefs"] else 1
    ours = words[at : at + 2] == [name, "--vault"] and os.path.isabs(words[0]) and words[at - 1].endswith("remefs")
    return words[at + 2 :] if ours else []


def _with_section(path: Path, text: str, body: str) -> str:
    """An empty `body` takes the section out, with the line end that was put before it."""
    if not text.count(_BEGIN) == text.count(_END) == len(_SECTION.findall(text)) <= 1:
        raise RemefsError(f"{path}: the remefs:begin and remefs:end lines do not pair; nothing was changed")
    newline = "\r\n" if "\r\n" in text else "\n"
    section = f"{_BEGIN}\n{body}{_END}\n".replace("\n", newline) if body else ""
    if not (old := _SECTION.search(text)):
        return text + newline * bool(text and section) + section
    before, after = text[: old.start()], text[old.end() :]
    joined = bool(section or (after and not before.endswith("\n")))
    return before + (old[1] or "") * joined + section + after
