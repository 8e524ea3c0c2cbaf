"""Gemini CLI: hooks and an MCP server, both in its settings."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from remefs.agents.base import HookEvent, VaultLink
from remefs.agents.hooks_file import TIMEOUT, HookedAgent
from remefs.agents.mcp_client import set_server
from remefs.agents.plan import Plan
from remefs.layout import SESSION

_HOOKS_WORDS = re.compile(r"\A\s*<hook_context>.*?</hook_context>\s*", re.DOTALL)
_NO_REPLY = "[no response text]"


class Gemini(HookedAgent):
    """Google's Gemini CLI, for one user or one project."""

    name = program = "gemini"
    dot_folder = ".gemini"
    # PreCompress comes before every call of the model, and takes nothing from the transcript.
    events = {
        "SessionStart": "start",
        "BeforeAgent": "prompt",
        "AfterAgent": "record",
        "SessionEnd": "record",
    }
    reply_field = "prompt_response"
    sessions = f"{SESSION}/gemini"
    loads = ("GEMINI.md",)
    allows_comments = asks_for_trust = True
    next_step = "start Gemini CLI in a folder that you have told it to trust"

    def own_folder(self) -> Path:
        return Path(os.environ.get("GEMINI_CLI_HOME") or "~", self.dot_folder).expanduser()

    def hooks_path(self, scope: str) -> Path:
        return self.folder(scope) / "settings.json"

    def install(self, plan: Plan, target: str, link: VaultLink | None) -> None:
        settings = self.settings(plan, target)
        self.set_hooks(settings, link)
        trust = {} if not link or link.trusted is None else {"trust": link.trusted}
        set_server(settings, link.server(by_project=True) | link.references("$NAME") | trust if link else None)

    def hook_entry(self, event: str, command: str) -> dict[str, Any]:
        return {"hooks": [{"name": "remefs", "type": "command", "command": command, "timeout": TIMEOUT * 1000}]}

    def parse_event(self, given: Mapping[str, Any]) -> HookEvent | None:
        """With `-p`, what was recalled at the start stands before the prompt."""
        event = super().parse_event(given)
        if event and event.kind == "record" and event.text == _NO_REPLY:
            return event._replace(text="")
        return event and event._replace(text=_HOOKS_WORDS.sub("", event.text))
