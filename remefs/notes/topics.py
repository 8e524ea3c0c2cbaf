"""A day's `interests.yaml`, in ReMe's shape: the topics to raise with the user."""

import dataclasses
import hashlib
import unicodedata
from dataclasses import dataclass
from datetime import date
from typing import Any

from remefs.errors import Unreadable
from remefs.notes.encoding import clean

FOLLOW_UP, INTEREST = "follow_up", "interest_extend"
_LARGEST, _DEEPEST = 256 * 1024, 2000


@dataclass(frozen=True, slots=True)
class Topic:
    """Something to raise with the user."""

    title: str
    reason: str
    kind: str = FOLLOW_UP
    confidence: float = 0.5
    first_seen: str = ""
    last_evidence_at: str = ""
    evidence: str = ""
    paths: tuple[str, ...] = ()

    @property
    def id(self) -> str:
        letters = "".join(c for c in unicodedata.normalize("NFKC", self.title).casefold() if c.isalnum())
        return hashlib.sha1(letters.encode(), usedforsecurity=False).hexdigest()[:12]


def write_topics(day: date, topics: list[Topic]) -> str:
    """The same topics give the same text, so the time is the day's start."""
    import yaml  # Slow to import.

    rows = [{"id": topic.id, **dataclasses.asdict(topic), "paths": list(topic.paths)} for topic in topics]
    fields = {"version": 2, "date": str(day), "generated_at": f"{day}T00:00:00", "push": bool(rows), "topics": rows}
    body = yaml.safe_dump(fields, allow_unicode=True, sort_keys=False, width=1000)
    return _seal(body) + body


def is_as_written(text: str) -> bool:
    """Whether `write_topics` made it, and nobody has edited it since."""
    return text.startswith(_seal(text.partition("\n")[2]))


def read_topics(text: str) -> list[Topic]:
    """Versions 1 and 2. Raises `Unreadable`."""
    import yaml

    if len(text) > _LARGEST or text.count("[") + text.count("{") > _DEEPEST:
        raise Unreadable("it is too large for a day's topics")
    try:
        fields = yaml.load(text, yaml.BaseLoader) or {}
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        raise Unreadable("it is not valid YAML" + (f" (line {mark.line + 1})" if mark else "")) from None
    rows = fields.get("topics") or [] if isinstance(fields, dict) else None
    if not isinstance(rows, list):
        raise Unreadable("it has no list of topics")
    topics = [_topic(row if isinstance(row, dict) else {"title": row}) for row in rows]
    return [topic for topic in topics if topic.title]


def _topic(row: dict[str, Any]) -> Topic:
    def words(value: Any) -> str:
        return " ".join(clean(value).split()) if isinstance(value, str) else ""

    paths = row.get("paths")
    return Topic(
        words(row.get("title")),
        words(row.get("reason")),
        words(row.get("kind")) or FOLLOW_UP,
        evidence=words(row.get("evidence")),
        paths=tuple(filter(None, map(words, paths if isinstance(paths, list) else [paths]))),
    )


def _seal(body: str) -> str:
    seal = hashlib.sha256(body.encode(errors="replace")).hexdigest()[:8]
    return f"# Made by the dream, which leaves it alone once it is edited. {seal}\n"
