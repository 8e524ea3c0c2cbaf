"""Take the dream's claims out of a vault, so that the next dream makes them again. It is done on a scratch copy."""

import contextlib
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from remefs.dream import proposals
from remefs.dream.clusters import Clusters
from remefs.dream.digest import Digest
from remefs.dream.dream import DreamParts
from remefs.dream.ledger import PASSED, REJECTED, DreamLedger
from remefs.dream.note import RELATED, LastingNote, NoteLine
from remefs.dream.units import is_card, keys_of_line
from remefs.dream.upkeep import drop_stale_backlinks
from remefs.errors import Unreadable
from remefs.journal.changeset import Changeset
from remefs.layout import DIGEST, LEDGER, MEMORY, OVERFLOW, holds_memory
from remefs.memory.evidence import EvidenceFinder
from remefs.nlp.wording import overlap, wording
from remefs.notes.claims import EXPIRED, HABIT, Claim, holds_claims, parse_claim
from remefs.notes.encoding import decode
from remefs.notes.statements import intact_seal
from remefs.patterns import regex
from remefs.vault.changes import Author

_ENTRY = regex(r"([0-9a-f]{12}) (\S+)((?: \+[0-9a-f]{12})*)")
_NO_UNIT = "0" * 12
"""The key of the entries that shield evidence while the dream runs."""
_IN_A_HABIT = 0.3
_OWN_FIELDS = {"name", "kind", "tags", "writer"}


class _Entry(NamedTuple):
    """A line of the ledger."""

    unit: str
    outcome: str
    evidence: frozenset[str]


