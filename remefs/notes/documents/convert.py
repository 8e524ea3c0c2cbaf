"""Run a reader in a process of its own, so that no document can stall or crash the vault."""

import os
import subprocess
import sys
from typing import IO

from remefs.errors import Unreadable
from remefs.patterns import regex

MAX_DOCUMENT = 200 << 20
SECONDS, MEMORY = 60, 2 << 30
REFUSED = 3
"""The status with which a reader ends when it has a reason to give."""
CONVERTED = (
    "pdf docx docm dotx dotm pptx pptm ppsx potx xlsx xlsm xltx odt ods odp xls "
    "html rtf epub ipynb srt vtt ass eml mbox msg"
).split()
"""The keys of `readers.READERS`, which only a reader's own process imports."""
_KINDS = {kind: kind for kind in CONVERTED} | {"htm": "html", "ssa": "ass"}
IMAGE = "image"
"""A kind that `convert` does not take: `pictures` reads it."""
_KINDS |= dict.fromkeys(("png", "jpg", "jpeg", "jfif", "webp", "gif", "bmp", "tif", "tiff"), IMAGE)
_PAGED = (IMAGE, "pdf", "pptx", "pptm", "ppsx", "potx", "odp", "xlsx", "xlsm", "xltx", "xls", "ods")
_PLACE = regex(r"(Page|Slide|Sheet) (.+)")


def document_kind(path: str) -> str | None:
    return _KINDS.get(os.path.splitext(path)[1][1:].lower())


def place_in(path: str, headings: tuple[str, ...]) -> dict[str, int | str]:
    """The page, slide or sheet that a passage of a document is on, if it has those."""
    match = _PLACE.fullmatch(headings[0]) if headings and document_kind(path) in _PAGED else None
    if not match:
        return {}
    return {match[1].lower(): int(match[2]) if match[1] != "Sheet" and match[2].isdigit() else match[2]}


def reader_environment() -> dict[str, str]:
    """No key goes along. Numerical libraries that a reader imports reserve memory for each thread."""
    environment = {name: os.environ[name] for name in ("PYTHONPATH", "LD_LIBRARY_PATH") if name in os.environ}
    return environment | {"OPENBLAS_NUM_THREADS": "1", "PYTHONUTF8": "1"}


def convert(kind: str, file: IO[bytes]) -> str:
    """The document as Markdown. Raises `Unreadable` with the cause."""
    os.lseek(file.fileno(), 0, os.SEEK_SET)
    command = [sys.executable, "-m", "remefs.notes.documents.readers", kind, str(MEMORY)]
    environment = reader_environment()
    try:
        done = subprocess.run(command, stdin=file, capture_output=True, timeout=SECONDS, env=environment, cwd="/")
    except subprocess.TimeoutExpired:
        raise Unreadable(f"reading it takes over {SECONDS} s") from None
    if done.returncode:
        reason = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise Unreadable(reason if done.returncode == REFUSED else "its reader crashed, or ran out of memory")
    return done.stdout.decode()
