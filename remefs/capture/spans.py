"""Cut remarks into spans that an extractor can take at once, each with the turns that came just before."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

from remefs.memory.sources import Remark

_FRAME = 20
"""Bytes for a remark's number and speaker."""


@dataclass(frozen=True, slots=True)
class Cutting:
    """The limits of a span."""

    size: int
    """Bytes."""
    turns: int
    """0 is any number."""
    overlap: int
    """Turns."""


@dataclass(frozen=True, slots=True)
class Span:
    """The remarks that an extractor takes at once."""

    remarks: list[Remark]
    earlier: list[Remark]
    """They belong to another span and its receipt, and are here only so that these can be understood."""


def spans(
    remarks: Iterable[Remark], is_new: Callable[[Remark], bool], cutting: Cutting, earlier: Iterable[Remark] = ()
) -> Iterator[Span]:
    """Runs of new remarks of one day."""
    span, keys, filled = Span([], []), set[str](), 0
    recent = deque(earlier, cutting.overlap)
    for remark in remarks:
        if remark.key not in keys and is_new(remark):
            length, run = len(remark.text.encode()) + _FRAME, span.remarks
            if run and (filled + length > cutting.size or len(run) == cutting.turns or remark.day != run[0].day):
                yield span
                run = []
            if not run:
                span, filled = Span([], [r for r in recent if r.speaker and r.day == remark.day]), 0
            span.remarks.append(remark)
            keys.add(remark.key)
            filled += length
        recent.append(remark)
    if span.remarks:
        yield span


def clipped(remarks: list[Remark], room: int) -> list[Remark]:
    """The last of them in about `room` bytes. A long turn gives way to the short ones."""
    remarks = remarks[-(room // (5 * _FRAME)) :]
    texts: dict[Remark, str] = {}
    for n, remark in enumerate(sorted(remarks, key=lambda r: len(r.text.encode()))):
        texts[remark] = remark.text.encode()[: room // (len(remarks) - n) - _FRAME].decode(errors="ignore")
        room -= len(texts[remark].encode()) + _FRAME
    return [replace(remark, text=texts[remark]) for remark in remarks]
