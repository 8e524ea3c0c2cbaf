"""Ask the cases again, and judge whether a candidate does better than what it would replace."""

import math
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from remefs.experience.cases import ASKED_AGAIN, BUDGETS, Case, letters, recall

FEWEST_CASES = 10
"""Held out. With fewer, no difference means anything."""
_TRAINING_SHARE = 0.7
_SURE, _WORTH_IT, _A_WHISKER = 2.5, 0.02, 0.01
_SHORTER, _USEFUL = 0.8, 0.5


@dataclass(frozen=True, slots=True)
class Score:
    early: float
    whole: float
    """Recall in a reply's first 2,000 characters, and in its first 8,000."""
    unwanted: float
    """How much of what was called bad is in the first 2,000."""
    characters: int

    @property
    def value(self) -> float:
        return (self.early + self.whole - self.unwanted) / 2


@dataclass(frozen=True, slots=True)
class Verdict:
    wins: bool
    why: str
    cases: int
    before: Score
    after: Score

    def __str__(self) -> str:
        rows = [
            f"{name:12}{score.whole:13.3f}{score.early:13.3f}{score.characters:12}"
            for name, score in (("now", self.before), ("candidate", self.after))
        ]
        return "\n".join([f"{'':12}{'recall@8000':>13}{'recall@2000':>13}{'characters':>12}", *rows, self.why]) + "\n"


def split_by_time(cases: Sequence[Case]) -> tuple[list[Case], list[Case]]:
    """The earlier cases, to fit to, and the later ones, less those that lent an earlier one its question or answer."""
    ordered = sorted(cases, key=lambda case: case.time)
    cut = int(_TRAINING_SHARE * len(ordered))
    seen = {letters(case.question) for case in ordered[:cut]}
    lent = {case.evidence for case in ordered[:cut] if case.kind == ASKED_AGAIN}
    lent -= {case.evidence for case in ordered[:cut] if case.kind != ASKED_AGAIN}
    later = {letters(case.question): case for case in ordered[cut:] if case.evidence not in lent}
    return ordered[:cut], [case for question, case in later.items() if question not in seen]


def replay(cases: Sequence[Case], ask: Callable[[Case], str]) -> list[Score]:
    """`ask` gives the reply as Markdown."""
    whole, early = BUDGETS
    scores = []
    for case in cases:
        reply = ask(case)
        found = recall(reply, case.evidence, early), recall(reply, case.evidence, whole)
        scores.append(Score(*found, recall(reply, case.unwanted, early), len(reply)))
    return scores


def mean(scores: Sequence[Score]) -> Score:
    columns = zip(*((s.early, s.whole, s.unwanted, s.characters) for s in scores or [Score(0, 0, 0, 0)]), strict=True)
    early, whole, unwanted, characters = map(statistics.fmean, columns)
    return Score(early, whole, unwanted, round(characters))


def judge(before: Sequence[Score], after: Sequence[Score], *, by_room: bool = True) -> Verdict:
    """A candidate wins by finding more, beyond what luck explains; or, `by_room`, as much in a fifth less room."""
    old, new, count = mean(before), mean(after), len(before)
    gains = [b.value - a.value for a, b in zip(before, after, strict=True)]
    if count < FEWEST_CASES:
        why = f"It needs {FEWEST_CASES} held-out cases to be judged, and there are {count}."
        return Verdict(False, why, count, old, new)
    gain, luck = statistics.fmean(gains), statistics.stdev(gains) / math.sqrt(count)
    measured = f"{gain:+.3f} ± {luck:.3f} on {count} held-out cases"
    shorter = by_room and new.characters <= _SHORTER * old.characters
    if new.whole < old.whole - _A_WHISKER:
        wins, why = False, f"It finds less ({measured})."
    elif not new.whole:  # Showing nothing at all would avoid every bad passage too.
        wins, why = False, f"It finds no evidence ({measured})."
    elif gain >= max(_WORTH_IT, _SURE * luck):
        wins, why = True, f"It finds more ({measured})."
    elif gain >= 0 and new.whole >= max(old.whole, _USEFUL) and shorter:
        wins, why = True, f"It finds as much in less room ({measured})."
    else:
        wins, why = False, f"It is not clearly better ({measured})."
    return Verdict(wins, why, count, old, new)
