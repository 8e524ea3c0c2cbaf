"""A vault seen from a space's folder. What the space may not see is absent."""

import contextlib
import errno
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from remefs.errors import NotAllowed
from remefs.layout import ABOVE, is_under, join
from remefs.spaces import ROOT, Space, is_below, passes_down
from remefs.vault.appender import Appender
from remefs.vault.changes import Author, Change, Changes
from remefs.vault.folder import Folder, Place
from remefs.vault.vault import Vault


@dataclass(frozen=True, slots=True)
class Sight:
    """Which files one reader sees, and under which paths. It is the key of a subindex."""

    space: Space = ROOT
    above: bool = False
    """With what passes down."""
    project: bool = False
    folders: tuple[str, ...] = ()

    @property
    def reaches_below(self) -> bool:
        """The owner may give out any of the vault's folders, also one in `spaces/`."""
        return bool(self.folders and not self.space)

    def outer(self, path: str) -> str | None:
        """The vault's path for a file that this reader sees, or for a folder on the way to one."""
        fenced = f"/{path}/"
        if path and ("/../" in fenced or "/./" in fenced or "//" in fenced):
            return None
        if self.folders and not any(is_under(path, folder) or is_under(folder, path) for folder in self.folders):
            return None
        up = 0
        while self.space and is_under(path, ABOVE):
            up, path = up + 1, path[len(ABOVE) + 1 :]
        if not up:
            return None if is_below(path) and not self.reaches_below else self.space.outer(path)
        if not self.above or up > len(self.space.segments):
            return None
        holder = self.space.above[up - 1]
        return holder.outer(path) if passes_down(path, from_root=not holder, to_project=self.project) else None

    def inner(self, path: str) -> str | None:
        """This reader's path for one of the vault's."""
        if self.reaches_below:
            return self.outer(path)
        for top, holder in zip(self.tops(), (self.space, *self.space.above), strict=False):
            if (rest := holder.inner(path)) is not None:
                seen = join(top, rest) if rest else top
                return seen if self.outer(seen) == path else None
        return None

    def tops(self) -> list[str]:
        """The root of each space that it sees into, nearest first."""
        return ["/".join([ABOVE] * up) for up in range(1 + len(self.space.segments) if self.above else 1)]

    def seen(self, change: Change) -> Change | None:
        """A change to the vault, as this reader meets it."""
        if change.folder and is_under(self.space.folder, change.path):
            return change._replace(path="")
        return None if (path := self.inner(change.path)) is None else change._replace(path=path)

    def to_write(self, path: str) -> str:
        """The vault's path for one of the space's own files. Raises `NotAllowed` for any other."""
        if (outer := self.outer(path)) is None or (self.space and is_under(path, ABOVE)):
            raise NotAllowed(f"{path[:200]!r} belongs to another space, and cannot be changed from this one")
        return outer


class SubFolder(Folder):
    """It borrows the whole folder's descriptor."""

    def __init__(self, whole: Folder, sight: Sight, withheld: Callable[[str], bool] | None = None) -> None:
        """`withheld` hides more files, by this reader's paths."""
        self.root = whole.root / sight.space.folder
        self.whole = whole
        self.sight = sight
        self._withheld = withheld

    def close(self) -> None:
        pass

    def outer(self, path: str) -> str:
        """Raises `FileNotFoundError` for what is not seen."""
        if (outer := self._translated(path)) is None:
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)
        return outer

    def place(self, path: str) -> Place:
        with _named(path):
            return self.whole.place(self.outer(path))

    def open(self, path: str, flags: int, mode: int = 0o666) -> int:
        with _named(path):
            return self.whole.open(self.outer(path), flags, mode)

    def stat(self, path: str) -> os.stat_result:
        """A space that is not made yet has a root all the same, since callers climb until they find something."""
        return super().stat(path) if path else self.whole.find(self.sight.space.folder) or self.whole.stat("")

    def entries(self, folder: str) -> Iterator[os.DirEntry[str]]:
        for entry in super().entries(folder):
            # A real folder named `@above` is not the one that this reader knows by that name.
            if not (self.sight.space and entry.name == ABOVE) and self._translated(join(folder, entry.name)):
                yield entry

    def _translated(self, path: str) -> str | None:
        outer = self.sight.outer(path)
        return None if outer and self._withheld and self._withheld(path) else outer


@contextlib.contextmanager
def _named(path: str) -> Iterator[None]:
    """An error names the reader's path, and not the vault's."""
    try:
        yield
    except OSError as error:
        error.filename = path
        raise


class SubChanges(Changes):
    """What is published here goes to the whole vault, and comes back to the followers through `note`."""

    def __init__(self, whole: Changes, sight: Sight) -> None:
        super().__init__()
        self._whole = whole
        self._sight = sight

    def publish(self, change: Change) -> None:
        self._whole.publish(change._replace(path=self._sight.to_write(change.path)))

    def note(self, change: Change) -> None:
        """Whoever made this passes it the whole vault's changes."""
        if seen := self._sight.seen(change):
            super().publish(seen)


class SubVault:
    """Stands in for `Vault` where files are read and followed. Writes go through a checkout or an appender."""

    spaces_on = False

    def __init__(self, whole: Vault, folder: SubFolder) -> None:
        self._whole = whole
        self.folder = folder
        self.changes = SubChanges(whole.changes, folder.sight)
        self.access, self.watcher, self.lock, self.appends = whole.access, whole.watcher, whole.lock, whole.appends

    def space_of(self, path: str) -> Space:
        return ROOT

    def has_writer(self, path: str) -> bool:
        return (outer := self.folder.sight.outer(path)) is not None and self._whole.has_writer(outer)


class SubAppender:
    """Stands in for `Appender`."""

    def __init__(self, whole: Appender, space: Space) -> None:
        self._whole = whole
        self._sight = Sight(space)
        self.turn = whole.turn

    def append(self, path: str, text: str, by: Author) -> tuple[int, int] | None:
        return self._whole.append(self._sight.to_write(path), text, by)
