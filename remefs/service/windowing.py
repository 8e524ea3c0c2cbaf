"""Windows on a vault's transcripts, for the desk and for `view/window/`."""

import stat
from collections.abc import Callable

from remefs.errors import NotFound, RemefsError
from remefs.memory.context.briefing import Briefer
from remefs.memory.context.window import Window
from remefs.service.service import Service
from remefs.service.sessions import session_path
from remefs.vault.layout import holds_memory


def find_transcript(service: Service, session: str, shows: Callable[[str], bool]) -> str:
    """By a session's name, or by a path or a file's name under `session/`."""
    folder, path = service.vault.folder, session_path(session)
    if shows(path) and (status := folder.find(path)) and stat.S_ISREG(status.st_mode):
        return path
    name = path.removeprefix("session").removesuffix(".jsonl").casefold()
    endings = tuple(name + ending for ending in (".jsonl", ".ndjson", *[""] * name.endswith(".ndjson")))
    files = folder.walk("session", holds_memory)
    found = sorted(other for other, _ in files if other.casefold().endswith(endings) and shows(other))
    if len(found) > 1:
        raise RemefsError(f"{session[:80]!r} names {len(found)} transcripts; give a path, such as {found[0]}")
    if not found:
        raise NotFound(f"there is no session {session[:80]!r}; record one, or name a transcript under session/")
    return found[0]


def open_window(
    service: Service, path: str, budget: int, briefer: Briefer | None, *, capture: bool, wait: bool
) -> Window:
    """With `capture`, turns are captured as they leave the window; `wait` says whether a model is waited for."""
    window = service.windows.window(path, budget, (lambda: service.captor.first(path, wait=wait)) if capture else None)
    return window.with_recall(briefer) if briefer else window
