"""A hop through a person, place or thing that has no note: to the passages that name what the best ones name."""

import numpy as np

from remefs.notes.terms import STOP_WORDS, code, terms
from remefs.patterns import regex
from remefs.search import loops
from remefs.search.pool import Pool, Scores
from remefs.search.question import Question
from remefs.search.signals import Signals, Words

_NAME = regex(r"(?<=[\w,;] )[\"(]?[A-Z][\w-]+")
_NAMERS, _LEAST_CHANCE, _MOST_NAMES = 5, 0.03, 40
_LEAST_LACK = 0.2
"""A passage that lacks less of the question than this leaves a hop little to bring."""


def shared_names(pool: Pool, likely: Scores, question: Question, words: Words) -> Signals:
    """Each of the best passages may be the first half of the answer. The second has a name of it, and what it lacks."""
    best, *others = loops.highest(likely, _NAMERS)
    shared, rest = np.zeros((2, len(pool)))
    for passage, shown in pool.shown([best, *(p for p in others if likely[p] >= _LEAST_CHANCE)]).items():
        named = dict.fromkeys(terms(" ".join(_NAME.findall(shown.text))))
        if names := [code(term) for term in named if term not in question.weights and term not in STOP_WORDS]:
            own, label = pool.tally(names[:_MOST_NAMES])
            tie = loops.sharing(pool.file, own, label, pool.file.item(passage))
            lacks, trust = words.shares * (1 - words.present[:, passage]), likely.item(passage) ** 0.5
            np.maximum(shared, trust * tie, out=shared)
            np.maximum(rest, (lacks * (trust / max(lacks.sum(), _LEAST_LACK))) @ words.present * tie**0.5, out=rest)
    return {"shares a name": shared, "the rest by a name": rest}
