"""Take the marks that only remefs reads off a note's list items while a person edits it, and put them back."""

from collections import defaultdict, deque

from remefs.notes.rewordings import rewordings
from remefs.patterns import regex

_ITEM = regex(r"[ \t]*(?:[-*+]|\d{1,9}[.)])\s")
_MARK = regex(r" ?%%owner=[^%\n]*%%| \^[cx][0-9a-f]{7,8}(?=[ \t]*$)")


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
    for now, was in rewordings([lines[n] for n in new], list(map(_bare, gone))).items():
        lines[new[now]] = lines[new[now]].rstrip() + "".join(_MARK.findall(gone[was]))
    return "\n".join(lines)


def _bare(line: str) -> str:
    return _MARK.sub("", line) if _ITEM.match(line) else line
