"""Passages with the same words are shown once, unless saying them again was news."""

import math
from collections import defaultdict

import numpy as np

from remefs.index.claim_notes import sentence
from remefs.index.traits import CLAIM, CLOCK_SHIFT
from remefs.patterns import regex
from remefs.search.corrections import Outdated
from remefs.search.pool import Pool, Scores
from remefs.search.ranking import Evidence
from remefs.search.retriever import Retrieval

_TRIMMINGS = regex(r"^[-*+] |[.!。！]+$")


def fold_repeats(
    exam: Retrieval, worth: dict[int, float], marks: dict[int, Outdated]
) -> tuple[list[int], dict[int, int]]:
    """The passages to show, best first, and for each repeat the one that has its words.

    `worth` is in order of rank, and is raised for a passage that moves up.
    """
    pool, ranked = exam.pool, list(worth)
    codes = pool.codes_of(np.array(ranked))
    if len(set(codes)) == len(ranked) or len(groups := _copies(pool, ranked, codes, marks)) == len(ranked):
        return ranked, {}
    days, minutes = pool.day[ranked].tolist(), (pool.traits[ranked] >> CLOCK_SHIFT).tolist()
    when = dict(zip(ranked, zip(days, minutes, ranked, strict=True), strict=True))
    fits, repeats = what_fits(exam.parts[0]), dict[int, int]()
    for copies in (copies for copies in groups if len(copies) > 1):
        best, latest = copies[0], max(copies, key=when.__getitem__)
        others = set(ranked).difference(copies)
        # Staging, production, staging: without the third, the second would pass for the last word.
        is_news = any(when[best] < when[other] < when[latest] for other in others)
        if is_news and (fits[:, latest] >= fits[:, best]).all():
            worth[latest], worth[best] = worth[best], math.nextafter(worth[best], 0)
        repeats |= {copy: best for copy in copies[1:] if not (is_news and copy == latest)}
    order = sorted((passage for passage in ranked if passage not in repeats), key=lambda passage: -worth[passage])
    return order, {passage: repeats[passage] for passage in ranked if passage in repeats}


def what_fits(asked: Evidence) -> Scores:
    """A row for each thing that the question asks for, and a column for each passage."""
    if asked.question.period:
        return np.vstack([asked.words.present, asked.signals["in the period"]])
    return asked.words.present


def _copies(pool: Pool, ranked: list[int], codes: list[bytes], marks: dict[int, Outdated]) -> list[list[int]]:
    """Terms leave out signs and endings, so `x < 5` and `x > 5` are told apart by their text."""
    alike = defaultdict[bytes, list[int]](list)
    for passage, its in zip(ranked, codes, strict=True):
        alike[its].append(passage)
    groups = [passages for passages in alike.values() if len(passages) == 1]
    same = defaultdict[tuple[str, Outdated | None], list[int]](list)
    for passage, shown in pool.shown([p for passages in alike.values() if len(passages) > 1 for p in passages]).items():
        said = sentence(shown.text) if pool.traits[passage] & CLAIM else shown.text
        same[_TRIMMINGS.sub("", " ".join(said.casefold().split())), marks.get(passage)].append(passage)
    return [*groups, *same.values()]
