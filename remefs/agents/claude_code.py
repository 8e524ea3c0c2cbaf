"""Claude Code: hooks that record and recall, and a skill."""

import json
import os
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from remefs.agents.agents_md import BEGIN, with_section
from remefs.agents.base import Agent, HookEvent, VaultLink, after_vault
from remefs.agents.json_file import JsonFile
from remefs.agents.plan import Plan
from remefs.errors import RemefsError
from remefs.layout import SESSION

_SKILL_HEAD = """---
name: remefs-memory
description: Search and save long-term memory. Use when the user mentions earlier work, decisions or preferences, \
or asks you to remember or forget something.
---
"""
_HOOKED = """
Hooks record this conversation and bring relevant memory to each prompt. Search when you need more. If the session began
by naming this project's space, search and save there instead, so that projects stay apart.
"""
_TIMEOUT = 10


class ClaudeCode(Agent):
    """Claude Code, for one user or one project."""

    name = "claude-code"
    has_scopes = True
    events = ("SessionStart", "UserPromptSubmit", "Stop", "PreCompact", "SessionEnd")
    sessions = f"{SESSION}/claude_code"
    loads = ("CLAUDE.md",)

    def install(self, plan: Plan, target: str, link: VaultLink | None) -> None:
        settings_path, skill_path = _files(target)
        settings = JsonFile(plan, settings_path)
        command = shlex.join(link.command("hook")) if link else ""
        for event in self.events:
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
                hook = {"type": "command", "command": command, "timeout": _TIMEOUT}
                settings.add(place, None, {"hooks": [hook]})
        skill = plan.open(skill_path)
        if link and skill.text and BEGIN not in skill.text:
            raise RemefsError(f"{skill.path} was not written by remefs; nothing was changed, so move it away first")
        if link or BEGIN in (skill.text or ""):
            text = with_section(skill.path, skill.text or _SKILL_HEAD, link.guide() + _HOOKED if link else "")
            skill.text = None if text.replace("\r\n", "\n") == _SKILL_HEAD else text

    def hook_arguments(self, target: str) -> list[str]:
        groups = JsonFile(Plan(), _files(target)[0]).get(("hooks", "Stop"), list)
        return next((words for _, _, words in _our_hooks(groups)), [])

    def parse_event(self, fields: Mapping[str, str]) -> HookEvent | None:
        name, transcript = fields.get("hook_event_name", ""), fields.get("transcript_path", "")
        session, cwd = fields.get("session_id") or transcript, fields.get("cwd", "")
        if name == "SessionStart":
            after_compaction = fields.get("source") == "compact"
            return HookEvent("start", name, session, transcript, "", after_compaction, cwd)
        if name == "UserPromptSubmit":
            return HookEvent("prompt", name, session, transcript, fields.get("prompt", ""), cwd=cwd)
        if name in self.events:
            return HookEvent("record", name, session, transcript, fields.get("last_assistant_message", ""), cwd=cwd)
        return None

    def format_reply(self, event: HookEvent, context: str) -> str:
        return json.dumps({"hookSpecificOutput": {"hookEventName": event.name, "additionalContext": context}})


def _files(scope: str) -> tuple[Path, Path]:
    """The settings and the skill. A project's hooks name this machine's paths, so they go in its local settings."""
    own = Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser()
    folder, name = (Path(".claude"), "settings.local.json") if scope == "project" else (own, "settings.json")
    return folder / name, folder / "skills/remefs-memory/SKILL.md"


def _our_hooks(groups: list[Any]) -> list[tuple[int, int, list[str]]]:
    found = []
    for group, entry in enumerate(groups):
        hooks = entry.get("hooks") if isinstance(entry, dict) else None
        for n, hook in enumerate(hooks if isinstance(hooks, list) else []):
            try:
                words = shlex.split(str(hook.get("command"))) if isinstance(hook, dict) else []
            except ValueError:
                continue
            if rest := after_vault(words, "hook"):
                found.append((group, n, rest))
    return found
