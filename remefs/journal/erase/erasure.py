"""What an erase is after: a phrase, and places in the vault. It is held in memory, and is never stored or sent."""

import posixpath
import re
import secrets
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from remefs.journal.erase.phrase import lines_holding
from remefs.layout import FOLDERS, RECEIPTS, STATE, is_under, parent

GRAVES = "erased"
"""The folder under which history shows files that were erased whole."""
_STAND_IN = re.compile(r"erased-[0-9a-f]{8}")
_CONFLICT = re.compile(r"\.conflict-[0-9a-f]{8}")

Mark = tuple[object, ...]


def _random_names() -> defaultdict[str, str]:
    return defaultdict(lambda: secrets.token_hex(6))


@dataclass
class Erasure:
    """What an erase takes, as marks of these kinds.

    - `("path", path)` and `("version", id)`: it goes whole.
    - `("held", path)`: some version of it loses something.
    - `("cut", path)`: it loses a line, and `("at", path, number or block id)` says which.
    - `("key", hash)`: capture or the dream keeps this hash of words that go.
    - `("renamed", path)`: its name is a hash of a path that goes.
    """

    phrases: tuple[str, ...] = ()
    marks: set[Mark] = field(default_factory=set)
    exact: bool = False
    """A marked path stands for that file alone. So it is on a replica that follows another's erase."""
    copies: frozenset[str] = frozenset()
    """Whole lines that go from files without a history."""
    _names: defaultdict[str, str] = field(default_factory=_random_names)

    def mark(self, *about: object) -> bool:
        """Returns whether it is new."""
        new = about not in self.marks
        self.marks.add(about)
        return new

    def has(self, *about: object) -> bool:
        return about in self.marks

    def takes(self, path: str) -> bool:
        """Whether a path goes whole. Its conflict copies and an editor's backup go with it."""
        if self.exact:
            return self.has("path", path)
        while path:
            if self.has("path", path) or self.has("path", _CONFLICT.sub("", path).removesuffix("~")):
                return True
            path = parent(path)
        return False

    def lines_holding(self, lines: Sequence[str]) -> set[int]:
        found = lines_holding(self.phrases, lines)
        return found.union(n for n, line in enumerate(lines) if line in self.copies) if self.copies else found

    def holds(self, text: str) -> bool:
        return bool(self.lines_holding([text]))

    def renamed(self, path: str) -> str:
        """Where a path's history is from now on. New names are random, so they tell nothing of the old."""
        if self.takes(path):
            return f"{GRAVES}/{self._names[path]}"
        if self.has("renamed", path):
            return f"{RECEIPTS}/erased-{self._names[path][:8]}.jsonl"
        if self.has("held", path):  # A conflict copy is named after its content.
            path = _CONFLICT.sub(lambda old: f".conflict-{self._names[old[0]][:8]}", path)
        if is_under(path, STATE) or is_under(path, GRAVES) or not self.holds(path):
            return path
        return "/".join(map(self._stand_in, path.split("/")))

    def _stand_in(self, name: str) -> str:
        stem, ending = posixpath.splitext(name)
        if name in FOLDERS or _STAND_IN.fullmatch(stem) or not self.holds(name):
            return name
        # By the stem alone, since a link may leave the ending off.
        return f"erased-{self._names[f'/{stem}'][:8]}{'' if self.holds(ending) else ending}"
