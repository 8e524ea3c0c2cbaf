"""What a writer proposes for a span. Code checks it and makes the cards."""

import hashlib
from dataclasses import dataclass
from typing import Protocol

from remefs.capture.spans import Span
from remefs.memory.skills.skill import Skill
from remefs.memory.sources import Remark
from remefs.nlp.rules.relations import slot
from remefs.notes.dates import find_date
from remefs.notes.terms import terms


@dataclass(frozen=True, slots=True)
class Statement:
    text: str
    kind: str
    evidence: tuple[Remark, ...]

    @property
    def key(self) -> str:
        """The same for the same words, so that what is known is not written again.

        An event can happen again, and someone can move back, so those are news on another day.
        """
        day = [str(self.evidence[0].day)] * bool(slot(self.text) or (self.kind == "event" and not find_date(self.text)))
        return hashlib.sha256(" ".join(terms(self.text) + day).encode()).hexdigest()[:12]


@dataclass(frozen=True, slots=True)
class Topic:
    title: str
    description: str
    keywords: tuple[str, ...]
    tags: tuple[str, ...]
    statements: tuple[Statement, ...]


class Extractor(Protocol):
    name: str

    def write(self, span: Span, skills: list[Skill]) -> list[Topic]:
        """Raises `Outage` or `BadAnswer`."""
