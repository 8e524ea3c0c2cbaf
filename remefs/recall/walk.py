"""Carry relevance along links and mentions: personalised PageRank from the best passages, cut off after some hops."""

import re

import numpy as np

from remefs.recall.candidates import Tie
from remefs.index.terms import code, terms
from remefs.recall.pool import Pool, Scores
from remefs.recall.question import STOP_WORDS, Question

_DAMPING = 0.5
_HUB = 3
_NAME = re.compile(r"(?<=[\w,;] )[A-Z][\w-]+")
_NAMERS, _MOST_NAMES = 2, 40
_NEAR_LINES = 2


class Walk:
    def __init__(self, pool: Pool, ties: list[Tie]) -> None:
        sources, targets, crowds = [], [], []
        for tie in ties:
            target = pool.file == tie.target
            source = pool.having(tie.name)[0] & ~target if tie.name else _at(pool, tie.source, tie.line, 0)
            if tie.target_line:
                target = _at(pool, tie.target, tie.target_line, _NEAR_LINES)
            if source.any() and target.any():
                sources.append(source)
                targets.append(target)
                crowds.append(max(tie.crowd, len(set(pool.file[source].tolist()))))
        self._sources, self._targets = (np.array(rows, float).reshape(len(rows), len(pool)) for rows in (sources, targets))
        self._crowds = np.array(crowds, float)

    def __bool__(self) -> bool:
        return bool(len(self._crowds))

    def spread(self, relevance: Scores, hops: int) -> tuple[Scores, Scores]:
        """What reaches each passage from those that lead to its note, and from the notes that it leads to."""
        fan_out = np.sqrt(np.maximum(self._sources.sum(axis=0), 1))
        forward, back = np.zeros_like(relevance), np.zeros_like(relevance)
        for _ in range(hops):
            # What many notes lead to is a hub, and gets and gives less for each of them.
            onward = (self._sources @ (relevance / fan_out) * np.minimum(1, _HUB / self._crowds)) @ self._targets
            behind = (self._targets @ relevance / self._crowds) @ self._sources
            forward += onward
            back += behind
            relevance = _DAMPING * np.maximum(onward, behind) / max(1, np.maximum(onward, behind).sum())
        return np.minimum(forward, 1), np.minimum(back, 1)


def shared_names(pool: Pool, likely: Scores, question: Question) -> Scores | None:
    """A hop through a person, place or thing that has no note: passages that name what the best ones name."""
    best = np.argsort(-likely)[:_NAMERS].tolist()
    strengths: dict[str, float] = {}
    for passage, shown in pool.shown(best).items():
        for term in terms(" ".join(_NAME.findall(shown.text))):
            if term not in question.weights and term not in STOP_WORDS:
                strengths.setdefault(term, likely[passage] ** 0.5)
    if not (names := list(strengths)[:_MOST_NAMES]):
        return None
    own, label = pool.tally(*pool.find([code(name) for name in names]), len(names))
    having = (own > 0) * 0.5 + (label > 0) * 0.5
    having[:, pool.file == pool.file[best[0]]] = 0
    crowd = np.maximum(1, (having > 0).sum(axis=1))
    return np.asarray((having * (np.array([strengths[name] for name in names]) / crowd**0.5)[:, None]).max(axis=0))


def _at(pool: Pool, file: int, line: int, slack: int) -> np.ndarray:
    return np.asarray((pool.file == file) & (pool.start_line - slack <= line) & (line <= pool.end_line + slack))
