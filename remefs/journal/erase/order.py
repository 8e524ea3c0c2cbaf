"""What is to be erased, in a form that is safe to keep and to send: it names nothing but by a salted hash."""

import json
import posixpath
import re
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field

from remefs.config.formats import refuse_newer
from remefs.journal.erase.phrase import Needle, lines_holding, salted
from remefs.vault.layout import FOLDERS, STATE, is_under, parent

FORMAT = 1
GRAVES = "erased"
"""The folder under which history shows files that were erased whole."""
_STAND_IN = re.compile(r"erased-[0-9a-f]{8}")
_CONFLICT = re.compile(r"\.conflict-[0-9a-f]{8}|~$")


@dataclass
class Erasure:
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    """Also the salt."""
    needles: tuple[Needle, ...] = ()
    marks: set[str] = field(default_factory=set)
    """Hashes of a `path` or `version` that goes, a place `at` a path that is `cut`, a path that `held` it."""

    def encode(self) -> str:
        return json.dumps({"format": FORMAT, "needles": self.needles, "marks": sorted(self.marks)})

    @classmethod
    def decode(cls, name: str, text: str | bytes) -> "Erasure":
        """Raises `ValueError`, or `NewerFormat`."""
        try:
            row = json.loads(text)
            refuse_newer(f"the erase order {name}", row["format"], FORMAT)
            needles = tuple(Needle(int(length), int(total), str(digest)) for length, total, digest in row["needles"])
            if any(needle.length < 1 for needle in needles):
                raise ValueError("an empty phrase")
            return cls(name, needles, set(map(str, row["marks"])))
        except (TypeError, KeyError, RecursionError, OverflowError) as error:
            raise ValueError(error) from None

    def mark(self, *about: object) -> bool:
        """Returns whether it is new."""
        new = not self.has(*about)
        self.marks.add(self._hash(about))
        return new

    def has(self, *about: object) -> bool:
        return bool(self.marks) and self._hash(about) in self.marks

    def takes(self, path: str) -> bool:
        """Whether a path goes whole. Its conflict copies and an editor's backup go with it."""
        while path:
            if any(self.has("path", name) for name in {path, _CONFLICT.sub("", path)}):
                return True
            path = parent(path)
        return False

    def lines_holding(self, lines: Sequence[str]) -> set[int]:
        return lines_holding(self.id, self.needles, lines)

    def holds(self, text: str) -> bool:
        return bool(self.lines_holding([text]))

    def renamed(self, path: str) -> str:
        """Where a path's history is from now on. It is the same for two replicas that erase one thing at once."""
        if self.takes(path):
            return f"{GRAVES}/{salted('', path)[:12]}"
        if is_under(path, STATE) or is_under(path, GRAVES) or not self.holds(path):
            return path
        return "/".join(map(self._stand_in, path.split("/")))

    def _stand_in(self, name: str) -> str:
        stem, ending = posixpath.splitext(name)
        if name in FOLDERS or _STAND_IN.fullmatch(stem) or not self.holds(name):
            return name
        # By the stem alone, since a link may leave the ending off.
        return f"erased-{salted('', stem)[:8]}{'' if self.holds(ending) else ending}"

    def _hash(self, about: tuple[object, ...]) -> str:
        return salted(self.id, "\0".join(map(str, about)))
