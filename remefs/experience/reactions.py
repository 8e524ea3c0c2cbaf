"""Find in history what people refused of the dream's work, and in the notes what they let stand."""

import contextlib
import math
from collections.abc import Callable, Iterator, Sequence
from datetime import date

from remefs.config.formats import NewerFormat
from remefs.dream import proposals
from remefs.dream.decisions import CORRECT, CREATE, INVALIDATE
from remefs.dream.following import is_withdrawn
from remefs.dream.report import REPORT
from remefs.errors import Unreadable
from remefs.journal.archive import Archive
from remefs.journal.contents import ContentMissing
from remefs.journal.journal import under
from remefs.journal.versions import FOLD, Kind, Version
from remefs.layout import LEDGER
from remefs.nlp.likeness import Example, Texts
from remefs.nlp.wording import overlap, wording
from remefs.notes.claims import ACTIVE, DREAM, FORGOTTEN, SUPERSEDED, Claim, holds_claims, parse_claim
from remefs.notes.encoding import decode

_DREAMING = (FOLD, "remefs dream")
_REWORDED = 0.6
_MOST_REFUSED, _MOST_STANDING = 200, 400
"""Of statements, and again of pairs. Each is embedded once by every process that dreams."""


class Reactions:
    """One reading of a vault's history."""

    def __init__(self, archive: Archive, is_essential: Callable[[Claim], bool]) -> None:
        archive.catch_up()
        self._journal, self._history, self._is_essential = archive.journal, archive.history, is_essential
        self._paths = list(filter(holds_claims, self._journal.paths("SELECT DISTINCT path FROM versions")))
        lines = (line for path in self._paths for line in self._lines(self._journal.on_disk(path).digest) or ())
        self._now = sorted(filter(None, map(parse_claim, lines)), key=lambda claim: claim.seen or date.min)
        self._words = {claim.id: claim.text for claim in self._now if claim.id}
        self._unwanted: list[tuple[float, Claim]] = []
        self._restored: list[Claim] = []
        """Each as it was while it was superseded."""
        for version, old, new, by_a_dream in self._edits():
            self._note(version, old, new, by_a_dream=by_a_dream)

    def examples(self, known: Sequence[Example]) -> list[Example]:
        """The refusals among `known` are carried over, since history may have ended for them."""
        refused = [example.texts for example in known if example.refused]
        pairs = [texts for texts in refused if len(texts) == 2]
        statements = [(0.0, Claim("", texts[0])) for texts in refused if len(texts) == 1]
        for time, proposal in self._rejected():
            unit, decision = proposal.unit, proposal.decision
            if decision.action == CREATE:
                statements.append((time, Claim("", unit.text, tags=(*unit.tags, *decision.place.tags))))
            elif decision.action in (CORRECT, INVALIDATE) and proposal.target:
                pairs.append((self._words.get(proposal.target[1], proposal.target[2]), unit.text))
        pairs += [(claim.text, self._words.get(claim.successor, "")) for claim in self._restored]
        return self._of_statements(statements) + self._of_pairs(list(filter(all, pairs)))

    def _of_statements(self, others: list[tuple[float, Claim]]) -> list[Example]:
        forgotten = [(0.0, claim) for claim in self._now if FORGOTTEN in claim.tags and not claim.successor]
        there = [claim for claim in self._now if FORGOTTEN not in claim.tags]
        ids, wordings = {claim.id for claim in there if claim.id}, {wording(claim.text) for claim in there}
        gone = [
            (time, claim)
            for time, claim in sorted((*others, *forgotten, *self._unwanted), key=lambda found: found[0])
            if claim.id not in ids and wording(claim.text) not in wordings
        ][-2 * _MOST_REFUSED :]
        if not gone:
            return []
        # Nobody has passed over a claim that was made after the last deletion.
        passed_over = self._ids_at(gone[-1][0] or math.inf)
        standing = [c for c in there if c.status == ACTIVE and (c.protected or c.id in passed_over)]

        def droppable(claims: list[Claim]) -> list[Texts]:
            return [(claim.text,) for claim in claims if not self._is_essential(claim)]

        return _examples(droppable([claim for _, claim in gone]), droppable(standing[-2 * _MOST_STANDING :]))

    def _of_pairs(self, refused: list[Texts]) -> list[Example]:
        """A person's correction stands in its note as a supersession too."""
        ended = [claim for claim in self._now if claim.status == SUPERSEDED and claim.successor in self._words]
        return _examples(refused, [(claim.text, self._words[claim.successor]) for claim in ended]) if refused else []

    def _note(self, version: Version, old: list[Claim], new: list[Claim], *, by_a_dream: bool) -> None:
        """`old` and `new` are the claims that differ. The undo of a dream counts as a dream."""
        became = {claim.id: claim for claim in new}
        for claim in (claim for claim in old if claim.id):
            self._words.setdefault(claim.id, claim.text)
            after = became.get(claim.id)
            if claim.owner != DREAM:
                continue
            if claim.status == SUPERSEDED:
                # When the dream restores a claim, it leaves the successor's id on it.
                restored = after and after.status == ACTIVE and (after.protected or not after.successor)
                if restored and claim.successor and not is_withdrawn(claim):
                    self._restored.append(claim)
            elif after and FORGOTTEN in after.tags or not (after or by_a_dream or _is_tidied_away(claim, new)):
                self._unwanted.append((version.stamp.time, claim))

    def _edits(self) -> Iterator[tuple[Version, list[Claim], list[Claim], bool]]:
        journal = self._journal
        dreams = {version.stamp.change for path in (LEDGER, REPORT) for version in journal.versions_of(path)}
        for version in (version for path in self._paths for version in journal.versions_of(path)):
            if version.kind == Kind.EDIT and version.parents and version.stamp.program not in _DREAMING:
                old, new = self._lines_before(version), self._lines(version.digest)
                if old and new is not None:
                    yield version, _only_in(old, new), _only_in(new, old), version.stamp.change in dreams

    def _rejected(self) -> Iterator[tuple[float, proposals.Proposal]]:
        where = "path > ? AND path < ? AND digest IS NULL AND superseded IS NULL AND program GLOB '*: reject r*'"
        for version in self._journal.select(f"{where} ORDER BY n", *under(proposals.FOLDER)):
            with contextlib.suppress(NewerFormat):
                if proposal := proposals.parse_proposal("\n".join(self._lines_before(version) or ())):
                    yield version.stamp.time, proposal

    def _ids_at(self, time: float) -> set[str]:
        """If history has lost a note's text of that time, today's ids stand in."""
        found: set[str] = set()
        for version in filter(None, (self._history.file_at(path, time) for path in self._paths)):
            if (lines := self._lines(version.digest)) is None:
                return set(self._words)
            found.update(claim.id for claim in _only_in(lines, []))
        return found

    def _lines_before(self, version: Version) -> list[str] | None:
        parent = self._journal.version(version.parents[0]) if version.parents else None
        return self._lines(parent.digest) if parent else None

    def _lines(self, digest: str | None) -> list[str] | None:
        """None if history no longer has them."""
        try:
            return decode(self._journal.contents.read(digest)).split("\n") if digest else []
        except (ContentMissing, Unreadable):
            return None


def _only_in(lines: list[str], others: list[str]) -> list[Claim]:
    known = set(others)
    return [claim for line in lines if line not in known and (claim := parse_claim(line))]


def _is_tidied_away(claim: Claim, added: list[Claim]) -> bool:
    """To delete a task, or what is out of date, or to write it anew, says nothing against claims of its kind."""
    reworded = any(not other.id and overlap(claim.text, other.text) >= _REWORDED for other in added)
    return bool(claim.box or claim.challenger or claim.status != ACTIVE or reworded)


def _examples(refused: list[Texts], standing: list[Texts]) -> list[Example]:
    """The latest of each. A repeat counts once, or replay would test an example on its own copy."""
    no, yes = ({tuple(map(wording, texts)): texts for texts in group} for group in (refused, standing))
    left = [Example(texts, False) for key, texts in yes.items() if key not in no]
    return [Example(texts, True) for texts in no.values()][-_MOST_REFUSED:] + left[-_MOST_STANDING:]
