"""Capture one source: find its new remarks, have an extractor draft cards, and file them."""

import contextlib
import logging
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from operator import attrgetter
from typing import IO

from remefs.capture.derivatives import Derivatives
from remefs.capture.extractor import Extractor
from remefs.capture.filing import DraftedSpan, Filing
from remefs.capture.neighbours import Neighbours
from remefs.capture.receipts import Receipt, Receipts, cards_of, surplus
from remefs.capture.spans import Cutting, Span, spans
from remefs.config.settings import Settings
from remefs.index.reader import Reader
from remefs.journal.archive import Archive
from remefs.journal.checkout import Moved
from remefs.layout import is_safe
from remefs.memory.cards import CardDraft
from remefs.memory.skills.bank import Bank
from remefs.memory.skills.skill import Skill, for_capture
from remefs.memory.sources import Remark, RemarksSoFar, read_remarks
from remefs.models.chat import AtLimit, BadAnswer
from remefs.nlp.language import Language
from remefs.notes.bookmarks import fingerprint
from remefs.notes.documents.convert import document_kind
from remefs.notes.statements import as_plain_text
from remefs.vault.folder import Folder

log = logging.getLogger(__name__)

_SPANS_A_CHANGESET = 40
_BAD_ANSWERS = 3
_SIZES = "SELECT modified, size FROM versions WHERE path = ? AND digest IS NOT NULL ORDER BY n"
_CHUNK = 1 << 20
_LINKED_SPANS = 50
"""Related notes are looked up for this many spans in one go. A bulk import does without."""


@dataclass
class CaptureOutcome:
    """What a run of capture has made."""

    spans: int = 0
    statements: int = 0
    refused: int = 0
    """A model's statements that failed a check. The log says where and why."""
    cards: set[str] = field(default_factory=set)

    def add(self, other: "CaptureOutcome") -> None:
        self.spans += other.spans
        self.statements += other.statements
        self.refused += other.refused
        self.cards |= other.cards


