"""What can stand at a virtual path."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Page:
    """A file whose text is made when it is read. Finding one costs nothing."""

    render: Callable[[], str]

    def read(self) -> bytes:
        return self.render().encode(errors="backslashreplace")


@dataclass(frozen=True, slots=True)
class Directory:
    listed: tuple[str, ...] = ()
    """Replies are never listed, so that `grep -r` and `find` run no search."""


Node = Page | Directory
