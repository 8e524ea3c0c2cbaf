"""Operations that write notes and transcripts. All of it goes into history."""

import contextlib
import json
from datetime import datetime
from typing import Annotated, Any

from annotated_types import MaxLen, MinLen
from typing_extensions import TypedDict

from remefs.api.reading import LARGEST_TEXT, read, version_of
from remefs.api.request import Request
from remefs.errors import Conflict, NotFound, RemefsError, Unreadable
from remefs.journal.changeset import Changeset
from remefs.layout import SESSION, is_in, session_path
from remefs.notes.credentials.hiding import hide
from remefs.notes.documents.convert import document_kind
from remefs.notes.encoding import clean, decode, refuse_binary
from remefs.patterns import regex
from remefs.transcripts.messages import TIME_KEYS
from remefs.vault.folder import ABSENT
from remefs.vault.withholding import parts_of_sessions

Words = Annotated[str, MaxLen(LARGEST_TEXT)]
_MOST_BYTES = 16 << 20
_LARGEST_REWRITE = 64 << 20
_STRUCTURED = regex(r"\s*(?:[-*+>]|\d+[.)]|#{1,6})\s")


class Written(TypedDict):
    path: str
    start_line: int
    end_line: int


class Saved(TypedDict):
    path: str
    version: str | None


def add(request: Request, text: Words, path: str = "") -> Written:
    """Remember something: append it to a note, by default today's."""
    if not (text := plain(text).strip()):
        raise RemefsError("there is nothing to remember: the text is empty")
    path = request.path_to_write(path or _todays_note(request))
    if path.lower().endswith(".jsonl") or document_kind(path):
        raise RemefsError(f"{path} is not a note; add to a .md file, and use record for a transcript")
    written = _append(request, path, f"{text}\n" if "\n" in text or _STRUCTURED.match(text) else f"- {text}\n")
    # A run of appends would otherwise become one change, under the last caller's name.
    request.app.archive.catch_up(path)
    return written


def record(request: Request, session: str, messages: Annotated[list[dict[str, Any]], MinLen(1)]) -> Written:
    """Append chat messages, in OpenAI's or Anthropic's shape, to `session/SESSION.jsonl`. They become cards in time.

    Secrets are masked.
    """
    path = request.path_to_write(session_path(session))
    now = datetime.now(request.app.settings.zone).astimezone().isoformat(timespec="seconds")
    lines = []
    for n, message in enumerate(messages, 1):
        if not isinstance(message.get("role"), str):
            raise RemefsError(f'message {n} has no role; write {{"role": "user", "content": "..."}}')
        row = message if any(message.get(key) for key in TIME_KEYS) else message | {"timestamp": now}
        try:
            lines.append(clean(json.dumps(hide.value(row), ensure_ascii=False, allow_nan=False)) + "\n")
        except (ValueError, RecursionError):
            raise RemefsError(
                f"message {n} holds NaN or infinity, or is nested too deep; nothing was recorded"
            ) from None
        if len(lines[-1].encode()) > _MOST_BYTES:
            raise RemefsError(f"message {n} is over {_MOST_BYTES >> 20} MiB; nothing was recorded")
    return _append(request, path, "".join(lines))


def save(request: Request, path: str, text: Words, version: str | None = None) -> Saved:
    """Write a whole note. `version` is the one that `read` gave, or null for a new note; if it is stale, nothing is."""
    request.path_to_write(path)
    with request.changing() as changeset:
        if version is None and request.app.vault.folder.find(path):
            raise Conflict(f"{path} exists already")
        old = text_to_change(request, changeset, path)
        if (old is None) != (version is None) or (old is not None and read(request, path)["version"] != version):
            raise Conflict(f"{path} has changed since it was read; read it again")
        if old is not None and version_of(old) != version:  # The caller has not seen those, and would undo them.
            raise Conflict(f"{path} is open for writing, and other changes wait for it; try again once it is closed")
        changeset.write(path, text := plain(text))
    return Saved(path=path, version=_version(request, text))


