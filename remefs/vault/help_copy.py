"""Recognise a copy of the mount's `HELP.md` in the source folder, as a clone or `cp -r` of a mount may hold one."""

import hashlib
from importlib.resources import files

from remefs.spaces import Space
from remefs.vault.folder import Folder

HELP = "HELP.md"
_LARGEST = 1 << 16
_EARLIER = frozenset(
    {
        "161f68c7aba21d2bc9e8f217f926915077762044c3b1d270b3db4b45f18fe3cb",
        "5907cff706bb4637d1156fa950c35ab9cda8fba73ab7211e8a52fc3319cc0819",
    }
)
"""The SHA-256 of each text that an earlier release showed."""


def help_text() -> str:
    return files("remefs").joinpath("views", HELP).read_text("utf-8")


def is_help_path(path: str) -> bool:
    """At the root, or in a space's folder."""
    return path.endswith(HELP) and Space.of(path).outer(HELP) == path


def is_help_copy(folder: Folder, path: str) -> bool:
    """A copy that someone has changed is a note of theirs. Git may have changed the line ends."""
    if not is_help_path(path):
        return False
    try:
        with folder.reader(path) as file:
            text = file.read(_LARGEST).decode("utf-8-sig", "replace")
    except OSError:
        return False
    text = text.replace("\r\n", "\n")
    return text == help_text() or hashlib.sha256(text.encode()).hexdigest() in _EARLIER
