"""One dream, from the cards that are new to one changeset."""

import contextlib
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date

from remefs.config.settings import Settings
from remefs.dream import proposals
from remefs.dream.clusters import Clusters
from remefs.dream.consolidate import Consolidator
from remefs.dream.decisions import Judge, JudgeContext
from remefs.dream.digest import Digest
from remefs.dream.edits import close_ticked, keep_corrected
from remefs.dream.following import EvidenceFollower
from remefs.dream.habits import form_habits
from remefs.dream.interests import plan_interests
from remefs.dream.ledger import ChangedFiles, DreamLedger
from remefs.dream.lookup import Lookup
from remefs.dream.report import REPORT, render_report
from remefs.dream.rereading import reread
from remefs.dream.revising import Reviser
from remefs.dream.taste import Taste
from remefs.dream.twins import merge_twins
from remefs.dream.units import CardReader, Unit, is_card
from remefs.dream.upkeep import ClaimUsage, drop_stale_backlinks, expire, keep_within, mend_links
from remefs.errors import Unreadable
from remefs.index.claims import ClaimTable, Placed
from remefs.index.reader import MAX_TEXT, Reader
from remefs.journal.archive import Archive
from remefs.journal.changeset import Changeset
from remefs.journal.checkout import Moved
from remefs.layout import LEDGER, STATE
from remefs.memory.evidence import EvidenceFinder
from remefs.memory.skills.bank import Bank
from remefs.nlp.language import Language
from remefs.notes.claims import DREAM, holds_claims, without_comment
from remefs.notes.encoding import decode
from remefs.notes.topics import read_topics
from remefs.vault.changes import Author
from remefs.vault.folder import Folder, day_changed

MOST_UNITS = 10_000
"""In one changeset. A larger backlog takes several."""


@dataclass(frozen=True, slots=True)
class DreamParts:
    """What every dream works with."""

    folder: Folder
    reader: Reader
    archive: Archive
    lookup: Lookup
    settings: Settings
    language: Language
    judge: Judge
    usage: ClaimUsage
    taste: Taste

    def digest(self, changeset: Changeset) -> Digest:
        return Digest(changeset, self.folder, self.lookup, self.language, self.settings.vault_layout)


@dataclass(frozen=True, slots=True)
class DreamOutcome:
    """What a dream reports, and the files that it changed."""

    report: str
    paths: tuple[str, ...] = ()
    paused: str | None = None
    more: bool = False
    """Cards are left that did not fit."""
    change: str | None = None
    """Its name in history, if it was one changeset."""


