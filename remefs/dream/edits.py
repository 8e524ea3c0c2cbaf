"""What follows from people's edits: a ticked box closes its open item, and a reworded claim outdates its old words."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from datetime import date

from remefs.dream.digest import Digest, claim_id_for
from remefs.dream.following import drops_words
from remefs.dream.ledger import ChangedFiles
from remefs.dream.revising import Revision
from remefs.dream.units import is_card
from remefs.errors import Unreadable
from remefs.memory.evidence import words_key
from remefs.nlp.wording import wording
from remefs.notes.claims import ACTIVE, DREAM, PERSON, SUPERSEDED, Claim, claims_in, holds_claims
from remefs.notes.dates import find_date
from remefs.notes.encoding import decode


def close_ticked(digest: Digest, files: ChangedFiles) -> Iterator[Revision]:
    """Close the open items whose box has been ticked in the day's note or on the card that they came from."""
    waiting = None
    for path in (path for path in files.fresh if is_card(path, digest.layout)):
        if not (ticked := _ticked(digest, path)):
            continue
        if waiting is None:
            waiting = digest.lookup.claims(lambda claims: list(claims.open_items()))
        for item in ticked:
            places = [(placed.path, placed.line) for placed in waiting if _came_from(placed.claim, item, path)]
            for line in digest.lines_at(places):
                if not line.gone and line.claim.box == " " and not line.claim.protected:
                    digest.rewrite(line, replace(line.claim, box="x"))
                    yield Revision("closed", line, f"it is ticked in {path}")


def keep_corrected(digest: Digest, files: ChangedFiles) -> Iterator[Revision]:
    """Keep the words that a person corrected as a superseded claim, by which a search marks their evidence."""
    for path in filter(holds_claims, files.fresh):
        if not ((earlier := files.earlier_text(path)) and (note := digest.note(path))):
            continue
        # A line that was pasted and then reworded has another's id, and corrects nothing.
        uses = Counter(line.claim.id for line in note.claims)
        now = {line.claim.id: line for line in note.claims if line.claim.id and uses[line.claim.id] == 1}
        were = {claim.id: claim for _, claim in claims_in(earlier.split("\n"))}
        for name, line in now.items():
            claim, old, past_id = line.claim, were.get(name), claim_id_for(f"{name} before its correction")
            if past := now.get(past_id):
                if not past.claim.protected and not drops_words(past.claim.text, claim.text):
                    note.remove(past)
                    yield Revision("restored", line, "its correction was taken back")
            elif old and _corrects(claim, old) and not digest.exists(past_id):
                # The old words never held, so they end on the day on which they began.
                ended = replace(old, id=past_id, status=SUPERSEDED, until=old.since, successor=name, echo=False)
                kept = digest.add_beside(line, replace(ended, challenger="", relations=()))
                digest.provenance.add(kept.note.path, [path])
                yield Revision("kept as past", kept, "a person corrected it")


def _corrects(new: Claim, old: Claim) -> bool:
    taken_over = old.owner == DREAM and new.owner == PERSON
    return taken_over and old.status == new.status == ACTIVE and drops_words(old.text, new.text)


def _ticked(digest: Digest, path: str) -> list[Claim]:
    """Less those that the note also has unticked: a chore may come round again."""
    try:
        text = decode(digest.folder.read(path))
    except (OSError, Unreadable):
        return []
    items = [claim for _, claim in claims_in(text.split("\n"))] if "[x]" in text.lower() else []
    unticked = {wording(item.text) for item in items if item.box == " "}
    return [item for item in items if item.box.lower() == "x" and wording(item.text) not in unticked]


def _came_from(claim: Claim, item: Claim, path: str) -> bool:
    day = find_date(path)
    if words_key(item.text, day) in {cite.key for cite in claim.evidence}:
        return True
    return wording(item.text) == wording(claim.text) and (claim.seen or date.min) <= (day or date.max)
