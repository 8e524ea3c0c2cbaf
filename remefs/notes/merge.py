"""Merge two edits of one text, line by line. The same three inputs always give the same result."""

import codecs
import re
from collections import Counter
from collections.abc import Callable, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple, TypeVar

from remefs.notes.rewordings import rewordings

Lines = list[bytes]
Settle = Callable[[Lines, Lines], Lines]
"""Gives what is to stand where the first and the second side rewrote the same lines."""
_Item = TypeVar("_Item", bytes, bytes | int)
_KEY = re.compile(rb"([^\s#-][^:]*):(?:\s|$)")
_MOST_COMPARED = 20_000


class MergeConflict(Exception):
    """Both sides changed the same thing in different ways."""


class _Edits(NamedTuple):
    """What one side did to the base, whose lines go by their numbers."""

    added: dict[int, list[bytes | int]]
    """What was put before each line: new lines, and the numbers of those that were moved there."""
    changed: dict[int, bytes | None]
    moved: dict[int, int]
    """Before which line each moved one went."""


def _refuse(first: Lines, second: Lines) -> Lines:
    raise MergeConflict


def merge_rows(base: bytes | None, first: bytes, second: bytes) -> bytes:
    """For records of a line each, in any order: all that neither side removed. A line without its end is torn."""
    was, one, other = (dict.fromkeys(text.split(b"\n")[:-1]) for text in (base or b"", first, second))
    return b"".join(row + b"\n" for row in one | other if row not in was or (row in one and row in other))


def merge(base: bytes | None, first: bytes, second: bytes, *, prose: bool, settle: Settle = _refuse) -> bytes:
    """`base` is None if each side created the file. Only in `prose` may both add lines at the same place."""
    if first == second or base == second:
        return first
    if base == first:
        return second
    texts = (base or b"", first, second)
    if any(b"\0" in text[:8192] for text in texts):
        raise MergeConflict
    if prose and base and (tails := _run_on(base, first, second)):
        return base + b"".join(_both(*tails))
    mark = _flag(*(text.startswith(codecs.BOM_UTF8) for text in texts))
    # Where line ends are mixed, as after `echo >>`, each is part of its line and stays as it is.
    mixed = any(0 < text.count(b"\r\n") < text.count(b"\n") for text in texts)
    crlf = [not mixed and b"\r\n" in text for text in texts]
    split = [_lines(text.replace(b"\r\n", b"\n") if wide else text) for text, wide in zip(texts, crlf, strict=True)]
    heads, (was, one, other) = zip(*(_part(lines) if prose else ([], lines) for lines in split), strict=True)
    body = _unite(one, other) if base is None and prose else _merge_lines(was, one, other, prose, settle)
    fields = _merge_fields(settle, *map(_fields, heads)) if any(heads) else []
    text = b"".join([b"---\n", *fields, b"---\n", *body] if fields else body)
    # A line that its writer ended keeps its end, or the next append would run on from it.
    unended = [lines[-1] for side, lines in zip(texts, split, strict=True) if lines and not side.endswith(b"\n")]
    if not _flag(*(not side or side.endswith(b"\n") for side in texts)) and text.endswith(tuple(unended)):
        text = text.removesuffix(b"\n")
    return (codecs.BOM_UTF8 if mark else b"") + (text.replace(b"\n", b"\r\n") if _flag(*crlf) else text)


def _run_on(base: bytes, first: bytes, second: bytes) -> tuple[Lines, Lines] | None:
    """The lines that each side appended, if the base's last line had no end, so that both ran on from it."""
    tails = [side[len(base) :] for side in (first, second) if side.startswith(base) and side.endswith(b"\n")]
    # After a space comes more of the same sentence, which is an edit.
    if base.endswith(b"\n") or len(tails) < 2 or any(tail[:1].isspace() for tail in tails):
        return None
    return _lines(tails[0]), _lines(tails[1])


def _flag(base: bool, first: bool, second: bool) -> bool:
    return second if first == base else first


def _lines(text: bytes) -> Lines:
    text = text.removeprefix(codecs.BOM_UTF8)
    return [line + b"\n" for line in text.removesuffix(b"\n").split(b"\n")] if text else []


def _part(lines: Lines) -> tuple[Lines, Lines]:
    """The frontmatter without its fences, and the rest."""
    if len(lines) > 2 and lines[0] == b"---\n" and _KEY.match(lines[1]) and b"---\n" in lines[1:]:
        end = lines.index(b"---\n", 1)
        return lines[1:end], lines[end + 1 :]
    return [], lines


def _fields(lines: Lines) -> dict[bytes, Lines]:
    fields: dict[bytes, Lines] = {}
    key = b""
    for line in lines:
        key = match[1] if (match := _KEY.match(line)) else key
        fields.setdefault(key, []).append(line)
    return fields


def _merge_fields(
    settle: Settle, base: dict[bytes, Lines], first: dict[bytes, Lines], second: dict[bytes, Lines]
) -> Lines:
    merged: Lines = []
    for key in first | second:
        was, one, other = base.get(key, []), first.get(key, []), second.get(key, [])
        lines = _merge_lines(was, one, other, prose=True, settle=settle)
        if one and other and sum(map(bool, map(_KEY.match, lines))) > 1:
            lines = settle(one, other)
        merged += lines
    return merged


