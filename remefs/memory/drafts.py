"""What a writer proposes for a span. Code checks it and makes the cards."""

import hashlib
from dataclasses import dataclass
from typing import Protocol

from remefs.index.terms import terms
from remefs.memory.sources import Remark


@dataclass(frozen=True, slots=True)
class Statement:
    text: str
    kind: str
    evidence: tuple[Remark, ...]

    @property
    def key(self) -> str:
        """The same for the same words, so that what is known is not written again."""
        return hashlib.sha256(" ".join(terms(self.text)).encode()).hexdigest()[:12]


@dataclass(frozen=True, slots=True)
class Topic:
    title: str
    description: str
    keywords: tuple[str, ...]
    tags: tuple[str, ...]
    statements: tuple[Statement, ...]


class Writer(Protocol):
    name: str
    span_size: int
    """Bytes."""

    def write(self, span: list[Remark]) -> list[Topic]:
        """Raises `Outage` or `BadAnswer`."""
