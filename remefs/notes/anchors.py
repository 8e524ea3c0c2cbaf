"""Where the part of a link after `#` points."""

import re

from remefs.notes.note import Note
from remefs.patterns import regex

_LINES = regex(r"L(\d{1,9})(?:-L?(\d{1,9}))?")


def line_range(anchor: str) -> tuple[int, int] | None:
    return (int(match[1]), int(match[2] or match[1])) if (match := _LINES.fullmatch(anchor)) else None


def locate(note: Note, anchor: str) -> tuple[int, int] | None:
    """The first and last line of a line range, a `^block` or the text under a heading."""
    if lines := line_range(anchor):
        first, last = lines
        return (first, last) if 1 <= first <= min(last, note.passages[-1].end_line) else None
    if anchor.startswith(("page=", "slide=", "sheet=")):
        anchor = anchor.replace("=", " ", 1)
    if anchor.startswith("^"):
        return _block(note, anchor)
    wanted = [_plain(part) for part in anchor.split("#") if part]
    under = [passage for passage in note.passages if _within(wanted, passage.headings)]
    return (under[0].start_line, under[-1].end_line) if under else None


def _block(note: Note, anchor: str) -> tuple[int, int] | None:
    marker = re.compile(rf"(?:^|\s|\]\]){re.escape(anchor)}[ \t]*$", re.IGNORECASE | re.MULTILINE)
    for n, passage in enumerate(note.passages):
        if marker.search(passage.text):
            # An id on a line of its own names the list, quote or table above it.
            named = note.passages[n - 1] if n and passage.text.strip() == anchor else passage
            return named.start_line, named.end_line
    return None


def _within(wanted: list[str], headings: tuple[str, ...]) -> bool:
    remaining = map(_plain, headings)
    return all(part in remaining for part in wanted)


def _plain(heading: str) -> str:
    """`Green tea!` and the slug `green-tea` name the same heading."""
    return "".join(c for c in heading.casefold() if c.isalnum())
