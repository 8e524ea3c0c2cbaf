"""Drop what is weak, repeated or overruled, and judge whether what is left answers the question."""

from dataclasses import dataclass

import numpy as np

from remefs.recall.examiner import Examination
from remefs.recall.pool import Mask, Pool, Scores
from remefs.recall.ranking import Evidence

_PRICE_OF_SIZE, _HEADING = 0.7, 36
_WEAKEST = 8.0
"""How far below the best a score may be. One clear answer therefore makes a short reply."""
_FEW_WORDS, _A_NOSE = 0.5, 0.01
_COMPARED, _ALIKE = 12, 0.6
_MOST_REPEATS = 20
_ENOUGH_WORDS, _CLEAR_MEANING = 0.36, 0.4


@dataclass(frozen=True, slots=True)
class Sifted:
    order: list[int]
    """Best first."""
    worth: dict[int, float]
    """From 1 for the best, down."""
    repeats: dict[int, int]
    """Passages with the same words as a better one, and which."""


def sift(
    pool: Pool, scores: Scores, eligible: Mask, at_most: int, conflict: str, asked: Evidence | None = None
) -> Sifted:
    able = np.flatnonzero(eligible & (scores > -np.inf))
    if not len(able):
        return Sifted([], {}, {})
    able = able[scores[able] >= scores[able].max() - _WEAKEST]
    # The budget is in characters, so of two passages that are as likely the shorter comes first.
    value = scores[able] - _PRICE_OF_SIZE * np.log(pool.size[able] + _HEADING)
    if asked and asked.signals["coverage"][able[value.argmax()]] <= _FEW_WORDS:
        # A short neighbour or a hop borrows its worth from the passage that has the words, and must not displace it.
        whole = np.flatnonzero(asked.signals["every word"][able])
        if len(whole):
            value[whole[value[whole].argmax()]] = value.max() + _A_NOSE
    best = np.argsort(-value, kind="stable")[:at_most]
    worth = dict(zip(able[best].tolist(), np.exp(value[best] - value.max()).tolist(), strict=True))
    first: dict[bytes, int] = {}
    repeats = {}
    for passage, codes in zip(worth, pool.codes_of(able[best]), strict=True):
        if (earlier := first.setdefault(codes or b"%d" % passage, passage)) != passage:
            repeats[passage] = earlier
    order = list(first.values())
    if conflict != "both" and asked:
        order = _settle_conflicts(pool, order, worth, conflict, asked)
    return Sifted(order, worth, dict(list(repeats.items())[:_MOST_REPEATS]))


def is_weak(exam: Examination, order: list[int]) -> bool:
    """Whether the best passages are likely to miss the question: they lack most of its words, and its meaning."""
    best = order[:5]
    return all(_misses(evidence, best) for evidence in exam.parts)


def _misses(evidence: Evidence, best: list[int]) -> bool:
    question, having = evidence.question, evidence.words.nearby[:, best] > 0
    if evidence.similarity is not None and evidence.similarity[best].max() >= _CLEAR_MEANING:
        return False
    if not question.weights or (question.period and evidence.signals["in the period"][best].max() == 1):
        return False
    weights = np.fromiter(question.weights.values(), float)
    covered = (weights @ having).max() / weights.sum()
    # In a short question, the one word that the vault lacks is usually the point.
    short = len(weights) <= 3 and not question.speakers and 0 in question.frequencies
    return bool(covered < _ENOUGH_WORDS or (short and covered <= 0.5))


def _settle_conflicts(pool: Pool, order: list[int], worth: dict[int, float], rule: str, asked: Evidence) -> list[int]:
    """Two passages that are alike but not the same are taken for two states of one fact. The winner takes the place."""

    top = order[:_COMPARED]
    shown = pool.shown(top)

    def claim(passage: int) -> int:
        if rule == "digest":
            return shown[passage].path.startswith("digest/")
        return shown[passage].day if rule == "newest" else -shown[passage].day

    # What only the loser has of the question makes it another fact, such as another order or another month.
    fits = asked.words.present
    if asked.question.period:
        fits = np.vstack([fits, asked.signals["in the period"]])
    terms = {p: set(memoryview(codes).cast("I")) for p, codes in zip(top, pool.codes_of(np.array(top)), strict=True)}
    losers = set()
    for n, one in enumerate(top):
        for other in top[n + 1 :]:
            if len(terms[one] & terms[other]) >= _ALIKE * len(terms[one] | terms[other]) and claim(one) != claim(other):
                winner, loser = sorted((one, other), key=claim, reverse=True)
                if (fits[:, winner] >= fits[:, loser]).all():
                    worth[winner] = max(worth[winner], worth[loser])
                    losers.add(loser)
    return sorted((passage for passage in order if passage not in losers), key=lambda passage: -worth[passage])
