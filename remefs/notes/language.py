"""Whether notes are in English, or in Chinese."""

from collections.abc import Iterable

from remefs.patterns import regex

_WORD = regex(r"[A-Za-zÀ-ž]+|[^\W\d_]")
_ENGLISH = frozenset("the of and to is was for on that with it as at by this are be from have has not we you i".split())
_ENOUGH_WORDS = 15
_CHINESE, _LATIN = regex("[\u3400-\u9fff]+"), regex("[A-Za-z]+")
_ENOUGH_CHARACTERS, _CHARACTERS_A_WORD, _FAIR_SHARE = 30, 1.5, 0.1


def has_chinese(text: str) -> bool:
    return not text.isascii() and bool(_CHINESE.search(text))


def is_partly_chinese(samples: Iterable[str]) -> bool:
    """Whether a tenth of the words are Chinese, and they are more than a name or a greeting."""
    text = "\n".join(samples)
    characters = sum(map(len, _CHINESE.findall(text)))
    words = characters / _CHARACTERS_A_WORD
    return characters >= _ENOUGH_CHARACTERS and words >= _FAIR_SHARE * (words + len(_LATIN.findall(text)))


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
