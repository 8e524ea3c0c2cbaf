"""Joins printed lines: with a space, with none in Chinese, and with or without the hyphen that ended one."""

import functools
import re
from collections.abc import Container, Iterable
from itertools import pairwise

from remefs.patterns import regex

_WORD = regex(r"\w+(?:-\w+)*")
_NO_SPACES = regex("[\u0e00-\u0eff\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef\U00020000-\U0003ffff]")
_HYPHENS = "-\u2010\u00ad"


class LineJoiner:
    """A document's own spelling says whether a hyphen belongs to a word. Failing that, an English word list does."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._words: set[str] = set()
        cut = False
        for line in lines:
            words, ends_cut = _WORD.findall(line.lower().replace("\u2010", "-")), line[-1] in _HYPHENS
            self._words.update(words[cut : len(words) - ends_cut])
            cut = ends_cut

    def join(self, lines: list[str]) -> str:
        return "".join([*(self._ended(*pair) for pair in pairwise(lines)), *lines[-1:]]).replace("\u00ad", "")

    def _ended(self, line: str, following: str) -> str:
        if line[-1] == "\u00ad" or _NO_SPACES.match(line[-1]) or _NO_SPACES.match(following):
            return line
        if line[-1] not in _HYPHENS or not line[-2:-1].isalnum():
            return line if re.search(r"\S[/–—]$", line[-2:]) else f"{line} "
        head, tail = _WORD.findall(line)[-1], _WORD.match(following)
        if not tail or (tail[0] in ("and", "or", "und", "oder") and not self._known(head + tail[0])):
            return f"{line} "  # As in "pre- and post-war".
        return line[:-1] if self._is_one_word(head, tail[0]) else f"{line[:-1]}-"

    def _is_one_word(self, head: str, tail: str) -> bool:
        if f"{head}-{tail}".lower() in self._words:
            return False
        if (head + tail).lower() in self._words:
            return True
        if not (head[-1] + tail[0]).isalpha() or head[-1].isupper() != tail[0].isupper():
            return False
        head, tail = head.rpartition("-")[2], tail.partition("-")[0]
        return self._known(head + tail) or not (self._known(head) and self._known(tail))

    def _known(self, word: str) -> bool:
        return word.lower() in self._words or word.lower() in _english()


@functools.cache
def _english() -> Container[str]:
    from spellchecker import SpellChecker

    return SpellChecker(language="en").word_frequency.dictionary
