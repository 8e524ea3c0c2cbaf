"""What a caller may see and do."""

import posixpath
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from remefs.errors import NotAllowed, RemefsError
from remefs.layout import is_private, is_safe, is_under
from remefs.notes.encoding import clean
from remefs.vault.changes import Author


@dataclass(frozen=True, slots=True)
class Access:
    """The limits of a mount, a token or any other caller."""

    folders: tuple[str, ...] = ()
    """All of the vault, if there are none."""
    write: bool = True

    def shows(self, path: str) -> bool:
        """remefs's own state is never shown."""
        return (not self.folders or any(is_under(path, folder) for folder in self.folders)) and not is_private(path)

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
        return Access(wanted or self.folders, self.write and write)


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
