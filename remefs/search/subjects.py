"""A hop through the subject of a passage in Chinese, whose names have no capitals to be known by."""

import numpy as np

from remefs.notes.terms import STOP_WORDS, code, terms
from remefs.patterns import regex
from remefs.search.pool import Pool, Scores
from remefs.search.question import Question
from remefs.search.signals import Signals, Words

_PASSAGES, _CROWD = 3, 8
_STRENGTH = 0.5
_OPENING = regex(r"(?:(?:user|assistant): )?([^，。！？；,!?;\n]{0,16})")


def shared_subjects(pool: Pool, likely: Scores, question: Question, asked: Words) -> Signals:
    """Chinese puts its subject first, so a passage with the opening words of one of the best tells more of it."""
    shared = np.zeros(len(pool))
    for passage, shown in pool.shown(np.argsort(-likely)[:_PASSAGES].tolist()).items():
        opening = dict.fromkeys(terms(_OPENING.findall(shown.text)[0]))
        words = [term for term in opening if _is_word(term) and term not in question.weights]
        if not words:
            continue
        having = pool.tally([code(word) for word in words])[0] > 0
        having[:, passage] = False
        rarity = np.minimum(1, _CROWD / np.maximum(1, having.sum(axis=1))) ** 2
        shared = np.maximum(shared, _STRENGTH * likely[passage] ** 0.5 * (having * rarity[:, None]).max(axis=0))
    # A hop is worth most where it brings the part of the question that the best passage lacks.
    rest = (asked.shares * (1 - asked.present[:, likely.argmax()])) @ asked.present
    return {"shares a name": shared, "the rest by a name": rest * shared**0.5}


def _is_word(term: str) -> bool:
    return len(term) > 1 and term not in STOP_WORDS and (term.isascii() or STOP_WORDS.isdisjoint(term))