class Redo:
    """Call `unmake`, capture again, call `shield`, dream, and call `tidy`."""

    def __init__(self, parts: DreamParts, by: Author, *, has_chat_model: bool) -> None:
        self._parts = parts
        self._by = by
        self._has_chat_model = has_chat_model
        self._settled: set[str] = set()
        """The keys of evidence of which no new claim is to be made."""
        self._unwanted: set[tuple[str, ...]] = set()
        """The wording of the statements that a person has deleted, rejected or corrected."""
        self._emptied: set[str] = set()

    def claims(self) -> list[Claim]:
        digest = self._parts.digest(Changeset(self._parts.archive.checkout))
        return [line.claim for line in self._lines(digest)]

    def unmake(self) -> None:
        """Remove the claims that can be made again, the proposals that wait, and the ledger's record of both."""
        with self._changing() as digest:
            DreamLedger(digest.changeset).refuse_if_newer()
            rows = (digest.changeset.read(LEDGER) or "").splitlines()
            entries = list(filter(None, map(_entry, rows)))
            lines, cards = self._lines(digest), self._card_statements()
            going, refused = self._sort_out([line.claim for line in lines], entries, cards)
            held = {line.claim.id for line in lines if line.claim.protected}
            theirs = {entry.unit for entry in entries if entry.outcome in held} | refused
            self._unwanted = {wording(cards[key]) for key in theirs if key in cards}
            # What was said again after it was forgotten is wanted again.
            self._unwanted -= {wording(cards[e.unit]) for e in entries if e.outcome in going and e.unit in cards}
            for line in (line for line in lines if line.claim.id in going and not line.claim.protected):
                line.note.remove(line)
                self._emptied.add(line.note.path)
                if line.heading.startswith(("## personal: ", "## procedure: ", "## wiki: ")):
                    line.note.drop_if_empty(line.heading)
            drop_stale_backlinks(digest, self._emptied)
            waiting = {e.outcome for e in entries if e.unit in cards and _withdraw(digest.changeset, e.outcome)}
            staying = {line.claim.id for line in lines} - going

            def stays(entry: _Entry | None) -> bool:
                if not entry or entry.unit not in cards:
                    return True
                is_proposal = proposals.NAME.fullmatch(entry.outcome) and entry.outcome not in waiting
                return bool(is_proposal) or entry.outcome in staying or entry.unit in refused

            if rows:
                digest.changeset.write(LEDGER, "".join(f"{row}\n" for row in rows if stays(_entry(row))))

    def shield(self) -> None:
        """Today's extractor may word a statement anew, or draw it from another message that has the same words."""
        with self._changing() as digest:
            ledger = DreamLedger(digest.changeset)
            again = [key for key, text in self._card_statements().items() if wording(text) in self._unwanted]
            rows = [f"{key} {PASSED}\n" for key in again if not ledger.has(key)]
            rows += [f"{_NO_UNIT} {REJECTED} +{key}\n" for key in sorted(self._settled)]
            if rows:
                digest.changeset.write(LEDGER, (digest.changeset.read(LEDGER) or "") + "".join(rows))

    def tidy(self) -> None:
        """Lift the shield, and remove the dream's notes that are left with nothing."""
        with self._changing() as digest:
            rows = (digest.changeset.read(LEDGER) or "").splitlines(keepends=True)
            digest.changeset.write(LEDGER, "".join(row for row in rows if not row.startswith(_NO_UNIT)) or None)
            Clusters(digest).summarise(self._emptied)
        with self._changing() as digest:
            for note in filter(None, map(digest.note, self._emptied)):
                if _is_empty(note) and not digest.lookup.citing(note.path):
                    digest.changeset.write(note.path, None)

    def _sort_out(self, claims: list[Claim], entries: list[_Entry], cards: dict[str, str]) -> tuple[set[str], set[str]]:
        """The ids of the claims that go, and the keys of the units whose claims a person deleted or rejected."""
        made_of: dict[str, list[_Entry]] = defaultdict(list)
        for entry in entries:
            made_of[entry.outcome].append(entry)
        ids = {claim.id for claim in claims}
        citing: dict[str, list[Claim]] = defaultdict(list)
        for claim in claims:
            for cite in claim.evidence:
                citing[cite.key].append(claim)

        def was_deleted(entry: _Entry) -> bool:
            """The dream removes claims too, when it merges twins or makes a habit of events."""
            if not entry.outcome.startswith("c") or entry.outcome in ids:
                return False
            said, heirs = cards.get(entry.unit, ""), (claim for key in entry.evidence for claim in citing[key])
            return not any(
                wording(said) == wording(heir.text) or (heir.kind == HABIT and overlap(said, heir.text) >= _IN_A_HABIT)
                for heir in heirs
            )

        refused = made_of[REJECTED] + list(filter(was_deleted, entries))
        reviewed = {entry.unit for entry in entries if proposals.NAME.fullmatch(entry.outcome)}
        finder = EvidenceFinder(self._parts.folder, self._parts.reader)

        def can_go(claim: Claim) -> bool:
            units = {entry.unit for entry in made_of[claim.id]}
            if claim.protected or claim.status == EXPIRED or not units or units & reviewed or units - cards.keys():
                return False
            links = ((cite.target, cite.key) for cite in claim.evidence)
            return all(link and finder.find(link.target, link.anchor, key, claim.text) for link, key in links)

        def evidence_of(claim: Claim) -> set[str]:
            recorded = (key for entry in made_of[claim.id] for key in entry.evidence)
            return {*recorded, *(cite.key for cite in claim.evidence if cite.key)}

        self._settled = {key for entry in refused for key in entry.evidence}
        going = {claim.id: claim for claim in claims if can_go(claim)}
        kept, ties = [claim for claim in claims if going.get(claim.id) is not claim], set[str]()
        # The dream refuses a whole message, so a claim that shares one with a settled claim could not be made again.
        # Nor could a link in a line of claims, of which one stays.
        while True:
            self._settled.update(*map(evidence_of, kept))
            ties.update(name for claim in kept for name in (claim.id, claim.successor) if name)
            kept = [c for c in going.values() if ties & {c.id, c.successor} or self._settled & evidence_of(c)]
            if not kept:
                return set(going), {entry.unit for entry in refused}
            for claim in kept:
                del going[claim.id]

    def _card_statements(self) -> dict[str, str]:
        """By the keys that the ledger may have for them. What a chat model wrote is judged again only by one."""
        folder, layout, found = self._parts.folder, self._parts.settings.vault_layout, dict[str, str]()
        for path in (path for path, _ in folder.walk("", holds_memory) if is_card(path, layout)):
            with contextlib.suppress(Unreadable):
                for line in decode(folder.read(path)).split("\n"):
                    if self._has_chat_model or not (intact_seal(line) or "").startswith("m"):
                        text = claim.text if (claim := parse_claim(line)) else line
                        found.update(dict.fromkeys(keys_of_line(path, line), text))
        return found

    def _lines(self, digest: Digest) -> list[NoteLine]:
        paths = [MEMORY, OVERFLOW, *(path for path, _ in self._parts.folder.walk(DIGEST, holds_memory))]
        notes = filter(None, map(digest.note, sorted(filter(holds_claims, paths))))
        return [line for note in notes for line in note.claims]

    @contextlib.contextmanager
    def _changing(self) -> Iterator[Digest]:
        digest = self._parts.digest(Changeset(self._parts.archive.checkout))
        yield digest
        digest.save()
        with self._parts.archive.taking_in:
            digest.changeset.commit(self._by)


def _entry(row: str) -> _Entry | None:
    match = _ENTRY.fullmatch(row.strip())
    return _Entry(match[1], match[2], frozenset(match[3].replace("+", "").split())) if match else None


def _withdraw(changeset: Changeset, name: str) -> bool:
    """Delete the proposal of that name, if it still waits."""
    waits = bool(proposals.NAME.fullmatch(name) and changeset.read(proposals.path_of(name)))
    if waits:
        changeset.write(proposals.path_of(name), None)
    return waits


def _is_empty(note: LastingNote) -> bool:
    body = {line.text.strip() for line in note.lines[note.header.lines :]}
    return (
        note.header.values("writer") == ["dream"] and set(note.header.fields) <= _OWN_FIELDS and body <= {"", RELATED}
    )
