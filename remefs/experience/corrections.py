"""The claims that people corrected or deleted, read from the journal."""

import contextlib
import difflib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from remefs.errors import Unreadable
from remefs.journal.contents import ContentMissing
from remefs.journal.history import History
from remefs.journal.journal import Journal, under
from remefs.journal.versions import Kind, Version
from remefs.layout import DREAMS
from remefs.notes.claims import SUPERSEDED, Claim, claims_in, holds_claims
from remefs.notes.encoding import decode
from remefs.notes.header import read_header
from remefs.patterns import regex

_OURS = regex(r"\b(dream|undo|erase|merge|capture)\b|^remefs mv|: (accept|reject) ")
_MOST_VERSIONS = 2000


@dataclass(frozen=True, slots=True)
class Correction:
    before: str
    after: str
    """Empty if it was deleted or rejected."""
    evidence: tuple[str, ...]
    time: float


def corrections(journal: Journal, alive: Mapping[str, str], shows: Callable[[str], bool]) -> Iterator[Correction]:
    """`alive` has the words of the vault's claims by id: one that was only moved, or put back, was not corrected."""
    where = "kind = ? AND change NOT IN (SELECT change FROM versions WHERE path > ? AND path < ?) ORDER BY n"
    edits = [
        version
        for version in journal.select(where, Kind.EDIT.value, *under(DREAMS))
        if holds_claims(version.path) and shows(version.path) and not _OURS.search(version.stamp.program)
    ]
    for version in edits[-_MOST_VERSIONS:]:
        with contextlib.suppress(ContentMissing, Unreadable):
            old, new = _claims(journal, History(journal).step(version).before), _claims(journal, version)
            by_id, known = {claim.id: claim for claim in new}, {claim.text for claim in old}
            added = [claim.text for claim in new if claim.text not in known]
            for claim in (claim for claim in old if claim.id and claim.evidence and claim.status != SUPERSEDED):
                if same := by_id.get(claim.id):
                    heir = by_id.get(same.successor) if same.successor else None
                    after = same.text if same.status != SUPERSEDED else heir.text if heir else ""
                else:
                    retyped = difflib.get_close_matches(claim.text, added, 1)
                    after = alive.get(claim.id) or "".join(retyped)
                stays = alive.get(claim.id) == claim.text or any(not c.id and c.text == claim.text for c in new)
                if after != claim.text and not stays:
                    links = tuple(cite.link for cite in claim.evidence)
                    yield Correction(claim.text, after, links, version.stamp.time)


def _claims(journal: Journal, version: Version | None) -> list[Claim]:
    if not (version and version.digest):
        return []
    lines = decode(journal.contents.read(version.digest)).split("\n")
    return [claim for _, claim in claims_in(lines, read_header(lines).lines)]
