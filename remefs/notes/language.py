"""Whether notes are in English."""

import re

_WORD = re.compile(r"[A-Za-zÀ-ž]+|[^\W\d_]")
_ENGLISH = frozenset("the of and to is was for on that with it as at by this are be from have has not we you i".split())
_ENOUGH_WORDS = 15


def is_mostly_english(samples: list[str]) -> bool:
    """Prose that has almost none of English's commonest words is in another language. Short scraps do not count."""
    foreign = english = 0
    for sample in samples:
        words = _WORD.findall(sample.lower())
        if len(words) >= _ENOUGH_WORDS:
            if sum(word in _ENGLISH for word in words) < 0.04 * len(words):
                foreign += len(words)
            else:
                english += len(words)
    return foreign <= english
