"""What can stand at a virtual path."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Page:
    """A file whose text is made when it is read. Finding one costs nothing."""

    render: Callable[[], str | bytes]

    def read(self) -> bytes:
        page = self.render()
        return page if isinstance(page, bytes) else page.encode(errors="backslashreplace")


@dataclass(frozen=True, slots=True)
class Directory:
    names: Callable[[], Sequence[str]] = tuple
    """Replies are never listed, so that `grep -r` and `find` run no search."""


Node = Page | Directory
