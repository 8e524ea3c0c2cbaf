"""Drop what is weak, repeated or overruled."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from remefs.layout import DIGEST, is_in, split_base
from remefs.search.corrections import Outdated
from remefs.search.pool import Mask, Scores
from remefs.search.recency import nearer_first, newer_first
from remefs.search.repeats import fold_repeats, what_fits
from remefs.search.retriever import Retrieval

_PRICE_OF_SIZE, _HEADING = 0.7, 36
_WEAKEST = 8.0
"""How far below the best a score may be. One clear answer therefore makes a short reply."""
_FEW_WORDS, _A_NOSE = 0.5, 0.01
_COMPARED, _ALIKE = 12, 0.6
_MOST_REPEATS = 20
JUDGED = 5
"""How many of the best passages decide whether a reply is weak."""


@dataclass(frozen=True, slots=True)
class Filtered:
    order: list[int]
    """Best first."""
    worth: dict[int, float]
    """From 1 for the best, down."""
    repeats: dict[int, int]
    """Passages with the same words as a better one, and which."""
    marks: dict[int, Outdated] = field(default_factory=dict)
    stood_for: list[int] = field(default_factory=list)
    """What once held, and won a place for one of the first passages."""


def sift(exam: Retrieval, scores: Scores, eligible: Mask, at_most: int, conflict: str) -> Filtered:
    pool, asked, standing = exam.pool, exam.parts[0], exam.standing
    if standing.heirs:
        standing = standing.among(exam.allowed & (scores > -np.inf))
        eligible = eligible.copy()
        eligible[[old for old in exam.standing.heirs if old not in standing.heirs and standing.hidden[old]]] = False
    able = np.flatnonzero(eligible & (scores > -np.inf))
    if not len(able):
        return Filtered([], {}, {})
    able = able[scores[able] >= scores[able].max() - _WEAKEST]
    value = _value_for_room(scores[able], pool.size[able])
    if asked.signals["coverage"][able[value.argmax()]] <= _FEW_WORDS and not exam.identity.any():
        # A short neighbour or a hop borrows its worth from the passage that has the words, and must not displace it.
        whole = np.flatnonzero(asked.signals["every word"][able])
        if len(whole):
            value[whole[value[whole].argmax()]] = value.max() + _A_NOSE
    values = np.full(len(pool), -np.inf)
    values[able] = value
    if standing.heirs or standing.marks:
        standing.reorder(values, asked.signals["coverage"])
    if conflict in ("both", "newest"):
        newer_first(exam, values)
    nearer_first(exam, values)
    able = np.flatnonzero(values > -np.inf)
    value = values[able]
    best = np.argsort(-value, kind="stable")[:at_most]
    worth = dict(zip(able[best].tolist(), np.exp(value[best] - value.max()).tolist(), strict=True))
    order, repeats = fold_repeats(exam, worth, standing.marks)
    if conflict != "both":
        order = _settle_conflicts(exam, order, worth, conflict)
    stood_for = [old for old, heirs in standing.heirs.items() if not set(heirs).isdisjoint(order[:JUDGED])]
    return Filtered(order, worth, dict(list(repeats.items())[:_MOST_REPEATS]), standing.marks, stood_for)


def _value_for_room(scores: Scores, sizes: NDArray[np.int32]) -> Scores:
    """The budget is in characters, so of two passages that are as likely the shorter comes first."""
    return np.asarray(scores - _PRICE_OF_SIZE * np.log(sizes + _HEADING))


def _settle_conflicts(exam: Retrieval, order: list[int], worth: dict[int, float], rule: str) -> list[int]:
    """Two passages that are alike but not the same are taken for two states of one fact. The winner takes the place."""
    pool, asked, top = exam.pool, exam.parts[0], order[:_COMPARED]
    shown = pool.shown(top)

    def claim(passage: int) -> int:
        if rule == "digest":
            return is_in(split_base(shown[passage].path)[1], DIGEST)
        return shown[passage].day if rule == "newest" else -shown[passage].day

    # What only the loser has of the question makes it another fact, such as another order or another month.
    fits = what_fits(asked)
    terms = {p: set(memoryview(codes).cast("I")) for p, codes in zip(top, pool.codes_of(np.array(top)), strict=True)}
    losers = set()
    for n, one in enumerate(top):
        for other in (passage for passage in top[n + 1 :] if pool.base_of(passage) == pool.base_of(one)):
            if len(terms[one] & terms[other]) >= _ALIKE * len(terms[one] | terms[other]) and claim(one) != claim(other):
                winner, loser = sorted((one, other), key=claim, reverse=True)
                if winner not in exam.standing.outdated and (fits[:, winner] >= fits[:, loser]).all():
                    worth[winner] = max(worth[winner], worth[loser])
                    losers.add(loser)
    return sorted((passage for passage in order if passage not in losers), key=lambda passage: -worth[passage])
