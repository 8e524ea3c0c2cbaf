"""One changeset of capture: cards, the days' indexes and a source's receipts, applied whole or not at all."""

import bisect
import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date

from remefs.capture.extractor import Extractor
from remefs.capture.neighbours import Neighbours
from remefs.capture.receipts import Receipt, parse_receipt
from remefs.config.settings import Settings
from remefs.journal.archive import Archive
from remefs.journal.changeset import Changeset
from remefs.journal.resolver import CONFLICT_COPY
from remefs.journal.versions import CAPTURE
from remefs.layout import DAILY, is_in, is_kept, is_safe, parent, receipts_path
from remefs.memory import cards
from remefs.memory.cards import CardDraft, Origin
from remefs.memory.sources import Remark
from remefs.notes.statements import link_to, statement_line
from remefs.vault.changes import Author
from remefs.vault.folder import Folder
from remefs.vault.modes import Provenance, readers

_FULL_CARD = 8000
"""Characters. Adding to a card rewrites its frontmatter, so it is stored and indexed whole each time."""


@dataclass(frozen=True, slots=True)
class DraftedSpan:
    """A span with its drafts, and what its receipt is to say."""

    span: list[Remark]
    extractor: Extractor
    topics: list[CardDraft]
    fingerprint: str
    skills: tuple[str, ...]
    replaces: Receipt | None


