"""Words that a text holds, but that its terms do not show: the parts of `camelCase`, a number without its spaces."""

import re
import unicodedata
from collections.abc import Iterator

from remefs.notes import scanning
from remefs.notes.terms import STOP_WORDS, code, stem, terms
from remefs.patterns import regex

HIDDEN = "~"
"""Such a term starts with this in the index, so that it counts for less than the word itself."""
GROUPED_NUMBER = regex(r"(?<![\d.:])\d{1,8}(?:(?:[ ,.'’\u00a0\u2009\u202f‑–/-]|\) ?| ?\(| - )\d{1,8}){1,9}(?![\d:])")
_DATE = regex(
    r"(?:19|20)\d\d[-/.]\d\d?[-/.]\d\d?\b|\d\d?[-/.]\d\d?[-/.](?:19|20)\d\d\b|\d{4}[-–/]\d{4}$(?<=[12][09]\d\d)"
)
_THOUSANDS = regex(r"\d{1,3}(?:\D\d{3})+")
_AMOUNT = regex(r"(?<![\d.,])(\d{1,3}(?:[ ,.'’\u00a0\u202f]\d{3}){1,5}|\d{1,18}(?=,))[.,](\d\d?)(?![.,]?\d)")
_LEAST_DIGITS = 7
_MARKS = "\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\u0610-\u061a\u0640\u064b-\u0652\u0670\u093c"
"""Hebrew and Arabic vowel marks, Arabic's stretching stroke, and Hindi's nukta."""
_MARK = regex(f"[{_MARKS}]")
_OTHER_DIGIT = regex(r"(?![0-9０-９])\d")
_NOT_PLAIN = regex(f"[{_MARKS}]|{_OTHER_DIGIT.pattern}")
_HUMP = regex("[A-Z](?:(?<=[a-z0-9].)|(?<=[A-Z]{3})[a-z]{2})")
_NAME = regex("[A-Za-z0-9]+")
_PART = regex("[A-Z]?[a-z]+(?:[0-9]+[a-z]+)?|[A-Z]+(?![a-z])|[0-9]+")
_GLUED_VERSION = regex(r"(?<=[A-Za-uw-z@_/-])v?(\d+(?:\.\d+)+)|(?<![\d.])(\d+(?:\.\d+)+)(?=[A-Za-z-]|\.[a-z])")
_TWO_NUMBERS = regex(r"\d\D{1,3}\d")
_LONGEST_NAME, _MOST_PARTS = 64, 8


def plain(text: str) -> str:
    """Without vowel marks, and with the digits 0 to 9."""
    if text.isascii() or not _NOT_PLAIN.search(text):
        return text
    return _OTHER_DIGIT.sub(lambda digit: str(unicodedata.decimal(digit[0])), _MARK.sub("", text))


def name_parts(name: str) -> list[str]:
    """The terms in `getHTTPResponse` or `utf8`. None for a plain word, or for a random string."""
    parts = _PART.findall(name) if len(name) <= _LONGEST_NAME and _NAME.fullmatch(name) else []
    if not 1 < len(parts) <= _MOST_PARTS or (len(parts) > 3 and sum(len(part) > 3 for part in parts) < len(parts) // 2):
        return []
    return [stem(part.lower()) for part in parts if part.lower() not in STOP_WORDS]


def digits_of(grouped: str) -> str:
    """Empty for a date, or for a few small numbers that only stand side by side."""
    digits = "".join(str(int(digit)) for digit in grouped.replace("(0)", "") if digit.isdecimal())
    is_one = _THOUSANDS.fullmatch(grouped) or (len(digits) >= _LEAST_DIGITS and not _DATE.match(grouped))
    return digits if is_one else ""


def amounts(text: str) -> list[tuple[str, str]]:
    """Such as `1,234.50` and `1234,50`, each with its plain form, `1234.50`."""
    return [(match[0], re.sub(r"\D", "", match[1]) + f".{match[2]}") for match in _AMOUNT.finditer(text)]


def hidden_terms(text: str) -> tuple[str, bytes]:
    """In the form that `analyse` gives."""
    if not scanning.may_hide_terms(text):
        return "", b""
    found = [HIDDEN + term for term in dict.fromkeys(_hidden(text))]
    return " ".join(found), b"".join([code(term).to_bytes(4, "little") for term in found])


def _hidden(text: str) -> Iterator[str]:
    if (bare := plain(text)) != text:
        shown = set(terms(text))
        yield from (term for term in terms(bare) if term not in shown)
    if _HUMP.search(text):
        for name in filter(_HUMP.search, _NAME.findall(text)):
            yield from name_parts(name)
    if _TWO_NUMBERS.search(text):
        yield from filter(None, map(digits_of, GROUPED_NUMBER.findall(bare)))
        yield from (amount for _, amount in amounts(bare))
        yield from (before or after for before, after in _GLUED_VERSION.findall(bare))
