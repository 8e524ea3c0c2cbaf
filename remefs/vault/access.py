"""What a caller may see and do."""

import posixpath
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from remefs.errors import NotAllowed, RemefsError
from remefs.layout import is_private, is_safe, is_under
from remefs.notes.encoding import clean
from remefs.spaces import ROOT, Space
from remefs.vault.changes import Author


@dataclass(frozen=True, slots=True)
class Access:
    """The limits of a mount, a token or any other caller."""

    folders: tuple[str, ...] = ()
    """As this caller sees paths. All of its space, if there are none."""
    write: bool = True
    space: Space = ROOT
    withheld: Callable[[str], bool] | None = field(default=None, compare=False)
    """Files that are hidden though they lie in those folders."""

    @property
    def limited(self) -> bool:
        return bool(self.folders or self.space)

    def shows(self, path: str) -> bool:
        """remefs's own state is never shown."""
        inside = not self.folders or any(is_under(path, folder) for folder in self.folders)
        return inside and not is_private(path) and not (self.withheld and self.withheld(path))

    def lets_through(self, path: str) -> bool:
        """Whether `path` is shown, or is a folder on the way to what is."""
        return self.shows(path) or any(is_under(folder, path) for folder in self.folders)

    def narrowed(self, folders: Iterable[str] = (), *, write: bool = True) -> "Access":
        """What both allow."""
        wanted = tuple(map(_folder, [folders] if isinstance(folders, str) else folders))
        if wanted and self.folders:
            pairs = [(a, b) for a in wanted for b in self.folders]
            wanted = tuple(dict.fromkeys(max(a, b, key=len) for a, b in pairs if is_under(a, b) or is_under(b, a)))
            if not wanted:
                raise NotAllowed("none of those folders is within what this caller may see")
        if not wanted and (write or not self.write):
            return self
        return replace(self, folders=wanted or self.folders, write=self.write and write)

    def entered(self, space: Space) -> "Access":
        """The same rights in a space below this caller's."""
        if space == self.space:
            return self
        if not self.space.contains(space):
            outside = f"the space {space.name[:200]!r} is not within this caller's own, {self.space.name!r}"
            raise NotAllowed(f"{outside}; a name starts at the vault's root")
        if self.folders:
            raise NotAllowed("this caller is limited to some folders, and cannot enter a space; name the space first")
        return Access(write=self.write, space=space)


class Caller(NamedTuple):
    """Who asks for an operation."""

    by: Author
    """Whom history names."""
    access: Access = Access()
    is_program: bool = False
    """It is a user's program, and not one of remefs's own commands or views. It gets only the public operations."""


def _folder(name: str) -> str:
    folder = posixpath.normpath(name.strip("/"))
    # The setting `only` drops spaces at the ends, so such a name would mean two different folders.
    if clean(folder) != folder or not is_safe(folder) or folder != folder.strip():
        raise RemefsError(f"{name!r} is not a folder of the vault; write it as digest/wiki")
    return folder
