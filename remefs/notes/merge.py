"""Merge two edits of one text, line by line. The same three inputs always give the same result."""

import codecs
import re
from difflib import SequenceMatcher

Lines = list[bytes]
_KEY = re.compile(rb"([^\s#-][^:]*):(?:\s|$)")
_MOST_COMPARED = 20_000


class Conflict(Exception):
    """Both sides changed the same thing in different ways."""


def merge(base: bytes | None, first: bytes, second: bytes, *, prose: bool) -> bytes:
    """`base` is None if each side created the file. Only in `prose` may both add lines at the same place."""
    if first == second or base == second:
        return first
    if base == first:
        return second
    texts = (base or b"", first, second)
    if any(b"\0" in text[:8192] for text in texts):
        raise Conflict
    mark = _flag(*(text.startswith(codecs.BOM_UTF8) for text in texts))
    crlf = [0 < text.count(b"\r\n") == text.count(b"\n") for text in texts]
    split = [_lines(text.replace(b"\r\n", b"\n") if wide else text) for text, wide in zip(texts, crlf, strict=True)]
    heads, (was, one, other) = zip(*(_part(lines) if prose else ([], lines) for lines in split), strict=True)
    body = _unite(one, other) if base is None and prose else _merge_lines(was, one, other, prose)
    fields = _merge_fields(*map(_fields, heads)) if any(heads) else []
    text = b"".join([b"---\n", *fields, b"---\n", *body] if fields else body)
    if not _flag(*(not side or side.endswith(b"\n") for side in texts)):
        text = text.removesuffix(b"\n")
    return (codecs.BOM_UTF8 if mark else b"") + (text.replace(b"\n", b"\r\n") if _flag(*crlf) else text)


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


def _merge_fields(base: dict[bytes, Lines], first: dict[bytes, Lines], second: dict[bytes, Lines]) -> Lines:
    merged: Lines = []
    for key in first | second:
        was, one, other = base.get(key, []), first.get(key, []), second.get(key, [])
        lines = _merge_lines(was, one, other, prose=True)
        if one and other and sum(map(bool, map(_KEY.match, lines))) > 1:
            raise Conflict
        merged += lines
    return merged


def _merge_lines(base: Lines, first: Lines, second: Lines, prose: bool) -> Lines:
    (added_1, changed_1), (added_2, changed_2) = _edits(base, first), _edits(base, second)
    merged: Lines = []
    for n in range(len(base) + 1):
        one, other = added_1.get(n, []), added_2.get(n, [])
        if one and other and one != other and not prose:
            raise Conflict
        merged += _both(one, other)
        if n < len(base):
            # Where one side rewrote a line and the other removed it, the edit wins.
            rewrites = {line for line in (changed_1.get(n), changed_2.get(n)) if line}
            if len(rewrites) > 1:
                raise Conflict
            merged += rewrites if n in changed_1 or n in changed_2 else [base[n]]
    return merged


def _edits(base: Lines, side: Lines) -> tuple[dict[int, Lines], dict[int, bytes | None]]:
    """The lines added before each line of `base`, and what became of those that changed."""
    added: dict[int, Lines] = {}
    changed: dict[int, bytes | None] = {}
    for start, end, new in _differences(base, side):
        paired = min(end - start, len(new))
        changed |= dict.fromkeys(range(start, end)) | dict(zip(range(start, end), new[:paired], strict=False))
        if new[paired:]:
            added[end] = new[paired:]
    return added, changed


def _differences(old: Lines, new: Lines) -> list[tuple[int, int, Lines]]:
    head = _shared_start(old, new)
    tail = _shared_start(old[head:][::-1], new[head:][::-1])
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    if min(len(old), len(new)) > _MOST_COMPARED:
        raise Conflict
    codes = SequenceMatcher(None, old, new).get_opcodes()
    return [(head + a, head + b, new[c:d]) for kind, a, b, c, d in codes if kind != "equal"]


def _both(one: Lines, other: Lines) -> Lines:
    """Two runs that were added at one place. Each stays in one piece."""
    for short, long in ((one, other), (other, one)):
        rest = iter(long)
        if all(line in rest for line in short):
            return long
    shared = _shared_start(one, other)
    return one + other[shared if b"".join(one[:shared]).strip() and b"```" not in b"".join(one[:shared]) else 0 :]


def _unite(one: Lines, other: Lines) -> Lines:
    """Two files with no common past. If they are mostly alike, what they share is kept once."""
    if 2 * len(set(one) & set(other) - {b"\n"}) < min(len(set(one)), len(set(other))):
        return _both(one, other)
    united, done = [], 0
    for _, end, new in _differences(one, other):
        united += one[done:end] + new
        done = end
    return united + one[done:]


def _shared_start(one: Lines, other: Lines) -> int:
    return next((n for n, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other)))
