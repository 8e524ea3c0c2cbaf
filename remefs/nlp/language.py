"""The questions about meaning that capture, the dream, the profile and doctor ask. `app/memory.py` picks who answers.

A method that takes a sequence answers in its order, so that a model can run the items as one batch.
"""

from collections.abc import Sequence
from datetime import date
from enum import Enum, Flag, auto
from typing import NamedTuple, Protocol

WORTH_KEEPING, SURELY_WORTH_KEEPING = 1.0, 10.0
HOME = "home"


class Turn(Protocol):
    """A message of a chat, or with no speaker a passage of a document."""

    @property
    def text(self) -> str: ...
    @property
    def speaker(self) -> str: ...
    @property
    def day(self) -> date: ...


class Trait(Enum):
    """What a sentence may be, apart from its kind."""

    FINDING = auto()
    """A lesson or a decision, which is all that is kept of what an agent says by itself."""
    REFERS_BACK = auto()
    """It needs the sentence before it, as "It was lovely" does."""
    ABOUT_USER = auto()
    WISH = auto()
    """A liking, a dislike or a standing request."""
    ABOUT_STYLE = auto()
    """It is about how things are to be explained."""


class Relation(Flag):
    """How one statement stands to another. With no flag set, nothing is known."""

    SAME = auto()
    EXTENDS = auto()
    """The first says what the second does, and more."""
    SHORTENS = auto()
    """The second says what the first does, and more."""
    CONTRADICTS = auto()
    COMPATIBLE = auto()
    """It is plain that both can hold."""


class Slot(NamedTuple):
    """Something of which its owner has one at a time, such as a `HOME`. Statements with equal slots are rivals."""

    attribute: str
    owner: tuple[str, ...]
    """Search terms."""
    cues: tuple[str, ...] = ()
    """Search terms that find other statements about the attribute."""


class Effect(NamedTuple):
    """What a later statement does to an earlier one."""

    likelihood: float = 0.0
    """That it changes it."""
    ends: bool = False
    may_end: bool = False
    only_ends: bool = False
    """It gives no new value, as "I sold the car" does not."""
    finishes: bool = False
    """If the earlier is a task, it is done."""
    implied: bool = False
    """No word or figure of the later tells of a change."""


class Language(Protocol):
    """What understands sentences. Any thread may call it, and no stored key may depend on its answers."""

    def lacks(self) -> str | None:
        """What it cannot do for now, for the status page."""

    def worth(self, sentences: Sequence[str]) -> list[float]:
        """Of sentences of a chat. 0 if one states nothing.

        Above `WORTH_KEEPING` it is worth a line of a card if there is room, and above `SURELY_WORTH_KEEPING` always.
        """

    def worth_in_document(self, sentences: Sequence[str]) -> list[float]: ...

    def parts(self, sentence: str) -> list[str]:
        """The statements in it that may end apart from each other."""

    def essential(self, statement: str) -> str:
        """One of `notes.claims.ESSENTIALS`, or empty."""

    def can_weigh(self, statement: str) -> bool:
        """Whether `nearest` and `effects` can judge it."""

    def nearest(self, statement: str, others: Sequence[str], limit: int) -> list[int]:
        """The places of the others that it most likely bears on."""

    def effects(self, pairs: Sequence[tuple[str, str]]) -> list[Effect]:
        """Each pair is an earlier statement and a later one."""

    def kinds(self, sentences: Sequence[str]) -> list[str]:
        """Each is one of `notes.statements.KINDS`."""

    def detect(self, trait: Trait, sentences: Sequence[str]) -> list[bool]: ...

    def relate(self, pairs: Sequence[tuple[str, str]]) -> list[Relation]: ...

    def slot(self, statement: str) -> Slot | None:
        """It is asked often about the same words, so the answer should be cached."""

    def names(self, statement: str) -> list[str]:
        """The people, places and things that it mentions."""

    def subject(self, statement: str) -> str:
        """The name of whom it is about. Empty if that is the user, or nobody."""

    def standalone(self, sentence: str, speaker: str, day: date | None) -> str:
        """The sentence as it can be read without its conversation."""

    def corrected(self, turns: Sequence[Turn], n: int) -> tuple[int, str] | None:
        """If turn `n` is a correction, the place of the turn that it corrects, and the sentence there."""
