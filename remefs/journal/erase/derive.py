"""Follow an erasure to all that derives from what it names."""

import contextlib
import functools
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from remefs.journal.contents import ContentMissing, Contents
from remefs.journal.erase.erasure import Erasure, Mark
from remefs.journal.erase.keys import WordHashes, mark_erased_turns
from remefs.journal.erase.lineage import Lineage, ScrubStep
from remefs.journal.erase.lines import header_end, is_derived, is_generated
from remefs.journal.erase.numbering import Numbering
from remefs.journal.erase.phrase import fold
from remefs.journal.erase.scrub import Scrubbed
from remefs.journal.versions import Version
from remefs.layout import (
    ABOVE,
    DREAMS,
    MARKER,
    RECEIPTS,
    SESSION,
    SOURCES,
    SPACES,
    STATE,
    is_in,
    is_under,
    pictured_source,
    receipts_path,
)
from remefs.notes.claims import CLAIM_ID, holds_claims, parse_claim
from remefs.notes.documents.picture_texts import parse_texts
from remefs.notes.header import read_header
from remefs.patterns import regex
from remefs.spaces import RISEN, Space

_PROPOSALS = f"{DREAMS}/review"
_BLOCK = regex(r"\s(\^[A-Za-z0-9-]+)\s*$")

_Digests = dict[str, dict[str, None]]
"""Of each path's versions, in order."""


@dataclass
class _Finding:
    """What the versions of one path show."""

    marks: set[Mark] = field(default_factory=set)
    linked: set[str] = field(default_factory=set)
    numbers: Numbering = ()
    claims: set[tuple[str, bool]] = field(default_factory=set)
    """Each line of a lasting note, and whether it goes."""
    bare_name: str = ""
    """The note's name, if the dream made it and it holds no claim."""


def derive(contents: Contents, erasure: Erasure, versions: list[Version], hashes: WordHashes) -> None:
    """Add marks for what these versions show to derive from it, until none is new."""
    spaces: dict[str, _Digests] = defaultdict(lambda: defaultdict(dict))
    for version in versions:
        if version.digest:
            within = erasure.split(version.path)[1]
            spaces[version.path.removesuffix(within)][within][version.digest] = None
    bases = list(spaces)
    while bases:
        before = len(erasure.marks)
        leaving = [base for base in bases if _derive_within(contents, erasure.split(base)[0], spaces[base], hashes)]
        bases = leaving if len(spaces) > 1 and len(erasure.marks) > before else []


def _derive_within(contents: Contents, erasure: Erasure, digests: _Digests, hashes: WordHashes) -> bool:
    """In one space. Returns whether a card or a claim links to another, where more may be marked yet."""
    findings: dict[str, _Finding] = {}
    _mark_pictures(contents, erasure, digests)
    # Evidence comes first.
    paths = sorted((p for p in digests if not is_under(p, STATE)), key=lambda p: (is_derived(p), holds_claims(p)))
    while paths:
        before = len(erasure.marks)
        for path in paths:
            finding = _examine(contents, erasure, path, digests[path], hashes)
            erasure.mark_all(finding.marks)
            if finding.numbers:
                erasure.renumber(path, finding.numbers)
            if is_derived(path):
                findings[path] = finding
        if len(erasure.marks) == before:
            erasure.mark_all(("path", path) for path in _bare_names(findings))
        if len(erasure.marks) == before:
            break
        reached = functools.cache(lambda path: erasure.takes(path) or erasure.has("cut", path))
        paths = [path for path, finding in findings.items() if any(map(reached, (path, *finding.linked)))]
    for path in digests:
        if is_in(path, *SOURCES) and erasure.renamed(path) != path:
            erasure.mark("path" if erasure.takes(path) else "renamed", receipts_path(path))
    for path in (path for path in digests if is_under(path, STATE)):
        for step in _steps(Lineage(contents, erasure, path), digests[path]) if is_under(path, _PROPOSALS) else ():
            if step.left.data is None:  # Its name is a hash of its words.
                erasure.mark("path", path)
        source = pictured_source(path)
        if source and (erasure.renamed(source) != source or erasure.has("held", source)):
            erasure.mark("path", path)  # The pictures that stay are read again.
        if is_under(path, RECEIPTS):
            read = _steps(Lineage(contents, Erasure(), path), digests[path])
            mark_erased_turns(erasure, {line for step in read for line in step.data.splitlines()}, hashes)
    return any(is_in(path, SPACES, ABOVE) for finding in findings.values() for path in finding.linked)


def _mark_pictures(contents: Contents, erasure: Erasure, digests: _Digests) -> None:
    """Those in which the phrase was read, and the files that keep what was read."""
    for path in filter(pictured_source, digests if erasure.phrases else ()):
        for digest in digests[path]:
            with contextlib.suppress(ContentMissing):
                for key, text in parse_texts(contents.read(digest)).items():
                    if erasure.holds(text):
                        erasure.mark_all([("picture", key), ("pictured", ""), ("path", path)])


