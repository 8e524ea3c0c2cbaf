"""How far the index is behind the files."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Progress:
    files: int = 0
    """Waiting to be indexed."""
    passages: int = 0
    """Waiting for their vectors."""
    keywords_idle: bool = True
    idle: bool = True
    error: str | None = None
    """Why the work cannot go on."""
    steps: dict[str, int] = field(default_factory=dict)
    """What else is under way, and how much of it is left."""
