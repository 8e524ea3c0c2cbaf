"""Operations that fit a long chat into a prompt."""

from typing import Annotated, Any

from pydantic import Field
from typing_extensions import TypedDict

from remefs.api.request import Request
from remefs.api.searching import Budget, Text
from remefs.context.following import Reading
from remefs.context.session_windows import find_transcript, open_window
from remefs.context.summary import summarize
from remefs.errors import RemefsError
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
    budget: Annotated[int, Field(ge=50, le=2_000_000, description="tokens, counted as four bytes each")] = 8000,
    recall: bool = True,
    summarize_when_compact: bool = False,
) -> Windowed:
    """A session of any length as messages within a budget: a summary, the latest turns, what is recalled, the to-dos.

    The first `stable` messages only grow until `compactions` rises, so a prompt cache holds.
    """
    service, path = request.service, find_transcript(request.service, session, request.shows)
    briefer = service.briefings.briefer(
        request.access, lambda text, options: request.search(text, options, explain=False)
    )
    capture = summarize_when_compact and request.access.write
    found = open_window(service, path, budget, briefer if recall else None, capture=capture, wait=True)
    return Windowed(
        messages=list(found.messages), text=found.text, path=path, stable=found.stable, compactions=found.compactions
    )


def summary(
    request: Request, session: str = "", messages: list[dict[str, Any]] | None = None, budget: Budget = 500
) -> Text:
    """Done, in hand, files, next, constraints and decisions, of a recorded session or of the messages given."""
    if bool(session) == (messages is not None):
        raise RemefsError("summary takes a session or messages: give one of the two")
    reading, room = Reading(request.service.mask), budget * BYTES_A_TOKEN
    if messages is not None:
        chats = [(n, chat) for n, message in enumerate(messages, 1) for chat in reading.chats(message)]
        if messages and not chats:
            raise RemefsError('none of these is a message; write {"role": "user", "content": "..."}')
        return Text(text=summarize(chats, "", room))
    path = find_transcript(request.service, session, request.shows)
    with request.service.vault.folder.reader(path) as file:
        return Text(text=summarize(reading.news(file), path, room))