@dataclass
class Filing:
    """Collects the cards of one source, and commits them with their receipts."""

    archive: Archive
    folder: Folder
    source: str
    settings: Settings
    neighbours: Neighbours | None
    """With none, cards name no related notes."""
    earlier: set[str]
    """The cards that the source has already."""

    def __post_init__(self) -> None:
        self._changeset = Changeset(self.archive.checkout)
        self._provenance = Provenance(self.folder)
        self._read = self._changeset.read
        self._layout = self.settings.vault_layout
        self._changed: dict[str, None] = {}
        self._added: list[Receipt] = []
        self._withdrawn: list[Receipt] = []
        self.statements = 0

    @property
    def cards(self) -> list[str]:
        return [path for path in self._changed if self._read(path) is not None]

    @property
    def sources(self) -> set[str]:
        """Those whose receipts change. A source that was moved has some under its old name."""
        return {self.source, *(receipt.source for receipt in self._withdrawn)}

    def add(self, drafted: DraftedSpan, known: set[str]) -> Receipt:
        """Statements whose keys are `known` are left out."""
        span, extractor = drafted.span, drafted.extractor
        keys = tuple(remark.key for remark in span)
        lines, digest = (span[0].lines[0], span[-1].lines[1]), hashlib.sha256("".join(keys).encode()).hexdigest()[:16]
        written: dict[str, tuple[str, str, str]] = {}
        for topic in drafted.topics:
            new = {s.key: s for s in topic.statements if s.key not in known and s.key not in written}
            if not new:
                continue
            related = self._related_to(topic)
            origin = Origin(self.source, extractor.name, lines, digest, span[0].dated, related, extractor.verbatim)
            path, text = self._place(span[0].day, topic, origin)
            for key, statement in new.items():
                links = list(dict.fromkeys(link_to(self.source, remark.anchor) for remark in statement.evidence))
                line = statement_line(statement.text, statement.kind, links, extractive=extractor.verbatim)
                text += line + "\n"
                written[key] = path, line.rpartition("^")[2], key
            self._write(path, text)
        self.statements += len(written)
        rest = span[-1].offset, drafted.fingerprint, drafted.skills
        self._added.append(Receipt(self.source, lines, extractor.name, keys, tuple(written.values()), *rest))
        return self._added[-1]

    def withdraw(self, receipt: Receipt, keeping: set[tuple[str, str]]) -> None:
        """Take a span's statements out again, but for the (card, seal) pairs in `keeping`."""
        seals = defaultdict(set)
        for card, seal, _ in receipt.statements:
            if (card, seal) not in keeping and is_safe(card) and is_kept(card):
                seals[card].add(seal)
        for card, going in seals.items():
            if (text := self._read(card)) is not None:
                self._write(card, cards.without(text, going))
        self._withdrawn.append(receipt)

    def drop_surplus(self, beaten: list[Receipt], receipts: list[Receipt]) -> None:
        """Withdraw the `beaten` ones of a source's receipts, and clear away the conflict copies that they caused."""
        keeping, lost = _sealed(receipt for receipt in receipts if receipt not in beaten), _sealed(beaten)
        for receipt in beaten:
            self.withdraw(receipt, keeping)
        for card in sorted({card for card, _ in lost if is_safe(card) and is_in(card, DAILY)}):
            self._fold_in(card, {seal for path, seal in lost - keeping if path == card})
            # A copy of the index stays if it holds something of a person's that the index lacks.
            above, _, below = cards.parts_of_index(self._read(index := f"{parent(card)}.md") or "")
            for copy in self._conflict_copies(index):
                if cards.parts_of_index(self._read(copy) or "")[::2] == (above, below):
                    self._write(copy, None)

    def _fold_in(self, card: str, going: set[str]) -> None:
        """Two replicas gave their cards one name, so sync set one aside. Leave what stays under that name."""
        for copy in self._conflict_copies(card):
            if (text := self._read(copy)) is not None:
                rest = cards.without(text, going | cards.seals_in(self._read(card) or ""))
                if self._read(card) is None:
                    self._write(card, rest)
                    self._provenance.add(card, [copy])
                    rest = None
                self._write(copy, rest)
                self._write(card, self._read(card))

    def _conflict_copies(self, path: str) -> list[str]:
        beside = self.folder.walk(parent(path), lambda folder: folder == parent(path))
        return sorted(found for found, _ in beside if found != path and CONFLICT_COPY.sub("", found) == path)

    def commit(self) -> None:
        """Raises `Moved` if a file changed after it was read."""
        days: dict[str, dict[str, str | None]] = defaultdict(dict)
        for path in self._changed:
            if is_in(path, DAILY) and path.count("/") == 2:
                days[parent(path)][path] = self._read(path)
        for folder, changed in days.items():
            index = f"{folder}.md"
            self._write(index, cards.day_index(folder.removeprefix(f"{DAILY}/"), self._read(index), changed))
            self._provenance.add(index, changed)
        for source in self.sources:
            self._write_receipts(source)
        for path in self._changeset.paths:
            self._provenance.add(path, [self.source])
        self._changeset.commit(Author("", CAPTURE), self._provenance)

    def _related_to(self, topic: CardDraft) -> tuple[str, ...]:
        """A card does not name a note that is more private than the card will be."""
        allowed = readers(self.folder, self.source)
        found = self.neighbours.related(topic, self.source) if self.neighbours and self._layout.has_card_files else ()
        return tuple(path for path in found if not allowed & ~readers(self.folder, path))

    def _place(self, day: date, topic: CardDraft, origin: Origin) -> tuple[str, str]:
        """The file that takes a topic's statements, and its text so far."""
        if not self._layout.has_card_files:
            text = self._read(path := self._layout.day_note(day)) or f"# {day}\n"
            return path, text.removesuffix("\n") + "\n" + cards.section(topic, origin)
        stem, journal = cards.slug(topic.title), self.archive.journal
        # Two replicas cannot see which names the other has just taken, so each has names of its own.
        if self.settings.remote != "off":
            stem += f"-{hashlib.sha256(os.fsencode(f'{journal.machine} {journal.file}')).hexdigest()[:4]}"

        def name(n: int) -> str:
            return stem if n == 1 else f"{stem}-{n}"

        def text_of(n: int) -> str | None:
            return self._read(self._layout.card(day, name(n)))

        # Other sources' cards of this title are not read, since a day may have any number of them.
        numbered = re.compile(re.escape(self._layout.card(day, stem).removesuffix(".md")) + r"-([0-9]{1,9})\.md")
        own = {int(found[1]) for found in filter(None, map(numbered.fullmatch, [*self.earlier, *self._changed]))}
        for n in sorted({1, *own}, reverse=True):
            if (card := text_of(n)) is not None and cards.is_card_of(card, origin):
                if len(card) < _FULL_CARD:
                    return self._layout.card(day, name(n)), cards.extended(card.removesuffix("\n") + "\n", origin)
                break
        free = _free_number(lambda n: text_of(n) is None)
        return self._layout.card(day, name(free)), cards.new_card(name(free), topic, origin)

    def _write(self, path: str, text: str | None) -> None:
        self._changeset.write(path, text)
        self._changed[path] = None

    def _write_receipts(self, source: str) -> None:
        path, added = receipts_path(source), self._added if source == self.source else []
        text = self._read(path) or ""
        if self._withdrawn:
            kept = (n for n in text.splitlines() if parse_receipt(n.encode(errors="replace")) not in self._withdrawn)
            text = "\n".join(kept)
        text += "\n" if text and not text.endswith("\n") else ""
        self._changeset.write(path, text + "".join(receipt.line().decode() for receipt in added) or None)


def _free_number(is_free: Callable[[int], bool]) -> int:
    """One that follows a taken one, or 1. It tries only a few."""
    free = 1
    while not is_free(free):
        free *= 2
    return bisect.bisect(range(free), False, lo=free // 2 + 1, key=is_free)


def _sealed(receipts: Iterable[Receipt]) -> set[tuple[str, str]]:
    return {(card, seal) for receipt in receipts for card, seal, _ in receipt.statements}
