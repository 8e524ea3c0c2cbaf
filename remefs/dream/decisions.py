"""What a judge proposes for a unit. Code checks it and changes the notes."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from remefs.dream.digest import Digest
from remefs.dream.note import NoteLine
from remefs.dream.units import Unit
from remefs.memory.skills.skill import Skill

ACTIONS = ("create", "corroborate", "refine", "correct", "invalidate", "skip")
CREATE, CORROBORATE, REFINE, CORRECT, INVALIDATE, SKIP = ACTIONS
ENTITY_KINDS = ("person", "project", "place", "thing")


@dataclass(frozen=True, slots=True)
class ClaimPlace:
    """Where a new claim goes, and what it leads to."""

    area: str
    subject: str
    kind: str
    tags: tuple[str, ...] = ()
    relations: tuple[tuple[str, str, str], ...] = ()
    """Each a type, a name, and the kind of thing that has the name."""


@dataclass(frozen=True, slots=True)
class Decision:
    """What is to become of one unit."""

    action: str
    place: ClaimPlace
    target: NoteLine | Unit | None = None
    """A claim, or an earlier unit of the batch, which stands for the claim that it became."""
    text: str = ""
    """The refined words."""
    confidence: float = 0.8
    doubt: str = ""
    """Why a person should look at it first."""
    wins: bool = False
    """The statement becomes current even if it is the older."""
    also_ends: tuple[NoteLine | Unit, ...] = ()
    """Claims besides the target that the statement supersedes."""
    challenges: tuple[NoteLine | Unit, ...] = ()
    """Claims that it may have replaced. They stay active, and a search says that they may be outdated."""
    closes: tuple[NoteLine | Unit, ...] = ()
    """Open items that it says are done."""


@dataclass(frozen=True, slots=True)
class JudgeContext:
    """What a judge may know of the dream that asks it."""

    digest: Digest
    mentions: Counter[str] = field(default_factory=Counter)
    """How many of the dream's units have each name."""
    retold: Collection[str] = ()
    """The keys of units whose evidence an earlier dream has used."""
    skills: Sequence[Skill] = ()


class Judge(Protocol):
    """Decides how new statements bear on the claims, and declares how it is to be run."""

    batch_size: int
    takes_skills: bool

    def decide(self, units: list[Unit], context: JudgeContext) -> list[Decision]:
        """One for each unit. Raises `Outage` or `BadAnswer`."""

    def forget_answers(self) -> None:
        """Drop whatever it keeps for a dream that has to try again or follows a dry run."""
