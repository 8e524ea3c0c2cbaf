"""Edits to several text files, held in memory until they are applied whole or not at all."""

import difflib
from dataclasses import replace

from remefs.errors import RemefsError, Unreadable
from remefs.journal.checkout import Checkout, Edit
from remefs.journal.versions import DELETED, Content
from remefs.notes.encoding import decode
from remefs.notes.rewrite import rewrite
from remefs.vault.changes import Author
from remefs.vault.modes import Provenance


class Changeset:
    def __init__(self, checkout: Checkout) -> None:
        self._checkout = checkout
        self._before: dict[str, tuple[Content, str | None, bytes | None]] = {}
        self._after: dict[str, str | None] = {}

    @property
    def paths(self) -> list[str]:
        """Those that would change."""
        return [path for path, text in self._after.items() if text != self._before[path][1]]

    def read(self, path: str) -> str | None:
        """The text as it would be. None if there is no such file."""
        if path not in self._before:
            content = self._checkout.current(path)
            text, data = _text_of(self._checkout.read(content)) if content.digest else (None, None)
            self._before[path] = content, text, data
        return self._after.get(path, self._before[path][1])

    def original(self, path: str) -> str | None:
        """The text as it was read."""
        return self._before[path][1]

    def write(self, path: str, text: str | None) -> None:
        self.read(path)
        self._after[path] = text

    def diff(self, paths: list[str]) -> str:
        lines: list[str] = []
        for path in paths:
            old, new = ((text or "").splitlines() for text in (self._before[path][1], self._after[path]))
            lines += difflib.unified_diff(old, new, f"a/{path}", f"b/{path}", n=1, lineterm="")
        return "".join(f"{line}\n" for line in lines)

    def commit(self, by: Author, provenance: Provenance | None = None, *, defer: bool = True) -> str | None:
        """Hold the archive's `taking_in`. Raises `Moved` if a file changed after it was read.

        No file is left more open than those that `provenance` derives it from.
        With `defer`, a file that is open for writing gets its edit once it is closed, and holds up no other.
        """
        edits = self.edits()
        if provenance:
            edits = [_narrowed(edit, provenance) if edit.content.digest else edit for edit in edits]
        change = self._checkout.commit(edits, by, defer=defer) if edits else None
        for edit in edits:
            if provenance and edit.content.digest and not edit.read:
                provenance.hide_name(edit.path)
        return change

    def edits(self) -> list[Edit]:
        return [self._edit(path) for path in self.paths]

    def _edit(self, path: str) -> Edit:
        (before, _, data), text = self._before[path], self._after[path]
        if text is None:
            return Edit(path, DELETED, before.digest)
        try:
            edited = text.encode(errors="surrogateescape") if data is None else rewrite(data, text)
        except Unreadable as error:
            raise RemefsError(f"{path} was left as it is: {error}; save it as UTF-8 first") from None
        return Edit(path, self._checkout.revised(before, edited), before.digest)


def _narrowed(edit: Edit, provenance: Provenance) -> Edit:
    provenance.narrow(edit.path)  # Before the words are in it.
    return replace(edit, content=edit.content._replace(mode=edit.content.mode & provenance.limit(edit.path)))


def _text_of(data: bytes) -> tuple[str, bytes | None]:
    """With the bytes, if they are text. Others come back as they were, through surrogates."""
    try:
        return decode(data), data
    except Unreadable:
        return data.decode(errors="surrogateescape"), None
