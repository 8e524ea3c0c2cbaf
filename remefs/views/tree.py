"""Which virtual paths there are. A real file of the same name always wins, which is the caller's part."""

import json
from collections.abc import Callable

from remefs.config.settings import Settings
from remefs.layout import METADATA
from remefs.vault.help_copy import help_text
from remefs.views.context import find_context, find_window
from remefs.views.control import Control
from remefs.views.history import find_at, find_history
from remefs.views.nodes import Call, Directory, Node, Page
from remefs.views.review import find_review
from remefs.views.search import find_search

ROOTS = ("HELP.md", "search", "view", METADATA)
_LISTED = ("status.md", "status.json", "profile.md", "proactive.md", "control")


class Tree:
    """Each page is one operation, which applies the mount's limits and masks."""

    def __init__(self, call: Call, settings: Settings) -> None:
        self._call = call
        control = Control(call)
        self._fixed: dict[str, Node] = {
            "": Directory(lambda: ROOTS),
            "HELP.md": Page(help_text),
            METADATA: Directory(lambda: ["index.json"]),
            f"{METADATA}/index.json": Page(self._summary),
            "view": Directory(lambda: [*_LISTED, *self._views]),
            "view/status.md": Page(lambda: call("status_page")),
            "view/status": Page(lambda: call("status_page")),
            "view/status.json": Page(lambda: call("status_page", as_json=True)),
            "view/pending.md": Page(lambda: call("pending_page")),
            "view/profile.md": Page(lambda: call("profile")["text"]),
            "view/proactive.md": Page(lambda: call("proactive")["text"]),
            "view/dream.md": Page(lambda: call("dream_page")),
            "view/control": Page(control.render, obey=control.obey),
            "view/outline.md": Page(lambda: call("folder_outline", folder="")),
            # Not listed. Git itself is shown no virtual file; other tools that read its rules ask for these by name.
            f"{METADATA}/.gitignore": Page(lambda: "/index.json\n"),
            "view/.gitignore": Page(lambda: "".join(f"/{name}\n" for name in (*_LISTED, "review/"))),
        }
        self._views: dict[str, Callable[[list[str]], Node | None]] = {
            "links": lambda parts: self._mirror("/".join(parts), "links_page"),
            "outline": lambda parts: self._outline("/".join(parts)),
            "text": lambda parts: self._mirror("/".join(parts), "text_page"),
            "history": lambda parts: find_history(call, "/".join(parts)),
            "context": lambda parts: find_context(call, parts, settings.context_budget),
            "window": lambda parts: find_window(call, parts, settings.window_budget),
            "review": lambda parts: find_review(call, parts),
            "at": lambda parts: find_at(call, parts),
        }

    def find(self, path: str) -> Node | None:
        """Cheap: nothing is searched or rendered."""
        top, *parts = path.split("/")
        node = self._fixed.get(path)
        if top == "search":
            return find_search(self._call, parts, shares_folder=self._call("kind", path="search") is not None)
        if not node and top == "view" and parts[0] in self._views:
            return self._views[parts[0]](parts[1:])
        return node

    def _mirror(self, path: str, operation: str) -> Node | None:
        """A view that has a page for each file of the vault."""
        if (kind := self._call("kind", path=path)) == "folder":
            return Directory()
        return Page(lambda: self._call(operation, path=path)) if kind == "file" else None

    def _outline(self, path: str) -> Node | None:
        """A folder must stay a folder here, so its own outline is `FOLDER.md` or `FOLDER/.md`."""
        folder = path.removesuffix(".md").rstrip("/")
        if self._call("kind", path=path) is None and self._call("kind", path=folder) == "folder":
            return Page(lambda: self._call("folder_outline", folder=folder))
        return self._mirror(path, "note_outline")

    def _summary(self) -> str:
        status = json.loads(self._call("status_page", as_json=True))
        return (
            json.dumps({name: status[name] for name in ("notes", "passages", "links", "embeddings")}, indent=2) + "\n"
        )
