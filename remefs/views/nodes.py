"""What can stand at a virtual path."""

import errno
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from remefs.errors import Unreadable
from remefs.notes.encoding import decode
from remefs.notes.masks import Mask
from remefs.vault.changes import Author


@dataclass(frozen=True, slots=True)
class Page:
    """A file whose text is made when it is read. Finding one costs nothing."""

    render: Callable[[], str | bytes]

    masked: bool = False
    """It applies the masks itself, as JSON must to stay valid."""
    diff: bool = False
    obey: Callable[[bytes, Author], None] | None = None
    """Takes the lines that are written to it. Without it the page is read-only."""

    def behind(self, mask: Mask) -> "Page":
        hide = mask.in_diff if self.diff else mask
        return (
            self if self.masked or not mask else replace(self, render=lambda: _hide(self.render(), hide), masked=True)
        )

    def read(self) -> bytes:
        page = self.render()
        return page if isinstance(page, bytes) else page.encode(errors="backslashreplace")


@dataclass(frozen=True, slots=True)
class Directory:
    names: Callable[[], Sequence[str]] = tuple
    """Replies are never listed, so that `grep -r` and `find` run no search."""


Node = Page | Directory


def _hide(page: str | bytes, mask: Callable[[str], str]) -> str | bytes:
    try:
        text = page if isinstance(page, str) else decode(page)
    except Unreadable:
        raise PermissionError(errno.EACCES, "a binary file cannot be masked") from None
    return page if (hidden := mask(text)) == text else hidden
