"""The files that a hook keeps in a project's space, and on this machine. It needs no owner."""

import contextlib
import json
import os
from collections.abc import Iterator
from typing import Any

from remefs.layout import INSTRUCTIONS, MARKER
from remefs.spaces import ROOT, Space
from remefs.vault.beneath import open_beneath
from remefs.vault.folder import Folder
from remefs.vault.home import Home, make_ignored_folder
from remefs.vault.projects import checkout_of, project_space
from remefs.vault.space_folders import marker_text, spaces_are_on

_LONGEST = 256 << 10


def read_local(home: Home, path: str) -> dict[str, Any] | None:
    """A note in this machine's state. None if there is none, and empty if it is damaged."""
    try:
        noted = json.loads((home.local / path).read_bytes())
    except OSError:
        return None
    except ValueError:
        return {}
    return noted if isinstance(noted, dict) else {}


def put_local(home: Home, path: str, text: str) -> None:
    make_ignored_folder(home.local)
    _put(home, str((home.local / path).relative_to(home.root)), text.encode())


def can_have_spaces(home: Home) -> bool:
    with contextlib.closing(Folder(home.root)) as folder:
        return spaces_are_on(folder)


def space_of_project(home: Home, folder: str) -> Space:
    """The one that a hook in `folder` would choose. It is made if need be."""
    if not (space := project_space(os.path.abspath(folder))) or not can_have_spaces(home):
        return ROOT
    if home.in_vault:
        make_project(home, space)
    return space if (home.root / space.folder).exists() else ROOT


def make_project(home: Home, space: Space, *, is_project: bool = True) -> None:
    """A space that has a marker is left as it is, and one below another is a person's."""
    for each in reversed((space, *space.above)):
        if each and not (home.root / each.outer(MARKER)).exists():
            text = marker_text(each.ids[-1], project=is_project and len(space.segments) == 1)
            _put(home, each.outer(MARKER), text.encode())


def instructions_for(space: Space, cwd: str) -> dict[str, str]:
    """By name, and masked. Only from the space's own repository, since a session may have moved to another."""
    from remefs.notes.credentials.hiding import hide

    if project_space(cwd) != space or not (top := checkout_of(cwd)):
        return {}
    return {name: hide.text(_instructions(top, name)) for name in INSTRUCTIONS}


def copy_instructions(home: Home, space: Space, cwd: str, only: str = "") -> None:
    for name, text in instructions_for(space, cwd).items():
        if only and name != only:
            continue
        path, data = INSTRUCTIONS[name], text.encode()
        copy = home.root / space.outer(path)
        if not data and copy.is_file():
            with opened_folder_of(home, space.outer(path)) as folder:
                os.unlink(copy.name, dir_fd=folder)
        elif data and not (copy.is_file() and copy.read_bytes() == data):
            _put(home, space.outer(path), data)


def loaded_copies(cwd: str, loads: tuple[str, ...]) -> list[str]:
    """Of the files that the agent `loads`, and of those that they import or are the same as."""
    top = checkout_of(cwd)
    texts = {name: _instructions(top, name) if top else "" for name in INSTRUCTIONS}
    seen = [texts[name] for name in loads if texts[name]]
    return [
        path
        for name, path in INSTRUCTIONS.items()
        if name in loads or any(text == texts[name] or f"@{name}" in text.replace("@./", "@") for text in seen)
    ]


def _instructions(top: str, name: str) -> str:
    """A link out of the repository is not followed, since a clone could aim it at any file."""
    path = os.path.realpath(os.path.join(top, name))
    if path.startswith(f"{top}/") and "/.git/" not in path[len(top) :] and os.path.isfile(path):
        with contextlib.suppress(OSError), open(path, "rb") as file:
            if len(data := file.read(_LONGEST + 1)) <= _LONGEST:
                return data.decode("utf-8-sig", "replace")
    return ""


@contextlib.contextmanager
def opened_folder_of(home: Home, path: str) -> Iterator[int]:
    with contextlib.ExitStack() as stack:
        stack.callback(os.close, folder := os.open(home.root, os.O_RDONLY | os.O_DIRECTORY))
        for step in path.split("/")[:-1]:
            with contextlib.suppress(FileExistsError):
                os.mkdir(step, dir_fd=folder)
            stack.callback(os.close, folder := open_beneath(folder, step, os.O_RDONLY | os.O_DIRECTORY, 0))
        yield folder


def _put(home: Home, path: str, data: bytes) -> None:
    draft = f"{os.urandom(8).hex()}.tmp"
    with opened_folder_of(home, path) as folder:
        with open(open_beneath(folder, draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.write(data)
        os.replace(draft, path.rpartition("/")[2], src_dir_fd=folder, dst_dir_fd=folder)
