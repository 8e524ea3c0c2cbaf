"""Carry relevance along links and mentions: personalised PageRank from the best passages, cut off after some hops."""

import re
from collections import Counter

import numpy as np

from remefs.index.terms import code, terms
from remefs.recall.candidates import Tie
from remefs.recall.pool import Pool, Scores
from remefs.recall.question import STOP_WORDS, Question

_DAMPING = 0.5
_HUB = 3
_NAME = re.compile(r"(?<=[\w,;] )[A-Z][\w-]+")
_NAMERS, _MOST_NAMES = 2, 40
_NEAR_LINES = 2


class Walk:
    """Ties are few and touch few passages, so this works on lists and not on whole arrays."""

    def __init__(self, pool: Pool, ties: list[Tie]) -> None:
        self._edges: list[tuple[list[int], list[int], int]] = []
        self._fan_out: Counter[int] = Counter()
        for tie in ties:
            note = pool.of_file(tie.target)
            target = pool.at(tie.target, tie.target_line, _NEAR_LINES) if tie.target_line else list(note)
            source = (
                [p for p in pool.mentioning(tie.name) if p not in note]
                if tie.name
                else pool.at(tie.source, tie.line, 0)
            )
            if source and target:
                self._edges.append((source, target, max(tie.crowd, len({pool.file[p] for p in source}))))
                self._fan_out.update(source)

    def __bool__(self) -> bool:
        return bool(self._edges)

    def spread(self, likely: Scores, hops: int) -> tuple[Scores, Scores]:
        """What reaches each passage from those that lead to its note, and from the notes that it leads to."""
        reached = np.zeros((2, len(likely)))
        relevance = likely.tolist()
        for _ in range(hops):
            onward, behind = [0.0] * len(likely), [0.0] * len(likely)
            for source, target, crowd in self._edges:
                # What many notes lead to is a hub, and gets and gives less for each of them.
                forward = sum(relevance[p] / self._fan_out[p] ** 0.5 for p in source) * min(1, _HUB / crowd)
                back = sum(relevance[p] for p in target) / crowd
                for passage in target:
                    onward[passage] += forward
                for passage in source:
                    behind[passage] += back
            step = np.array((onward, behind))
            reached += step
            most = step.max(axis=0)
            relevance = (most * (_DAMPING / max(1, most.sum()))).tolist()
        return np.minimum(reached[0], 1), np.minimum(reached[1], 1)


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
