"""The owner's operations on whole spaces, and erase and export, which may be of one."""

import dataclasses
import itertools
import stat
from typing import Annotated, Any

from annotated_types import Interval
from typing_extensions import TypedDict

from remefs.api.request import Request
from remefs.erase.space_use import usage
from remefs.errors import RemefsError
from remefs.layout import EVIDENCE, STATE, holds_kept, is_kept
from remefs.notes.note import is_markdown
from remefs.spaces import ROOT, Space
from remefs.vault.space_folders import is_project, list_spaces


class SpaceList(TypedDict):
    spaces: list[dict[str, Any]]
    more: bool


def spaces(request: Request, within: str = "", limit: Annotated[int, Interval(ge=1, le=1_000_000)] = 1000) -> SpaceList:
    """The spaces, or those below one, each with the size of its own files and the day of its last use."""
    app = request.whole
    folder, top = app.vault.folder, Space.named(within) if within else ROOT
    found = list(itertools.islice(list_spaces(folder, top), limit + 1)) if app.vault.spaces_on else []
    with app.archive.explaining():
        app.archive.catch_up()
        rows = [
            {"name": space.name, "ids": list(space.ids), "folder": space.folder}
            | {"kind": "project" if is_project(folder, space) else "person"}
            | usage(app.archive.journal, space)._asdict()
            for space in found[:limit]
        ]
    return SpaceList(spaces=rows, more=len(found) > limit)


def erase_preview(request: Request, path: str | None = None, text: str | None = None) -> dict[str, Any]:
    return dataclasses.asdict(request.whole.erase_coordinator.preview(path, text))


def erase(request: Request, path: str | None = None, text: str | None = None, agreed: str | None = None) -> str:
    return request.whole.erase_coordinator.erase(path, text, agreed)


def exported(request: Request, tops: list[str]) -> list[str]:
    """The files at or under `tops`, the vault's settings, and the evidence and attachments that they lead to."""
    folder, chosen = request.app.vault.folder, set[str]()
    for top in (*(tops or [""]), STATE):
        found = folder.find(top)
        if found is None and top != STATE:
            raise RemefsError(f"there is no {top} in the vault")
        paths = [top] if found and stat.S_ISREG(found.st_mode) else [path for path, _ in folder.walk(top, holds_kept)]
        if top not in ("", STATE) and not any(map(is_kept, paths)):
            raise RemefsError(f"{top} holds nothing that is exported; copy it with cp")
        chosen.update(filter(is_kept, paths))
    waiting = list(chosen) if tops else []
    while waiting:
        links = request.app.engine.read(lambda store: store.graph.outgoing(waiting[-1]))
        waiting.pop()
        for target in {edge.target for edge in links if edge.target} - chosen:
            if target.partition("/")[0] in EVIDENCE or not is_markdown(target):
                chosen.add(target)
                waiting.append(target)
    return sorted(chosen)
