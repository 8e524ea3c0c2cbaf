"""Take the marks that only remefs reads off a note's list items while a person edits it, and put them back."""

import re
from collections import defaultdict, deque

_ITEM = re.compile(r"[ \t]*(?:[-*+]|\d{1,9}[.)])\s")
_MARK = re.compile(r" ?%%owner=[^%\n]*%%| \^[cx][0-9a-f]{7,8}(?=[ \t]*$)")
_NEAREST, _COMPARED, _ALIKE = 50, 400, 0.4


def without_marks(text: str) -> str:
    return "\n".join(map(_bare, text.split("\n")))


def with_marks(edited: str, marked: str) -> str:
    """`edited` is an edit of `without_marks(marked)`. A line keeps its marks if it is moved or reworded.

    No marks are given out twice, so a line that was copied is a new one.
    """
    lines, left = edited.split("\n"), defaultdict[str, deque[str]](deque)
    for line in marked.split("\n"):
        left[_bare(line)].append(line)
    new = []
    for n, line in enumerate(lines):
        if left.get(line):
            lines[n] = left[line].popleft()
        elif _ITEM.match(line) and not _MARK.search(line):
            new.append(n)
    gone = [line for bare, rest in left.items() for line in rest if line != bare]
    for now, was in _rewordings([lines[n] for n in new], list(map(_bare, gone))).items():
        lines[new[now]] = lines[new[now]].rstrip() + "".join(_MARK.findall(gone[was]))
    return "\n".join(lines)


def _bare(line: str) -> str:
    return _MARK.sub("", line) if _ITEM.match(line) else line


def _rewordings(new: list[str], old: list[str]) -> dict[int, int]:
    """For a new line, the old one that it is most like. Each old one is used once."""
    before, pairs = list(map(_trigrams, old)), []
    for n, grams in enumerate(map(_trigrams, new)):
        middle = n * len(old) // len(new)
        for m in range(max(0, middle - _NEAREST), min(len(old), middle + _NEAREST)):
            if (likeness := 2 * len(grams & before[m]) / (len(grams) + len(before[m]))) >= _ALIKE:
                pairs.append((-likeness, n, m))
    found, used = dict[int, int](), set[int]()
    for _, n, m in sorted(pairs):
        if n not in found and m not in used:
            found[n] = m
            used.add(m)
    return found


def _trigrams(line: str) -> set[str]:
    return {line[n : n + 3] for n in range(min(len(line), _COMPARED))}
