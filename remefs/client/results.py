"""What the Python API returns. Later releases may add fields."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import Any

Message = dict[str, Any]


@dataclass(frozen=True, slots=True, kw_only=True)
class Hit:
    path: str
    start_line: int
    end_line: int
    score: float
    text: str
    date: date
    evidence: tuple[str, ...]
    """What it cites, each as `PATH#L12`."""
    outdated: bool
    """A later claim has corrected it."""
    space: str | None = None
    """The name of the space that it is from. None for the root."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Reply:
    """It iterates over its hits, best first, and prints as the mount's reply does."""

    hits: tuple[Hit, ...]
    text: str
    weak: bool
    """The vault may not hold the answer."""
    notices: tuple[str, ...]

    def __iter__(self) -> Iterator[Hit]:
        return iter(self.hits)

    def __len__(self) -> int:
        return len(self.hits)

    def __getitem__(self, index: int) -> Hit:
        return self.hits[index]

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True, slots=True, kw_only=True)
class Written:
    path: str
    start_line: int
    end_line: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Window:
    messages: list[Message]
    """Ready to send to a model."""
    text: str
    """The same, as `view/window/` shows it."""


def reply_from(data: dict[str, Any]) -> Reply:
    hits = tuple(
        Hit(
            **{name: hit[name] for name in ("path", "start_line", "end_line", "score", "text")},
            date=date.fromisoformat(hit["date"]),
            evidence=tuple(hit["evidence"]),
            outdated=bool(hit["outdated"]),
            space=hit.get("space"),
        )
        for hit in data["hits"]
    )
    return Reply(hits=hits, text=data["text"], weak=data["weak"], notices=tuple(data["notices"]))