class Dream:
    """One dream. Nothing is written until `commit`, and no lock is held while the model thinks."""

    def __init__(self, parts: DreamParts, today: date, *, fold: bool = False) -> None:
        """A `fold` leaves twins, expiry, links, summaries and interests to the night."""
        self._parts = parts
        self._fold = fold
        self._today = today
        self._layout = parts.settings.vault_layout
        self._changed_files = ChangedFiles(parts.archive, fold=fold)
        self._changeset = Changeset(parts.archive.checkout)
        self._ledger = DreamLedger(self._changeset, self._changed_files.harmed_ledgers())
        self._digest = parts.digest(self._changeset)
        self._evidence = EvidenceFinder(parts.folder, parts.reader)
        self._consolidator = Consolidator(self._digest, self._ledger, Reviser(self._digest, today), parts.settings)
        self._units: list[Unit] = []
        self._more = False
        self._report = ""

    def pending(self, at_most: int) -> list[Unit]:
        """The statements that neither a dream nor anyone else has made a claim of."""
        units = self._new_units(10 * at_most, lambda: None)
        return [unit for unit in units if not self._digest.written_by_hand(unit.text, unit.evidence)][:at_most]

    def _new_units(self, at_most: int, between: Callable[[], None]) -> list[Unit]:
        """In the order in which they were said."""
        folder, found = self._parts.folder, dict[str, Unit]()
        reader = CardReader(self._evidence, self._parts.lookup, self._parts.language)
        for path in (path for path in self._changed_files.paths if is_card(path, self._layout)):
            between()
            if len(found) >= at_most:
                self._more = True
                break
            with contextlib.suppress(FileNotFoundError, NotADirectoryError, PermissionError, Unreadable):
                with folder.reader(path) as file:
                    text = decode(file.read(MAX_TEXT))
                changed = day_changed(folder.stat(path), self._parts.settings.zone)
                for unit in reader.units(path, text, changed, lambda key: not (key in found or self._ledger.has(key))):
                    # A note that was just written must not come back twice in a reply, as itself and as its claim.
                    repeats_the_note = self._fold and unit.sources == [path, path]
                    found[unit.key] = replace(unit, echo=True) if repeats_the_note else unit
        return sorted(found.values(), key=lambda unit: (unit.day, unit.minute, unit.line))

    @property
    def writes(self) -> bool:
        return bool(self._changeset.paths)

    def bytes_of_cards(self) -> int:
        """Of those that it would read."""
        cards = (self._parts.folder.find(path) for path in self._changed_files.paths if is_card(path, self._layout))
        return sum(card.st_size for card in cards if card)

    def plan(self, between: Callable[[], None], *, judge: bool = True) -> None:
        """`between` is called before each step, and may raise to stop. Without `judge`, new statements stay pending."""
        self._ledger.refuse_if_newer()
        parts, digest, consolidator, files = self._parts, self._digest, self._consolidator, self._changed_files
        units = self._units = self._new_units(MOST_UNITS, between) if judge else []
        edited_notes = not self._fold and any(map(holds_claims, files.by_others))
        # First, since a correction that was taken back leaves what looks like twins.
        revisions = list(keep_corrected(digest, files))
        revisions += merge_twins(digest, met=files.ledger_changed) if edited_notes else []
        for path in files.reread:
            revisions += reread(digest, self._evidence, path, self._today)
        follower = EvidenceFollower(digest, self._evidence, files, self._today)
        revisions += [*close_ticked(digest, files), *follower.follow()]
        consolidator.fold(
            units, parts.taste.around(parts.judge), self._context(units), between, self._maybe_dreamt(units)
        )
        between()
        revisions += consolidator.revisions
        revisions += follower.name_successors([revision.line for revision in consolidator.revisions])
        revisions += form_habits(digest, parts.settings.rules)
        if not self._fold:
            revisions += expire(digest, parts.settings, self._today, parts.usage)
            revisions += mend_links(digest, self._evidence, files.edited)
            drop_stale_backlinks(digest, files.edited)
        revisions += keep_within(digest, parts.settings.memory_budget)
        changed = [path for path, note in digest.notes.items() if note.changed]
        written = [] if self._fold else Clusters(digest).summarise([*changed, *files.edited])
        digest.save()
        if not self._fold:
            written += self._plan_interests()
        for proposal in consolidator.proposals:
            self._changeset.write(proposals.path_of(proposal.name), proposal.text())
            digest.provenance.add(proposals.path_of(proposal.name), proposal.sources)
        self._ledger.save()
        digest.provenance.add(LEDGER, (path for unit in units for path in unit.sources))
        if self._changeset.paths:
            told = revisions, consolidator.proposals, written, consolidator.passed
            revised = (revision.line.note.path for revision in revisions)
            digest.provenance.add(REPORT, (*self._changeset.paths, *revised))
            self._changeset.write(REPORT, f"# {self._today}\n\n{render_report(*told, words=False)}")
            self._report = render_report(*told, words=True)

    def _plan_interests(self) -> list[str]:
        """Returns the paths that it writes."""
        if not (interests := plan_interests(self._today, self._newest, self._changeset.read, self._layout)):
            return []
        self._changeset.write(*interests)
        path, text = interests
        self._digest.provenance.add(path, (source for topic in read_topics(text) for source in topic.paths))
        return [path]

    def _context(self, units: list[Unit]) -> JudgeContext:
        mentions = Counter(name for unit in units for name in self._parts.language.names(unit.text))
        retold = {unit.key for unit in units if self._ledger.outcomes_of(unit)}
        skills = list(Bank(self._parts.folder).skills.values()) if self._parts.judge.takes_skills else []
        return JudgeContext(self._digest, mentions, retold, skills)

    def _maybe_dreamt(self, units: list[Unit]) -> set[str]:
        """If the ledger was lost with its history, the keys of the units that were there for the dreams it recorded."""
        if not (units and self._changed_files.ledger_changed):
            return set()
        known, made = self._ledger.claims(), self._parts.lookup.claims(ClaimTable.made_by_dreams)
        unrecorded = [claim for _, _, claim in made if claim.owner == DREAM and claim.id not in known]
        last = max((claim.made for claim in unrecorded if claim.made), default=date.min)
        cited = {link.target for claim in unrecorded for cite in claim.evidence if (link := cite.target)}

        def was_there(unit: Unit) -> bool:
            status = self._parts.folder.find(unit.card)
            saved = day_changed(status, self._parts.settings.zone) if status else date.max
            return saved <= last or not cited.isdisjoint(unit.sources)  # A copy may have given the card a new time.

        return {unit.key for unit in units if unit.day <= last and was_there(unit)}

    def preview(self) -> DreamOutcome:
        diff = self._changeset.diff([path for path in self._changeset.paths if not path.startswith(STATE)])
        return self._outcome(f"\n{without_comment(diff)}\nThis was a dry run: nothing was written.\n", ())

    def commit(self, by: Author) -> DreamOutcome:
        """Raises `Moved` if a note or the evidence has changed since it was read."""
        parts, paths = self._parts, tuple(self._changeset.paths)
        with parts.archive.taking_in:
            cited = {link.target for unit in self._units for cite in unit.evidence if (link := cite.target)}
            if gone := next((path for path in cited if not parts.folder.find(path)), None):
                raise Moved(f"{gone} has just been moved or deleted; try again")
            change = self._changeset.commit(by, self._digest.provenance)
            if not (self._more or self._consolidator.paused):
                self._changed_files.dealt_with(change)
        return replace(self._outcome(f"\n`remefs undo {change}` takes it back.\n", paths), change=change)

    def _outcome(self, ending: str, paths: tuple[str, ...]) -> DreamOutcome:
        paused = self._consolidator.paused
        report = self._report + ending if self._report else "" if paused else "Nothing new to dream about.\n"
        return DreamOutcome(report, paths, paused, self._more and not paused)

    def _newest(self, kind: str, limit: int) -> list[Placed]:
        """As they will be after this dream."""
        mine = {line.claim.id: line for line in sorted(self._digest.touched, key=lambda line: not line.gone)}
        gone = {x.claim.id for note in self._digest.notes.values() for x in note.as_read if x.gone and x.parsed}
        replaced = {*mine, *gone}
        indexed = self._parts.lookup.claims(lambda claims: claims.newest(kind, limit))
        old = [placed for placed in indexed if placed.claim.id not in replaced]
        return old + [Placed(line.note.path, 0, line.claim) for line in mine.values() if not line.gone]
