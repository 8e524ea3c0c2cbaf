"""Where the lines of a converted text stand after a cut in its document. Cards cite these lines. Pure."""

import itertools
from difflib import SequenceMatcher

from remefs.patterns import regex

Numbering = tuple[int | None, ...]
"""The new number of each line; None if it has gone."""
_NUMBERS = regex(r"#L\d+(?:-L?\d+)?|^source_lines: .*")


def numbering(before: list[str], after: list[str]) -> Numbering:
    """Whole sections are matched first, since one mail has many lines of the next."""
    old, new = _sections(before), _sections(after)
    starts, new_starts = (list(itertools.accumulate(map(len, parts), initial=0)) for parts in (old, new))
    numbers: list[int | None] = [None] * len(before)
    for kind, a, b, c, d in SequenceMatcher(None, old, new).get_opcodes():
        at, to = starts[a], new_starts[c]
        was, now = before[at : starts[b]], after[to : new_starts[d]]
        for n, m, size in (
            [(0, 0, len(was))] if kind == "equal" else SequenceMatcher(None, was, now).get_matching_blocks()
        ):
            numbers[at + n : at + n + size] = range(to + m + 1, to + m + size + 1)
    return tuple(numbers)


def lines_left(before: list[str], numbers: Numbering) -> tuple[str | None, ...]:
    """None for each line whose words have gone."""
    return tuple(None if line and not number else line for line, number in zip(before, numbers, strict=True))


def renumbered(numbers: Numbering, first: int, last: int) -> tuple[int, int] | None:
    """What is left of a range of lines. One that was not in the text stays as it is."""
    if not (lines := numbers[first - 1 : last] if first > 0 else ()):
        return first, last
    left = list(filter(None, lines))
    return (left[0], left[-1]) if left else None


def is_only_renumbered(old: str, new: str | None) -> bool:
    return new is not None and _NUMBERS.sub("", old) == _NUMBERS.sub("", new)


def _sections(lines: list[str]) -> list[tuple[str, ...]]:
    starts = [n for n, line in enumerate(lines) if not n or line.startswith("# ")]
    return [tuple(lines[start:end]) for start, end in itertools.pairwise([*starts, len(lines)])]
