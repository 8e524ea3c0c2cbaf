"""Follow an erasure to all that derives from what it names."""

import functools
import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from remefs.journal.contents import ContentMissing
from remefs.journal.erase.lineage import Lineage
from remefs.journal.erase.lines import header_end, is_derived, is_generated
from remefs.journal.erase.order import Erasure
from remefs.journal.erase.phrase import fold
from remefs.journal.erase.scrub import Scrubbed
from remefs.journal.journal import Journal
from remefs.journal.versions import Version
from remefs.notes.claims import holds_claims, parse_claim
from remefs.notes.header import read_header
from remefs.vault.layout import RECEIPTS, STATE, is_under

_BLOCK = re.compile(r"\s(\^[A-Za-z0-9-]+)\s*$")


@dataclass
class _Finding:
    """What the versions of one path show."""

    marks: set[tuple[object, ...]] = field(default_factory=set)
    linked: set[str] = field(default_factory=set)
    claims: set[tuple[str, bool]] = field(default_factory=set)
    """Each line of a lasting note, and whether it goes."""
    bare_name: str = ""
    """The note's name, if the dream made it and it holds no claim."""


def derive(journal: Journal, erasure: Erasure, versions: list[Version]) -> list[tuple[object, ...]]:
    """Add marks for what these versions show to derive from it, until none is new. Returns what was marked."""
    digests: dict[str, dict[str, None]] = defaultdict(dict)
    for version in versions:
        if version.digest and not is_under(version.path, STATE):
            digests[version.path][version.digest] = None
    added: list[tuple[object, ...]] = []
    findings: dict[str, _Finding] = {}
    paths = sorted(digests, key=lambda path: (is_derived(path), holds_claims(path)))  # Evidence comes first.
    while True:
        before = len(added)
        for path in paths:
            finding = _examine(journal, erasure, path, digests[path])
            added += [about for about in finding.marks if erasure.mark(*about)]
            if is_derived(path):
                findings[path] = finding
        if len(added) == before:
            added += [("path", path) for path in _bare_names(findings) if erasure.mark("path", path)]
        if len(added) == before:
            return added
        reached = functools.cache(lambda path: erasure.takes(path) or erasure.has("cut", path))
        paths = [path for path, finding in findings.items() if any(map(reached, (path, *finding.linked)))]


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


def _examine(journal: Journal, erasure: Erasure, path: str, digests: Iterable[str]) -> _Finding:
    lineage, taken, lasting = Lineage(journal.contents, erasure, path), erasure.takes(path), holds_claims(path)
    finding = _Finding(linked=lineage.lines.linked)
    changed, all_empty, bare = False, True, lasting
    for digest in digests if lasting or not taken else ():
        try:
            data, left, skipped = lineage.step(digest)
        except ContentMissing:
            continue
        changed |= left.data is None or bool(left.new)
        all_empty = all_empty and not skipped and _is_empty(path, left)
        finding.marks.update(_cuts(path, left, skipped))
        if lasting:
            lines = list(left.old) or data.decode(errors="replace").split("\n")
            going = [new is None for new in left.new] or [left.data is None] * len(lines)
            finding.claims.update(zip(lines, going, strict=True))
            bare = bare and all_empty and left.data is not None
            finding.bare_name = fold(next(iter(read_header(lines).values("name")), "")) if bare else ""
    if changed and not taken:
        finding.marks |= {("held", path), ("path", path)} if all_empty else {("held", path)}
    if (taken or (changed and all_empty)) and path.startswith(("session/", "resource/")):
        finding.marks.add(("path", f"{RECEIPTS}/{hashlib.sha256(os.fsencode(path)).hexdigest()[:20]}.jsonl"))
    return finding


def _bare_names(findings: dict[str, _Finding]) -> list[str]:
    """The dream's notes that hold no claim, and are there for a name that only erased claims mention."""

    def said(*, going: bool) -> str:
        lines = {line for finding in findings.values() for line, goes in finding.claims if goes == going}
        return "\n".join({fold(claim.text) for claim in filter(None, map(parse_claim, lines))})

    gone = said(going=True)
    names = {path: found.bare_name for path, found in findings.items() if found.bare_name and found.bare_name in gone}
    kept = said(going=False) if names else ""
    return [path for path, name in names.items() if name not in kept]


def _cuts(path: str, left: Scrubbed, skipped: int) -> Iterator[tuple[object, ...]]:
    """The places that a link may cite."""
    for number, (old, new) in enumerate(zip(left.old, left.new, strict=True), skipped + 1):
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
