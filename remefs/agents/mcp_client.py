"""Any MCP client that lists its servers in a JSON file."""

import json
from pathlib import Path
from typing import Any

from remefs.agents.base import Agent, VaultLink, after_vault
from remefs.agents.json_file import JsonFile
from remefs.agents.plan import Plan
from remefs.errors import RemefsError
from remefs.vault.mounts import absolute


class McpClient(Agent):
    """Adds a server to the file, or shows the entry if no file is named."""

    name = "mcp"

    def install(self, plan: Plan, target: str, link: VaultLink | None) -> str | None:
        if not target:
            if not link:
                raise RemefsError("name the client's JSON file to take remefs out of")
            return json.dumps({"mcpServers": {"remefs": link.server()}}, indent=2, ensure_ascii=False) + "\n"
        set_server(JsonFile(plan, absolute(target)), link.server() if link else None)
        return None


def set_server(config: JsonFile, server: dict[str, Any] | None, place: tuple[str, ...] = ("mcpServers",)) -> None:
    """None takes it out. An entry's other keys, and the values in its env, are the user's."""
    entry = config.get((*place, "remefs"), dict)
    if not server:
        if is_ours(entry):
            config.remove((*place, "remefs"))
            config.prune(place, dict)
    elif is_ours(entry):
        for key, value in server.items():
            if key not in entry:
                config.add((*place, "remefs"), key, value)
            elif key == "env":
                for name in sorted(value.keys() - config.get((*place, "remefs", key), dict).keys()):
                    config.add((*place, "remefs", key), name, value[name])
            elif entry[key] != value:
                config.replace((*place, "remefs", key), value)
    elif "remefs" in config.get(place, dict):
        raise name_is_taken(config.path)
    else:
        config.add(place, "remefs", server)


def is_ours(entry: Any) -> bool:
    words = entry.get("args") if isinstance(entry, dict) else None
    return isinstance(words, list) and bool(after_vault([str(entry.get("command")), *map(str, words)], "mcp"))


def name_is_taken(path: Path) -> RemefsError:
    return RemefsError(f"{path} has another server called remefs; nothing was changed, so rename that first")
