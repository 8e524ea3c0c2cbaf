"""Which spaces an erase concerns, for what is kept about them on this machine alone."""

import contextlib
import json
from collections.abc import Iterator

from remefs.journal.erase.erasure import Erasure
from remefs.layout import MARKER, SPACES
from remefs.spaces import Space, passes_down
from remefs.vault.folder import Folder
from remefs.vault.home import Home
from remefs.vault.space_folders import is_project, list_spaces


def untouched_spaces(folder: Folder, erasure: Erasure) -> Iterator[Space]:
    """Those that can have seen nothing of what goes. Another replica's erase does not say where its phrase applied."""
    if erasure.exact or not erasure.spaces_on:
        return
    losses: dict[Space, set[str]] = {}
    for path in {str(name) for kind, name, *_ in erasure.marks if kind in ("path", "held", "cut")}:
        space = Space.of(path)
        losses.setdefault(space, set()).add(path.removeprefix(space.folder).lstrip("/"))
    losses = {space: paths for space, paths in losses.items() if not erasure.spares_the_holder_of(space)}
    shared = {
        (space, project)
        for space, paths in losses.items()
        for project in (False, True)
        if any(passes_down(path, from_root=not space, to_project=project) for path in paths)
    }
    for space in list_spaces(folder):
        if space in losses or erasure.takes(space.folder) or (erasure.phrases and erasure.only.contains(space)):
            continue
        project = is_project(folder, space)
        if not any((above, project) in shared for above in space.above):
            yield space


def scrub_hook_notes(home: Home, erasure: Erasure) -> None:
    """They name checkouts and spaces. One is emptied and not removed, or its session would pass for an old one."""
    for file in (*home.local.glob("sessions/*"), *home.local.glob("checkouts/*")):
        with contextlib.suppress(FileNotFoundError):
            try:
                words = [str(word) for word in dict(json.loads(file.read_bytes())).values()]
            except (ValueError, TypeError):
                words = []
            if not words or any(erasure.holds(word) or erasure.takes(f"{SPACES}/{word}/{MARKER}") for word in words):
                file.write_bytes(b"")
