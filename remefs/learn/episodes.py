"""Each case's candidates as arrays, so that thousands of searches can be played out without the index."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from remefs.experience.cases import Case, letters
from remefs.index.scope import folders_of
from remefs.search.filters import value_for_room
from remefs.search.policy import traits_of
from remefs.search.ranking import CHANNEL, WEIGHTS
from remefs.search.retriever import Retrieval
from remefs.search.scoring import score

SIGNALS = tuple(CHANNEL)
CANDIDATES = 96
_MOST_FOLDERS, _FEWEST_CASES = 24, 3
_A_HEADING = 20
"""About what a passage costs in a reply beside its text, since neighbours share one."""
_ABSENT = -1e4
Floats = NDArray[Any]


@dataclass(frozen=True, slots=True)
class Episodes:
    """The first axis is the cases, and the second their candidates."""

    value: Floats
    """Under the defaults."""
    size: Floats
    worth: Floats
    """The share of the evidence that each holds; below 0 for what was called bad."""
    whole: Floats
    """1 if it has every word of the question."""
    signals: Floats
    traits: Floats
    folders: Floats
    folder_names: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.value)

    def take(self, cases: NDArray[np.intp]) -> "Episodes":
        names = ("value", "size", "worth", "whole", "signals", "traits", "folders")
        return replace(self, **{name: getattr(self, name)[cases] for name in names})


def gather(cases: Sequence[Case], examine: Callable[[Case], Retrieval | None]) -> list["Episode"]:
    """Cases that have no candidates teach nothing, and are left out."""
    found = (_episode(case, exam) for case in cases if (exam := examine(case)))
    return [episode for episode in found if episode.folders]


@dataclass(frozen=True, slots=True)
class Episode:
    columns: tuple[Floats, ...]
    folders: list[tuple[str, ...]]


def stack(episodes: Sequence[Episode]) -> Episodes:
    counts = Counter(name for episode in episodes for name in {name for names in episode.folders for name in names})
    names = tuple(name for name, count in counts.most_common(_MOST_FOLDERS) if count >= _FEWEST_CASES)
    inside = np.zeros((len(episodes), CANDIDATES, len(names)), np.float32)
    for n, episode in enumerate(episodes):
        inside[n, : len(episode.folders)] = [[name in own for name in names] for own in episode.folders]
    value, size, worth, whole, signals, traits = map(np.stack, zip(*(e.columns for e in episodes), strict=True))
    return Episodes(value, size, worth, whole, signals, traits, inside, names)


def _episode(case: Case, exam: Retrieval) -> Episode:
    pool = exam.pool
    scored = score(exam, WEIGHTS[exam.parts[0].similarity is not None], 2, "weighted")
    values = value_for_room(scored.scores, pool.size)
    able = np.flatnonzero(scored.eligible)
    able = able[np.argsort(-values[able], kind="stable")][: 4 * CANDIDATES]
    texts = [letters(shown.text) for shown in pool.shown(able.tolist()).values()]
    worth = _held(texts, case.evidence) - _held(texts, case.unwanted) / 2
    # Evidence that the defaults rank far down is what there is most to learn from.
    rows = np.sort(np.argsort(np.arange(len(able)) - len(able) * (worth > 0), kind="stable")[:CANDIDATES])
    best, nothing = able[rows], np.zeros(len(pool))

    def padded(column: NDArray[np.generic], fill: float = 0) -> Floats:
        full = np.full((CANDIDATES, *column.shape[1:]), fill, np.float32)
        full[: len(column)] = column
        return full

    signals = np.array([scored.signals.get(name, nothing) for name in SIGNALS]).T[best]
    columns = (
        padded(values[best], _ABSENT),
        padded(pool.size[best] + _A_HEADING),
        padded(worth[rows]),
        padded(scored.signals["every word"][best]),
        padded(signals),
        padded(traits_of(pool).T[best]),
    )
    return Episode(columns, [folders_of(pool.blocks[block].path) for block in pool.block[best].tolist()])


def _held(texts: list[str], evidence: tuple[str, ...]) -> NDArray[np.float64]:
    """Each piece of evidence counts once, at the best passage that has it."""
    held = np.zeros(len(texts))
    for wanted in map(letters, evidence):
        place = next(
            (n for n, text in enumerate(texts) if wanted in text or (len(text) > 200 and text in wanted)), None
        )
        if place is not None:
            held[place] += 1 / len(evidence)
    return held
