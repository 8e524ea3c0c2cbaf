"""Agents that take a plug-in in JavaScript. It hands their events to `remefs hook`."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from remefs.agents.base import CodingAgent, HookEvent, VaultLink, after_vault
from remefs.agents.json_file import JsonFile
from remefs.agents.plan import Plan
from remefs.errors import RemefsError
from remefs.layout import SESSION

_HEAD = "// `remefs connect` rewrites this file, and removes it with --undo.\nconst remefs = "


class PluginAgent(CodingAgent):
    """Its plug-in is `NAME.js` beside this file, after the commands to run and `plugin.js`."""

    events = {"start": "start", "prompt": "prompt", "record": "record"}
    plugin: str
    """Its path in the agent's folder."""

    def install(self, plan: Plan, target: str, link: VaultLink | None) -> None:
        file = plan.open(self.folder(target) / self.plugin)
        ours = bool(_commands(file.text))
        if link and file.text and not ours:
            raise RemefsError(f"{file.path} was not written by remefs; nothing was changed, so move it away first")
        if link:
            server = link.server(by_project=True)
            commands = {"hook": self.hook_command(link), "mcp": [server["command"], *server["args"]]}
            code = (Path(__file__).with_name(f"{name}.js").read_text("utf-8") for name in ("plugin", self.name))
            file.text = "\n".join((f"{_HEAD}{json.dumps(commands)};\n", *code))
        elif ours:
            file.text = None

    def hook_arguments(self, target: str) -> list[str]:
        return after_vault(_commands(Plan().open(self.folder(target) / self.plugin).text).get("hook", []), "hook")

    def format_reply(self, event: HookEvent, context: str) -> str:
        return context


class Opencode(PluginAgent):
    """opencode, for one user or one project. The plug-in adds the MCP server too."""

    name = program = "opencode"
    dot_folder, folder_variable = ".opencode", "OPENCODE_CONFIG_DIR"
    plugin = "plugins/remefs.js"
    sessions = f"{SESSION}/opencode"
    loads = ("AGENTS.md",)
    next_step = "start opencode, without --pure"

    def own_folder(self) -> Path:
        usual = Path(os.environ.get("XDG_CONFIG_HOME") or "~/.config", "opencode")
        return Path(os.environ.get(self.folder_variable) or usual).expanduser()


class OpenClaw(PluginAgent):
    """OpenClaw, for one user."""

    name = program = "openclaw"
    dot_folder, folder_variable = ".openclaw", "OPENCLAW_STATE_DIR"
    scopes = ("user",)
    plugin = "extensions/remefs/index.js"
    sessions = f"{SESSION}/openclaw"
    loads = ("AGENTS.md",)
    next_step = "run `openclaw gateway restart`"

    def parse_event(self, given: Mapping[str, Any]) -> HookEvent | None:
        """The plug-in is given bare messages, which the log has in records."""
        if not (event := super().parse_event(given)):
            return None
        records = (
            {"type": "message", "message": one} if isinstance(one, dict) and "role" in one else one
            for one in event.messages
        )
        return event._replace(messages=tuple(records))

    def install(self, plan: Plan, target: str, link: VaultLink | None) -> None:
        if not link and not self.hook_arguments(target):
            return
        super().install(plan, target, link)
        manifests = {
            "package.json": {"name": "remefs", "type": "module", "openclaw": {"extensions": ["./index.js"]}},
            "openclaw.plugin.json": {
                "id": "remefs",
                "activation": {"onStartup": True},
                "configSchema": {"type": "object", "additionalProperties": False, "properties": {}},
            },
        }
        for name, manifest in manifests.items():
            file = plan.open((self.own_folder() / self.plugin).with_name(name))
            file.text = json.dumps(manifest, indent=2) + "\n" if link else None
        path = Path(os.environ.get("OPENCLAW_CONFIG_PATH") or self.own_folder() / "openclaw.json").expanduser()
        config, entries, allow = JsonFile(plan, path, "JSON5"), ("plugins", "entries"), ("plugins", "allow")
        allowed, listed = config.get(allow, list), "remefs" in config.get(entries, dict)
        if link:
            if allowed and "remefs" not in allowed:  # An empty list allows all.
                config.add(allow, None, "remefs")
            if not listed:
                config.add(entries, "remefs", {"enabled": True, "hooks": {"allowConversationAccess": True}})
            return
        if "remefs" in allowed and len(allowed) > 1:
            config.remove((*allow, allowed.index("remefs")))
        if listed:
            config.remove((*entries, "remefs"))
            config.prune(entries, dict)


def _commands(text: str | None) -> dict[str, Any]:
    """Empty unless remefs wrote the plug-in."""
    before, head, rest = (text or "").replace("\r\n", "\n").partition(_HEAD)
    try:
        return dict(json.JSONDecoder().raw_decode(rest)[0]) if head and not before else {}
    except (ValueError, TypeError):
        return {}
