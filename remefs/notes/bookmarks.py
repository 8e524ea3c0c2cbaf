"""A place in a growing file, from which reading can go on."""

import hashlib
from typing import IO

_WINDOW = 4096


def fingerprint(file: IO[bytes], offset: int) -> str:
    """Of the file's first bytes and those just before `offset`. An edit above that changes any length shows in it."""
    place = file.tell()
    file.seek(0)
    head = file.read(min(_WINDOW, offset))
    file.seek(max(0, offset - _WINDOW))
    tail = file.read(min(_WINDOW, offset))
    file.seek(place)
    return hashlib.sha256(head + tail).hexdigest()[:16]
