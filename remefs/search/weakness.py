"""Whether the best passages of a search are likely to miss the question."""

import numpy as np

from remefs.notes.terms import is_unspaced
from remefs.search.filters import JUDGED, Filtered
from remefs.search.notices import UNTOLD, WEAK, Notice
from remefs.search.pool import Scores
from remefs.search.ranking import Evidence
from remefs.search.retriever import Retrieval

_ENOUGH_WORDS, _CLEAR_MEANING = 0.36, 0.4
_WORDS_OF_A_DETAIL, _ENOUGH_SUPPORT = 2, 1.2
_MEANING_IF_UNKNOWN = 0.85
"""Generous, since with no vectors a paraphrase looks just like something that was never told."""


def weakness(exam: Retrieval, sifted: Filtered) -> Notice | None:
    """None if the best passages seem to answer the question, or any part of it."""
    best = sifted.order[:JUDGED] + sifted.stood_for
    if not best or exam.identity[best].any() or any(_needs_no_words(evidence, best) for evidence in exam.parts):
        return None
    unrelated = [_is_unrelated(evidence, best) for evidence in exam.parts]
    if all(unrelated):
        return WEAK
    parts = zip(exam.parts, unrelated, strict=True)
    return UNTOLD if all(misses or _lacks_a_detail(evidence, best) for evidence, misses in parts) else None


def _needs_no_words(evidence: Evidence, best: list[int]) -> bool:
    question = evidence.question
    return not question.weights or bool(question.period and evidence.signals["in the period"][best].max() == 1)


def _is_unrelated(evidence: Evidence, best: list[int]) -> bool:
    """They lack most of the question's words, and its meaning."""
    if evidence.similarity is not None and evidence.similarity[best].max() >= _CLEAR_MEANING:
        return False
    question, weights = evidence.question, _weights_of_words(evidence)
    covered = (weights @ (evidence.words.nearby[:, best] > 0)).max() / weights.sum()
    # In a short question, the one word that the vault lacks is usually the point.
    short = len(weights) <= 3 and not question.speakers and 0 in question.frequencies
    return bool(covered < _ENOUGH_WORDS or (short and covered <= 0.5))


def _weights_of_words(evidence: Evidence) -> Scores:
    """Chinese is searched as pairs of characters. A pair that no note has mostly spans two words, and is no word."""
    question = evidence.question
    weights = np.fromiter(question.weights.values(), float)
    pairs = zip(question.weights, question.frequencies, strict=True)
    is_word = np.array([found > 0 or len(term) != 2 or not is_unspaced(term) for term, found in pairs])
    return np.asarray(weights * is_word) if is_word.any() else weights


def _lacks_a_detail(evidence: Evidence, best: list[int]) -> bool:
    """All lack several of the question's words, and those are the rare ones, which say what is asked of the subject.

    One missing word is usually a synonym. Closeness in meaning makes up for more.
    """
    question, having = evidence.question, evidence.words.nearby[:, best] > 0
    if question.unspaced:  # With no spaces, the missing words cannot be counted.
        return False
    weights = np.array([0.0 if term in question.speakers else weight for term, weight in question.weights.items()])
    if weights @ ~having.any(axis=1) < _WORDS_OF_A_DETAIL:
        return False
    similarity = evidence.similarity
    meaning = similarity[best].max() if similarity is not None and similarity[best].any() else _MEANING_IF_UNKNOWN
    return bool((evidence.words.shares @ having).max() + meaning < _ENOUGH_SUPPORT)
