"""Tell a secret from a word, a piece of code or a stand-in."""

import re
from typing import NamedTuple

from remefs.patterns import regex

_SWITCH = regex(r"[A-Za-z](?=\d)|\d(?=[A-Za-z])|[a-z](?=[A-Z](?![a-z]{2}))", re.ASCII)
_STAND_IN = regex(
    r"\[(?:key|masked|phone|email|redacted|hidden|filtered)\].{0,3}|[*•.…x#_-]+"
    r"|\$[{(][A-Za-z_{][\w.-]*(?:[ :})].*)?|\$env:\w+|%\w+%|%(?:\(\w+\))?s"
    r"|(?-i:\$[A-Z_][A-Z0-9_]*|\$[a-z_][A-Za-z_]*)|[#%]?\{[\w .:!()-]*\}|\{\{.*|<[\w /|-]+>|<[a-z_ -]+|your[_ -].*"
    r"|[\w-]{0,12}(?:\.\.\.|…|\*{3,})",
    re.IGNORECASE,
)


class Secret(NamedTuple):
    """Where a secret stands in a text."""

    start: int
    end: int
    kind: str


def looks_random(value: str) -> bool:
    """Words, in any naming style, seldom switch between letters and digits or to a lone capital."""
    return len(_SWITCH.findall(sample := value[:200])) >= max(2, len(sample) // 10)


def is_stand_in(value: str) -> bool:
    """Such as `$DB_PASSWORD`, `<token>`, `****` or what a mask has left."""
    return bool(_STAND_IN.fullmatch(value[:200]))
