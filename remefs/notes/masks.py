"""Hide phone numbers, e-mail addresses, keys and patterns of the user's in text."""

import copy
import re
from collections.abc import Callable, Iterable
from typing import Any

from remefs.notes.credentials.hiding import hide
from remefs.notes.credentials.shapes import WORD_START

# Digits with nothing to mark them as a phone's are left alone where a word says that they are something else.
_NOT_AN_ID = "".join(
    rf"(?<!{word}{gap})"
    for word in ("order", "invoice", "ticket", "order number", "order no.", "订单", "单号")
    for gap in ("", "[ :：是]", ": ")
)
PATTERNS = {
    "key": None,  # `credentials` finds these.
    "email": r"(?<![\w.%+-])[\w.%+-]++@[A-Za-z0-9-]{1,63}(?:\.[A-Za-z0-9-]{1,63}){0,7}\.[A-Za-z]{2,63}",
    "phone": (
        rf"(?=[\d(+]){WORD_START}(?:\+\d{{1,3}}[ .-]?(?:\(\d{{1,4}}\)[ .-]?)?\d(?:[ .-]?\d){{6,11}}"
        rf"|(?<!#)(?<![0-9A-Z]-)(?<!\d\.)(?i:{_NOT_AN_ID})"
        r"(?:(?:1[ .-])?(?:\(\d{3}\) ?|\d{3}[ .-])\d{3}[ .-]\d{4}|(?:86[ -]?)?1[3-9]\d[ -]?\d{4}[ -]?\d{4}"
        r"|0\d{2,4}[ -]\d{3,4}[ -]?\d{3,4}|(?<![/.-])(?:[2-9]\d{2}[2-9]\d{6}|(?!\d\d0-\d\d00)[2-9]\d\d-\d{4})))"
        r"(?![0-9A-Za-z]|-\d)"
    ),
}


class Mask:
    """Hides the chosen kinds of value in a text."""

    def __init__(self, kinds: Iterable[str] = (), patterns: Iterable[str] = ()) -> None:
        """`kinds` are keys of `PATTERNS`; `patterns` are regular expressions."""
        self._hides_keys = "key" in kinds
        # ASCII, because Chinese leaves no space before a value.
        self._rules = [(re.compile(p, re.ASCII), f"[{kind}]") for kind, p in PATTERNS.items() if p and kind in kinds]
        self._rules += [(re.compile(pattern, re.MULTILINE), "[masked]") for pattern in patterns]

    def __bool__(self) -> bool:
        return self._hides_keys or bool(self._rules)

    def with_keys(self) -> "Mask":
        """For what remefs volunteers, which has no secrets in it whatever the preset."""
        mask = copy.copy(self)
        mask._hides_keys = True
        return mask

    def __call__(self, text: str) -> str:
        if self._hides_keys:
            text = hide.text(text)
        for pattern, stand_in in self._rules:
            text = pattern.sub(lambda match, word=stand_in: _hide(match, word), text)  # type: ignore[misc]
        return text

    def in_diff(self, text: str) -> str:
        """The `+` or `-` before a line is no part of it, and would make a date a phone number."""
        parts = [(line[:1], line[1:]) if line[:1] in "+- " else ("", line) for line in text.split("\n")]
        hidden = self("\n".join(line for _, line in parts)).split("\n")
        return "\n".join(mark + line for (mark, _), line in zip(parts, hidden, strict=True))

    def within(self, value: Any) -> Any:
        """Mask the strings of a JSON value."""
        return map_strings(value, self)


without_keys = Mask(["key"])
"""For whatever is sent to a model, or copied out of a source."""


def map_strings(value: Any, change: Callable[[str], str]) -> Any:
    """A copy of a JSON value with each string changed. Keys stay."""
    if isinstance(value, dict):
        return {key: map_strings(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [map_strings(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def _hide(match: re.Match[str], stand_in: str) -> str:
    """Line numbers stay as they were."""
    return stand_in + "\n" * match[0].count("\n") if match[0] else ""