@dataclass
class Capture:
    """Turns what is new in a source into cards. It is for one thread at a time."""

    folder: Folder
    reader: Reader
    archive: Archive
    neighbours: Neighbours
    extractor: Extractor
    language: Language
    settings: Settings
    stand_in: Extractor | None = None
    """Takes the new spans while the extractor is at a limit. With none, they wait."""

    def __post_init__(self) -> None:
        self.receipts = Receipts(self.folder)
        self._derivatives = Derivatives(self.folder, self.neighbours.incoming)
        self._cutting = Cutting(self.extractor.span_bytes, self.settings.span_turns, self.settings.span_overlap)
        self._moved: dict[str, Receipt] = {}
        self._last_read = RemarksSoFar()
        self.taken: dict[str, set[int]] = {}
        """By source, the first lines of the remarks that were filed for the first time. Its user clears it."""

    def first_new_line(self, source: str) -> int | None:
        self.receipts.refresh(source)
        with self.folder.reader(source) as file:
            return next((span.remarks[0].lines[0] for span in self._new_spans(source, file, Cutting(1, 0, 0))), None)

    def look_for_moved(self) -> bool:
        """Before a redo: whether any extractive cards' source is gone. If it was moved, its remarks will show it."""
        sources = self.receipts.sources().items()
        gone = (found for source, found in sources if not (is_safe(source) and self.folder.find(source)))
        self._moved = _by_remark(receipt for found in gone for receipt in found)
        return bool(self._moved)

    def run(
        self,
        source: str,
        outcome: CaptureOutcome,
        between: Callable[[], None],
        *,
        redo: bool = False,
        spares: Callable[[Receipt], bool] = lambda receipt: False,
    ) -> None:
        """`between` is called before each span, and may raise to stop. What is drafted by then is still filed.

        A redo leaves the spans that it `spares` as they are.
        """
        self.receipts.refresh(source)
        self.receipts.refuse_if_newer(source)
        self._derivatives.narrow(source, self.receipts.of(source))
        if beaten := surplus(self.receipts.of(source)):
            with self._filing(source, link=False) as filing:
                filing.drop_surplus(beaten, self.receipts.of(source))
        drafted: list[DraftedSpan] = []
        bad: list[BadAnswer] = []
        bank = list(Bank(self.folder).skills.values()) if self.extractor.takes_skills else []
        with self.folder.reader(source) as file:
            try:
                for n, (span, replaces) in enumerate(self._work(source, file, redo, bool(beaten))):
                    between()
                    if replaces and spares(replaces):
                        continue
                    try:
                        extractor, topics, skills = self._draft(span, bank, None if replaces else self.stand_in)
                    except BadAnswer as error:  # One span that a model refuses must not hold up all that follows.
                        bad.append(error)
                        if len(bad) == _BAD_ANSWERS:
                            break
                        continue
                    for refused in (refused for topic in topics for refused in topic.refused):
                        outcome.refused += 1
                        log.warning("refused a statement of the model's about %s#%s", source, refused)
                    # Past a gap there is no bookmark, so that the next run reads the gap again.
                    offset = span.remarks[-1].offset
                    bookmark = fingerprint(file, offset) if offset and not bad else ""
                    drafted.append(DraftedSpan(span.remarks, extractor, topics, bookmark, skills, replaces))
                    if self.extractor.metered or len(drafted) == _SPANS_A_CHANGESET:
                        batch, drafted = drafted, []
                        self._file(source, batch, outcome, link=n < _LINKED_SPANS)
            finally:
                link = len(self.receipts.of(source)) < _LINKED_SPANS or len(drafted) == 1
                self._file(source, drafted, outcome, link=link)
        if bad:
            raise bad[0]

    def _draft(
        self, span: Span, bank: list[Skill], stand_in: Extractor | None
    ) -> tuple[Extractor, list[CardDraft], tuple[str, ...]]:
        """With their writer, and the skills that were used. A span that is done again may take several parts."""
        topics: list[CardDraft] = []
        used: list[str] = []
        for part in spans(span.remarks, bool, self._cutting, span.earlier):
            seen = [*part.earlier, *part.remarks]
            corrections = (self.language.corrected(seen, n) for n in range(len(part.earlier), len(seen)))
            corrects = bool(bank) and any(corrections)
            skills = for_capture(bank, "\n".join(remark.text for remark in part.remarks), corrects=corrects)
            try:
                topics += self.extractor.extract(part, skills)
            except AtLimit:
                if not stand_in:
                    raise
                return stand_in, stand_in.extract(span, []), ()
            used += [skill.name for skill in skills]
        return self.extractor, topics, tuple(dict.fromkeys(used))

    def _work(self, source: str, file: IO[bytes], redo: bool, from_top: bool) -> Iterator[tuple[Span, Receipt | None]]:
        if redo:
            yield from self._spans_to_redo(source, file)
        yield from ((span, None) for span in self._new_spans(source, file, self._cutting, from_top))

    def _new_spans(self, source: str, file: IO[bytes], cutting: Cutting, from_top: bool = False) -> Iterator[Span]:
        receipts = self.receipts.of(source)
        done = self.neighbours.carded_through(
            source, cards_of(receipts), lambda when: self._lines_at(when, source, file)
        )
        if done == float("inf"):
            return iter(())
        start = (0, 1) if from_top else _bookmark(receipts, file, cutting.overlap)
        remarks = read_remarks(source, file, self.reader, start, self._last_read)
        return spans(remarks, lambda r: r.lines[0] > done and r.key not in self.receipts.remarks, cutting)

    def _lines_at(self, when: float, source: str, file: IO[bytes]) -> float:
        """How many lines a source had then, or when it was first seen. Infinite if it has not grown since."""
        sizes = self.archive.journal.rows(_SIZES, os.fsencode(source))
        size = next((size for modified, size in reversed(sizes) if modified <= when), sizes[0][1] if sizes else None)
        if size is None or size >= os.fstat(file.fileno()).st_size or document_kind(source):
            return float("inf")
        return sum(os.pread(file.fileno(), min(_CHUNK, size - at), at).count(b"\n") for at in range(0, size, _CHUNK))

    def _spans_to_redo(self, source: str, file: IO[bytes]) -> Iterator[tuple[Span, Receipt]]:
        """Each in the place of its receipt, so that the old cards stay until the new ones are made."""
        owner = _by_remark(self.receipts.of(source))
        found: dict[Receipt, Span] = {}
        recent = deque[Remark](maxlen=self._cutting.overlap)
        for remark in read_remarks(source, file, self.reader, (0, 1)) if owner or self._moved else ():
            if receipt := owner.pop(remark.key, None) or self._moved.pop(remark.key, None):
                found.setdefault(receipt, Span([], list(recent))).remarks.append(remark)
                # If some of a span has left the source, its cards are all that remembers it, and they stay.
                if len(found[receipt].remarks) == len(receipt.remarks):
                    yield found.pop(receipt), receipt
            recent.append(remark)

    def _file(self, source: str, drafted: list[DraftedSpan], outcome: CaptureOutcome, *, link: bool) -> None:
        for tries_left in (2, 1, 0) if drafted else ():
            try:
                with self._filing(source, link=link) as filing:
                    for item in drafted:
                        known = self.receipts.statements
                        repeated = [s for topic in item.topics for s in topic.statements if s.key in known]
                        if ended := {s.key for s in repeated if self.neighbours.has_ended(as_plain_text(s.text))}:
                            known = known - ended
                        if item.replaces:
                            filing.withdraw(item.replaces, set())
                            known = known - {key for _, _, key in item.replaces.statements}
                        self.receipts.note(filing.add(item, known))
                    cards = filing.cards
            except Moved:  # Someone has just edited one of the files. The drafts still hold.
                if not tries_left:
                    raise
            else:
                new = (remark.lines[0] for item in drafted if not item.replaces for remark in item.span)
                self.taken.setdefault(source, set()).update(new)
                outcome.spans += len(drafted)
                outcome.statements += filing.statements
                outcome.cards.update(cards)
                return

    @contextlib.contextmanager
    def _filing(self, source: str, *, link: bool) -> Iterator[Filing]:
        try:
            with self.archive.taking_in:
                neighbours, earlier = self.neighbours if link else None, cards_of(self.receipts.of(source))
                filing = Filing(self.archive, self.folder, source, self.settings, neighbours, earlier)
                yield filing
                filing.commit()
        except BaseException:
            self.receipts.recount()
            raise
        for changed in filing.sources:
            self.receipts.refresh(changed)


def _by_remark(receipts: Iterable[Receipt]) -> dict[str, Receipt]:
    """Those that `--redo` replaces."""
    return {key: receipt for receipt in receipts if receipt.verbatim for key in receipt.remarks}


def _bookmark(receipts: list[Receipt], file: IO[bytes], overlap: int) -> tuple[int, int]:
    """The offset and line from which a long transcript is read: `overlap` turns or more above what is new."""
    marked = sorted(filter(attrgetter("fingerprint"), receipts), key=attrgetter("offset"), reverse=True)
    for receipt in filter(attrgetter("offset"), marked):
        if fingerprint(file, receipt.offset) != receipt.fingerprint:
            break
        if overlap <= 1:
            return receipt.offset, receipt.lines[1]
        overlap -= len(receipt.remarks)
    return 0, 1
