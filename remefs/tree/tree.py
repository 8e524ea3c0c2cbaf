"""Which virtual paths there are. A real file of the same name always wins, which is the caller's part."""

import json
import stat
from collections.abc import Callable
from importlib.resources import files

from remefs.service.service import Service
from remefs.tree.history import find_at, find_history
from remefs.tree.links import render_links
from remefs.tree.nodes import Directory, Node, Page
from remefs.tree.search import find_search
from remefs.vault.layout import is_private

ROOTS = ("HELP.md", "search", "view", "metadata")


class Tree:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._fixed: dict[str, Node] = {
            "": Directory(lambda: ROOTS),
            "HELP.md": Page(files(__package__).joinpath("HELP.md").read_text),
            "metadata": Directory(lambda: ["index.json"]),
            "metadata/index.json": Page(self._summary),
            "view": Directory(lambda: ["status.md", "status.json", "links", "history", "at"]),
            "view/status.md": Page(lambda: service.status().markdown()),
            "view/status": Page(lambda: service.status().markdown()),
            "view/status.json": Page(lambda: service.status().json()),
            # Not listed: Git asks for them by name, and so leaves the virtual files out of a commit.
            "metadata/.gitignore": Page(lambda: "/index.json\n"),
            "view/.gitignore": Page(lambda: "/status.md\n/status.json\n"),
        }

    def find(self, path: str) -> Node | None:
        """Cheap: nothing is searched or rendered."""
        if node := self._fixed.get(path):
            return node
        top, *parts = path.split("/")
        if top == "search":
            shared = self._service.vault.folder.find("search") is not None
            return find_search(self._service, parts, shares_folder=shared)
        if top == "view" and parts[0] == "links":
            return self._mirror("/".join(parts[1:]), render_links)
        if top == "view" and parts[0] == "history":
            return find_history(self._service.past, "/".join(parts[1:]))
        if top == "view" and parts[0] == "at":
            return find_at(self._service.past, parts[1:])
        return None

    def _mirror(self, path: str, render: Callable[[Service, str], str]) -> Node | None:
        """A view that has a page for each file of the vault."""
        found = None if is_private(path) else self._service.vault.folder.find(path)
        if found and stat.S_ISDIR(found.st_mode):
            return Directory()
        return Page(lambda: render(self._service, path)) if found and stat.S_ISREG(found.st_mode) else None

    def _summary(self) -> str:
        status = self._service.status()
        summary = {name: getattr(status, name) for name in ("notes", "passages", "links", "embeddings")}
        return json.dumps(summary, indent=2) + "\n"
