"""Move a note or a folder, and mend the links that the move would break."""

import posixpath
import stat
from collections.abc import Callable

from remefs.errors import RemefsError, Unreadable
from remefs.index.graph import Graph, link_key, resolve
from remefs.journal.checkout import Checkout, Edit
from remefs.journal.versions import DELETED
from remefs.layout import MARKER, REPOSITORY, holds_kept, is_kept, is_safe, is_under, join, split_base
from remefs.notes.links import Link
from remefs.notes.relink import relink
from remefs.spaces import Space
from remefs.vault.folder import Folder
from remefs.vault.space_folders import is_project, list_spaces, marker_text

_NOT_IN_A_WIKILINK = set("[]|#\n")


def destinations(folder: Folder, old: str, new: str) -> dict[str, str]:
    """Where each file goes. As with `mv`, a folder that exists is moved into."""
    source, target = folder.find(old), folder.find(new.rstrip("/"))
    if not old or source is None:
        raise RemefsError(f"there is no {old or '/'} to move in the vault")
    into = stat.S_ISDIR(target.st_mode) if target else new.endswith("/") and not stat.S_ISDIR(source.st_mode)
    new = join(new.rstrip("/"), posixpath.basename(old)) if into else new.rstrip("/")
    if is_under(new, old):
        raise RemefsError(f"{old} cannot be moved onto or into itself")
    paths = [path for path, _ in folder.walk(old, holds_kept)] if stat.S_ISDIR(source.st_mode) else [old]
    moves = {
        path: new + path[len(old) :] for path in paths if is_kept(path) and stat.S_ISREG(folder.stat(path).st_mode)
    }
    if not moves:
        raise RemefsError(f"{old} holds nothing that has a history; use plain mv")
    if any(path.endswith(f"/{MARKER}") for path in moves):
        raise RemefsError(f"{old} is a space, or holds one; use `remefs spaces mv`")
    for path in moves.values():
        if not is_safe(path) or folder.find(path):
            raise RemefsError(
                f"{path} {'exists already' if is_safe(path) else 'is not a valid path'}; choose another name"
            )
        if not is_kept(path):
            raise RemefsError(f"{path} would have no history and no links to it; use plain mv")
    return moves


class Relinker:
    """What it needs of the graph is read when it is made, so the index's lock need not be held after."""

    def __init__(self, graph: Graph, moves: dict[str, str]) -> None:
        self._moves = moves
        keys = {link_key(path) for pair in moves.items() for path in pair}
        linking = {path: edges for path in moves if (edges := graph.outgoing(path))}
        self.notes = {*linking, *(source for key in keys for source in graph.sources(key))}
        """Those whose links may have to change."""
        keys |= {link_key(edge.written) for edges in linking.values() for edge in edges}
        self._before = {key: graph.namesakes(key) for key in keys}
        self._after: dict[str, list[str]] = {}
        for path in (moves.get(path, path) for paths in self._before.values() for path in paths):
            self._after.setdefault(link_key(path), []).append(path)

    def retarget(self, source: str) -> Callable[[Link], str | None]:
        home = self._moves.get(source, source)

        def leads_to(written: str, link: Link) -> str | None:
            return resolve(home, written, link.markdown, self._after.get(link_key(written), ()))

        def new_target(link: Link) -> str | None:
            was = resolve(source, link.target, link.markdown, self._before.get(link_key(link.target), ()))
            if was is None or leads_to(link.target, link) == (wanted := self._moves.get(was, was)):
                return None
            if not link.markdown and _NOT_IN_A_WIKILINK & set(wanted):
                raise RemefsError(f"{source} links to it, and a link cannot hold [ ] | or #; choose another name")
            if not wanted.startswith(base := split_base(home)[0]) or (base and split_base(wanted)[0] not in (base, "")):
                return None  # No link leads out of a space.
            rooted = _is_from_the_root(link, source.removeprefix(base), was.removeprefix(base))
            spellings = _spellings(link, home.removeprefix(base), wanted.removeprefix(base), rooted=rooted)
            return next((written for written in spellings if leads_to(written, link) == wanted), spellings[-1])

        return new_target


def plan_move(checkout: Checkout, relinker: Relinker, moves: dict[str, str]) -> tuple[list[Edit], list[str]]:
    """The changeset, and the notes whose links could not be mended."""
    edits, unmended = [], []
    for path in sorted({*moves, *relinker.notes}):
        content = was = checkout.current(path)
        if path in relinker.notes and was.digest:
            try:
                content = checkout.revised(was, relink(checkout.read(was), relinker.retarget(path)))
            except Unreadable as error:
                unmended.append(f"{path}: {error}")
        if path in moves:
            edits += [Edit(moves[path], content, None, moved_from=path), Edit(path, DELETED, was.digest)]
        elif content.digest != was.digest:
            edits.append(Edit(path, content, was.digest))
    return edits, unmended


def plan_space_move(checkout: Checkout, folder: Folder, old: Space, new: Space) -> list[Edit]:
    """With a marker for it under its new id, and for each space above it that has none.

    `new` may hold what a hook puts there at a session's start, and nothing else.
    """

    def files(space: Space) -> list[str]:
        walk = folder.walk(space.folder, holds_kept)
        return sorted(path for path, status in walk if is_kept(path) and stat.S_ISREG(status.st_mode))

    if not (paths := files(old)):
        raise RemefsError(f"there is no space {old.name}; `remefs spaces list` shows them")
    if old.contains(new):
        raise RemefsError(f"{old.name} cannot be moved onto or into itself")
    there = {path: checkout.current(path).digest for path in files(new)}
    if any(path != new.outer(MARKER) and not is_under(path, new.outer(REPOSITORY)) for path in there):
        raise RemefsError(f"the space {new.name} exists already; choose another name")
    for child in list_spaces(folder, old):  # It raises if they would nest too deep.
        Space.named(["id"] * (len(new.segments) + len(child.segments) - len(old.segments)))
    markers = {each.outer(MARKER): marker_text(each.ids[-1]) for each in new.above if each}
    markers[new.outer(MARKER)] = marker_text(new.ids[-1], project=is_project(folder, old) and len(new.ids) == 1)
    edits = []
    for path in paths:
        content = was = checkout.current(path)
        if text := markers.pop(target := new.folder + path[len(old.folder) :], None):
            content = checkout.revised(was, text.encode())
        edits += [Edit(target, content, there.get(target), moved_from=path), Edit(path, DELETED, was.digest)]
    missing = (path for path in markers if not folder.find(path))
    return edits + [Edit(path, checkout.revised(DELETED, markers[path].encode()), None) for path in missing]


def _is_from_the_root(link: Link, source: str, target: str) -> bool:
    """Whether a note in a folder spells out the whole path, as Obsidian can."""
    return "/" in source and "/" in link.target and target in (link.target, f"{link.target}.md")


def _spellings(link: Link, home: str, target: str, *, rooted: bool) -> list[str]:
    """Ways to name `target`, starting with the one most like the old link."""
    path = target if link.target.lower().endswith(".md") else target.removesuffix(".md")
    relative = posixpath.relpath(f"/{path}", posixpath.dirname(f"/{home}"))
    if link.target.startswith(("./", "../")):
        return [relative if relative.startswith("../") else f"./{relative}"]
    if link.target.startswith("/"):
        return [f"/{path}"]
    if link.markdown:
        return [path, relative] if rooted else [relative]
    return [path] if "/" in link.target else [posixpath.basename(path), path]
