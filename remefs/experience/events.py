"""What the log of experience holds, one event a line. A passage is named by a short mark, and never quoted."""

import json
import zlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from remefs.experience.cases import letters
from remefs.index.claim_notes import sentence

FORMAT = 1
SEARCH, OPENED, GOOD, BAD, ACCEPTED, REJECTED = "search", "opened", "good", "bad", "accepted", "rejected"
Place = tuple[str, int, int]


class Event(NamedTuple):
    """A line of the log. One about a search repeats that search, so that any line can be dropped without harm."""

    kind: str
    time: float
    """Of the search, or of the decision."""
    caller: str = ""
    """Empty for the mount and the command line."""
    text: str = ""
    """The question, or the proposal."""
    options: tuple[tuple[str, str], ...] = ()
    hits: tuple[Place, ...] = ()
    origin: str = ""
    """`context` if no one typed the question; `reader` if its caller may only read."""
    path: str = ""
    marks: tuple[int, ...] = ()
    links: tuple[str, ...] = ()
    """A proposal's evidence."""


def mark_of(passage: str) -> int:
    """It survives a move to other lines, and a claim's gaining evidence."""
    return zlib.crc32(letters(sentence(passage)).encode())


def encode(event: Event) -> str:
    row = {name: value for name, value in zip(Event._fields, event, strict=True) if value}
    return json.dumps({"format": FORMAT} | row, separators=(",", ":"))


def decode(lines: Iterable[str]) -> Iterator[Event]:
    """A torn line, or one of a later format, is passed over."""
    for line in lines:
        try:
            row = json.loads(line)
            if row["format"] == FORMAT:
                yield Event(
                    str(row["kind"]),
                    float(row["time"]),
                    str(row.get("caller", "")),
                    str(row.get("text", "")),
                    tuple((str(key), str(value)) for key, value in row.get("options", ())),
                    tuple((str(path), int(first), int(last)) for path, first, last in row.get("hits", ())),
                    str(row.get("origin", "")),
                    str(row.get("path", "")),
                    tuple(map(int, row.get("marks", ()))),
                    tuple(map(str, row.get("links", ()))),
                )
        except (ValueError, KeyError, TypeError, OverflowError, RecursionError):
            continue
