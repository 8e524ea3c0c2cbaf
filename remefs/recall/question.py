"""Read a question: the terms that matter in it, and the days that it asks about."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from importlib.resources import files

from remefs.index.terms import UNSPACED, fold, is_unspaced, terms
from remefs.notes.dates import MONTH, MONTHS, locate_date, month_span

_STOP_WORDS = frozenset(files(__package__).joinpath("stop_words.txt").read_text().split())
_WORD = re.compile(rf"[{UNSPACED}]+|[^\s{UNSPACED}]+")
_EDGES = re.compile(r"^\W+|(?:'(?:s|m|d|re|ve|ll))?[^\w+#]*$")
_MONTH_OF_YEAR = re.compile(rf"\b({MONTH})\.?,? (?:of )?((?:19|20)\d\d)\b", re.IGNORECASE)
_SINGLE_CHARACTER = 0.5
_MOST_TERMS = 200


@dataclass(frozen=True, slots=True)
class Question:
    text: str
    weights: dict[str, float]
    days: tuple[date, date] | None
    unspaced: bool
    """Mostly in Chinese, Japanese or another script that an English model cannot read."""


def read_question(text: str, is_indexed: Callable[[str], bool]) -> Question:
    weights = _weights(text, is_indexed) or dict.fromkeys(terms(text), 1.0)
    unspaced = sum(len(term) == 1 and is_unspaced(term) for term in terms(text)) > 2 * sum(map(str.isascii, weights))
    return Question(text, dict(list(weights.items())[:_MOST_TERMS]), _days(text), unspaced)


def _weights(text: str, is_indexed: Callable[[str], bool]) -> dict[str, float]:
    weights: dict[str, float] = {}
    for n, word in enumerate(_WORD.findall(text)):
        if is_unspaced(word):
            # A word of two characters is taken whole, unless no note has it.
            for term in [fold(word)] if len(word) == 2 and is_indexed(fold(word)) else terms(word):
                if term not in _STOP_WORDS:
                    weights[term] = _SINGLE_CHARACTER if len(term) < min(2, len(word)) else 1.0
            continue
        bare = _EDGES.sub("", fold(word[:200]))
        # In the middle of a sentence, `Will`, `US` and `IT` are names.
        named = n > 0 and len(bare) > 1 and word[0].isupper() and not text.istitle() and not text.isupper()
        if named or not (bare in _STOP_WORDS or bare.endswith("n't")):
            weights |= dict.fromkeys(terms(word), 1.0)
    return weights


def _days(text: str) -> tuple[date, date] | None:
    if found := locate_date(text):
        return found[0], found[0]
    if match := _MONTH_OF_YEAR.search(text):
        return month_span(int(match[2]), MONTHS[match[1].casefold()])
    return None
