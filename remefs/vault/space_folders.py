"""The folders of spaces on disk, and their markers."""

import contextlib
import json
import stat
from collections.abc import Iterator
from typing import Any

from remefs.errors import RemefsError
from remefs.layout import FOLDERS, MARKER, SPACES
from remefs.spaces import ROOT, Space, join_ids, segment
from remefs.vault.folder import Folder

_FORMAT = 1


def spaces_are_on(folder: Folder) -> bool:
    """False for a vault that uses a folder named `spaces` for notes of its own."""
    if not (found := folder.find(SPACES)):
        return True
    if not stat.S_ISDIR(found.st_mode):
        return False
    with contextlib.suppress(PermissionError):
        if any(folder.find(f"{SPACES}/{name}/{MARKER}") for name in _subfolders(folder, SPACES)):
            return True
    names = set(_subfolders(folder, SPACES))
    laid_out = all({*_names(folder, f"{SPACES}/{name}")} <= {*FOLDERS, SPACES} for name in names)
    return laid_out and names == set(_names(folder, SPACES))


def has_spaces(folder: Folder) -> bool:
    return any(_subfolders(folder, SPACES))


def list_spaces(folder: Folder, within: Space = ROOT) -> Iterator[Space]:
    """Every space below `within`, each before its children. One with no sound marker has no ids."""
    for name in sorted(_subfolders(folder, within.outer(SPACES))):
        space = Space((*within.segments, name))
        with contextlib.suppress(RemefsError):
            if segment(id := _marker(folder, space).get("id", name)) == name:
                space = within.child(id)
        yield space
        yield from list_spaces(folder, space)


def name_of(folder: Folder, space: Space) -> str:
    """By the ids in the markers, or by a folder's name where there is no sound one."""
    ids = []
    for each in reversed((space, *space.above)[:-1]):
        ids.append(name := each.segments[-1])
        with contextlib.suppress(RemefsError):
            if "~" in name and segment(id := _marker(folder, each).get("id", name)) == name:
                ids[-1] = id
    return join_ids(ids)


def is_project(folder: Folder, space: Space) -> bool:
    """In doubt it is a person's, to whom less passes down."""
    return len(space.segments) == 1 and _marker(folder, space).get("kind") == "project"


def marker_text(id: str, *, project: bool = False) -> str:
    """The same bytes on every replica, so two that make one space do not conflict."""
    return json.dumps({"format": _FORMAT, "id": id, "kind": "project" if project else "person"}) + "\n"


def _marker(folder: Folder, space: Space) -> dict[str, Any]:
    try:
        marker = json.loads(folder.read(space.outer(MARKER)))
    except (OSError, ValueError, RecursionError):
        return {}
    return marker if isinstance(marker, dict) and marker.get("format") == _FORMAT else {}


def _names(folder: Folder, path: str) -> Iterator[str]:
    return (entry.name for entry in folder.entries(path) if not entry.name.startswith("."))


def _subfolders(folder: Folder, path: str) -> Iterator[str]:
    entries = folder.entries(path)
    return (entry.name for entry in entries if not entry.name.startswith(".") and entry.is_dir(follow_symlinks=False))
