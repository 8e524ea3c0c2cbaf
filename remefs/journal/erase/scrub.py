"""What an erasure leaves of one file's bytes."""

import contextlib
import functools
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from typing import NamedTuple

from remefs.errors import Unreadable
from remefs.journal.erase.documents import PARTS, converted, parts_holding
from remefs.journal.erase.erasure import Erasure
from remefs.journal.erase.keys import ledger_line_left, receipt_left
from remefs.journal.erase.lines import LineScrubber, in_strings
from remefs.journal.erase.numbering import Numbering, lines_left, numbering
from remefs.journal.erase.spans import Spans, between, without
from remefs.journal.erase.text import WHOLE, lines_of, spans_of
from remefs.layout import DAILY, DREAMS, EXPERIENCE, LEDGER, MARKER, RECEIPTS, STATE, is_under
from remefs.notes.documents.convert import IMAGE, MAX_DOCUMENT, document_kind
from remefs.notes.documents.picture_texts import key_of
from remefs.notes.encoding import LEGACY_CODECS, decode
from remefs.patterns import regex

_QUOTING = regex(rf"{re.escape(DREAMS)}/(review|interests)/.*|{DAILY}/[^/]+/interests\.yaml")
"""Proposals and a day's interests: they repeat claims, and lines cannot be cut from them."""
_SETTINGS = f"{STATE}/config.toml"
_BESIDE_THE_ID = regex(r'"format": \d+|"id":|"kind": "\w+"')


class Scrubbed(NamedTuple):
    data: bytes | None
    """None if the file goes whole."""
    old: tuple[str, ...] = ()
    new: tuple[str | None, ...] = ()
    """What became of each line, if any changed."""
    spans: Spans = ()
    numbers: Numbering = ()
    """Of a document, whose lines are those of its converted text."""


def scrub(erasure: Erasure, path: str, data: bytes, lines: LineScrubber | None = None) -> Scrubbed:
    """`lines` may be shared by the versions of one path."""
    erasure, path = erasure.split(path)
    if erasure.takes(path):
        return Scrubbed(None)
    if path == _SETTINGS or (
        path == MARKER and not erasure.holds(_BESIDE_THE_ID.sub("", data.decode(errors="replace")))
    ):
        return Scrubbed(data)
    if path == f"{DREAMS}/report.md" and erasure.has_marks:  # It quotes statements, and does not always cite them.
        return Scrubbed(None)
    if erasure.phrases and (kind := document_kind(path)):
        if kind in PARTS and (spans := parts_holding(erasure, kind, data)):
            return _without_parts(erasure, kind, data, spans)
        if _document_holds(erasure, kind, data):
            return Scrubbed(None)
    try:
        old = decode(data).split("\n")
    except Unreadable:
        return Scrubbed(None if erasure.phrases and any(map(erasure.holds, _readings(data))) else data)
    lines = lines or LineScrubber(erasure, path)
    new: list[str | None]
    if _QUOTING.fullmatch(path):
        if _quotes_erased(erasure, lines, old):
            return Scrubbed(None)
        new = [lines.following(line) for line in old]
    elif is_under(path, RECEIPTS):  # They stay, or their sources would be captured again.
        new = [receipt_left(erasure, line) for line in old]
    elif path == LEDGER:
        new = [ledger_line_left(erasure, line) for line in old]
    elif is_under(path, EXPERIENCE):
        new = _events_left(erasure, old)
    else:
        new = lines.scrub(old)
        for n in _in_other_encodings(erasure, data, old):
            new[n] = None if new[n] == old[n] else new[n]
    if new == old:
        return Scrubbed(data)
    if len(raw := lines_of(data)) != len(old):
        return Scrubbed(None)
    losses = {
        n: WHOLE if line is None else between(raw[n].body, line.encode(raw[n].codec, "replace"))
        for n, line in enumerate(new)
        if line != old[n]
    }
    spans = spans_of(path, raw, losses)
    return Scrubbed(without(data, spans), tuple(old), tuple(new), spans)


def surviving_events(erasure: Erasure, events: list[str]) -> list[str]:
    """Of the lines of a log of experience."""
    return [line for line in _events_left(erasure, events) if line is not None]


def _events_left(erasure: Erasure, events: list[str]) -> list[str | None]:
    """A search that found an erased file, or one that loses a line, goes too: its question tells of it."""
    lines, holding = LineScrubber(erasure, f"{EXPERIENCE}/log.jsonl"), erasure.lines_holding(events)

    @functools.cache
    def blank(text: str) -> str:
        return "" if erasure.takes(text) or erasure.has("cut", text) or lines.cites_erased(text) else text

    return [None if n in holding or in_strings(line, blank) != line else line for n, line in enumerate(events)]


def _quotes_erased(erasure: Erasure, lines: LineScrubber, old: list[str]) -> bool:
    def blank(text: str) -> str:
        return "" if erasure.takes(text) or lines.cites_erased(text) else text

    # A topic of interest names the notes that it was taken from, and not their claims.
    listed = [line.strip().removeprefix("- ").strip("'\"") for line in old if line.lstrip().startswith("- ")]
    if any(erasure.takes(note) or erasure.has("cut", note) for note in listed):
        return True
    return bool(erasure.lines_holding(old)) or any(
        lines.cites_erased(line) or in_strings(line, blank) != line for line in old
    )


def _in_other_encodings(erasure: Erasure, data: bytes, lines: list[str]) -> set[int]:
    """The guess at a file's encoding can be wrong, and `echo >>` adds UTF-8 to any, so every likely one is tried."""
    with contextlib.suppress(UnicodeDecodeError):
        data.decode()
        return set()
    if len(raw := [line.body for line in lines_of(data)]) != len(lines):
        return set()
    readings = ([line.decode(encoding, "replace") for line in raw] for encoding in ("utf-8", *LEGACY_CODECS))
    return {n for reading in readings for n in erasure.lines_holding(reading)}


def _document_holds(erasure: Erasure, kind: str, data: bytes) -> bool:
    if (is_seen := erasure.has("picture", key_of(data))) or kind == IMAGE:
        return is_seen
    return erasure.holds(converted(kind, data))


def _without_parts(erasure: Erasure, kind: str, data: bytes, spans: Spans) -> Scrubbed:
    """It goes whole if nothing is left, or if the phrase is still there."""
    left = without(data, spans)
    before, after = converted(kind, data), converted(kind, left)
    if not left.strip() or any(map(erasure.holds, (after, *_readings(left)))):
        return Scrubbed(None)
    old = before.split("\n")
    numbers = numbering(old, after.split("\n"))
    return Scrubbed(left, tuple(old), lines_left(old, numbers), spans, numbers)


def _readings(data: bytes) -> Iterator[str]:
    for part in _unpacked(data):
        yield part.decode(errors="replace")
        yield part.decode("gb18030", "replace")
        for start in (0, 1):  # One of the two also reads Latin letters in the other byte order.
            yield part[start:].decode("utf-16-le", "replace")


def _unpacked(data: bytes) -> Iterator[bytes]:
    yield data
    with contextlib.suppress(zipfile.BadZipFile, zlib.error, RuntimeError, OSError, EOFError, ValueError):
        if data.startswith(b"\x1f\x8b"):
            yield zlib.decompressobj(31).decompress(data, MAX_DOCUMENT)
        elif data.startswith(b"PK"):
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                for member in archive.infolist():
                    with archive.open(member) as file:
                        yield file.read(MAX_DOCUMENT)
