"""Lines that were broken to fit a screen, joined again."""

from collections.abc import Iterable

from remefs.patterns import regex

_BETWEEN_IDEOGRAPHS = regex(
    r"(?<=[\u3000-\u30ff\u3400-\u9fff\uff00-\uff65])\n(?=[\u3000-\u30ff\u3400-\u9fff\uff00-\uff65])"
)


def unwrapped(lines: Iterable[str]) -> str:
    """Chinese and Japanese have no space where a line ended."""
    return _BETWEEN_IDEOGRAPHS.sub("", "\n".join(map(str.strip, lines))).replace("\n", " ")