def update(request: Request, path: str, old: Annotated[Words, MinLen(1)], new: Words) -> Written:
    """Correct a note: replace words that stand in it exactly once."""
    request.path_to_write(path)
    with request.changing() as changeset:
        text, new = _existing(text_to_change(request, changeset, path), path), plain(new)
        start, end = _only_place(request, text, plain(old), path)
        changeset.write(path, text[:start] + new + text[end:])
    first = text.count("\n", 0, start) + 1
    return Written(path=path, start_line=first, end_line=first + new.rstrip("\n").count("\n"))


def delete(request: Request, path: str, text: Words | None = None) -> Saved:
    """Delete the lines that hold `text`, which must stand in the note exactly once; with no text, the whole file."""
    request.path_to_write(path)
    with request.changing() as changeset:
        if text is None:
            _require_small(request, path)
            _existing(changeset.read(path), path)
            new = None
        else:
            old = _existing(text_to_change(request, changeset, path), path)
            start, end = _only_place(request, old, plain(text).strip("\n"), path)
            start, end = old.rfind("\n", 0, start) + 1, old.find("\n", end) + 1 or len(old)
            # Links cite a transcript by its line numbers, so its lines are emptied and stay.
            new = old[:start] + "\n" * old.count("\n", start, end) * is_in(path, SESSION) + old[end:]
        changeset.write(path, new)
    return Saved(path=path, version=None if new is None else _version(request, new))


def plain(text: str) -> str:
    """A note keeps its own line ends and byte order mark, whatever the caller's are."""
    return clean(text).replace("\r\n", "\n").replace("\r", "\n").replace("\0", "").removeprefix("\ufeff")


def _todays_note(request: Request) -> str:
    today = request.app.dream_runner.today()
    # A day's note comes to list everyone's cards, and is then withheld.
    if own := [folder for folder in parts_of_sessions(request.access.folders) if not folder.endswith(".jsonl")]:
        return f"{own[0]}/{today}.md"
    usual = request.app.settings.vault_layout.day_note(today)
    return usual if request.access.shows(usual) else f"{request.access.folders[0]}/{today}.md"


def _append(request: Request, path: str, text: str) -> Written:
    _require_text(request, path)
    if lines := request.app.appender.append(path, text, request.by):
        return Written(path=path, start_line=lines[0], end_line=lines[1])
    with request.changing() as changeset:  # It is in another encoding, which is kept.
        old = text_to_change(request, changeset, path) or ""
        old += "\n" * bool(old and not old.endswith("\n"))
        changeset.write(path, old + text)
    return Written(path=path, start_line=old.count("\n") + 1, end_line=(old + text).count("\n"))


def text_to_change(request: Request, changeset: Changeset, path: str) -> str | None:
    _require_small(request, path)
    _require_text(request, path)
    return changeset.read(path)


def _require_text(request: Request, path: str) -> None:
    try:
        with contextlib.suppress(*ABSENT), request.app.vault.folder.reader(path) as file:
            refuse_binary(file.read(8192))
    except Unreadable:
        raise RemefsError(f"{path} is not text, and was left as it is") from None


def _require_small(request: Request, path: str) -> None:
    if (found := request.app.vault.folder.find(path)) and found.st_size > _LARGEST_REWRITE:
        raise RemefsError(f"{path} is over {_LARGEST_REWRITE >> 20} MiB; change it in the vault's folder")


def _existing(text: str | None, path: str) -> str:
    if text is None:
        raise NotFound(f"there is no file {path!r} in the vault")
    return text


def _version(request: Request, text: str) -> str | None:
    """As `read` would give it. A hash of masked text would let a phone number be found by trying them all."""
    with contextlib.suppress(Unreadable):
        seen = decode(text.encode(errors="surrogateescape"))
        if request.app.mask(seen) == seen:
            return version_of(seen)
    return None


def _only_place(request: Request, text: str, words: str, path: str) -> tuple[int, int]:
    """Where the words start and end."""
    # Looked for in the masked text too, so that no answer tells whether a guess at a masked value was right.
    count = text.count(words) if words and words in request.app.mask(text) else 0
    if count != 1:
        advice = "give more of the line" if count else "read the note, and give its exact words"
        raise RemefsError(f"those words stand {count} times in {path}; {advice}")
    return (start := text.index(words)), start + len(words)
