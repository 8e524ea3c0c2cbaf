"""Read a note from a line onward, so that one which grows costs only its new lines."""

from dataclasses import dataclass, replace

from remefs.notes.encoding import decode
from remefs.notes.header import read_header
from remefs.notes.note import Note, as_tags, is_markdown, parse_note, references, without_card_list
from remefs.notes.passages import Splitter
from remefs.notes.statements import INDEX_END, INDEX_START

_TOP_LINES = 4
"""Frontmatter may open on any of them."""


@dataclass(frozen=True)
class Stop:
    """A place between two lines, outside fenced code, with all that the lines below need to know of those above."""

    size: int
    """Bytes above."""
    lines: int
    splitter: Splitter
    top: Note
    """What the frontmatter gives, and the tags above."""
    markers: tuple[str, ...] = ()
    """Those of a day's list of cards that are above."""


def first_stop(path: str, data: bytes) -> Stop | None:
    """Below the frontmatter of a file in plain UTF-8. None if that is broken, since later lines may mend it."""
    lines = decode(data).split("\n")
    header = read_header(lines if is_markdown(path) else [])
    if header.problem or header.lines >= len(lines):
        return None
    if not header.lines and any(line.rstrip() == "---" for line in lines[:_TOP_LINES]):
        return None
    size = len(data) - len(data.split(b"\n", header.lines)[-1])
    return Stop(size, header.lines, Splitter(is_markdown(path)), parse_note(path, "\n".join(lines[: header.lines])))


def read_on(path: str, data: bytes, stop: Stop) -> tuple[Note, list[Stop]] | None:
    """The note with the stop's own passages and all below, and the stops where it may grow next.

    Those are above its last line, and at the end of a list of cards. None if what is below changes what is above.
    """
    lines = decode(b"\n" + data[stop.size :]).split("\n")[1:]
    shown = without_card_list([*stop.markers, *lines])[len(stop.markers) :]
    if (stop.markers == (INDEX_START,) and INDEX_END not in lines) or (stop.top.lasting and _may_claim(data, stop)):
        return None
    places = [len(lines) - 1]
    if INDEX_END in lines[:-1]:
        places.insert(0, lines.index(INDEX_END))
    splitter, links, stops, start = stop.splitter.copy(), list(stop.top.links), [], 0
    at = replace(stop, top=replace(stop.top, links=()))
    for end in (*places, len(lines)):
        ahead = splitter.copy()
        ahead.take(shown[start:end], at.lines)
        if ahead.in_code and end < len(lines):
            continue
        found, tags = references(path, lines[start:end], above=at.lines)
        links += found
        top = replace(at.top, tags=as_tags([*at.top.tags, *tags]))
        met = sorted({INDEX_START, INDEX_END}.intersection(lines[start:end]), key=lines.index)
        markers = tuple(dict.fromkeys([*at.markers, *met]))
        size = len(data) - len(data[at.size :].split(b"\n", end - start)[-1])
        splitter, start, at = ahead, end, Stop(size, at.lines + end - start, ahead, top, markers)
        # A list of cards that is not closed is text, until it is closed.
        if end < len(lines) and at.lines >= _TOP_LINES and (markers != (INDEX_START,) or INDEX_END in lines[end:]):
            stops.append(at)
    return replace(at.top, passages=splitter.finish() or at.top.passages, links=tuple(links)), stops


def _may_claim(data: bytes, stop: Stop) -> bool:
    """Claims have ids and comments, and stand in blocks of their own."""
    start = stop.size if stop.splitter.has_begun else 0
    return data.find(b"^", start) >= 0 or data.find(b"%%", start) >= 0
