"""Windows on a vault's transcripts, for the desk and for `view/window/`."""

import stat
from collections.abc import Callable

from remefs.app.wiring import App
from remefs.context.briefing import Briefer
from remefs.context.window import Window
from remefs.errors import NotFound, RemefsError
from remefs.layout import SESSION, holds_memory, session_path


def find_transcript(service: App, session: str, shows: Callable[[str], bool]) -> str:
    """By a session's name, or by a path or a file's name under `session/`."""
    folder, path = service.vault.folder, session_path(session)
    if shows(path) and (status := folder.find(path)) and stat.S_ISREG(status.st_mode):
        return path
    name = path.removeprefix(SESSION).removesuffix(".jsonl").casefold()
    endings = tuple(name + ending for ending in (".jsonl", ".ndjson", *[""] * name.endswith(".ndjson")))
    files = folder.walk(SESSION, holds_memory)
    found = sorted(other for other, _ in files if other.casefold().endswith(endings) and shows(other))
    if len(found) > 1:
        raise RemefsError(f"{session[:80]!r} names {len(found)} transcripts; give a path, such as {found[0]}")
    if not found:
        raise NotFound(f"there is no session {session[:80]!r}; record one, or name a transcript under session/")
    return found[0]


def open_window(service: App, path: str, budget: int, briefer: Briefer | None, *, capture: bool, wait: bool) -> Window:
    """With `capture`, turns are captured as they leave the window; `wait` says whether a model is waited for."""
    window = service.windows.window(
        path, budget, (lambda: service.capture_worker.first(path, wait=wait)) if capture else None
    )
    return window.with_recall(briefer) if briefer else window