def _merge_lines(base: Lines, first: Lines, second: Lines, prose: bool, settle: Settle) -> Lines:
    # A person who is asked must be shown two versions of one line. Replicas pair by place, the same in every release.
    one, other = (_edits(base, side, by_likeness=settle is not _refuse) for side in (first, second))
    if not prose and any(other.moved.get(n, place) != place for n, place in one.moved.items()):
        raise MergeConflict

    def became(n: int) -> Lines:
        # Where one side rewrote a line and the other removed it, the edit wins.
        rewrites = [line for line in (one.changed.get(n), other.changed.get(n)) if line]
        if len(set(rewrites)) > 1:
            return settle(rewrites[:1], rewrites[1:])
        return rewrites[:1] if n in one.changed or n in other.changed else [base[n]]

    merged: Lines = []
    for n in range(len(base) + 1):
        if n in one.added or n in other.added:
            # A line that both sides moved goes where the first put it.
            items = [item for item in other.added.get(n, []) if isinstance(item, bytes) or item not in one.moved]
            # What was written after a line stays after it, so a run that brings old lines here comes first.
            runs = sorted((one.added.get(n, []), items), key=lambda run: all(isinstance(item, bytes) for item in run))
            if all(runs) and runs[0] != runs[1] and not prose:
                raise MergeConflict
            merged += [line for item in _both(*runs) for line in (became(item) if isinstance(item, int) else [item])]
        if n < len(base) and n not in one.moved and n not in other.moved:
            merged += became(n)
    return merged


def _edits(base: Lines, side: Lines, *, by_likeness: bool) -> _Edits:
    differences = _differences(base, side)
    if by_likeness:
        differences = [part for difference in differences for part in _at_rewordings(base, *difference)]
    arrivals, moved = _moves(base, side, differences)
    edits = _Edits({}, {}, moved)
    for (start, end, _), items in zip(differences, arrivals, strict=True):
        gone = [n for n in range(start, end) if n not in moved]
        paired = next((n for n, item in enumerate(items[: len(gone)]) if isinstance(item, int)), len(gone))
        rewrites = [item for item in items[:paired] if isinstance(item, bytes)]
        edits.changed.update(dict.fromkeys(gone) | dict(zip(gone, rewrites, strict=False)))
        if items[paired:]:
            edits.added.setdefault(end, []).extend(items[paired:])
    return edits


def _moves(
    base: Lines, side: Lines, differences: list[tuple[int, int, Lines]]
) -> tuple[list[list[bytes | int]], dict[int, int]]:
    """The new lines of each difference, with a number for each that only moved; and where those went.

    Earlier merges may have put the same lines in another order on each side, which must not look like an edit.
    """
    left: dict[bytes, list[int]] = {}
    for start, end, _ in reversed(differences):
        for n in reversed(range(start, end)):
            left.setdefault(base[n], []).append(n)
    before, after = (Counter(base), Counter(side)) if left else (Counter(), Counter())
    if before - after:  # Among real removals, a blank line or a fence that turns up elsewhere is another one.
        left = {line: places for line, places in left.items() if before[line] == after[line] == 1}
    arrivals = [[left[line].pop() if left.get(line) else line for line in new] for _, _, new in differences]
    ends = (end for _, end, _ in differences)
    return arrivals, {n: end for end, items in zip(ends, arrivals, strict=True) for n in items if isinstance(n, int)}


def _differences(old: Lines, new: Lines) -> list[tuple[int, int, Lines]]:
    head = shared_start(old, new)
    tail = shared_start(old[head:][::-1], new[head:][::-1])
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    if min(len(old), len(new)) > _MOST_COMPARED:
        raise MergeConflict
    codes = SequenceMatcher(None, old, new).get_opcodes()
    return [(head + a, head + b, new[c:d]) for kind, a, b, c, d in codes if kind != "equal"]


def _at_rewordings(base: Lines, start: int, end: int, new: Lines) -> list[tuple[int, int, Lines]]:
    """One difference as several, in which each line that was reworded stands alone."""
    now, was = ([line.decode(errors="replace") for line in lines] for lines in (new, base[start:end]))
    parts, at, done = [], start, 0
    for n, m in sorted(rewordings(now, was).items()):
        if (origin := start + m) >= at:
            parts += [(at, origin, new[done:n]), (origin, origin + 1, [new[n]])]
            at, done = origin + 1, n + 1
    return [*parts, (at, end, new[done:])]


def _both(one: list[_Item], other: list[_Item]) -> list[_Item]:
    """Two runs that were added at one place. Each stays in one piece."""
    for short, long in ((one, other), (other, one)):
        rest = iter(long)
        if all(line in rest for line in short):
            return long
    shared = shared_start(one, other)
    opening = b"".join(line for line in one[:shared] if isinstance(line, bytes))
    return one + other[shared if opening.strip() and b"```" not in opening else 0 :]


def _unite(one: Lines, other: Lines) -> Lines:
    """Two files with no common past. If they are mostly alike, what they share is kept once."""
    if 2 * len(set(one) & set(other) - {b"\n"}) < min(len(set(one)), len(set(other))):
        return _both(one, other)
    united, done = [], 0
    for _, end, new in _differences(one, other):
        united += one[done:end] + new
        done = end
    return united + one[done:]


def shared_start(one: Sequence[object], other: Sequence[object]) -> int:
    return next((n for n, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other)))
