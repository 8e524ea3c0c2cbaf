"""Keep MEMORY.md within its size. The claims that matter least move to an archive, where search still finds them."""

from collections.abc import Iterator
from datetime import date

from remefs.dream.digest import Digest
from remefs.dream.revising import Revision
from remefs.layout import MEMORY, OVERFLOW
from remefs.notes.claims import ACTIVE, Claim
from remefs.search.reply import BYTES_A_TOKEN

_NEED = ("event", "fact", "habit", "implied-preference", "open-item", "lesson", "preference")


def keep_within(digest: Digest, tokens: int) -> Iterator[Revision]:
    """What a person wrote or pinned stays, however long. A layout with a note for each subject has no limit."""
    note, room = digest.note(MEMORY) if digest.layout.claims_note else None, tokens * BYTES_A_TOKEN
    excess = len(note.text.encode(errors="replace")) - room if note else 0
    if not note or excess <= 0:
        return
    for line in sorted((line for line in note.claims if not line.claim.protected), key=lambda line: _need(line.claim)):
        heading = line.heading
        moved = digest.open(OVERFLOW, "# Older memory\n").add(line.text, heading)
        digest.provenance.add(OVERFLOW, [MEMORY])
        note.remove(line)
        if line in digest.touched:
            digest.touched[moved] = None
        if heading.startswith(("## personal: ", "## procedure: ", "## wiki: ")):
            note.drop_if_empty(heading)
        yield Revision("archived", moved, f"{MEMORY} is full")
        if (excess := excess - len(line.text.encode(errors="replace")) - 1) <= 0:
            return


def _need(claim: Claim) -> tuple[bool, bool, int, int, date]:
    return claim.status == ACTIVE, claim.trusted, _NEED.index(claim.kind), len(claim.evidence), claim.seen or date.min
