"""Any MCP client that lists its servers in a JSON file."""

import json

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
        path = absolute(target)
        config, place = JsonFile(plan, path), ("mcpServers",)
        entry = config.get((*place, "remefs"), dict)
        words = entry.get("args")
        ours = isinstance(words, list) and bool(after_vault([str(entry.get("command")), *map(str, words)], "mcp"))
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
        return None
