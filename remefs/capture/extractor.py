"""What capture needs of whatever drafts its cards."""

from typing import Protocol

from remefs.capture.spans import Span
from remefs.memory.cards import CardDraft
from remefs.memory.skills.skill import Skill


class Extractor(Protocol):
    """Drafts the cards of a span, and declares how it is to be run."""

    name: str
    """Stored in cards and receipts. All `verbatim` extractors share the name `EXTRACTIVE`."""
    span_bytes: int
    """How much it takes at once."""
    metered: bool
    """Each call is slow and paid for, so its answer is filed at once, and no reply waits for it unasked."""
    verbatim: bool
    """It only picks sentences. Search prefers their evidence to them, and `--redo` replaces them."""
    takes_skills: bool

    def extract(self, span: Span, skills: list[Skill]) -> list[CardDraft]:
        """Raises `Outage` or `BadAnswer`."""
