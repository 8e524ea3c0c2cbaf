"""Operations that write notes and transcripts. All of it goes into history."""

import json
import re
from datetime import datetime
from typing import Annotated, Any

from pydantic import Field
from typing_extensions import TypedDict

from remefs.errors import Conflict, NotFound, RemefsError
from remefs.notes.encoding import clean
from remefs.notes.messages import TIME_KEYS
from remefs.service.desk.reading import LARGEST_TEXT, version_of
from remefs.service.desk.visit import Visit
from remefs.service.sessions import session_path

Words = Annotated[str, Field(max_length=LARGEST_TEXT)]
_MOST_BYTES = 16 << 20
_STRUCTURED = re.compile(r"\s*(?:[-*+>]|\d+[.)]|#{1,6})\s")


class Written(TypedDict):
    path: str
    start_line: int
    end_line: int


class Saved(TypedDict):
    path: str
    version: str | None


def add(visit: Visit, text: Words, path: str = "") -> Written:
    """Remember something: append it to a note, by default today's."""
    if not (text := clean(text).replace("\r\n", "\n").strip()):
        raise RemefsError("there is nothing to remember: the text is empty")
    path = visit.path_to_write(path or _todays_note(visit))
    text = f"{text}\n" if "\n" in text or _STRUCTURED.match(text) else f"- {text}\n"
    if lines := visit.service.appender.append(path, text, visit.by):
        return Written(path=path, start_line=lines[0], end_line=lines[1])
    with visit.changing() as changeset:  # It is in another encoding, which is kept.
        old = (changeset.read(path) or "").removesuffix("\n") + "\n"
        changeset.write(path, old + text)
    return Written(path=path, start_line=old.count("\n") + 1, end_line=(old + text).count("\n"))


def record(visit: Visit, session: str, messages: Annotated[list[dict[str, Any]], Field(min_length=1)]) -> Written:
    """Append chat messages, in OpenAI's or Anthropic's shape, to `session/SESSION.jsonl`. They become cards in time."""
    now = datetime.now(visit.service.settings.zone).astimezone().isoformat(timespec="seconds")
    lines = []
    for n, message in enumerate(messages, 1):
        if not isinstance(message.get("role"), str):
            raise RemefsError(f'message {n} has no role; write {{"role": "user", "content": "..."}}')
        row = message if any(message.get(key) for key in TIME_KEYS) else message | {"timestamp": now}
        lines.append(clean(json.dumps(row, ensure_ascii=False, default=str)) + "\n")
        if len(lines[-1].encode()) > _MOST_BYTES:
            raise RemefsError(f"message {n} is over {_MOST_BYTES >> 20} MiB; nothing was recorded")
    path = visit.path_to_write(session_path(session))
    if not (span := visit.service.appender.append(path, "".join(lines), visit.by)):
        raise RemefsError(f"{path} is not UTF-8; record under another session's name")
    return Written(path=path, start_line=span[0], end_line=span[1])


def save(visit: Visit, path: str, text: Words, version: str | None = None) -> Saved:
    """Write a whole note. `version` is the one that `read` gave, or null for a new note; if it is stale, nothing is."""
    with visit.changing() as changeset:
        old = changeset.read(visit.path_to_write(path))
        if (None if old is None else version_of(old.replace("\r\n", "\n"))) != version:
            raise Conflict(
                f"{path} has changed since it was read; read it again" if version else f"{path} exists already"
            )
        changeset.write(path, text := clean(text).replace("\r\n", "\n"))
    return Saved(path=path, version=version_of(text))


def update(visit: Visit, path: str, old: Annotated[str, Field(min_length=1)], new: Words) -> Written:
    """Correct a note: replace words that stand in it exactly once."""
    with visit.changing() as changeset:
        text = _existing(visit, changeset.read(visit.path_to_write(path)), path)
        start = _only_place(visit, text, old, path)
        changeset.write(path, text[:start] + clean(new) + text[start + len(old) :])
    first = text.count("\n", 0, start) + 1
    return Written(path=path, start_line=first, end_line=first + new.rstrip("\n").count("\n"))


def delete(visit: Visit, path: str, text: str | None = None) -> Saved:
    """Delete the lines that hold `text`, which must stand in the note exactly once; with no text, the whole file."""
    with visit.changing() as changeset:
        old, new = _existing(visit, changeset.read(visit.path_to_write(path)), path), None
        if text is not None:
            at = _only_place(visit, old, words := text.strip("\n"), path)
            start, end = old.rfind("\n", 0, at) + 1, old.find("\n", at + len(words)) + 1 or len(old)
            # Links cite a transcript by its line numbers, so its lines are emptied and stay.
            new = old[:start] + "\n" * old.count("\n", start, end) * path.startswith("session/") + old[end:]
        changeset.write(path, new)
    return Saved(path=path, version=None if new is None else version_of(new))


def _todays_note(visit: Visit) -> str:
    name = f"{visit.service.dreaming.today()}.md"
    usual = name if visit.service.settings.layout == "light" else f"daily/{name}"
    return usual if visit.curtain.shows(usual) else f"{visit.grant.folders[0]}/{name}"


def _existing(visit: Visit, text: str | None, path: str) -> str:
    if text is None:
        raise NotFound(f"there is no file {path!r} in the vault")
    return text


def _only_place(visit: Visit, text: str, words: str, path: str) -> int:
    # Counted in the masked text too, so that no answer tells whether a guess at a masked value was right.
    count = min(text.count(words), visit.service.mask(text).count(words)) and text.count(words) if words else 0
    if count != 1:
        advice = "give more of the line" if count else "read the note, and give its exact words"
        raise RemefsError(f"those words stand {count} times in {path}; {advice}")
    return text.index(words)
