"""The lasting notes as one dream sees them: read when needed, changed in memory, and saved together."""

import hashlib
import itertools
import stat
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from remefs.dream.lookup import Lookup, Spot
from remefs.dream.note import LastingNote, NoteLine, new_note
from remefs.dream.units import Unit
from remefs.journal.changeset import Changeset
from remefs.journal.resolver import CONFLICT_COPY
from remefs.layout import DAILY, DIGEST, SESSION, SPACES, WIKI, Layout, is_in, parent
from remefs.memory.cards import slug
from remefs.nlp.language import Language
from remefs.nlp.wording import gist, overlap, wording
from remefs.notes.claims import ACTIVE, HABIT, Cite, Claim, claim_line
from remefs.spaces import passes_down
from remefs.vault.folder import Folder
from remefs.vault.modes import Provenance
from remefs.vault.subvault import SubFolder

AREAS = ("personal", "procedure", "wiki")
_MOST_LINES = 200
"""A subject goes on in NAME-2.md, so that no note grows without end."""
MOST_COMPARED = 5000
"""A statement is compared by meaning with the claims that were last mentioned, and by words with all."""
_LATEST = 60
_RECOGNISABLE = 0.3


def claim_id_for(seed: str) -> str:
    return "c" + hashlib.sha256(seed.encode(errors="replace")).hexdigest()[:8]


def _can_end(claim: Claim) -> bool:
    return claim.status == ACTIVE and claim.trusted and claim.kind != HABIT and not claim.box.strip()


def _is_spent_copy(note: LastingNote) -> bool:
    """A conflict copy of one of the dream's notes, all of whose claims were twins."""
    body = (line.text.strip() for line in note.lines[note.header.lines :])
    return bool(CONFLICT_COPY.search(note.path)) and note.header.values("writer") == ["dream"] and not any(body)


