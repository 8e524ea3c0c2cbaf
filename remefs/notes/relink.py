"""Change the targets of a note's links, and no other byte of it."""

from collections.abc import Callable
from urllib.parse import quote

from remefs.notes.encoding import decode
from remefs.notes.header import read_header
from remefs.notes.links import Link, find_links
from remefs.notes.passages import linking_lines
from remefs.notes.rewrite import rewrite
from remefs.patterns import regex

_ESCAPED_LETTER = regex("%[89a-fA-F][0-9a-fA-F]")


def relink(data: bytes, retarget: Callable[[Link], str | None]) -> bytes:
    """`retarget` gives a link's new target, or None to leave it. Raises `Unreadable` if that cannot be written."""
    lines = decode(data).split("\n")
    for number, line, prose in linking_lines(lines, read_header(lines).lines):
        pieces, end_of_last = [], 0
        for link in sorted(find_links(line, number) if prose else (), key=lambda link: link.span):
            if link.span[0] >= end_of_last and (target := retarget(link)) is not None:
                pieces += [line[end_of_last : link.span[0]], _escaped(target, line, link) if link.markdown else target]
                end_of_last = link.span[1]
        lines[number - 1] = "".join(pieces) + line[end_of_last:]
    return rewrite(data, "\n".join(lines), utf8_if_needed=False)


def _escaped(target: str, line: str, link: Link) -> str:
    """Percent-encoded no more than it must be, or than the old target was."""
    start, end = link.span
    special = "%#<>:" if line[start - 1] == "<" else "%#<>: ()\t"
    letters_too = _ESCAPED_LETTER.search(line[start:end])
    return "".join(
        quote(c, errors="surrogateescape") if c in special or c in "\r\n" or (letters_too and not c.isascii()) else c
        for c in target
    )
