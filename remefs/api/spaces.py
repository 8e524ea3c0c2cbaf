"""The owner's operations on whole spaces, and erase and export, which may be of one."""

import contextlib
import dataclasses
import itertools
import shutil
import stat
from typing import Annotated, Any

from annotated_types import Interval, MaxLen
from typing_extensions import TypedDict

from remefs.api.moving import plan_space_move
from remefs.api.request import Request
from remefs.erase.space_use import move_memos, renamed, usage
from remefs.errors import NotAllowed, RemefsError
from remefs.journal.waiting import waiting_for_writers
from remefs.layout import EVIDENCE, INSTRUCTIONS, MARKER, STATE, holds_kept, is_kept, is_under, split_base
from remefs.notes.credentials.hiding import hide
from remefs.notes.encoding import clean
from remefs.notes.note import is_markdown
from remefs.spaces import ROOT, Space
from remefs.vault.space_folders import is_project, list_spaces


class SpaceList(TypedDict):
    spaces: list[dict[str, Any]]
    more: bool


class Project(TypedDict):
    space: str


def spaces(
    request: Request, within: str = "", limit: Annotated[int, Interval(ge=1, le=1_000_000)] = 1000, matching: str = ""
) -> SpaceList:
    """The spaces, or those below one, each with the size of its own files and the day of its last use.

    With `matching`, only those whose names hold that text, in any case.
    """
    app = request.whole
    folder, top = app.vault.folder, Space.named(within) if within else ROOT
    wanted = matching.casefold()
    fitting = (space for space in list_spaces(folder, top) if wanted in space.name.casefold())
    found = list(itertools.islice(fitting, limit + 1)) if app.vault.spaces_on else []
    with app.archive.explaining():
        app.archive.catch_up()
        rows = [
            {"name": space.name, "ids": list(space.ids), "folder": space.folder}
            | {"kind": "project" if is_project(folder, space) else "person"}
            | usage(app.archive.journal, space)._asdict()
            for space in found[:limit]
        ]
    return SpaceList(spaces=rows, more=len(found) > limit)


def project(
    request: Request, id: str, instructions: dict[str, Annotated[str, MaxLen(1 << 20)]] | None = None
) -> Project:
    """Make a project's space, if it is new. `instructions` replace its copies of CLAUDE.md, AGENTS.md and GEMINI.md.

    An empty text removes the copy. Secrets are masked.
    """
    app, space, texts = request.whole, Space.named([id]), instructions or {}
    if other := texts.keys() - INSTRUCTIONS.keys():
        raise RemefsError(f"instructions may be {', '.join(INSTRUCTIONS)}, and not {min(other)[:40]!r}")
    app.spaces.make(space, request.by, project=True)
    if not is_project(app.vault.folder, space):
        raise NotAllowed(f"{space.name[:200]!r} is a person's space, and stays one")
    if texts:
        with request.changing() as changeset:
            for name, text in texts.items():
                path, new = space.outer(INSTRUCTIONS[name]), hide.text(clean(text)) or None
                if changeset.read(path) != new:
                    changeset.write(path, new)
    return Project(space=space.name)


def move_space(request: Request, old: list[str], new: list[str]) -> int:
    """One change, which rewrites no link. Returns how many files moved."""
    app, source, target = request.whole, _named(request, old), _named(request, new)
    archive, folder = app.archive, app.vault.folder
    with app.erase_coordinator.hush(), waiting_for_writers(archive, request.by), app.appender.turn:
        app.spaces.forget()
        archive.recorder.flush(source.folder)
        archive.recorder.flush(target.folder)
        edits = plan_space_move(archive.checkout, folder, source, target)
        with contextlib.ExitStack() as back:
            for space in (source, *list_spaces(folder, source)):
                was, now = map(app.spaces.local_of, (space, renamed(space, source, target)))
                shutil.rmtree(now, ignore_errors=True)
                with contextlib.suppress(FileNotFoundError):
                    back.callback(was.rename(now).rename, was)
            archive.checkout.commit(edits, request.by)
            back.pop_all()
        move_memos(archive.journal, source, target)
        app.spaces.forget()
    return sum(bool(edit.moved_from) for edit in edits)


def erase_preview(
    request: Request, path: str | None = None, text: str | None = None, space: list[str] | None = None
) -> dict[str, Any]:
    return dataclasses.asdict(request.whole.erase_coordinator.preview(path, text, _named(request, space)))


def erase(
    request: Request,
    path: str | None = None,
    text: str | None = None,
    agreed: str | None = None,
    space: list[str] | None = None,
) -> str:
    return request.whole.erase_coordinator.erase(path, text, agreed, _named(request, space))


def exported(request: Request, tops: list[str], space: list[str] | None = None) -> list[str]:
    """The files at or under `tops`, the vault's settings, and the evidence and attachments that they lead to.

    With a `space`, that is the vault, and the paths are its own.
    """
    vault, root, chosen = request.whole.vault, _named(request, space), set[str]()
    folder = vault.folder
    if root and not folder.find(root.folder):
        raise RemefsError(f"there is no space {root.name}; `remefs spaces list` shows them")
    for top in map(root.outer, tops or [""]):
        found = folder.find(top)
        if found is None:
            raise RemefsError(f"there is no {top} in the vault")
        paths = [top] if found and stat.S_ISREG(found.st_mode) else [path for path, _ in folder.walk(top, holds_kept)]
        if top and not any(map(is_kept, paths)):
            raise RemefsError(f"{top} holds nothing that is exported; copy it with cp")
        chosen.update(filter(is_kept, paths))
    waiting = list(chosen) if tops else []
    while waiting:
        links = request.app.engine.read(lambda store: store.graph.outgoing(waiting[-1]))
        waiting.pop()
        for target in {edge.target for edge in links if edge.target} - chosen:
            if split_base(target)[1].partition("/")[0] in EVIDENCE or not is_markdown(target):
                chosen.add(target)
                waiting.append(target)
    for each in {root, *map(vault.space_of, chosen)}:
        chosen.update(path for path, _ in folder.walk(each.outer(STATE), holds_kept) if is_kept(path))
        chosen.update(marker for above in each.above if above and folder.find(marker := above.outer(MARKER)))
    inside = (path for path in chosen if is_under(path, root.folder) and path != root.outer(MARKER))
    return sorted(path[len(root.folder) :].removeprefix("/") for path in inside)


def _named(request: Request, ids: list[str] | None) -> Space:
    if ids is None:
        return ROOT
    request.whole.spaces.require_spaces()
    return Space.named(ids)
