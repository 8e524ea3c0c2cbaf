"""Codex: hooks, and an MCP server, which runs outside its sandbox."""

from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from remefs.agents.base import HookEvent, VaultLink
from remefs.agents.claude_code import ClaudeCode
from remefs.agents.hooks_file import TIMEOUT, HookedAgent
from remefs.agents.mcp_client import is_ours, name_is_taken
from remefs.agents.plan import Plan
from remefs.config.environment import PASSED_THROUGH
from remefs.errors import RemefsError, cause
from remefs.layout import SESSION

_LONGEST_AT_THE_END = 3


class Codex(HookedAgent):
    """OpenAI's Codex, for one user or one project."""

    name = program = "codex"
    dot_folder, folder_variable = ".codex", "CODEX_HOME"
    events = ClaudeCode.events
    sessions = f"{SESSION}/codex"
    loads = ("AGENTS.md",)
    next_step = "start Codex, type /hooks and trust the hooks of remefs; until then Codex skips them"

    def install(self, plan: Plan, target: str, link: VaultLink | None) -> None:
        self.set_hooks(self.settings(plan, target), link)
        _set_server(plan, self.folder(target) / "config.toml", link)

    def hook_entry(self, event: str, command: str) -> dict[str, Any]:
        timeout = _LONGEST_AT_THE_END if event == "SessionEnd" else TIMEOUT
        return {"hooks": [{"type": "command", "command": command, "timeout": timeout}]}

    def parse_event(self, given: Mapping[str, Any]) -> HookEvent | None:
        """If Codex names no transcript, the event's words stand in for the line that it would have."""
        event = super().parse_event(given)
        if not event or event.transcript or not event.text or given.get("agent_id"):  # No user prompts a subagent.
            return event
        is_prompt = event.kind == "prompt"
        said = {"type": "user_message" if is_prompt else "agent_message", "message": event.text}
        line = {"timestamp": datetime.now(UTC).isoformat(), "type": "event_msg", "payload": said}
        return event._replace(messages=(line,), text=event.text if is_prompt else "")


def _set_server(plan: Plan, path: Path, link: VaultLink | None) -> None:
    import tomlkit
    from tomlkit.exceptions import TOMLKitError

    file = plan.open(path)
    text = file.text or ""
    try:
        config = tomlkit.parse(text)
    except TOMLKitError as error:
        raise RemefsError(f"{path} is not TOML: {cause(error)}; nothing was changed, so mend it first") from None
    if not isinstance(servers := config.get("mcp_servers", {}), dict):
        raise RemefsError(f"{path}: mcp_servers is not a table; nothing was changed, so mend it first")
    newline, ours = "\r\n" if "\r\n" in text else "\n", is_ours(servers.get("remefs"))
    if not link:
        if ours:
            file.text = _without_server(text, newline) or (None if str(file.path) in plan.made else "")
        return
    if "remefs" in servers and not ours:
        raise name_is_taken(path)
    # Codex waits only for a required server, but does not start without it, and a URL may be out of reach.
    entry = link.server(by_project=True) | {"required": not link.token_file}
    if not ours or "env_vars" not in servers["remefs"]:
        entry |= {"env_vars": list(PASSED_THROUGH), "startup_timeout_sec": 60}
    if ours:
        servers["remefs"].update({key: value for key, value in entry.items() if servers["remefs"].get(key) != value})
        file.text = tomlkit.dumps(config)
    elif isinstance(servers, tomlkit.items.InlineTable):
        servers["remefs"] = entry
        file.text = tomlkit.dumps(config)
    else:
        table = tomlkit.dumps({"mcp_servers": {"remefs": entry}})
        file.text = text + (newline if text else "") + table.replace("\n", newline)


def _without_server(text: str, newline: str) -> str:
    """The comments that follow the table are about what comes next, so they stay."""
    import tomlkit

    config: Any = tomlkit.parse(text)
    table = config["mcp_servers"]["remefs"]
    if not isinstance(table, tomlkit.items.Table):
        del config["mcp_servers"]["remefs"]
        return tomlkit.dumps(config)
    was_last = text.endswith(table.as_string())
    for key in list(table):
        del table[key]
    if (rest := table.as_string()).strip():
        return tomlkit.dumps(config).replace(f"[mcp_servers.remefs]{newline}{rest}", rest.lstrip(), 1)
    del config["mcp_servers"]["remefs"]
    return tomlkit.dumps(config).removesuffix(newline if was_last else "")
