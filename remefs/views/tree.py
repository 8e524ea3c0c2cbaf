"""Which virtual paths there are. A real file of the same name always wins, which is the caller's part."""

import errno
import json
import time
from collections.abc import Callable
from typing import Any

from remefs.config.settings import Settings
from remefs.errors import NotAllowed, NotFound, RemefsError
from remefs.journal.contents import ContentMissing
from remefs.layout import ABOVE, METADATA
from remefs.notes.moments import parse_moment
from remefs.notes.quoting import inert
from remefs.vault.help_copy import help_text
from remefs.views.control import Control
from remefs.views.nodes import Call, Directory, Node, Page
from remefs.views.search import find_context, find_search, find_window

ROOTS = ("HELP.md", "search", "view", METADATA)
_LISTED = ("status.md", "status.json", "profile.md", "proactive.md", "control")


class Tree:
    """Each page is one operation, which applies the mount's limits and masks."""

    def __init__(self, call: Call, settings: Settings) -> None:
        self._call = call
        control = Control(call)
        self._fixed: dict[str, Node] = {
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
            "history": lambda parts: _find_history(call, "/".join(parts)),
            "context": lambda parts: find_context(call, parts, settings.context_budget),
            "window": lambda parts: find_window(call, parts, settings.window_budget),
            "review": lambda parts: _find_review(call, parts),
            "at": lambda parts: _find_at(call, parts),
        }

    def find(self, path: str) -> Node | None:
        """Cheap: nothing is searched or rendered."""
        top, *parts = path.split("/")
        node = self._fixed.get(path)
        if top == "search":
            return find_search(self._call, parts, shares_folder=lambda: self._call("kind", path="search") is not None)
        if top == ABOVE:
            return _find_above(self._call, path)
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
        summary = {name: status[name] for name in ("notes", "passages", "links", "embeddings")}
        return json.dumps(summary, indent=2) + "\n"


def _find_review(call: Call, parts: list[str]) -> Node | None:
    def render() -> str:
        try:
            return inert(call("review_page", names=[name]))
        except RemefsError as error:
            return f"{error}\n"

    names = call("proposal_names")
    if not parts:
        return Directory(lambda: [f"{name}.md" for name in names])
    name = parts[0].removesuffix(".md")
    return Page(render) if parts == [f"{name}.md"] and name in names else None


def _find_above(call: Call, path: str) -> Node | None:
    def names() -> list[str]:
        return [entry["path"].rpartition("/")[2] for entry in _ask(call, "browse", folder=path)["entries"]]

    if (kind := _ask(call, "kind", path=path)) == "file":
        return Page(lambda: _ask(call, "content", path=path))
    return Directory(names) if kind == "folder" else None


def _find_history(call: Call, path: str) -> Node | None:
    if (kind := _ask(call, "past_kind", path=path)) == "file":
        return Page(lambda: _ask(call, "history_page", path=path))
    return Directory() if kind else None


def _find_at(call: Call, parts: list[str]) -> Node | None:
    if not parts:
        return Directory()
    try:
        moment = parse_moment(parts[0], time.time(), end_of_day=True)
    except RemefsError:
        return None
    place = {"path": "/".join(parts[1:]), "moment": moment}
    if (kind := _ask(call, "past_kind", **place)) == "file":
        return Page(lambda: _ask(call, "past_content", **place))
    return Directory(lambda: _ask(call, "past_names", **place)) if kind else None


def _ask(call: Call, operation: str, **arguments: Any) -> Any:
    try:
        return call(operation, **arguments)
    except RemefsError as error:
        codes = {ContentMissing: errno.ENODATA, NotAllowed: errno.EACCES, NotFound: errno.ENOENT}
        raise OSError(codes.get(type(error), errno.EIO), str(error)) from None