@dataclass
class Digest:
    """The notes that hold claims, with this dream's changes."""

    changeset: Changeset
    folder: Folder
    lookup: Lookup
    language: Language
    layout: Layout

    def __post_init__(self) -> None:
        self.notes: dict[str, LastingNote] = {}
        self.touched: dict[NoteLine, None] = {}
        """The claims that this dream made or changed."""
        self.provenance = Provenance(self.folder)
        self._known: dict[NoteLine, None] = {}
        self._by_word: dict[object, list[NoteLine]] = defaultdict(list)
        self._citing: dict[str, dict[str, list[Spot]]] = {}
        self._by_id: dict[str, NoteLine] = {}
        self._parts: dict[str, int] = {}
        self._held: dict[Spot | NoteLine, Claim] | None = None

    def note(self, path: str) -> LastingNote | None:
        if path not in self.notes and (text := self.changeset.read(path)) is not None:
            self.notes[path] = LastingNote(path, text)
        return self.notes.get(path)

    def open(self, path: str, first_text: str) -> LastingNote:
        return self.note(path) or self.notes.setdefault(path, LastingNote(path, first_text))

    def entity(self, name: str) -> str | None:
        """The note of a person, project or thing, if it has one, whoever made it."""
        path = f"{WIKI}/{slug(name)}.md"
        return path if path in self.notes else self.lookup.note_named(WIKI, name, slug(name))

    def note_for(self, area: str, subject: str, kind: str) -> LastingNote:
        """A note of the subject that has room."""
        base = f"{DIGEST}/{area}/{slug(subject)}"
        for n in itertools.count(self._parts.get(base, 1)):
            own = self.lookup.note_named(f"{DIGEST}/{area}", subject, slug(subject)) if n == 1 else None
            path = own or (f"{base}-{n}.md" if n > 1 else f"{base}.md")
            found = self.folder.find(path)
            if not found or stat.S_ISREG(found.st_mode):
                note = self.open(path, new_note(subject, kind))
                if self.may_add_to(note) and len(note.lines) < _MOST_LINES:
                    self._parts[base] = n
                    return note
        raise AssertionError

    def may_add_to(self, note: LastingNote) -> bool:
        return note.can_grow and not self.is_shared(note)

    def is_shared(self, note: LastingNote) -> bool:
        """Whether it was written for the spaces below. A link to a chat or a backlink would withhold it from them."""
        folder, passes = self.folder, passes_down(note.path, from_root=False, to_project=False)
        if note.header.values("writer") == ["dream"] or not passes or not isinstance(folder, SubFolder):
            return False
        return folder.whole.find(folder.sight.space.outer(SPACES)) is not None

    def is_read_below(self, line: NoteLine) -> bool:
        """Whether a claim must take no words and no evidence from a chat, since it is shared and has none yet."""
        cited = (link.target for cite in line.claim.evidence if (link := cite.target))
        return self.is_shared(line.note) and not any(is_in(path, SESSION, DAILY) for path in cited)

    def add(self, claim: Claim, area: str, subject: str, kind: str) -> NoteLine:
        if path := self.layout.claims_note:
            line = self.open(path, "# Memory\n").add(claim_line(claim), f"## {area}: {subject}")
        else:
            line = self.note_for(area, subject, kind).add(claim_line(claim))
        return self._note_new(line, claim)

    def add_beside(self, other: NoteLine, claim: Claim) -> NoteLine:
        if self.layout.claims_note or len(other.note.lines) < 2 * _MOST_LINES:
            heading = other.heading if self.layout.claims_note else ""
            return self._note_new(other.note.add(claim_line(claim), heading), claim)
        return self.add(claim, self.area_of(other), other.note.name, "topic")

    def rewrite(self, line: NoteLine, claim: Claim) -> None:
        if claim != line.claim:
            if claim.text != line.claim.text:
                self._known.pop(line, None)
            line.rewrite(claim)
            self._note_new(line, claim)

    def area_of(self, line: NoteLine) -> str:
        name = parent(line.note.path).removeprefix(f"{DIGEST}/").partition("/")[0]
        if not parent(line.note.path):
            name = line.heading.removeprefix("## ").partition(":")[0]
        return name if name in AREAS else "personal" if self.layout.claims_note else "wiki"

    def exists(self, claim_id: str) -> bool:
        return claim_id in self._by_id or self.lookup.path_of(claim_id) is not None

    def find(self, path: str, claim_id: str, text: str) -> NoteLine | None:
        """By its id, wherever it has been moved; or by its words."""
        if claim_id and (line := self._by_id.get(claim_id)) and not line.gone:
            return line
        note = self.note((claim_id and self.lookup.path_of(claim_id)) or path)
        lines = note.lines if note else []
        named = (line for line in lines if claim_id and f"^{claim_id}" in line.text and line.parsed)
        worded = (line for line in lines if text in line.text and line.parsed and line.parsed.text == text)
        return next(itertools.chain(named, worded), None)

    def recall(self, text: str, limit: int, *, by_meaning: bool = False) -> list[NoteLine]:
        """The claims that are most like a statement, whatever their status."""
        slot = self.language.slot(text)
        meant = list(self.lines_at(self.lookup.by_meaning(text))) if by_meaning else []
        for line in (*self.lines_at(self.lookup.by_words(text, slot, loosely=by_meaning)), *meant):
            self._learn(line)
        shared = Counter(line for word in gist(text) for line in self._by_word[word][-_LATEST:])
        rivals = self._by_word[slot][-limit:] if slot else []
        alike = sorted((line for line, _ in shared.most_common(4 * limit)), key=lambda x: -overlap(text, x.claim.text))
        return [line for line in dict.fromkeys((*rivals, *alike[:limit], *meant)) if not line.gone]

    def held(self) -> dict[Spot | NoteLine, Claim]:
        """The claims that a person's later words may end, under what `line_of` takes. Some may have ended since."""
        if self._held is None:
            found = self.lookup.claims(lambda claims: claims.newest_active(MOST_COMPARED))
            self._held = {(path, line): claim for path, line, claim in found if _can_end(claim)}
            self._held.update({line: line.claim for line in self.touched if self.holds(line)})
        return self._held

    def line_of(self, place: Spot | NoteLine) -> NoteLine | None:
        return place if isinstance(place, NoteLine) else next(self.lines_at([place]), None)

    def holds(self, line: NoteLine) -> bool:
        return not line.gone and _can_end(line.claim)

    def written_by_hand(self, text: str, evidence: tuple[Cite, ...]) -> NoteLine | None:
        """The claim that an agent or a person has already made of a statement, in their own words."""
        return next((x for x in self._citing_lines(evidence) if not x.claim.made and overlap(text, x.claim.text)), None)

    def already_made(self, unit: Unit) -> NoteLine | None:
        """The claim that a dream made of this very statement, whatever has become of it. It needs no ledger."""
        keys, links = {cite.key for cite in unit.evidence}, {cite.link for cite in unit.evidence}
        if (path := self.lookup.path_of(name := claim_id_for(unit.key))) and (line := self.find(path, name, "")):
            # An id is short, and might be another statement's.
            cites_it = any(cite.key in keys or cite.link in links for cite in line.claim.evidence)
            if cites_it or overlap(unit.text, line.claim.text) >= _RECOGNISABLE:
                return line
        for line in self._citing_lines(unit.evidence):
            claim = line.claim
            may_be_in_it = claim.kind == HABIT and unit.kind == "event"
            in_a_habit = may_be_in_it and overlap(unit.text, claim.text) >= _RECOGNISABLE
            same = wording(claim.text) == wording(unit.text) and claim.box.strip() == unit.box.strip()
            if (same or in_a_habit) and keys <= {cite.key for cite in claim.evidence}:
                return line
        return None

    def _citing_lines(self, evidence: tuple[Cite, ...]) -> Iterator[NoteLine]:
        for link in filter(None, (cite.target for cite in evidence)):
            if link.target not in self._citing:
                self._citing[link.target] = defaultdict(list)
                for edge in self.lookup.citing(link.target):
                    self._citing[link.target][edge.anchor].append((edge.source, edge.line))
            yield from (line for line in self.lines_at(self._citing[link.target][link.anchor]) if not line.gone)

    def save(self) -> None:
        for note in self.notes.values():
            if note.changed:
                self.changeset.write(note.path, None if _is_spent_copy(note) else note.text)

    def _note_new(self, line: NoteLine, claim: Claim) -> NoteLine:
        line.parsed, self.touched[line] = claim, None
        self._by_id[claim.id] = line
        if self._held is not None:
            self._held.pop(line, None)
            self._held.update({line: claim} if _can_end(claim) else {})
        self._learn(line)
        return line

    def _learn(self, line: NoteLine) -> None:
        if line not in self._known:
            self._known[line] = None
            for word in filter(None, (*gist(line.claim.text), self.language.slot(line.claim.text))):
                self._by_word[word].append(line)

    def lines_at(self, places: list[tuple[str, int]]) -> Iterator[NoteLine]:
        for path, number in places:
            note = self.note(path)
            yield from (line for line in (note.as_read[number - 1 : number] if note else ()) if line.parsed)
