"""Notes that were made from other files are hidden, whole, from a reader who may not see those files."""

import functools
import posixpath
import re
import stat
from collections.abc import Callable

from remefs.errors import Unreadable
from remefs.layout import (
    ABOVE,
    DAILY,
    DIGEST,
    LIGHT,
    MEMORY,
    OVERFLOW,
    RESOURCE,
    SESSION,
    is_in,
    is_under,
    parent,
    split_base,
)
from remefs.notes.claims import SUPERSEDED, parse_claim
from remefs.notes.encoding import decode
from remefs.notes.links import Link, find_links
from remefs.spaces import passes_down
from remefs.vault.folder import ABSENT, Folder, lasting_signature
from remefs.vault.subvault import Sight

_LARGEST = 64 << 20
_OUR_HEADER = re.compile(r"---\s*\n(?:(?!---).*\n)*?writer:")
_BACKLINK = "- mentioned in:: "
_ANY = frozenset({SESSION})
"""The origins of a note that may tell of any transcript."""


def withheld(whole: Folder, sight: Sight) -> Callable[[str], bool] | None:
    """Tests a path of the reader's, by the file's own text. None if nothing is withheld from this reader."""
    if not (sight.above and not sight.project) and not parts_of_sessions(sight.folders):
        return None

    def is_withheld(path: str) -> bool:
        if not is_guarded(sight, path) or (outer := sight.outer(path)) is None:
            return False
        try:
            if not (status := whole.find(outer)) or not stat.S_ISREG(status.st_mode):
                return False
            if status.st_size > _LARGEST:
                return True
            seen = lasting_signature(status)
            found = _remembered(whole, outer, seen) if seen else origins(outer, whole.read(outer))
        except OSError as error:
            return not isinstance(error, ABSENT)
        return hides_any(sight, path, found)

    return is_withheld


def parts_of_sessions(folders: tuple[str, ...]) -> list[str]:
    """Those of a caller's folders that give it some of a `session/`, and not all of it."""
    parts = [(folder, *split_base(folder)) for folder in folders]
    return [folder for folder, base, rest in parts if is_in(rest, SESSION) and base + SESSION not in folders]


def is_guarded(sight: Sight, path: str) -> bool:
    """Whether what stands at a path is shown to this reader only if its text allows."""
    base, rest = split_base(path)
    rest = rest.casefold()
    if not (is_in(rest, DAILY, DIGEST) or rest in (MEMORY.casefold(), OVERFLOW.casefold()) or LIGHT.is_daily(rest)):
        return False
    if sight.space and is_under(base, ABOVE):
        return not sight.project
    return any(split_base(folder)[0] == base for folder in parts_of_sessions(sight.folders))


def hides_any(sight: Sight, path: str, sources: frozenset[str]) -> bool:
    """Whether any of the origins of the note at `path` is out of this reader's sight."""
    base = split_base(path)[0]
    return any(each == SESSION or sight.outer(base + each) is None for each in sources)


def origins(path: str, data: bytes) -> frozenset[str]:
    """The files that a note cites and some reader may not see, within its own space."""
    path = split_base(path)[1]
    if path.casefold().endswith(".yaml") and is_in(path.casefold(), DAILY):  # The day's topics repeat claims.
        return _ANY
    try:
        text = decode(data)
    except Unreadable:
        return frozenset()
    found, is_ours = set(), bool(_OUR_HEADER.match(text))
    for line in (line for line in text.split("\n") if "[" in line):
        for link in _telling_links(line):
            beside = posixpath.join(parent(path), link.target) if link.target.startswith(".") else link.target
            target = posixpath.normpath(beside).lstrip("/")
            # A card's name, and the name of a note that the dream made, are words from some transcript.
            # A day's note may itself be withheld, whatever the reader's folders.
            is_daily = is_in(target, DAILY) or LIGHT.is_daily(target)
            names_a_note = target != path and (is_daily or (is_ours and is_in(target, DIGEST)))
            if is_in(target, SESSION):
                found.add(target)
            elif names_a_note or line.startswith(_BACKLINK) or ("![[" in line and link.anchor.startswith("^")):
                return _ANY
            elif target != "." and (is_in(target, RESOURCE) or _stays_above(target)):
                found.add(target if posixpath.splitext(target)[1] else f"{target}.md")
    return frozenset(found)


def _telling_links(line: str) -> list[Link]:
    """A claim that a document no longer makes cites that file, and the cards' copies of it. Those tell no more."""
    links = list(find_links(line, 0))
    rest = [link for link in links if not (is_in(link.target, DAILY) and link.anchor.startswith("^"))]
    of_documents = rest and all(is_in(link.target, RESOURCE) and not link.anchor for link in rest)
    claim = parse_claim(line) if of_documents else None
    return rest if claim and claim.status == SUPERSEDED and not claim.protected else links


def _stays_above(target: str) -> bool:
    """A link may leave out `.md`."""
    return not all(passes_down(path, from_root=False, to_project=False) for path in (target, f"{target}.md"))


@functools.lru_cache(maxsize=1 << 16)
def _remembered(whole: Folder, path: str, signature: str) -> frozenset[str]:
    return origins(path, whole.read(path))
