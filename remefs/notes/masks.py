"""Hide phone numbers, e-mail addresses, keys and patterns of the user's in text."""

import re
from collections.abc import Iterable
from typing import Any

# In a transcript's raw JSON, the letter before a value may be the end of an escape.
_ESCAPED = r"(?<=\\[nrt])|(?<=\\u[0-9a-fA-F]{4})"
_START = rf"(?:(?<![0-9A-Za-z])|{_ESCAPED})"
_BASE64, _BREAK = "[A-Za-z0-9+/_-]", r"(?:\\n|\n[ \t>]{0,16})"
_NOT_WORDS = r"(?=[\w-]{0,60}[0-9A-Z])"
_RANDOM = (
    rf"(?=(?:[a-z0-9+/_-]{{0,40}}+[A-Z]){{10}})(?=(?:[A-Z0-9+/_-]{{0,60}}+[a-z]){{10}})(?={_BASE64}{{0,63}}\d)"
    rf"{_BASE64}{{64,}}+={{0,2}}"
)
_KEYS = (
    r"-----BEGIN [A-Z ]{0,40}PRIVATE KEY[A-Z ]{0,6}-----(?:[\sA-Za-z0-9+/=:,]|\\n|-(?!----))*"
    r"(?:-----END [A-Z ]{0,40}-----)?",
    # A passage or a diff may begin and end anywhere in a long key.
    rf"(?<![A-Za-z0-9+/_-])(?:(?:{_BASE64}{{1,64}}+\\n)?{_RANDOM}(?:{_BREAK}{_RANDOM})*(?:\\n{_BASE64}++={{0,2}})?"
    rf"|(?:{_BASE64}{{1,76}}+\\n)?{_BASE64}{{1,76}}+={{0,2}}(?={_BREAK}-----END))",
    rf"{_START}(?:(?:[spr]k[-_]|gh[pousr]_|github_pat_|glpat-|hf_|npm_|xox[abprs]-|AIza){_NOT_WORDS}[\w-]{{16,}}"
    r"|(?:AKIA|ASIA|LTAI)[0-9A-Za-z]{12,}|eyJ[\w-]{16,}(?:\.[\w-]{8,}){0,2})",
    r"(?<=\b[Bb]earer )[\w.~+/=-]{16,}",
    r"(?P<label>://[^\s:/@]{0,64}:)[^\s/]{1,200}(?=@)",
    r"(?i)(?P<label>(?:pass(?:word|wd|phrase|code)|secret(?:[_ -]access)?(?:[_ -]key)?|(?:api|access)[_ -]?key|token)"
    r"[\\\"'*`]{0,3}(?:[ \t]{0,3}[:=：]{1,2}\*{0,2}[ \t]{0,3}| is:? (?=\S{0,40}[\d!@#$%^&*_]))\\?[\"'`]?"
    r"|(?:密码|口令|密钥)\*{0,2}[ \t]?(?:[是为][:：]?|[:：=])\*{0,2}[ \t]?[\"'`“]?)[^\s\"'`”，。；]{4,}",
)
# Digits with nothing to mark them as a phone's are left alone where a word says that they are something else.
_NOT_AN_ID = "".join(
    rf"(?<!{word}{gap})"
    for word in ("order", "invoice", "ticket", "order number", "order no.", "订单", "单号")
    for gap in ("", "[ :：是]", ": ")
)
PATTERNS = {
    "key": _KEYS,
    "email": (r"(?<![\w.%+-])[\w.%+-]++@[A-Za-z0-9-]{1,63}(?:\.[A-Za-z0-9-]{1,63}){0,7}\.[A-Za-z]{2,63}",),
    "phone": (
        rf"(?=[\d(+]){_START}(?:\+\d{{1,3}}[ .-]?(?:\(\d{{1,4}}\)[ .-]?)?\d(?:[ .-]?\d){{6,11}}"
        rf"|(?<!#)(?<![0-9A-Z]-)(?<!\d\.)(?i:{_NOT_AN_ID})"
        r"(?:(?:1[ .-])?(?:\(\d{3}\) ?|\d{3}[ .-])\d{3}[ .-]\d{4}|(?:86[ -]?)?1[3-9]\d[ -]?\d{4}[ -]?\d{4}"
        r"|0\d{2,4}[ -]\d{3,4}[ -]?\d{3,4}|(?<![/.-])(?:[2-9]\d{2}[2-9]\d{6}|(?!\d\d0-\d\d00)[2-9]\d\d-\d{4})))"
        r"(?![0-9A-Za-z]|-\d)",
    ),
}


class Mask:
    def __init__(self, kinds: Iterable[str] = (), patterns: Iterable[str] = ()) -> None:
        """`kinds` are keys of `PATTERNS`; `patterns` are regular expressions."""
        # ASCII, because Chinese leaves no space before a value.
        self._rules = [
            (re.compile(pattern, re.ASCII), f"[{kind}]")
            for kind in PATTERNS
            if kind in kinds
            for pattern in PATTERNS[kind]
        ]
        self._rules += [(re.compile(pattern, re.MULTILINE), "[masked]") for pattern in patterns]

    def __bool__(self) -> bool:
        return bool(self._rules)

    def __call__(self, text: str) -> str:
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
        if isinstance(value, dict):
            return {key: self.within(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(self.within, value))
        return self(value) if isinstance(value, str) else value


without_keys = Mask(["key"])
"""For whatever is sent to a model, or copied out of a source."""


def _hide(match: re.Match[str], stand_in: str) -> str:
    """Line numbers stay as they were."""
    label = match.groupdict().get("label") or ""
    return label + stand_in + "\n" * (match[0].count("\n") - label.count("\n")) if match[0] else ""
