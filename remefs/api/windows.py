"""Operations that fit a long chat into a prompt."""

import stat
from collections.abc import Callable
from typing import Annotated, Any

from annotated_types import Interval
from typing_extensions import TypedDict

from remefs.api.request import Request
from remefs.api.searching import Budget, Text
from remefs.context.following import TranscriptCursor
from remefs.context.summary import summarize
from remefs.context.window import Window
from remefs.errors import NotFound, RemefsError
from remefs.layout import SESSION, holds_memory, session_path
from remefs.search.reply import BYTES_A_TOKEN


class Windowed(TypedDict):
    messages: list[dict[str, Any]]
    text: str
    path: str
    stable: int
    compactions: int


def window(
    request: Request,
    session: str,
    budget: Annotated[int, Interval(ge=50, le=2_000_000), "tokens, counted as four bytes each"] = 8000,
    recall: bool = True,
    summarize_when_compact: bool = False,
) -> Windowed:
    """A session of any length as messages within a budget: a summary, the latest turns, what is recalled, the to-dos.

    The first `stable` messages only grow until `compactions` rises, so a prompt cache holds.
    """
    path = _transcript(request, session, request.shows)
    found = _open(request, path, budget, capture=summarize_when_compact and request.access.write, wait=True)
    if recall:
        found = found.with_recall(request.briefer())
    return Windowed(
        messages=list(found.messages), text=found.text, path=path, stable=found.stable, compactions=found.compactions
    )


def window_page(request: Request, session: str, budget: int) -> str:
    path, capture = _transcript(request, session, request.access.shows), request.app.settings.summarize_when_compact
    return _open(request, path, budget, capture=capture == "on", wait=False).with_recall(request.briefer()).text


def summary(
    request: Request, session: str = "", messages: list[dict[str, Any]] | None = None, budget: Budget = 500
) -> Text:
    """Done, in hand, files, next, constraints and decisions, of a recorded session or of the messages given."""
    if bool(session) == (messages is not None):
        raise RemefsError("summary takes a session or messages: give one of the two")
    reading, room = TranscriptCursor(request.app.mask), budget * BYTES_A_TOKEN
    if messages is not None:
        chats = [(n, chat) for n, message in enumerate(messages, 1) for chat in reading.chats(message)]
        if messages and not chats:
            raise RemefsError('none of these is a message; write {"role": "user", "content": "..."}')
        return Text(text=summarize(chats, "", room))
    path = _transcript(request, session, request.shows)
    with request.app.vault.folder.reader(path) as file:
        return Text(text=summarize(reading.news(file), path, room))


def _transcript(request: Request, session: str, shows: Callable[[str], bool]) -> str:
    """By a session's name, or by a path or a file's name under `session/`."""
    folder, path = request.app.vault.folder, session_path(session)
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


def _open(request: Request, path: str, budget: int, *, capture: bool, wait: bool) -> Window:
    """With `capture`, turns are captured as they leave the window; `wait` says whether a model is waited for."""
    app = request.app
    return app.windows.window(path, budget, (lambda: app.capture_worker.first(path, wait=wait)) if capture else None)
