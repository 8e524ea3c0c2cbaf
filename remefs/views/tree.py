"""Which virtual paths there are. A real file of the same name always wins, which is the caller's part."""

import json
import stat
from collections.abc import Callable

from remefs.app.wiring import App
from remefs.context.proactive import render_proactive
from remefs.dream.report import REPORT
from remefs.vault.help_copy import help_text
from remefs.views.context import find_context, find_window
from remefs.views.control import Control
from remefs.views.history import find_at, find_history
from remefs.views.links import render_links
from remefs.views.nodes import Directory, Node, Page
from remefs.views.outline import folder_outline, note_outline
from remefs.views.pending import render_pending
from remefs.views.review import find_review
from remefs.views.search import find_search
from remefs.views.text import render_text

ROOTS = ("HELP.md", "search", "view", "metadata")
_LISTED = ("status.md", "status.json", "profile.md", "proactive.md", "control")


class Tree:
    def __init__(self, service: App) -> None:
        self._service = service
        control, settings, vault = Control(service), service.settings, service.vault
        self._fixed: dict[str, Node] = {
            "": Directory(lambda: ROOTS),
            "HELP.md": Page(help_text),
            "metadata": Directory(lambda: ["index.json"]),
            "metadata/index.json": Page(self._summary),
            "view": Directory(lambda: [*_LISTED, *self._views]),
            "view/status.md": Page(lambda: service.status().markdown()),
            "view/status": Page(lambda: service.status().markdown()),
            "view/status.json": Page(lambda: service.status().json(service.mask), masked=True),
            "view/pending.md": Page(lambda: render_pending(service)),
            "view/profile.md": Page(
                lambda: service.briefings.profile(vault.access, settings.profile_budget), masked=True
            ),
            "view/proactive.md": Page(
                lambda: render_proactive(vault.folder, vault.access, service.dream_runner.today())
            ),
            "view/dream.md": Page(self._last_dream),
            "view/control": Page(control.render, obey=control.obey),
            "view/outline.md": Page(lambda: folder_outline(service, "")),
            # Not listed. Git itself is shown no virtual file; other tools that read its rules ask for these by name.
            "metadata/.gitignore": Page(lambda: "/index.json\n"),
            "view/.gitignore": Page(lambda: "".join(f"/{name}\n" for name in (*_LISTED, "review/"))),
        }
        self._views: dict[str, Callable[[list[str]], Node | None]] = {
            "links": lambda parts: self._mirror("/".join(parts), render_links),
            "outline": lambda parts: self._outline("/".join(parts)),
            "text": lambda parts: self._mirror("/".join(parts), render_text),
            "history": lambda parts: find_history(service.past, "/".join(parts)),
            "context": lambda parts: find_context(service, parts),
            "window": lambda parts: find_window(service, parts),
            "review": lambda parts: find_review(service, parts),
            "at": lambda parts: find_at(service.past, parts),
        }

    def find(self, path: str) -> Node | None:
        """Cheap: nothing is searched or rendered."""
        top, *parts = path.split("/")
        node = self._fixed.get(path)
        if top == "search":
            node = find_search(self._service, parts, shares_folder=self._stat("search") is not None)
        elif not node and top == "view" and parts[0] in self._views:
            node = self._views[parts[0]](parts[1:])
        return node.behind(self._service.mask) if isinstance(node, Page) else node

    def _mirror(self, path: str, render: Callable[[App, str], str]) -> Node | None:
        """A view that has a page for each file of the vault."""
        mode = self._stat(path) or 0
        if stat.S_ISDIR(mode):
            return Directory()
        return Page(lambda: render(self._service, path)) if stat.S_ISREG(mode) else None

    def _outline(self, path: str) -> Node | None:
        """A folder must stay a folder here, so its own outline is `FOLDER.md` or `FOLDER/.md`."""
        folder = path.removesuffix(".md").rstrip("/")
        if self._stat(path) is None and stat.S_ISDIR(self._stat(folder) or 0):
            return Page(lambda: folder_outline(self._service, folder))
        return self._mirror(path, note_outline)

    def _stat(self, path: str) -> int | None:
        vault = self._service.vault
        found = vault.folder.find(path) if vault.access.lets_through(path) else None
        return found.st_mode if found else None

    def _last_dream(self) -> str:
        vault = self._service.vault
        if vault.access.folders or not vault.folder.find(REPORT):
            return "There is no dream's report to show.\n"
        return vault.folder.read(REPORT).decode(errors="replace")

    def _summary(self) -> str:
        status = self._service.status()
        summary = {name: getattr(status, name) for name in ("notes", "passages", "links", "embeddings")}
        return json.dumps(summary, indent=2) + "\n"
