"""A person's edit of a whole note, which takes a while, and meets what others wrote meanwhile."""

import hashlib
from dataclasses import replace
from typing import Annotated, Literal

from annotated_types import MaxLen
from typing_extensions import TypedDict

from remefs.api.reading import read
from remefs.api.request import Request, no_file
from remefs.api.writing import Words, plain, text_to_change
from remefs.errors import Conflict, NotFound
from remefs.notes.header import read_header
from remefs.notes.marks import with_marks, without_marks
from remefs.notes.merge import Lines, MergeConflict, merge


class Opened(TypedDict):
    place: str
    """Tells this vault and space from all others, so that a draft is shown only where it was typed."""
    folders: list[str]
    write: bool
    exists: bool
    base: str | None
    """For `save_edit`. None unless the whole note can be shown as it is."""
    text: str
    """The note without the marks that only remefs reads."""


class Clash(TypedDict):
    mine: str
    theirs: str
    may_keep_both: bool


class Choice(TypedDict):
    mine: Words
    theirs: Words
    keep: Literal["mine", "theirs", "both"]


class Edited(TypedDict):
    merged: bool
    """Whether the note had changed meanwhile."""
    conflicts: list[Clash]
    """If there are any, nothing was written."""


def open_edit(request: Request, path: str = "") -> Opened:
    """A note as a person edits it. With no path, only where the caller is."""
    access, note = request.access, None
    if path and not replace(access, withheld=None).shows(path):
        raise no_file(path)
    if path and request.shows(path) and request.app.vault.folder.find(path):
        note = read(request, path)
    base = note["text"] if note and note["version"] else None
    place = hashlib.sha256(ascii((str(request.app.vault.folder.root), access.space.name)).encode()).hexdigest()[:10]
    text = without_marks(base or "")
    return Opened(
        place=place, folders=list(access.folders), write=access.write, exists=bool(note), base=base, text=text
    )


def save_edit(
    request: Request,
    path: str,
    text: Words,
    base: Words | None = None,
    choices: Annotated[list[Choice], MaxLen(20_000)] | None = None,
    restore: bool = False,
) -> Edited:
    """Merge an edit into a note. `base` is what `open_edit` gave, or null for a new note.

    `choices` settle the conflicts of an earlier try. With `restore`, a note that was deleted meanwhile is made again.
    """
    request.path_to_write(path)
    with request.changing() as changeset:
        if base is None and request.app.vault.folder.find(path):
            raise Conflict(f"{path} exists already; choose another name")
        now, was = text_to_change(request, changeset, path), plain(base or "")
        if now is None and base is not None and not restore:
            raise NotFound(f"{path} was moved or deleted while you were editing")
        if now is None:
            now = was
        elif request.app.mask(now) != now:  # A merge would show the masked words, or tell whether a guess was right.
            raise Conflict(f"{path} now holds text that is masked, and can only be edited in the vault's folder")
        was, theirs = without_marks(was), without_marks(now)
        try:
            merged, conflicts = _merged(was, theirs, plain(text), choices or [])
        except MergeConflict:
            raise Conflict(f"too much of {path} has changed for your edit to be merged") from None
        if not conflicts:
            changeset.write(path, with_marks(merged, now))
    return Edited(merged=theirs != was, conflicts=conflicts)


def _merged(base: str, theirs: str, mine: str, choices: list[Choice]) -> tuple[str, list[Clash]]:
    """A choice holds only for the very words that it was made about."""
    chosen, conflicts = {(c["theirs"], c["mine"]): c["keep"] for c in choices}, list[Clash]()
    lines = mine.split("\n")
    header = set(lines[: read_header(lines).lines])

    def settle(first: Lines, second: Lines) -> Lines:
        other, own = (b"".join(side).decode(errors="replace").removesuffix("\n") for side in (first, second))
        if keep := chosen.get((other, own)):
            return {"theirs": first, "mine": second, "both": first + second}[keep]
        conflicts.append(Clash(mine=own, theirs=other, may_keep_both=own.partition("\n")[0] not in header))
        return second

    old, first, second = (text.encode(errors="surrogateescape") for text in (base, theirs, mine))
    return merge(old, first, second, prose=True, settle=settle).decode(errors="surrogateescape"), conflicts
