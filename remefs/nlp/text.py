"""Split text into sentences, and into the terms that say what it is about. Pure."""

import itertools
import re

from remefs.nlp.verbatim import QUOTED
from remefs.notes.terms import STOP_WORDS, is_unspaced, terms
from remefs.patterns import regex

_SENTENCE = regex(r"(?<=[.!?])(?<!\b[A-Z][a-z]\.)(?<!\b[A-Za-z]\.)\s+(?![a-z])|(?<=[。！？])|\n")
_CODE = regex(r"```.*?(?:```|\Z)|^~~~.*?(?:^~~~|\Z)", re.DOTALL | re.MULTILINE)
_BLOCK_QUOTE = regex(r"^ {0,3}>[> \t]*+(.*\S)", re.MULTILINE)
_MARKERS = regex(r"(?:[-*>]++(?:\s++|$)|•\s*+)*")
VERBS_OF_TELLING = frozenset(terms("love prefer need use decide always usually remember new 喜欢 决定 需要"))
_FILLER = frozenset(
    terms(
        "really just also lot thing get got like know think want going way feel make time much one even still well said"
    )
)


def sentences(text: str) -> list[str]:
    """Blocks of code are left out. A quotation stays in one piece, and a quoted line gets quotation marks."""
    text = _BLOCK_QUOTE.sub(_in_quotation_marks, _CODE.sub("\n", text))
    inside = {at for quoted in QUOTED.finditer(text) for at in range(quoted.start() + 1, quoted.end())}
    ends = [end.end() for end in _SENTENCE.finditer(text) if end.start() not in inside]
    found = (text[start:end].strip() for start, end in itertools.pairwise([0, *ends, len(text)]))
    return [sentence for part in found if (sentence := _MARKERS.sub("", part, count=1))]


def _in_quotation_marks(line: re.Match[str]) -> str:
    return "\n".join(f"“{sentence}”" for sentence in _SENTENCE.split(line[1]) if sentence)


def content_terms(text: str) -> list[str]:
    """The terms that say what it is about."""
    words = (term for term in terms(text) if len(term) > 1 and term not in STOP_WORDS and term not in _FILLER)
    return [word for word in words if not (is_unspaced(word) and STOP_WORDS & set(word))]
