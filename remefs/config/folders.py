r"""Lists that are typed as one string: folders with `:` between them, and `-o` options with `,`.

In a folder's name, `\:`, `\,` and `\\` stand for the character itself.
"""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from remefs.patterns import regex

_FOLDER = regex(r"(?:\\[:,\\]|[^:])*")
_OPTION = regex(r"(?:\\[,\\]|[^,])+")
_ONLY = regex(r"\s*only=")


def join_folders(folders: Iterable[str]) -> str:
    return ":".join(re.sub(r"([:,\\])", r"\\\1", folder) for folder in folders)


def split_folders(text: str, root: Path | None = None) -> list[str]:
    """If the whole text names something under `root`, it is that one name."""
    if root and os.path.lexists(root / text.strip("/ ")):
        return [text]
    names, start = [], 0
    while start <= len(text) and (match := _FOLDER.match(text, start)):
        names.append(re.sub(r"\\([:,\\])", r"\1", match[0]))
        start = match.end() + 1
    return names


def split_options(text: str) -> list[str]:
    """After `only=`, a comma and a space are part of the name, so that `Clients, old` never means `Clients`.

    `, ro` and `, KEY=VALUE` stay options, since a limit must not be swallowed by a name.
    """
    items: list[str] = []
    for item in _OPTION.findall(text):
        if items and _ONLY.match(items[-1]) and item[0].isspace() and "=" not in item and item.strip() != "ro":
            items[-1] += f",{item}"
        else:
            items.append(item)
    return [item.strip() for item in items if item.strip()]
