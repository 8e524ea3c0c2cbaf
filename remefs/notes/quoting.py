"""Users' text, made safe to show: it cannot drive a terminal, or pass for the lines that remefs puts around it."""

import re
import unicodedata

from remefs.patterns import regex

_ACTING = regex(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]|\r(?!\n)")
_UNSEEN = ("Zs", "Cc", "Cf", "Mn", "Me")
_BLANK_LETTERS = "\u115f\u1160\u3164\uffa0"
_SIGNS = ("Sm", "Sk", "So", "Lm", "Pe", "Pf", "Po", "Co", "Cn")
_SIGN_LETTERS = regex("[\u1400-\u167f\u2d30-\u2d7f]")
"""Canadian syllabics and Tifinagh have letters that are drawn as `>` and `#`."""
_PLAINLY_OTHER = regex("[•·…¿¡\u2500-\u257f\U0001f300-\U0001faff]")
_TWINS = str.maketrans("асԁеһіӏморѕтухοαινϲı", "acdehilmopstyxoaivci")
_OURS = regex(r"[#>](?![A-Za-z0-9!])|>|(?:-+|=+)\s*$|L\d+: |Nothing found\.|Bad search:")
_NOTICE = regex(r"(?:maybe)?outdated|thesamewords|thisreplymay|thematchesare|readnext|searchedbykeywords|notreranked")
_PLACE = regex(r"[^\w\s]l\d")


def inert(text: str) -> str:
    """Control and direction characters are spelt out as JSON spells them, so JSON stays the same data."""
    return text if text.isprintable() else _ACTING.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def inline(text: str) -> str:
    """To stand within one of remefs's own lines."""
    return inert(" ".join(text.splitlines()))


def quoted(text: str) -> str:
    """To stand between remefs's own lines, which start with `#` or `>`. A line that starts alike gets a backslash."""
    if text.isprintable():
        return _escaped(text) if _starts_like_ours(text) else text
    lines = map(inert, text.splitlines())
    return "\n".join([_escaped(line) if _starts_like_ours(line) else line for line in lines])


def quoted_file(text: str) -> str:
    """Line for line, and with its own headings and quotations. Only imitations of a hit or a notice are marked."""
    lines = inert(text).split("\n")
    return "\n".join(_escaped(line) if _starts_like_ours(line) and _imitates(line) else line for line in lines)


def letters_of(text: str) -> str:
    """The Latin letters that it reads as, whatever lies between them."""
    return re.sub("[^a-z]", "", _plain(text))


def _starts_like_ours(line: str) -> bool:
    if not line or "!" <= line[0] <= "~":
        return bool(_OURS.match(line))
    start = next((n for n, character in enumerate(line) if not _is_unseen(character)), None)
    if start is None:
        return False
    if (first := line[start]).isascii():
        return bool(_OURS.match(line, start))
    # No list of look-alikes is complete, so every sign counts as one unless it is known not to be.
    is_sign = unicodedata.category(first) in _SIGNS or bool(_SIGN_LETTERS.match(first))
    return (is_sign and not _PLAINLY_OTHER.match(first)) or line.startswith("井井", start)


def _imitates(line: str) -> bool:
    return bool(_NOTICE.match(letters_of(line[:400])) or _PLACE.search(_plain(line).partition("[")[0]))


def _plain(text: str) -> str:
    seen = (c for c in unicodedata.normalize("NFKD", text).lower() if c == " " or not _is_unseen(c))
    return "".join(seen).translate(_TWINS)


def _is_unseen(character: str) -> bool:
    return unicodedata.category(character) in _UNSEEN or character in _BLANK_LETTERS


def _escaped(line: str) -> str:
    indent = len(line) - len(line.lstrip(" \t"))
    return f"{line[:indent]}\\{line[indent:]}"
