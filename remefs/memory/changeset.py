"""Edits to several text files, held in memory until they are applied whole or not at all."""

import contextlib
import difflib
from dataclasses import replace
from typing import NamedTuple

from remefs.errors import Unreadable
from remefs.journal.checkout import Checkout, Edit
from remefs.journal.versions import DELETED, Content
from remefs.notes.encoding import decode
from remefs.vault.changes import Writer
from remefs.vault.modes import Provenance


class _Form(NamedTuple):
    """How a file was saved, so that it stays that way."""

    codec: str = "utf-8"
    mark: str = ""
    newline: str = "\n"

    def encode(self, text: str) -> bytes:
        return (self.mark + text.replace("\n", self.newline)).encode(self.codec, "surrogateescape")


_FORMS = [
    _Form(codec, mark, newline)
    for codec in ("utf-8", "utf-16-le", "utf-16-be", "gb18030", "big5", "cp1252", "shift_jis")
    for mark in ("", "\ufeff")
    for newline in ("\n", "\r\n", "\r")
]


class Changeset:
    def __init__(self, checkout: Checkout) -> None:
        self._checkout = checkout
        self._before: dict[str, tuple[Content, str | None, _Form]] = {}
        self._after: dict[str, str | None] = {}

    @property
    def paths(self) -> list[str]:
        """Those that would change."""
        return [path for path, text in self._after.items() if text != self._before[path][1]]

    def read(self, path: str) -> str | None:
        """The text as it would be. None if there is no such file."""
        if path not in self._before:
            content = self._checkout.current(path)
            text, form = _text_of(self._checkout.read(content)) if content.digest else (None, _Form())
            self._before[path] = content, text, form
        return self._after.get(path, self._before[path][1])

    def write(self, path: str, text: str | None) -> None:
        self.read(path)
        self._after[path] = text

    def diff(self, paths: list[str]) -> str:
        lines: list[str] = []
        for path in paths:
            old, new = ((text or "").splitlines() for text in (self._before[path][1], self._after[path]))
            lines += difflib.unified_diff(old, new, f"a/{path}", f"b/{path}", n=1, lineterm="")
        return "".join(f"{line}\n" for line in lines)

    def commit(self, by: Writer, provenance: Provenance | None = None) -> str | None:
        """Hold the archive's `taking_in`. Raises `Moved` if a file changed after it was read.

        No file is left more open than those that `provenance` derives it from.
        """
        edits = [self._edit(path) for path in self.paths]
        if provenance:
            edits = [_narrowed(edit, provenance) if edit.content.digest else edit for edit in edits]
        change = self._checkout.commit(edits, by) if edits else None
        for edit in edits:
            if provenance and edit.content.digest and not edit.read:
                provenance.hide_name(edit.path)
        return change

    def _edit(self, path: str) -> Edit:
        (before, _, form), text = self._before[path], self._after[path]
        if text is None:
            return Edit(path, DELETED, before.digest)
        try:
            data = form.encode(text)
        except UnicodeEncodeError:
            data = _Form(newline=form.newline).encode(text)
        return Edit(path, self._checkout.revised(before, data), before.digest)


def _narrowed(edit: Edit, provenance: Provenance) -> Edit:
    provenance.narrow(edit.path)  # Before the words are in it.
    return replace(edit, content=edit.content._replace(mode=edit.content.mode & provenance.limit(edit.path)))


def _text_of(data: bytes) -> tuple[str, _Form]:
    with contextlib.suppress(Unreadable):
        text = decode(data)
        for form in _FORMS:
            with contextlib.suppress(UnicodeEncodeError):
                if form.encode(text) == data:
                    return text, form
    # Mixed line ends, and bytes that are no text, come back as they were.
    return data.decode(errors="surrogateescape"), _Form()
