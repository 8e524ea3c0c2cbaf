"""The word in the vault that a misspelt word stands for."""

import re
import string

from remefs.index.scope import Scope
from remefs.index.store import Store
from remefs.notes.terms import fold, stem

_SHORTEST, _LONGEST = 5, 24
_ENDINGS = ("", "s", "ed", "ing")


def correct(store: Store, word: str, scope: Scope) -> str | None:
    """The commonest word one slip away. The first letter is trusted. Hold the store's lock."""
    if not (_SHORTEST <= len(word) <= _LONGEST and word.isascii() and word.isalpha()):
        return None
    keywords = store.keywords
    known = keywords.starting_with(word[:2]) | keywords.starting_with(word[0] + word[2])
    starts = {term[:3] for term in known}
    spellings: dict[str, list[str]] = {}
    for slip in _slips(word) - {word}:
        if slip[:3] in starts and stem(slip) in known or slip[1] not in word[1:3] and keywords.frequency(stem(slip)):
            spellings.setdefault(stem(slip), []).append(slip)
    for term in sorted(sorted(spellings), key=lambda term: keywords.frequency(term, scope), reverse=True)[:3]:
        # Many strings share a stem, so the slip must be a word that a note has, or the stem with a plain ending.
        blocks = store.catalog.blocks(keywords.search({term: 1}, scope, 3, [term]), vectors=False)
        words = {found for block in blocks for found in re.findall("[a-z]+", fold(block.text))}
        words |= {term + ending for ending in _ENDINGS if blocks and len(term) > _SHORTEST}
        if meant := words.intersection(spellings[term]):
            return str(min(meant))
    return None


def _slips(word: str) -> set[str]:
    """A letter dropped, swapped, added or changed."""
    cuts = [(word[:n], word[n:]) for n in range(1, len(word) + 1)]
    slips = {a + b[1:] for a, b in cuts} | {a + b[1] + b[0] + b[2:] for a, b in cuts if len(b) > 1}
    changes = (0, 1) if len(word) > _SHORTEST else (0,)  # In a short word, another letter makes another word.
    return slips | {a + letter + b[skip:] for a, b in cuts for letter in string.ascii_lowercase for skip in changes}
