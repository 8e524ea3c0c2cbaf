"""Follow an erasure to all that derives from what it names."""

import contextlib
import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Iterator

from remefs.journal.contents import ContentMissing
from remefs.journal.erase.lines import header_end, is_derived, is_generated
from remefs.journal.erase.order import Erasure
from remefs.journal.erase.phrase import fold
from remefs.journal.erase.scrub import Scrubbed, scrub
from remefs.journal.journal import Journal
from remefs.journal.versions import Version
from remefs.notes.claims import holds_claims, parse_claim
from remefs.notes.header import read_header
from remefs.vault.layout import RECEIPTS, STATE, is_under

_BLOCK = re.compile(r"\s(\^[A-Za-z0-9-]+)\s*$")


def derive(journal: Journal, erasure: Erasure, versions: list[Version]) -> list[tuple[object, ...]]:
    """Add marks for what these versions show to derive from it, until none is new. Returns what was marked."""
    families: dict[str, list[Version]] = defaultdict(list)
    for version in versions:
        if version.digest:
            families[version.path].append(version)
    added: list[tuple[object, ...]] = []
    paths = list(families)
    while True:
        before = len(added)
        for path in paths:
            added += [about for about in _marks(journal, erasure, path, families[path]) if erasure.mark(*about)]
        if len(added) == before:
            added += [("path", path) for path in _bare_names(journal, erasure, families) if erasure.mark("path", path)]
        if len(added) == before:
            return added
        paths = list(filter(is_derived, families))


def follow_renames(journal: Journal, erasure: Erasure, *, onward: bool) -> list[tuple[object, ...]]:
    """Mark what an erased file was before it was renamed; or, `onward`, what unsent renames have made of it."""
    versions = {version.id: version for version in journal.select("digest IS NOT NULL ORDER BY n")}
    going = {v.id for v in versions.values() if erasure.takes(v.path) or erasure.has("version", v.id)}
    named = set(going)
    if onward:
        for version in journal.select("digest IS NOT NULL AND segment IS NULL ORDER BY n"):
            if version.link in going or going.intersection(version.parents):
                going.add(version.id)
    else:
        for version in reversed(versions.values()):
            if version.id in going:
                going.update(versions.keys() & ([version.link] if version.link else version.parents))
    staying = {version.path for version in versions.values() if version.id not in going}
    found: list[tuple[object, ...]] = [
        ("version", name) if versions[name].path in staying else ("path", versions[name].path) for name in going - named
    ]
    return [about for about in found if erasure.mark(*about)]


def _marks(journal: Journal, erasure: Erasure, path: str, versions: list[Version]) -> Iterator[tuple[object, ...]]:
    if is_under(path, STATE):
        return
    if not erasure.takes(path):
        changed, all_empty = False, True
        for digest in dict.fromkeys(version.digest or "" for version in versions):
            try:
                left = scrub(erasure, path, journal.contents.read(digest))
            except ContentMissing:
                continue
            changed |= left.data is None or bool(left.new)
            all_empty &= _is_empty(path, left)
            yield from _cuts(path, left)
        if changed:
            yield "held", path
        if not (changed and all_empty):
            return
        yield "path", path
    if path.startswith(("session/", "resource/")):
        yield "path", f"{RECEIPTS}/{hashlib.sha256(os.fsencode(path)).hexdigest()[:20]}.jsonl"


def _bare_names(journal: Journal, erasure: Erasure, families: dict[str, list[Version]]) -> list[str]:
    """The dream's notes that hold no claim, and are there for a name that only erased claims mention."""
    going: set[str] = set()
    staying: set[str] = set()
    names = {}
    for path in filter(holds_claims, families):
        bare = True
        for digest in {version.digest or "" for version in families[path]}:
            with contextlib.suppress(ContentMissing):
                left = scrub(erasure, path, data := journal.contents.read(digest))
                lines = list(left.old) or data.decode(errors="replace").split("\n")
                after = left.new or ([None] * len(lines) if left.data is None else lines)
                for old, new in zip(lines, after, strict=True):
                    if claim := parse_claim(old):
                        (going if new is None else staying).add(fold(claim.text))
                bare &= left.data is not None and _is_empty(path, left)
                names[path] = fold(next(iter(read_header(lines).values("name")), "")) if bare else ""
    gone, kept = "\n".join(going), "\n".join(staying)
    return [path for path, name in names.items() if name and name in gone and name not in kept]


def _cuts(path: str, left: Scrubbed) -> Iterator[tuple[object, ...]]:
    """The places that a link may cite."""
    for number, (old, new) in enumerate(zip(left.old, left.new, strict=True), 1):
        if new is None or (new != old and path.lower().endswith(".json")):
            yield "cut", path
            yield "at", path, number
            if block := _BLOCK.search(old):
                yield "at", path, block[1]


def _is_empty(path: str, left: Scrubbed) -> bool:
    """A card or a note that remefs made, and that has nothing left to say, is itself derived: its name too."""
    if left.data is None:
        return True
    lines = list(left.old) or left.data.decode(errors="replace").split("\n")
    if not (is_derived(path) and is_generated(lines)):
        return False
    body = [line for line in (left.new or lines)[header_end(lines) + 1 :] if line and line.strip()]
    return all(line.startswith("#") or (line.startswith("- ") and not parse_claim(line)) for line in body)
