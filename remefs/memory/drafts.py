"""What an extractor proposes for a span. Code checks it and makes the cards."""

from dataclasses import dataclass

from remefs.memory.sources import Remark
from remefs.nlp.keys import statement_key


@dataclass(frozen=True, slots=True)
class Statement:
    """One line of a card, with the remarks that it rests on."""

    text: str
    kind: str
    evidence: tuple[Remark, ...]

    @property
    def key(self) -> str:
        return statement_key(self.text, self.kind, self.evidence[0].day)


@dataclass(frozen=True, slots=True)
class CardDraft:
    """The statements on one subject, which become one card."""

    title: str
    description: str
    keywords: tuple[str, ...]
    tags: tuple[str, ...]
    statements: tuple[Statement, ...]
