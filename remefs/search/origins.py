"""Which space a hit is from."""

from collections.abc import Callable

from remefs.layout import ABOVE, SPACES
from remefs.spaces import Space
from remefs.vault.folder import Folder
from remefs.vault.space_folders import name_of
from remefs.vault.subvault import Sight

Origin = Callable[[str], tuple[str, bool]]
"""For a path of the index: its space's name, and whether that is another than the caller's."""


def at_the_root(path: str) -> tuple[str, bool]:
    return "", False


def in_the_vault(folder: Folder, space_of: Callable[[str], Space]) -> Origin:
    def origin(path: str) -> tuple[str, bool]:
        space = path.startswith(SPACES) and space_of(path)
        return (name_of(folder, space), True) if space else at_the_root(path)

    return origin


def in_sight(whole: Folder, sight: Sight) -> Origin:
    if not sight.space:
        return at_the_root
    return lambda path: (name_of(whole, Space.of(sight.outer(path) or "")), path.startswith(f"{ABOVE}/"))
