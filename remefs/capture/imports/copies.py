"""The copy of a chat that goes into the vault. It is unpacked in memory and masked before any of it is written."""

import io
import json
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import IO

from remefs.errors import Unreadable, cause
from remefs.index.reader import MAX_JSON_LINES
from remefs.notes.credentials.hiding import hide
from remefs.notes.encoding import decode
from remefs.transcripts.chats import parsed
from remefs.transcripts.reading import used_of
from remefs.transcripts.records import MAX_LINE, is_json_lines

Report = Callable[[str], None]
"""Is told of each part of a file that is not imported: where it is, and why."""
_IN_MEMORY = 16 << 20
_NAMED = 10
_STEP = 1024
"""Packed bytes. They give at most 32 MiB, so a small file cannot fill the memory before its size is checked."""


@dataclass(frozen=True, slots=True)
class ImportedFile:
    """A file that an import will put in the vault."""

    path: str
    """In the vault."""
    data: IO[bytes]
    untrimmed: Callable[[], IO[bytes]] | None = None
    """Gives the copy that imports made before they left out what is not used, by which the ledger may know it."""


def masked_chat(name: str, data: IO[bytes], report: Report, *, trim: bool = True) -> IO[bytes]:
    """What is used whole and has no secret keeps its bytes, but JSON Lines in UTF-16 or UTF-32 become UTF-8."""
    data.seek(0)
    start = data.read(8192)
    data.seek(0)
    if not is_json_lines(name, start):
        return io.BytesIO(_masked(data.read()))
    trim &= name.lower().endswith((".jsonl", ".ndjson"))  # Any other is known by its first two lines.
    is_wide = b"\0" in start[:4]
    return masked_lines(io.BytesIO(decode(data.read()).encode()) if is_wide else data, report, trim=trim)


def masked_lines(lines: Iterable[bytes], report: Report, *, trim: bool = True) -> IO[bytes]:
    """A line that cannot be read is copied all the same if it is text, and status names it."""
    copy = tempfile.SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115 - It is the caller's.
    bad: dict[str, list[int]] = {}
    for number, line in enumerate(lines, 1):
        try:
            fault = _fault(line)
            line = _trimmed(line) if trim and not fault else line
            # The rest of a line that is being written may be what shows its start to be a secret.
            copy.write(b"" if fault and not line.endswith(b"\n") else _masked(line))
        except Unreadable:
            fault = "not text"
            copy.write(b"\n")
        if fault:
            bad.setdefault(fault, []).append(number)
    for fault, numbers in bad.items():
        report(f"{counted(numbers, 'line')}: {fault}")
    copy.seek(0)
    return copy


def counted(names: list[int] | list[str], noun: str) -> str:
    """Such as `line 4`, or `12 lines (4, 9, …)`."""
    if len(names) == 1:
        return f"{noun} {names[0]}"
    return f"{len(names)} {noun}s ({', '.join(map(str, names[:_NAMED]))}{', …' if len(names) > _NAMED else ''})"


def _fault(line: bytes) -> str | None:
    if len(line) > MAX_LINE:
        return f"over {MAX_LINE >> 20} MiB"
    try:
        for text in decode(line).split("\n"):
            json.loads(text.strip() or "0")
    except (ValueError, RecursionError):
        return "not JSON" if line.endswith(b"\n") else "unfinished"
    return None


def _trimmed(line: bytes) -> bytes:
    """A line that is not used is left empty, so that the copy has the original's line numbers."""
    if not isinstance(record := parsed(decode(line)), dict):
        return line
    used, end = used_of(record), line[len(line.rstrip(b"\r\n")) :]
    if used == [record] or len(used) > 1:
        return line
    text = json.dumps(used[0], ensure_ascii=False, separators=(",", ":")) if used else ""
    return text.encode(errors="backslashreplace") + end


def _masked(data: bytes) -> bytes:
    text = decode(data)
    return data if (hidden := hide.json_text(text)) == text else hidden.encode(errors="backslashreplace")


def unpacked(packed: bytes, report: Report) -> io.BytesIO:
    """Of zstd; as much as there is if it was cut short. No secret reaches a temporary file. Raises `Unreadable`."""
    import zstandard

    plain, decompressor = io.BytesIO(), zstandard.ZstdDecompressor()
    frame = decompressor.decompressobj()
    for start in range(0, len(packed), _STEP):
        piece = packed[start : start + _STEP]
        while piece:
            if frame.eof:
                frame = decompressor.decompressobj()
            try:
                plain.write(frame.decompress(piece))
            except zstandard.ZstdError as error:
                raise Unreadable(cause(error)) from None
            if plain.tell() > MAX_JSON_LINES:
                raise Unreadable(f"it unpacks to over {MAX_JSON_LINES >> 20} MiB")
            piece = frame.unused_data if frame.eof else b""
    if not frame.eof:
        if not plain.tell():
            raise Unreadable("the zstd data is cut short")
        report("its end: the zstd data is cut short")
    plain.seek(0)
    return plain
