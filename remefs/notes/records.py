"""JSON Lines as passages: the words of each record, without its syntax."""

import json
from collections.abc import Iterator
from datetime import date
from typing import Any

from remefs.notes.dates import parse_date
from remefs.notes.encoding import clean
from remefs.notes.passages import Passage, cut

_TIME_KEYS = ("timestamp", "created_at", "time_created", "createdAt", "timeCreated", "created_time", "date", "time")


def read_records(lines: list[str]) -> tuple[list[Passage], str | None]:
    """The passages, and what is wrong with the file. A line that is not JSON is read as text."""
    passages: list[Passage] = []
    bad = []
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
            text, day = clean(" ".join(_words(record))), _day(record)
        except (ValueError, RecursionError):
            text, day = line, None
            if number < len(lines):  # The last line may be half written.
                bad.append(number)
        if text.strip():
            passages.extend(Passage(piece, number, number, (), day) for piece in cut(text))
    more = f" and {len(bad) - 1} more" if len(bad) > 1 else ""
    return passages, f"not JSON at line {bad[0]}{more}; read as text" if bad else None


def _words(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        for key, item in value.items():
            if key not in _TIME_KEYS or parse_date(str(item)) is None:
                yield from _words(item)
    elif isinstance(value, list):
        for item in value:
            yield from _words(item)
    elif value is not None and not isinstance(value, bool):
        yield str(value)


def _day(record: Any) -> date | None:
    if not isinstance(record, dict):
        return None
    return next((day for key in _TIME_KEYS if key in record and (day := parse_date(str(record[key])))), None)
