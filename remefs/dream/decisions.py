"""What a judge proposes for a unit. Code checks it and changes the notes."""

from dataclasses import dataclass
from typing import Protocol

from remefs.dream.note import Line
from remefs.dream.units import Unit

CREATE, CORROBORATE, REFINE, CORRECT, INVALIDATE, SKIP = ACTIONS = (
    "create",
    "corroborate",
    "refine",
    "correct",
    "invalidate",
    "skip",
)
ENTITY_KINDS = ("person", "project", "place", "thing")


@dataclass(frozen=True, slots=True)
class Place:
    """Where a new claim goes, and what it leads to."""

    area: str
    subject: str
    kind: str
    tags: tuple[str, ...] = ()
    relations: tuple[tuple[str, str, str], ...] = ()
    """Each a type, a name, and the kind of thing that has the name."""


@dataclass(frozen=True, slots=True)
class Decision:
    action: str
    place: Place
    target: Line | Unit | None = None
    """A claim, or an earlier unit of the batch, which stands for the claim that it became."""
    text: str = ""
    """The refined words."""
    confidence: float = 0.8
    doubt: str = ""
    """Why a person should look at it first."""
    wins: bool = False
    """The statement becomes current even if it is the older."""


class Judge(Protocol):
    batch_size: int

    def decide(self, units: list[Unit]) -> list[Decision]:
        """One for each unit. Raises `Outage` or `BadAnswer`."""
