"""Claude Code: hooks that record and recall, and a skill."""

from pathlib import Path

from remefs.agents.agents_md import BEGIN, with_section
from remefs.agents.base import VaultLink
from remefs.agents.hooks_file import HookedAgent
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
        self.set_hooks(self.settings(plan, target), link)
        skill = plan.open(self.folder(target) / "skills/remefs-memory/SKILL.md")
        if link and skill.text and BEGIN not in skill.text:
            raise RemefsError(f"{skill.path} was not written by remefs; nothing was changed, so move it away first")
        if link or BEGIN in (skill.text or ""):
            text = with_section(skill.path, skill.text or _SKILL_HEAD, link.guide() + _HOOKED if link else "")
            skill.text = None if text.replace("\r\n", "\n") == _SKILL_HEAD else text
