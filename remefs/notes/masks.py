"""Hide phone numbers, e-mail addresses, keys and patterns of the user's in text."""

import re
from collections.abc import Iterable
from typing import Any

_KEY = "|".join(
    (
        r"-----BEGIN [A-Z ]{0,40}PRIVATE KEY-----(?:[\sA-Za-z0-9+/=:,]|\\n|-(?!----))*(?:-----END [A-Z ]{0,40}-----)?",
        r"^[-+ ]?(?=[A-Za-z0-9+/]{0,40}[+/a-z])(?=[A-Za-z0-9+/]{0,40}[A-Z])[A-Za-z0-9+/]{64,76}={0,2}$",
        r"\b(?:sk|pk|rk)[-_][A-Za-z0-9_-]{16,}",
        r"\b(?:AKIA|ASIA|LTAI)[0-9A-Za-z]{12,}",
        r"\b(?:gh[pousr]_|github_pat_|glpat-|hf_|npm_|xox[abprs]-|AIza)[A-Za-z0-9_-]{16,}",
        r"\beyJ[\w-]{8,2000}\.[\w-]{8,}\.[\w-]{8,}",
        r"(?<=\b[Bb]earer )[\w.~+/=-]{16,}",
    )
)
_LABELLED = (
    r"(?i:(?P<label>(?:pass(?:word|wd|phrase|code)|secret(?:[_ -]access)?(?:[_ -]key)?"
    r"|api[_ -]?key|access[_ -]?key|token)"
    r"[\"']?(?:[ \t]{0,3}[:=][ \t]{0,3}| is (?=\S{0,40}[\d!@#$%^&*_]))[\"'`]?|(?:密码|口令|密钥)[ \t]?[是为:：=][ \t]?"
    r"|(?<=://)[^\s:/@]{1,64}:(?=[^\s@/]{1,200}@)))(?:[^\s@/]{1,200}(?=@[\w.-]+[:/])|[^\s\"'`，。；]{4,200})"
)
PATTERNS = {
    "key": f"{_KEY}|{_LABELLED}",
    "email": r"(?<![A-Za-z0-9._%+-])[A-Za-z0-9._%+-]{1,64}@[A-Za-z0-9-]{1,63}(?:\.[A-Za-z0-9-]{1,63}){1,8}",
    "phone": (
        r"(?<![0-9A-Za-z#/.-])(?:\+\d{1,3}[ .-]?(?:\(\d{1,4}\)[ .-]?)?\d(?:[ .-]?\d){6,11}"
        r"|(?:1[ .-])?(?:\(\d{3}\) ?|\d{3}[ .-])\d{3}[ .-]\d{4}|1[3-9]\d[ -]?\d{4}[ -]?\d{4}"
        r"|0\d{2,4}[ -]\d{3,4}[ -]?\d{3,4}|[2-9]\d{2}[2-9]\d{6}|\d{3}-\d{4})(?![0-9A-Za-z]|-\d)"
    ),
}


class Mask:
    def __init__(self, kinds: Iterable[str] = (), patterns: Iterable[str] = ()) -> None:
        """`kinds` are keys of `PATTERNS`; `patterns` are regular expressions."""
        self._rules = [(re.compile(PATTERNS[kind], re.MULTILINE), f"[{kind}]") for kind in PATTERNS if kind in kinds]
        self._rules += [(re.compile(pattern, re.MULTILINE), "[masked]") for pattern in patterns]

    def __bool__(self) -> bool:
        return bool(self._rules)

    def __call__(self, text: str) -> str:
        for pattern, stand_in in self._rules:
            text = pattern.sub(lambda match, word=stand_in: _hide(match, word), text)  # type: ignore[misc]
        return text

    def within(self, value: Any) -> Any:
        """Mask the strings of a JSON value."""
        if isinstance(value, dict):
            return {key: self.within(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(self.within, value))
        return self(value) if isinstance(value, str) else value


def _hide(match: re.Match[str], stand_in: str) -> str:
    """Line numbers stay as they were."""
    return (match.groupdict().get("label") or "") + stand_in + "\n" * match[0].count("\n") if match[0] else ""
