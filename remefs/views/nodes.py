"""What can stand at a virtual path."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from remefs.vault.changes import Author


class Call(Protocol):
    """Performs an operation for whoever uses the mount. `by` is whom history names."""

    def __call__(self, operation: str, /, *, by: Author = ..., **arguments: Any) -> Any: ...


@dataclass(frozen=True, slots=True)
class Page:
    """A file whose text is made when it is read. Finding one costs nothing."""

    render: Callable[[], str | bytes]
    obey: Callable[[bytes, Author], None] | None = None
    """Takes the lines that are written to it. Without it the page is read-only."""

    def read(self) -> bytes:
        page = self.render()
        return page if isinstance(page, bytes) else page.encode(errors="backslashreplace")


@dataclass(frozen=True, slots=True)
class Directory:
    names: Callable[[], Sequence[str]] = tuple
    """Replies are never listed, so that `grep -r` and `find` run no search."""


Node = Page | Directory
