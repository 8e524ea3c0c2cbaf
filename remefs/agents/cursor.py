"""Cursor: hooks and an MCP server."""

import json
import re
from collections.abc import Mapping
from typing import Any

from remefs.agents.base import HookEvent, VaultLink
from remefs.agents.hooks_file import TIMEOUT, HookedAgent
from remefs.agents.json_file import JsonFile
from remefs.agents.mcp_client import set_server
from remefs.agents.plan import Plan
from remefs.layout import SESSION


class Cursor(HookedAgent):
    """Cursor's editor and its command-line agent, for one user or one project."""

    name = program = "cursor"
    dot_folder = ".cursor"
    events = {
        "sessionStart": "start",
        "beforeSubmitPrompt": "prompt",
        "stop": "record",
        "preCompact": "record",
        "sessionEnd": "record",
    }
    sessions = f"{SESSION}/cursor"
    loads = ("AGENTS.md", "CLAUDE.md")
    next_step = "open a new chat in Cursor"

    def install(self, plan: Plan, target: str, link: VaultLink | None) -> None:
        settings = self.settings(plan, target)
        if link:
            settings.require("version", 1)
        self.set_hooks(settings, link)
        if not link:
            settings.release("version")
        # Cursor does not start a server in the project's folder, but fills in variables.
        folder, form = "${workspaceFolder}", "${env:NAME}"
        server = link.server(by_project=True, folder=folder) | link.references(form) if link else None
        set_server(JsonFile(plan, self.folder(target) / "mcp.json"), server)

    def hook_entry(self, event: str, command: str) -> dict[str, Any]:
        return {"command": command, "timeout": TIMEOUT}

    def parse_event(self, given: Mapping[str, Any]) -> HookEvent | None:
        roots = given.get("workspace_roots")
        cwd = roots[0] if isinstance(roots, list) and roots else ""
        event = super().parse_event({**given, "session_id": given.get("conversation_id"), "cwd": cwd})
        if event and event.kind == "record" and not event.transcript and re.fullmatch(r"[\w-]+", id := event.session):
            # The command-line agent names none.
            found = self.own_folder().glob(f"projects/*/agent-transcripts/**/{id}.jsonl")
            event = event._replace(transcript=str(next(found, "")))
        return event and event._replace(after_compaction=event.name == "preCompact")

    def format_reply(self, event: HookEvent, context: str) -> str:
        return json.dumps(({"continue": True} if event.kind == "prompt" else {}) | {"additional_context": context})
