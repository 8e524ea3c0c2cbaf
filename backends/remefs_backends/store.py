"""What remefs needs of a store: objects under keys, written whole or not at all."""

from collections.abc import Callable, Iterator
from typing import IO, NamedTuple, Protocol

ABSENT = ""
"""As `expect`: the key must not exist."""


class StoreError(Exception):
    """The store cannot be used now. The message names the cause, and holds no secret."""


class Refused(StoreError):
    """The store works, but will not do this one thing: hold this key, give out this object, or take a condition."""


class Changed(Exception):
    """The object is not the one that was expected, and was left as it is."""


class Entry(NamedTuple):
    key: str
    etag: str
    """Opaque. It differs once the object has changed."""
    size: int
    tag: str | None = None
    """What `put` attached. Only `get` reads it."""
    mode: int = 0
    """Who may read it, in a store that has file modes."""


class Store(Protocol):
    """Safe to use from several threads. Some stores ignore `expect` in silence, so probe before relying on it."""

    name: str

    @property
    def keeps_tags(self) -> bool: ...

    def list(self, prefix: str) -> Iterator[Entry]:
        """Every object whose key starts with `prefix`, which is empty or ends in `/`."""

    def head(self, key: str) -> Entry | None: ...

    def get(self, key: str, into: IO[bytes]) -> Entry | None: ...

    def put(
        self, key: str, data: IO[bytes], *, tag: str | None = None, mode: int = 0o666, expect: str | None = None
    ) -> str:
        """Write `data`, which is seekable and at its start, no more open than `mode`. Returns the new ETag."""

    def delete(self, key: str, *, expect: str | None = None) -> None:
        """A key that does not exist is no error."""

    def restrict(self, key: str, mode: int) -> None:
        """Give an object this mode, in a store whose entries have one."""

    def purge(self, wanted: Callable[[str], bool]) -> None:
        """Delete what the store keeps of the earlier contents of these keys. Raises `Refused` if some stays."""
