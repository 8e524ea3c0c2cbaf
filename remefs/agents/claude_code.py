"""Claude Code: hooks that record and recall, and a skill."""

import os
import re
import shlex
from pathlib import Path

from remefs.agents.agents_md import BEGIN, with_section
from remefs.agents.base import VaultLink, flag_in
from remefs.agents.hooks_file import HookedAgent
from remefs.agents.json_file import JsonFile
from remefs.agents.mcp_client import set_server
from remefs.agents.plan import File, Plan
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
_OUR_RULE = re.compile(r"Bash\(.*remefs'? search --vault .* --fixed:\*\)", re.DOTALL)


class ClaudeCode(HookedAgent):
    """Claude Code, for one user or one project."""

    name, program = "claude-code", "claude"
    dot_folder, folder_variable = ".claude", "CLAUDE_CONFIG_DIR"
    events = {
        "SessionStart": "start",
        "UserPromptSubmit": "prompt",
        "Stop": "record",
        "PreCompact": "record",
        "SessionEnd": "record",
    }
    sessions = f"{SESSION}/claude_code"
    loads = ("CLAUDE.md",)
    has_skill = True
    next_step = "start a new session of Claude Code"

    def hooks_path(self, scope: str) -> Path:
        """A project's hooks name this machine's paths, so they go in its local settings."""
        return self.folder(scope) / ("settings.local.json" if scope == "project" else "settings.json")

    def hook_command(self, link: VaultLink) -> list[str]:
        return link.command("hook")

    def install(self, plan: Plan, target: str, link: VaultLink | None) -> None:
        """The skill's commands need the vault on this machine, so for a server there is an MCP entry instead."""
        settings, local = self.settings(plan, target), link if link and not link.token_file else None
        if (link and link.token_file) or flag_in(self.hook_arguments(target), "token-file"):
            state = Path(os.environ.get(self.folder_variable) or "~", ".claude.json").expanduser()
            place = ("projects", os.getcwd(), "mcpServers") if target == "project" else ("mcpServers",)
            set_server(JsonFile(plan, state), link.server(by_project=True) if link and not local else None, place)
        self.set_hooks(settings, link)
        _allow_search(settings, local)
        _set_skill(plan.open(self.folder(target) / "skills/remefs-memory/SKILL.md"), local)


def _allow_search(settings: JsonFile, link: VaultLink | None) -> None:
    """Under `claude -p` nobody is there to approve it. After `--fixed`, no other vault can be named."""
    wanted = f"Bash({shlex.join(link.command('search'))} --fixed:*)" if link else ""
    place = ("permissions", "allow")
    for n, rule in reversed(list(enumerate(rules := settings.get(place, list)))):
        if rule != wanted and _OUR_RULE.fullmatch(str(rule)):
            settings.remove((*place, n))
    if not link:
        settings.prune(place, list)
    elif wanted not in rules:
        settings.add(place, None, wanted)


def _set_skill(skill: File, link: VaultLink | None) -> None:
    if link and skill.text and BEGIN not in skill.text:
        raise RemefsError(f"{skill.path} was not written by remefs; nothing was changed, so move it away first")
    if link or BEGIN in (skill.text or ""):
        text = with_section(skill.path, skill.text or _SKILL_HEAD, link.guide() + _HOOKED if link else "")
        skill.text = None if text.replace("\r\n", "\n") == _SKILL_HEAD else text
