"""Agents that list their hooks in a JSON file."""

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from remefs.agents.base import CodingAgent, VaultLink, after_vault
from remefs.agents.json_file import JsonFile, Place
from remefs.agents.plan import Plan

TIMEOUT = 10


class HookedAgent(CodingAgent):
    """Each event has a list under `hooks`. An item of it is a hook, or a group of them."""

    allows_comments = False

    def hooks_path(self, scope: str) -> Path:
        return self.folder(scope) / "hooks.json"

    def hook_entry(self, event: str, command: str) -> dict[str, Any]:
        return {"hooks": [{"type": "command", "command": command, "timeout": TIMEOUT}]}

    def settings(self, plan: Plan, scope: str) -> JsonFile:
        return JsonFile(plan, self.hooks_path(scope), "JSONC" if self.allows_comments else "JSON")

    def set_hooks(self, settings: JsonFile, link: VaultLink | None) -> None:
        command = shlex.join(self.hook_command(link)) if link else ""
        for event in self.events:
            place = ("hooks", event)
            ours = list(_our_hooks(settings.get(place, list)))
            for within, old, _ in reversed(ours):
                if not link:
                    alone = len(within) == 1 or len(settings.get(place, list)[within[0]]["hooks"]) == 1
                    settings.remove((*place, *(within[:1] if alone else within)))
                elif old != command:
                    settings.replace((*place, *within, "command"), command)
            if not link:
                settings.prune(place, list)
            elif not ours:
                settings.add(place, None, self.hook_entry(event, command))

    def hook_arguments(self, target: str) -> list[str]:
        settings = self.settings(Plan(), target)
        hooks = (hook for event in self.events for hook in _our_hooks(settings.get(("hooks", event), list)))
        return next((words for _, _, words in hooks), [])


def _our_hooks(items: list[Any]) -> Iterator[tuple[Place, str, list[str]]]:
    """The place of each in the list, its command, and its words after `--vault`."""
    for n, item in enumerate(items):
        hooks: dict[Place, Any] = {(n,): item}
        if isinstance(item, dict) and isinstance(item.get("hooks"), list):
            hooks = {(n, "hooks", m): hook for m, hook in enumerate(item["hooks"])}
        for place, hook in hooks.items():
            try:
                words = shlex.split(str(hook.get("command"))) if isinstance(hook, dict) else []
            except ValueError:
                continue
            if rest := after_vault(words, "hook"):
                yield place, hook["command"], rest
