"""The names of spaces, their folders, and what passes down from one to those below it."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from remefs.errors import RemefsError
from remefs.layout import (
    ABOVE,
    ATTACHMENTS,
    DAILY,
    LIGHT,
    MEMORY,
    METADATA,
    OVERFLOW,
    PERSONAL,
    SCRATCH,
    SESSION,
    SPACES,
    is_dot_folder,
    is_under,
    join,
)
from remefs.patterns import regex

SpaceName = str | Sequence[str]
RISEN = f"{SESSION}/risen"
"""At the root, the sentences of projects' chats that hold beyond them."""

_LONGEST_ID, DEEPEST = 1024, 8
_LETTERS = "a-z0-9\u4e00-\u9fff"
"""Each has one case and one Unicode form, so no disk takes two ids for the same."""
_PLAIN = regex(rf"[{_LETTERS}][{_LETTERS}_.@+-]{{0,47}}(?<!\.)")
_NEVER_PASSED = (SESSION, DAILY, SPACES, SCRATCH, METADATA, ABOVE)


@dataclass(frozen=True, slots=True)
class Space:
    """One person's or project's part of a vault."""

    segments: tuple[str, ...] = ()
    """Folder names. The root has none."""
    ids: tuple[str, ...] = field(default=(), compare=False)
    """As they were given. Empty if it was found by its path."""

    @classmethod
    def named(cls, name: SpaceName) -> "Space":
        """A string is split at `/`. A sequence is taken id by id, so its ids may hold one. Raises `RemefsError`."""
        ids = split_name(name) if isinstance(name, str) else name
        if not isinstance(ids, Sequence) or not ids:
            raise RemefsError('a space is named by one or more ids, as "shop/ana" or ["shop", "ana"]')
        space = cls()
        for id in ids:
            space = space.child(id)
        return space

    @classmethod
    def of(cls, path: str) -> "Space":
        """The deepest space that a path of the vault is inside."""
        names, segments = path.split("/"), []
        while len(names) > 2 and names[0] == SPACES and not names[1].startswith("."):
            segments.append(names[1])
            del names[:2]
        return cls(tuple(segments))

    def __bool__(self) -> bool:
        return bool(self.segments)

    @property
    def folder(self) -> str:
        return "/".join(f"{SPACES}/{name}" for name in self.segments)

    @property
    def name(self) -> str:
        return join_ids(self.ids or self.segments)

    @property
    def above(self) -> tuple["Space", ...]:
        """The parent first, and the root last."""
        return tuple(Space(self.segments[:depth], self.ids[:depth]) for depth in reversed(range(len(self.segments))))

    def child(self, id: str) -> "Space":
        if len(self.segments) >= DEEPEST:
            raise RemefsError(f"spaces nest at most {DEEPEST} deep; give an id that holds a / in a list")
        return Space((*self.segments, segment(id)), (*self.ids, id) if self.ids or not self else ())

    def contains(self, other: "Space") -> bool:
        """Whether that is this space, or one below it."""
        return other.segments[: len(self.segments)] == self.segments

    def outer(self, path: str) -> str:
        """The vault's path for one of this space's."""
        return join(self.folder, path) if path else self.folder

    def inner(self, path: str) -> str | None:
        """This space's path for one of the vault's. None if it is outside, or in this space's own `spaces/`."""
        if not is_under(path, folder := self.folder):
            return None
        rest = path[len(folder) + 1 :] if folder else path
        return None if is_below(rest) else rest


ROOT = Space()


def split_name(name: str) -> list[str]:
    """Undoes `join_ids`. A backslash that escapes nothing stands for itself."""
    ids: list[list[str]] = [[]]
    for piece in re.findall(r"\\[\\/]|.", name, re.DOTALL):
        if piece == "/":
            ids.append([])
        else:
            ids[-1].append(piece[-1])
    return list(map("".join, ids))


def join_ids(ids: Sequence[str]) -> str:
    """A name that leads to this space and no other: a `/` within an id gets a backslash."""
    return "/".join(re.sub(r"/|\\(?=[\\/]|\Z)", r"\\\g<0>", id) for id in ids)


def segment(id: str) -> str:
    """The name of the folder for an id. No two ids share one. Raises `RemefsError`."""
    if not isinstance(id, str) or not 0 < len(id) <= _LONGEST_ID:
        raise RemefsError(f"the id of a space is a string of 1 to {_LONGEST_ID} characters, not {repr(id)[:40]}")
    if _PLAIN.fullmatch(id):
        return id
    slug = re.sub(f"[^{_LETTERS}]", "", id.lower())[:24] or "id"
    return f"{slug}~{hashlib.sha256(id.encode('utf-8', 'surrogatepass')).hexdigest()[:32]}"


def is_below(path: str) -> bool:
    """Whether a space's path leads to its children. A disk may take `Spaces` for `spaces`."""
    return path.partition("/")[0].casefold() == SPACES


def passes_down(path: str, *, from_root: bool, to_project: bool) -> bool:
    """Whether the spaces below may read a space's file, or look into its folder."""
    path = path.casefold()
    if path.partition("/")[0] in _NEVER_PASSED or is_dot_folder(path) or is_under(path, ATTACHMENTS):
        return False
    if is_under(path, PERSONAL) or path in (MEMORY.casefold(), OVERFLOW.casefold()):
        return from_root and to_project
    return not LIGHT.is_daily(path)
