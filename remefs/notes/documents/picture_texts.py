"""The file that keeps what was read in one source's pictures, and how that joins a PDF's own text."""

import hashlib
import re

from remefs.notes.documents import SCANS
from remefs.patterns import regex

_KEY = regex(r"^## ([0-9a-f]{64})\n", re.MULTILINE)
_SCANS = regex(rf"^{SCANS}([0-9, ]+) -->\s*\Z", re.MULTILINE)
_PAGE = regex(r"^# Page (\d+)\n", re.MULTILINE)


def key_of(picture: bytes) -> str:
    return hashlib.sha256(picture).hexdigest()


def parse_texts(saved: bytes) -> dict[str, str]:
    """By the picture's key. No line of a text passes for a key, since a paragraph never starts with `#`."""
    return _sections(_KEY, saved.decode(errors="replace"))


def format_texts(texts: dict[str, str]) -> str:
    return "".join(f"## {key}\n{text}\n" for key, text in texts.items())


def split_scans(text: str) -> tuple[str, list[int]]:
    """A PDF's own text, and the numbers of its scanned pages."""
    found = _SCANS.search(text) if SCANS in text else None
    return (text[: found.start()], list(map(int, re.findall(r"\d+", found[1])))) if found else (text, [])


def with_scans(text: str, scanned: str) -> str:
    """A scanned page keeps the text of its own that its picture does not show, such as a comment."""
    pages = _sections(_PAGE, text)
    for number, seen in _sections(_PAGE, scanned).items():
        pages[number] = "\n\n".join([seen, *(own for own in pages.get(number, "").split("\n\n") if own not in seen)])
    start = _PAGE.split(text, 1)[0]
    return start + "".join(f"# Page {number}\n\n{pages[number]}\n\n" for number in sorted(pages, key=int))


def _sections(heading: re.Pattern[str], text: str) -> dict[str, str]:
    parts = heading.split(text)
    return dict(zip(parts[1::2], map(str.strip, parts[2::2]), strict=True))
