"""Find the weights under which the evidence is likeliest: a conditional logit, by Newton's method."""

from collections import Counter
from collections.abc import Collection

import numpy as np

from remefs.search.query import Query
from remefs.search.ranking import CHANNEL, Weights
from remefs.search.scoring import score

from .trials import Trial

_PULL_TO_ZERO = 0.5
_ROUNDS = 3
# The public sets have no written links, few quotations and no assistant, so these are set and not fitted.
_SET = {"phrase": 1.5, "links to": 1.5, "not the asker's": -1.5}


def fit(trials: list[Trial], without: Collection[str] = ()) -> Weights:
    """Signals of the second look depend on the weights, so the fit is repeated."""
    names = [name for name in CHANNEL if name not in without]
    free = np.array([name not in _SET for name in names])
    usable = [trial for trial in trials if trial.evidence]
    sizes = Counter(trial.family for trial in usable)
    # A small data set counts for more than its size, so that no one kind of vault decides.
    importance = np.array([(max(sizes.values()) / sizes[trial.family]) ** 0.5 for trial in usable])
    evidence = [trial.sources.searchsorted(trial.evidence).tolist() for trial in usable]
    found = np.array([_SET.get(name, float(name == "window")) for name in names])
    for _ in range(_ROUNDS):
        weights = dict.fromkeys(CHANNEL, 0.0) | dict(zip(names, found.tolist(), strict=True))
        tables = []
        for trial in usable:
            assert trial.exam
            signals, absent = (
                score(trial.exam, weights, Query("").hops, "weighted").signals,
                np.zeros(len(trial.exam.pool)),
            )
            tables.append(np.array([signals.get(name, absent) for name in names]).T[trial.sources])
        found = _maximise(tables, evidence, importance, found, free)
    return dict.fromkeys(CHANNEL, 0.0) | dict(zip(names, found.round(2).tolist(), strict=True))


def _maximise(
    tables: list[np.ndarray], evidence: list[list[int]], importance: np.ndarray, weights: np.ndarray, free: np.ndarray
) -> np.ndarray:
    rows, sizes = np.concatenate(tables), [len(table) for table in tables]
    starts, group = np.cumsum([0, *sizes[:-1]]), np.repeat(np.arange(len(tables)), sizes)
    truth = np.zeros(len(rows))
    for start, passages, share in zip(starts, evidence, importance, strict=True):
        np.add.at(truth, start + np.array(passages), share / len(passages))

    def judge(candidate: np.ndarray) -> tuple[float, np.ndarray]:
        scores = rows @ candidate
        scores -= np.maximum.reduceat(scores, starts)[group]
        totals = np.add.reduceat(np.exp(scores), starts)
        likelihood = truth @ scores - importance @ np.log(totals) - _PULL_TO_ZERO / 2 * candidate @ candidate
        return float(likelihood), np.exp(scores) / totals[group]

    best, chances = judge(weights)
    for _ in range(25):
        live, expected = chances > 2e-4, chances * importance[group]
        spread = rows[live] - np.add.reduceat(rows * chances[:, None], starts)[group[live]]
        curvature = (spread * expected[live, None]).T @ spread + _PULL_TO_ZERO * np.eye(len(weights))
        slope, step = rows.T @ (truth - expected) - _PULL_TO_ZERO * weights, np.zeros(len(weights))
        step[free] = np.linalg.solve(curvature[np.ix_(free, free)], slope[free])
        while (better := judge(weights + step))[0] < best and np.abs(step).max() > 1e-4:
            step /= 2
        weights, gain = weights + step, better[0] - best
        best, chances = better
        if gain < 0.3:
            break
    return weights
