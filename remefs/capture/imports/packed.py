"""Unpack zstd in memory, so that no secret reaches a temporary file."""

import io

from remefs.capture.imports.copies import Report
from remefs.errors import Unreadable, cause
from remefs.index.reader import MAX_JSON_LINES

_STEP = 1024
"""Packed bytes. They give at most 32 MiB, so a small file cannot fill the memory before its size is checked."""


def unpacked(packed: bytes, report: Report) -> io.BytesIO:
    """As much as there is of a file that was cut short. Raises `Unreadable`."""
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
