"""JSON Lines as passages: the words of each record, without its syntax."""

import json
import re
from collections.abc import Iterator
from datetime import date
from typing import Any

from remefs.notes.dates import parse_date
from remefs.notes.encoding import clean
from remefs.notes.passages import Passage, cut

_TIME_KEYS = ("timestamp", "created_at", "time_created", "createdAt", "timeCreated", "created_time", "date", "time")
_STAMP = re.compile(r"[\d\sTZ:./+-]+")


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


def _words(record: Any) -> Iterator[str]:
    # A stack, since nested generators would hand each value up through every level.
    waiting = [record]
    while waiting:
        value = waiting.pop()
        if isinstance(value, dict):
            waiting += reversed([item for key, item in value.items() if not (key in _TIME_KEYS and _is_stamp(item))])
        elif isinstance(value, list):
            waiting += reversed(value)
        elif value is not None and not isinstance(value, bool):
            yield str(value)


def _is_stamp(value: Any) -> bool:
    """Whether it is a time and nothing more, so that no words go with it."""
    return isinstance(value, str | int | float) and bool(_STAMP.fullmatch(str(value)) and parse_date(str(value)))


def _day(record: Any) -> date | None:
    if not isinstance(record, dict):
        return None
    return next((day for key in _TIME_KEYS if key in record and (day := parse_date(str(record[key])))), None)
