"""The project of a chat that names no working folder, by where its agent keeps it."""

import contextlib
import functools
import hashlib
import os
import re
from collections.abc import Iterator
from pathlib import Path

from remefs.errors import Unreadable
from remefs.notes.encoding import decode
from remefs.spaces import Space
from remefs.transcripts.chats import parsed
from remefs.transcripts.turns import field
from remefs.vault.projects import local_space, past_project_space, project_space

_HEAD = 1 << 20
_HASH = re.compile(rb'"projectHash"\s*:\s*"([\w-]{1,200})"')


def project_by_place(chat: Path) -> Space | None:
    """None unless it is Cursor's or Gemini CLI's. A project that cannot be found gets a space all the same."""
    for folder in chat.parents:
        if folder.name == "agent-transcripts":
            return _cursors(folder.parent.name)
    with chat.open("rb") as data:
        named = _HASH.search(data.read(_HEAD).replace(b"\0", b""))
    near = chat.parents[:3]
    own = next((each for each in near if each.parent.match(".gemini/tmp") or _text(each / ".project_root")), None)
    if named:
        return _geminis(own or next((each.parent for each in near if each.name == "chats"), near[0]), named[1].decode())
    return _geminis(own, own.name) if own else None


@functools.cache
def _cursors(slug: str) -> Space:
    """Several folders may have one slug, and none of them may get another's chats."""
    found = {project_space(str(folder)) for folder in _folders_with(_words(slug), Path("/"))}
    return (found.pop() if len(found) == 1 else None) or local_space(f"cursor/{slug}")


def _folders_with(words: list[str], within: Path) -> Iterator[Path]:
    """A slug is a path's ASCII letters and digits, with `-` for all between them."""
    if not words:
        yield within
    for child in within.glob("*/"):
        step = _words(child.name)
        if words[: len(step)] == step and (step or not child.is_symlink()):
            yield from _folders_with(words[len(step) :], child)


def _words(name: str) -> list[str]:
    return re.findall("[A-Za-z0-9]+", name)


@functools.cache
def _geminis(folder: Path, hashed: str) -> Space | None:
    """`folder` is the project's in Gemini's `tmp/`, and `hashed` the SHA-256 of the project's path."""
    if root := _text(folder / ".project_root"):
        return past_project_space(root)
    home = folder.parent.parent
    names = field(parsed(_text(home / "projects.json")), "projects")
    trusted = parsed(_text(home / "trustedFolders.json"))
    known = [path for listed in (names, trusted) if isinstance(listed, dict) for path in listed]
    for path in (*known, os.getcwd()):
        is_it = hashlib.sha256(path.encode(errors="replace")).hexdigest() == hashed or field(names, path) == folder.name
        if is_it and (space := past_project_space(path)):
            return space
    return local_space(f"{hashed}/gemini")


def _text(file: Path) -> str:
    with contextlib.suppress(OSError, Unreadable):
        if file.is_file():
            return decode(file.read_bytes()).strip()
    return ""