def follow_renames(versions: list[Version], erasure: Erasure) -> None:
    """Mark what an erased file was before it was renamed."""
    kept = {version.id: version for version in versions if version.digest}
    going = {version.id for version in kept.values() if erasure.takes(version.path)}
    named = set(going)
    folders: set[str] = set()
    count = 0
    while len(going) > count:
        count = len(going)
        for version in reversed(kept.values()):
            if version.id in going:
                going.update(kept.keys() & ([version.link] if version.link else version.parents))
                if (old := kept.get(version.link or "")) and (folder := _space_marked_by(old.path)):
                    going.update(_until_the_move(versions, folder, version.stamp.time))
                    folders.add(folder)
    staying = {version.path for version in kept.values() if version.id not in going}
    for name in going - named:
        erasure.mark(*(("version", name) if kept[name].path in staying else ("path", kept[name].path)))
    erasure.mark_all(("path", folder) for folder in folders if not any(is_in(path, folder) for path in staying))
    erasure.mark_all(("held", f"{folder}/{MARKER}") for folder in folders)
    if erasure.spaces_on:
        risen = {_risen_copy(kept[name].path) for name in going}
        erasure.mark_all(("path", path) for path in risen.intersection(version.path for version in kept.values()))


def _space_marked_by(path: str) -> str:
    """The folder of the space whose marker this is, if it is one."""
    space = Space.of(path)
    return space.folder if path == space.outer(MARKER) else ""


def _until_the_move(versions: list[Version], folder: str, moved: float) -> Iterator[str]:
    """All that a space held under an old name, also what was deleted by then. Others may have had the name too."""
    inside = [version for version in versions if is_in(version.path, folder) and version.stamp.time < moved]
    left = (v.stamp.time for v in inside if v.path == f"{folder}/{MARKER}" and v.link and not v.digest)
    since = max(left, default=0.0)
    return (version.id for version in inside if version.digest and version.stamp.time > since)


def _risen_copy(path: str) -> str | None:
    """Where the root keeps what rose from a project's transcript."""
    space = Space.of(path)
    if len(space.segments) == 1 and is_in(path, sessions := space.outer(SESSION)):
        return f"{RISEN}/{space.segments[0]}{path[len(sessions) :].removesuffix('.jsonl')}.jsonl"
    return None


def marks_of_line(path: str, number: int, line: str, hashes: WordHashes) -> Iterator[Mark]:
    """For a line that goes: the places that a link may cite, and the hashes that are kept of its words."""
    yield "cut", path
    yield "at", path, number
    if block := _BLOCK.search(line):
        yield "at", path, block[1]
    if holds_claims(path):
        yield from (("key", name) for name in CLAIM_ID.findall(line))
    elif is_derived(path):
        yield from (("key", key) for key in hashes.of_statement(path, line))


def _steps(lineage: Lineage, digests: Iterable[str]) -> Iterator[ScrubStep]:
    for digest in digests:
        with contextlib.suppress(ContentMissing):
            yield lineage.step(digest)


def _examine(contents: Contents, erasure: Erasure, path: str, digests: Iterable[str], hashes: WordHashes) -> _Finding:
    lineage, taken, lasting = Lineage(contents, erasure, path), erasure.takes(path), holds_claims(path)
    finding = _Finding(linked=lineage.lines.linked)
    changed, all_empty, bare = False, True, lasting
    for data, left, skipped in _steps(lineage, digests if is_derived(path) or not taken else ()):
        changed |= left.data is None or bool(left.new)
        finding.numbers = left.numbers
        all_empty = all_empty and not skipped and _is_empty(path, left)
        lines = list(left.old) or (data.decode(errors="replace").split("\n") if is_derived(path) else [])
        new = left.new or [None if left.data is None else line for line in lines]
        for number, (was, now) in enumerate(zip(lines, new, strict=True), skipped + 1):
            if now is None or (now != was and path.lower().endswith(".json")):
                finding.marks.update(marks_of_line(path, number, was, hashes))
        if lasting:
            finding.claims.update((was, now is None) for was, now in zip(lines, new, strict=True))
            bare = bare and all_empty and left.data is not None
            finding.bare_name = fold(next(iter(read_header(lines).values("name")), "")) if bare else ""
    if changed and not taken:
        finding.marks |= {("held", path), ("path", path)} if all_empty else {("held", path)}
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


def _is_empty(path: str, left: Scrubbed) -> bool:
    """A card or a note that remefs made, and that has nothing left to say, is itself derived: its name too."""
    if left.data is None:
        return True
    lines = list(left.old) or left.data.decode(errors="replace").split("\n")
    if not (is_derived(path) and is_generated(lines)):
        return False
    body = [line for line in (left.new or lines)[header_end(lines) + 1 :] if line and line.strip()]
    return all(line.startswith("#") or (line.startswith("- ") and not parse_claim(line)) for line in body)
