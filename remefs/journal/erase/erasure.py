"""What an erase is after: a phrase, and places in the vault. It is held in memory, and is never stored or sent."""

import posixpath
import secrets
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from remefs.journal.erase.numbering import Numbering
from remefs.journal.erase.phrase import lines_holding
from remefs.layout import ABOVE, FOLDERS, MARKER, RECEIPTS, SPACES, STATE, is_under, parent
from remefs.patterns import regex
from remefs.spaces import ROOT, Space

GRAVES = "erased"
"""The folder under which history shows files that were erased whole."""
_STAND_IN = regex(r"erased-[0-9a-f]{8}")
_CONFLICT = regex(r"\.conflict-[0-9a-f]{8}")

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
    - `("picture", hash)`: the phrase was read in it, so it goes; `("pictured", "")` says that there is such a mark.
    - `("renamed", path)`: its name is a hash of a path that goes.

    `split` gives it as one space sees it, under that space's paths. Keys are marked under the space's folder too,
    since two people may say the same words.
    """

    phrases: tuple[str, ...] = ()
    marks: set[Mark] = field(default_factory=set)
    exact: bool = False
    """A marked path stands for that file alone. So it is on a replica that follows another's erase."""
    copies: frozenset[str] = frozenset()
    """Whole lines that go from files without a history."""
    spaces_on: bool = False
    only: Space = ROOT
    """The phrases go from this space and those below it."""
    _seen_from: Space | None = None
    _numberings: dict[str, Numbering] = field(default_factory=dict)
    _names: defaultdict[str, str] = field(default_factory=_random_names)

    def split(self, path: str) -> tuple["Erasure", str]:
        """This erasure as the path's space sees it, and the path within that space. The marks are shared."""
        if self._seen_from is not None or not self.spaces_on:
            return self, path
        space = Space.of(path)
        seen = replace(self, phrases=self.phrases if self.only.contains(space) else (), _seen_from=space)
        return seen, path[len(space.folder) + 1 :] if space else path

    def outer(self, path: str) -> str:
        """The vault's path for one of those that this takes."""
        space = self._seen_from
        while space and path.startswith(f"{ABOVE}/"):
            space, path = space.above[0], path.removeprefix(f"{ABOVE}/")
        return f"{space.folder}/{path}" if space else path

    @property
    def has_marks(self) -> bool:
        """In a space, only its own count."""
        if not self._seen_from:
            return bool(self.marks)
        if self.spares_the_holder_of(self._seen_from):
            return False
        return any(Space.of(str(mark[1])) == self._seen_from for mark in self.marks)

    def spares_the_holder_of(self, space: Space) -> bool:
        """Whether the marks there are of a space that once had this name, and not of the one that has it now."""
        marker, whole = space.outer(MARKER), replace(self, _seen_from=None)
        return whole.has("held", marker) and not (self.phrases or whole.takes(marker) or whole.has("cut", marker))

    def mark(self, kind: object, name: object, *place: object) -> None:
        self.marks.add((kind, self.outer(str(name)), *place))

    def mark_all(self, marks: Iterable[Mark]) -> None:
        for mark in marks:
            self.mark(*mark)

    def has(self, kind: str, name: str, *place: object) -> bool:
        return (kind, self.outer(name), *place) in self.marks

    def renumber(self, path: str, numbers: Numbering) -> None:
        """Links into this document are to follow its lines. Of several versions, the last counts."""
        self._numberings[self.outer(path)] = numbers

    def numbering_of(self, path: str) -> Numbering:
        """Empty if its lines stay where they are."""
        return self._numberings.get(self.outer(path), ())

    def takes(self, path: str) -> bool:
        """Whether a path goes whole. Its conflict copies and an editor's backup go with it."""
        if self.exact:
            return self.has("path", path)
        path = self.outer(path)
        while path:
            if ("path", path) in self.marks or ("path", _CONFLICT.sub("", path).removesuffix("~")) in self.marks:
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
            return f"{GRAVES}/{self._names[self.outer(path)]}"
        seen, within = self.split(path)
        folders, named = path.removesuffix(within).split("/"), 2 * len(self.only.segments)
        folders[named:-1] = map(seen._stand_in, folders[named:-1])
        return "/".join(folders) + seen._renamed(within)

    def _renamed(self, path: str) -> str:
        if self.has("renamed", path):
            return f"{RECEIPTS}/erased-{self._names[self.outer(path)][:8]}.jsonl"
        if self.has("held", path):  # A conflict copy is named after its content.
            path = _CONFLICT.sub(lambda old: f".conflict-{self._names[old[0]][:8]}", path)
        if is_under(path, STATE) or is_under(path, GRAVES) or not self.holds(path):
            return path
        return "/".join(map(self._stand_in, path.split("/")))

    def _stand_in(self, name: str) -> str:
        stem, ending = posixpath.splitext(name)
        if name in FOLDERS or (name == SPACES and self.spaces_on) or _STAND_IN.fullmatch(stem) or not self.holds(name):
            return name
        # By the stem alone, since a link may leave the ending off.
        return f"erased-{self._names[f'/{stem}'][:8]}{'' if self.holds(ending) else ending}"
