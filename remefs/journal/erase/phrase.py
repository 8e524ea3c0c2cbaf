"""Find a phrase by its salted hash, so that replicas can erase it without being told what it is."""

import bisect
import hashlib
import html
import itertools
import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import unquote

from remefs.errors import RemefsError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_ESCAPE = re.compile(r"(?<!\\)\\++(?:u([0-9a-fA-F]{4})|([nrt]))")
_UNSEEN = re.compile("[\\\\\0\u00ad\u200b-\u200d\u2060\ufeff]")
_UNSPACED = "[\u0e00-\u0eff\u3001-\u30ff\u3400-\u9fff\U00020000-\U000323af]"
_IDLE_SPACE = re.compile(f" (?:(?={_UNSPACED})|(?<={_UNSPACED} ))")
_QUOTE_MARKS = re.compile(r"^[ \t]*+>[ \t>]*+", re.MULTILINE)
_SHORTEST_BYTES = 3
_AT_ONCE = 1 << 20


class Needle(NamedTuple):
    length: int
    total: int
    """Twelve bits of a sum over its characters, which rules out most places cheaply."""
    digest: str


def salted(salt: str, text: str) -> str:
    return hashlib.sha256(f"{salt}\0{text}".encode(errors="surrogatepass")).hexdigest()[:24]


def fold(text: str) -> str:
    """The same for every letter case, width and spacing. Beside a Chinese character a space means nothing."""
    if text.isascii() and "\\" not in text and "\0" not in text:
        return " ".join(text.lower().split())
    return _IDLE_SPACE.sub("", _spaced(text))


def needles(salt: str, phrase: str) -> tuple[Needle, ...]:
    """For the phrase, and for the form that it takes in a file's name."""
    folded = fold(phrase)
    if len(folded.encode(errors="replace")) < _SHORTEST_BYTES:
        raise RemefsError(f"{phrase!r} is too short to erase: it would match nearly everything; give more of it")
    words = re.findall(r"[^\W_]+", _spaced(phrase))
    forms = {folded, *(joint.join(words) for joint in "-_" if len(words) > 1)}
    return tuple(Needle(len(form), int(_totals(form, len(form))[0]), salted(salt, form)) for form in sorted(forms))


def lines_holding(salt: str, wanted: Sequence[Needle], lines: Sequence[str]) -> set[int]:
    """Their indexes. A phrase that is wrapped is in each of its lines."""
    found: set[int] = set()
    if not wanted:
        return found
    plain = list(map(_unescaped, lines))
    for reading in [lines] if plain == lines else [lines, plain]:
        numbered = [(n, folded) for n, line in enumerate(reading) if (folded := fold(line))]
        pairs = itertools.pairwise([*(line for _, line in numbered), ""])
        pieces = [line if _IDLE_SPACE.match(f"{line[-1]} {after[:1]}", 1) else f"{line} " for line, after in pairs]
        starts, text = [0, *itertools.accumulate(map(len, pieces))], "".join(pieces)
        for needle in wanted:
            for at in _places(salt, needle, text):
                first, last = (bisect.bisect(starts, place) - 1 for place in (at, at + needle.length - 1))
                found.update(n for n, _ in numbered[first : last + 1])
    return found


def shortest_reading(line: str) -> int:
    """How many characters of a phrase the line stands for, at least."""
    return min(len(fold(line)), len(fold(_unescaped(line))))


def _spaced(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", _UNSEEN.sub("", text)).casefold().split())


def _unescaped(line: str) -> str:
    """Without the escapes of JSON, HTML and URLs, and the marks before a quoted line."""
    if "\\" in line:
        line = _ESCAPE.sub(lambda match: chr(int(match[1], 16)) if match[1] else "\n", line)
        line = line.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if "%" in line or "&" in line:
        line = unquote(html.unescape(line))
    return _QUOTE_MARKS.sub("", line) if ">" in line else line


def _places(salt: str, needle: Needle, text: str) -> Iterator[int]:
    for start in range(0, len(text) - needle.length + 1, _AT_ONCE):
        totals = _totals(text[start : start + _AT_ONCE + needle.length - 1], needle.length)
        for at in (start + (totals == needle.total).nonzero()[0]).tolist():
            if salted(salt, text[at : at + needle.length]) == needle.digest:
                yield at


def _totals(text: str, length: int) -> "NDArray[np.uint32]":
    import numpy as np  # Slow to import, and most processes never erase.

    mixed = np.frombuffer(f"\0{text}".encode("utf-32-le", "surrogatepass"), np.uint32) * np.uint32(0x9E3779B1)
    sums = np.cumsum((mixed ^ (mixed >> 15)) * np.uint32(0x85EBCA6B), dtype=np.uint32)
    return (sums[length:] - sums[:-length]) >> np.uint32(20)
