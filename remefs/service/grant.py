"""What a caller may see and do."""

import posixpath
from collections.abc import Iterable
from dataclasses import dataclass

from remefs.errors import NotAllowed, RemefsError
from remefs.notes.encoding import clean
from remefs.vault.layout import is_safe, is_under


@dataclass(frozen=True, slots=True)
class Grant:
    folders: tuple[str, ...] = ()
    """All of the vault, if there are none."""
    write: bool = True

    def narrowed(self, folders: Iterable[str] = (), *, write: bool = True) -> "Grant":
        """What both allow."""
        wanted = tuple(map(_folder, [folders] if isinstance(folders, str) else folders))
        if wanted and self.folders:
            pairs = [(a, b) for a in wanted for b in self.folders]
            wanted = tuple(dict.fromkeys(max(a, b, key=len) for a, b in pairs if is_under(a, b) or is_under(b, a)))
            if not wanted:
                raise NotAllowed("none of those folders is within what this caller may see")
        return Grant(wanted or self.folders, self.write and write)


def _folder(name: str) -> str:
    folder = posixpath.normpath(name.strip("/"))
    # Search takes folders as the setting `only` does, which drops spaces at the ends.
    if clean(folder) != folder or not is_safe(folder) or folder != folder.strip():
        raise RemefsError(f"{name!r} is not a folder of the vault; write it as digest/wiki")
    return folder
