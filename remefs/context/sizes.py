"""Bytes, and how to make text take fewer."""

import bisect
import json
from collections.abc import Callable, Iterable

from remefs.notes.quoting import inert

Measure = Callable[[str], int]


def plain_size(text: str) -> int:
    return len(text.encode(errors="backslashreplace"))


def json_size(text: str) -> int:
    """What it adds to a JSON string. Never less than its plain size."""
    return plain_size(json.dumps(text, ensure_ascii=False)) - 2


def fitting(entries: Iterable[str], room: int, size: Measure) -> list[str]:
    return [entry for entry in entries if size(entry) <= room and (room := room - size(entry)) >= 0]


def largest(most: int, fits: Callable[[int], bool]) -> int | None:
    """The largest number from 0 to `most` that fits, if the smaller ones do too."""
    too_large = bisect.bisect_left(range(most, -1, -1), True, key=fits)
    return most - too_large if too_large <= most else None


def brief(text: str, most: int) -> str:
    """On one line, in at most `most` bytes."""
    data = inert(" ".join(text[: 4 * most].split())).encode()
    return data.decode() if len(data) <= most else data[: most - 3].decode(errors="ignore") + "…"
