"""A file's lines with the places of their bytes, so that a cut in one copy of a line can be made in another. Pure."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from remefs.errors import Unreadable
from remefs.journal.erase.spans import ByteSpan, Spans
from remefs.layout import EVIDENCE, LIGHT, split_base
from remefs.notes.claims import holds_claims
from remefs.notes.documents.convert import document_kind
from remefs.notes.encoding import codec_of
from remefs.patterns import regex

LineLoss = Spans
"""What one line loses, counted from its start."""
WHOLE: LineLoss = ()
_LETTER = regex(r"[^\W_]")


class RawLine(NamedTuple):
    start: int
    body: bytes
    """Without a byte order mark or a line end."""
    end: int
    """Where the next line starts."""
    codec: str

    @property
    def text(self) -> str:
        return self.body.decode(self.codec, "replace")


def lines_of(data: bytes) -> list[RawLine]:
    """As many as `decode(data).split("\\n")` has. Raises `Unreadable`."""
    codec = codec_of(data)
    ending, before = ("\n" if "\n" in data.decode(codec, "replace") else "\r").encode(codec), "\r".encode(codec)
    mark = "\ufeff".encode(codec if codec.startswith("utf") else "utf-8")
    lines, start, at = [], len(mark) if data.startswith(mark) else 0, -1
    while (at := data.find(ending, at + 1)) >= 0:
        if not at % len(ending):  # In UTF-16 the same bytes can lie across two characters.
            lines.append(RawLine(start, data[start:at].removesuffix(before), at + len(ending), codec))
            start = at + len(ending)
    return [*lines, RawLine(start, data[start:], len(data), codec)]


def readable_lines(path: str, data: bytes) -> list[RawLine] | None:
    """None for a document or a binary file, from which lines cannot be cut."""
    try:
        return None if document_kind(path) and not path.lower().endswith((".html", ".htm")) else lines_of(data)
    except Unreadable:
        return None


def is_distinctive(text: str) -> bool:
    """A blank line, a rule or a fence says nothing, and is in many files."""
    return _LETTER.search(text) is not None


def is_cited_by_line(path: str) -> bool:
    """There a line is emptied and not removed, so that links to later lines stay right."""
    path = split_base(path)[1]
    return path.partition("/")[0] in EVIDENCE or (LIGHT.is_daily(path) and not holds_claims(path))


def spans_of(path: str, lines: list[RawLine], losses: Mapping[int, LineLoss]) -> Spans:
    emptied, spans = is_cited_by_line(path), list[ByteSpan]()
    for n, loss in sorted(losses.items()):
        line = lines[n]
        if loss:
            spans += [span.shifted(line.start) for span in loss if span.end <= len(line.body)]
        elif (end := line.start + len(line.body) if emptied else line.end) > line.start:
            spans.append(ByteSpan(line.start, end))
    return tuple(spans)


def losses_of(lines: list[RawLine], spans: Iterable[ByteSpan] | None) -> dict[int, LineLoss]:
    """The reverse of `spans_of`. With no spans, the file goes whole."""
    if spans is None:
        return dict.fromkeys(range(len(lines) - (not lines[-1].body)), WHOLE)
    parts: dict[int, list[ByteSpan]] = {}
    for n, span in _by_line(lines, spans):
        parts.setdefault(n, []).append(span)
    return {n: WHOLE if found[0] == ByteSpan(0, len(lines[n].body)) else tuple(found) for n, found in parts.items()}


def _by_line(lines: list[RawLine], spans: Iterable[ByteSpan]) -> Iterator[tuple[int, ByteSpan]]:
    n = 0
    for span in spans:
        while n < len(lines) - 1 and lines[n].end <= span.start:
            n += 1
        for m in range(n, len(lines)):
            line = lines[m]
            if line.start >= span.end:
                break
            start, end = max(span.start - line.start, 0), min(span.end - line.start, len(line.body))
            if start < end or not line.body:
                yield m, ByteSpan(start, end, span.text if m == n else b"")
