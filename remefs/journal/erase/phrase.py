"""Find a phrase in lines of text, however it is spelt, spaced, wrapped or escaped."""

import bisect
import html
import itertools
import re
import unicodedata
from collections.abc import Iterator, Sequence
from urllib.parse import unquote

from remefs.errors import RemefsError
from remefs.patterns import regex

_ESCAPE = regex(r"(?<!\\)\\++(?:u([0-9a-fA-F]{4})|([nrt]))")
_UNSEEN = regex("[\\\\\0\u00ad\u200b-\u200d\u2060\ufeff]")
_UNSPACED = "[\u0e00-\u0eff\u3001-\u30ff\u3400-\u9fff\U00020000-\U000323af]"
_IDLE_SPACE = regex(f" (?:(?={_UNSPACED})|(?<={_UNSPACED} ))")
_QUOTE_MARKS = regex(r"^[ \t]*+>[ \t>]*+", re.MULTILINE)
_SHORTEST_BYTES = 3


def fold(text: str) -> str:
    """The same for every letter case, width and spacing. Beside a Chinese character a space means nothing."""
    if text.isascii() and "\\" not in text and "\0" not in text:
        return " ".join(text.lower().split())
    return _IDLE_SPACE.sub("", _spaced(text))


def forms_of(phrase: str) -> tuple[str, ...]:
    """The phrase folded, and the forms that it takes in a file's name."""
    folded = fold(phrase)
    if len(folded.encode(errors="replace")) < _SHORTEST_BYTES:
        raise RemefsError(f"{phrase!r} is too short to erase: it would match nearly everything; give more of it")
    words = re.findall(r"[^\W_]+", _spaced(phrase))
    forms = {folded, *(joint.join(words) for joint in "-_" if len(words) > 1)}
    return tuple(sorted(forms))


def lines_holding(wanted: Sequence[str], lines: Sequence[str]) -> set[int]:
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
        for form in wanted:
            for at in _places(form, text):
                first, last = (bisect.bisect(starts, place) - 1 for place in (at, at + len(form) - 1))
                found.update(n for n, _ in numbered[first : last + 1])
    return found


def readings(line: str) -> set[str]:
    """The folded texts in which a phrase is looked for."""
    return {fold(line), fold(_unescaped(line))}


def shortest_reading(line: str) -> int:
    """How many characters of a phrase the line stands for, at least."""
    return min(map(len, readings(line)))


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


def _places(form: str, text: str) -> Iterator[int]:
    at = -1
    while (at := text.find(form, at + 1)) >= 0:
        yield at
