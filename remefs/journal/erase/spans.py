"""Stretches of bytes that are cut out, and how the cuts of several erases add up. Pure.

Stored spans count from a version as it was first made. So erases that did not know of each other give the same result
in any order.
"""

import bisect
import difflib
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

_WORD = re.compile(rb"[\w\x80-\xff]+|.", re.DOTALL)
_JSON_VALUE = re.compile(rb'"(?:[^"\\]|\\.)*+"|[\w.+-]+|.', re.DOTALL)
_LONGEST_COMPARED = 4000


class ByteSpan(NamedTuple):
    start: int
    end: int
    text: bytes = b""
    """What takes its place."""

    def shifted(self, by: int) -> "ByteSpan":
        return ByteSpan(self.start + by, self.end + by, self.text)


Spans = tuple[ByteSpan, ...]


def without(data: bytes, spans: Iterable[ByteSpan]) -> bytes:
    parts, done = [], 0
    for start, end, text in spans:
        parts += [data[done:start], text]
        done = end
    return b"".join([*parts, data[done:]])


def united(spans: Iterable[ByteSpan]) -> Spans:
    """In order, with those that overlap made one."""
    result: list[ByteSpan] = []
    for span in sorted(spans, key=lambda span: (span.start, -span.end, span.text)):
        if not result or span.start >= result[-1].end:
            result.append(span)
        elif span.end > result[-1].end:
            result[-1] = ByteSpan(result[-1].start, span.end)
    return tuple(result)


def still_to_cut(done: Sequence[ByteSpan], more: Sequence[ByteSpan]) -> Spans:
    """What `more` takes from the bytes that `done` has left. Both count from the first bytes."""
    if not done:
        return united(more)
    made = united(done)
    ends, shifts, known = [span.end for span in made], _shifts(made), set(made)

    def now(place: int) -> int:
        return place + shifts[bisect.bisect_right(ends, place)]

    return tuple(ByteSpan(now(s.start), now(s.end), s.text) for s in united([*done, *more]) if s not in known)


def from_the_first(done: Sequence[ByteSpan], spans: Spans) -> Spans:
    """Spans of the bytes that `done` has left, counted from the first bytes."""
    if not done:
        return spans
    made = united(done)
    shifts = _shifts(made)
    starts = [span.start + shift for span, shift in zip(made, shifts, strict=False)]
    ends = [start + len(span.text) for span, start in zip(made, starts, strict=True)]

    def first_start(place: int) -> int:
        n = bisect.bisect_right(ends, place)
        return made[n].start if n < len(made) and starts[n] <= place else place - shifts[n]

    def first_end(place: int) -> int:
        n = bisect.bisect_left(starts, place)
        return made[n - 1].end if n and place <= ends[n - 1] else place - shifts[n]

    return tuple(ByteSpan(first_start(span.start), first_end(span.end), span.text) for span in spans)


def between(old: bytes, new: bytes) -> Spans:
    """The spans that make one line of another. Only whole words are kept, so that no letter of a secret shows."""
    if old == new:
        return ()
    if len(old) > _LONGEST_COMPARED:  # An export on one line, in which values were emptied.
        was, now = _JSON_VALUE.findall(old), _JSON_VALUE.findall(new)
        if len(was) == len(now) > 1:
            places = itertools.accumulate(map(len, was), initial=0)
            return tuple(
                span.shifted(at) for a, b, at in zip(was, now, places, strict=False) if a != b for span in _edits(a, b)
            )
    return united(_edits(old, new))


def _edits(old: bytes, new: bytes) -> Iterator[ByteSpan]:
    was, now = _WORD.findall(old), _WORD.findall(new)
    places = list(itertools.accumulate(map(len, was), initial=0))
    head = shared_start(was, now)
    tail = shared_start(was[head:][::-1], now[head:][::-1])
    if head + tail == len(was):  # A span that covers nothing has no place among others, so it takes in a neighbour.
        head, tail = (head - 1, tail) if head else (0, max(tail - 1, 0))
    middle = was[head : len(was) - tail], now[head : len(now) - tail]
    codes = difflib.SequenceMatcher(None, *middle, autojunk=False).get_opcodes() if middle[1] else []
    changes = [code for kind, *code in codes if kind != "equal"]
    if not changes or any(a == b for a, b, _, _ in changes):
        changes = [[0, len(middle[0]), 0, len(middle[1])]]
    for a, b, c, d in changes:
        yield ByteSpan(places[head + a], places[head + b], b"".join(middle[1][c:d]))


def shared_start(one: Sequence[object], other: Sequence[object]) -> int:
    return next((n for n, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other)))


def _shifts(made: Spans) -> list[int]:
    """How far the bytes after the first n spans have moved."""
    return list(itertools.accumulate((len(span.text) - span.end + span.start for span in made), initial=0))
