"""Of two passages that answer about as well and say like things, the newer comes first, or the nearer space's.

No judge notices every change, and the later word is the likelier to hold. Nothing is dropped or marked here.
"""

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from remefs.index.traits import CLAIM, CLOCK_SHIFT, SPOKEN
from remefs.layout import ABOVE, SPACES
from remefs.nlp.people import FIRST_PERSON, PEOPLE
from remefs.nlp.wording import without_dates
from remefs.notes.terms import terms
from remefs.search.pool import Mask, Pool, Scores
from remefs.search.question import Question
from remefs.search.retriever import Retrieval

_COMPARED, _LEADING = 15, 8
_ALIKE_IN_MEANING, _ALIKE_IN_WORDS = 0.45, 0.25
_A_NOSE = 0.01
_CHANGE = re.compile(
    r"\b(?:used to|no longer|any ?more|instead|now(?:adays)?|lately|these days|gone off|stopped|quit|gave up"
    r"|(?:chang|switch|shift|mov|increas|decreas|rais|reduc|lower|extend|shorten|adjust|updat|revis|reschedul|postpon)ed)\b"
    r"|现在|如今|不再|已经不|[改换搬][成到为了]|[涨降调增减]到|推迟|提前|戒了",
    re.IGNORECASE,
)
_FIGURE = re.compile(r"\d+(?:[.,:]\d+)*")
_NAME_OR_NUMBER = re.compile(r"(?<= )[A-Z][\w-]+|\d+")
_OWN = re.compile(rf"{FIRST_PERSON.pattern}|[Tt]he user|用户")
_PEOPLE = [re.compile(rf"\b(?:{english})s?\b|{chinese}", re.IGNORECASE) for english, chinese in PEOPLE]


class _Allowance(NamedTuple):
    """How much worse the newer or nearer may answer."""

    score: float
    coverage: float
    """The share that it needs of the older one's share of the question's words."""


_PLAIN, _OTHER_FIGURE, _SAYS_CHANGE = _Allowance(0.4, 0.95), _Allowance(2.0, 0.55), _Allowance(3.5, 0.35)
_NEARER = _Allowance(4.0, 0.75)


def newer_first(exam: Retrieval, values: Scores) -> None:
    """Raises the `values` of such newer passages."""
    pool, asked = exam.pool, exam.parts[0]
    if not asked.question.asks_present:
        return
    top = np.argsort(-values, kind="stable")[:_COMPARED]
    top = top[(values[top] > -np.inf) & (pool.traits[top] & (SPOKEN | CLAIM) > 0)]
    if len(top) < 2:
        return
    # Rows are the newer passages, and columns the older.
    day, clock = pool.day[top], pool.traits[top] >> CLOCK_SHIFT
    rivals = (day[:, None] > day) | ((day[:, None] == day) & (clock[:, None] > clock) & (clock > 0))
    rivals[pool.by_assistant[top] | np.isin(top, exam.standing.outdated)] = False
    rivals[:, _LEADING:] = False
    rivals &= _alike(pool, top, len(asked.vector) if asked.vector is not None else 0) & _may_overrule(pool, top)
    texts = [without_dates(shown.text.partition(" [[")[0]) for shown in pool.shown(top.tolist()).values()]
    found, coverage = values[top], asked.signals["coverage"][top]
    for new in np.lexsort((clock, day)).tolist():
        for old in np.flatnonzero(rivals[new]).tolist():
            allowed = _allowance(texts[old], texts[new])
            is_close = found[new] >= found[old] - allowed.score and coverage[new] >= allowed.coverage * coverage[old]
            if is_close and not _is_of_another(asked.question, texts[old], texts[new]):
                values[top[new]] = max(values[top[new]], values[top[old]] + _A_NOSE)


def nearer_first(exam: Retrieval, values: Scores) -> None:
    """Raises the `values` of a space's passages over like ones from the spaces above it, whichever is newer."""
    pool, asked = exam.pool, exam.parts[0]
    top = np.argsort(-values, kind="stable")[:_COMPARED]
    top = top[values[top] > -np.inf]
    up = np.array([0 if base.startswith(SPACES) else base.count(ABOVE) for base in map(pool.base_of, top.tolist())])
    if not up.any():
        return
    # Rows are the nearer passages, and columns the farther.
    found, coverage = values[top], asked.signals["coverage"][top]
    rivals = (up[:, None] < up) & _alike(pool, top, len(asked.vector) if asked.vector is not None else 0)
    rivals &= (found[:, None] >= found - _NEARER.score) & (coverage[:, None] >= _NEARER.coverage * coverage)
    asks = np.array([shown.text.rstrip().endswith(("?", "？")) for shown in pool.shown(top.tolist()).values()])
    rivals[asks | np.isin(top, exam.standing.outdated)] = False
    for near in np.argsort(-up, kind="stable").tolist():
        values[top[near]] = max(found[near], values[top[rivals[near]]].max(initial=-np.inf) + _A_NOSE)


def _is_of_another(question: Question, older: str, newer: str) -> bool:
    """Whether the newer tells of another person, or lacks the name or number by which the older was asked for."""
    if any(bool(person.search(older)) != bool(person.search(newer)) for person in _PEOPLE):
        return True
    if question.about_asker and _OWN.search(older) and not _OWN.search(newer):
        return True
    named = set(terms(" ".join(_NAME_OR_NUMBER.findall(question.text)))).intersection(terms(older))
    return bool(named) and named.isdisjoint(terms(newer))


def _allowance(older: str, newer: str) -> _Allowance:
    if _CHANGE.search(newer):
        return _SAYS_CHANGE
    before, after = set(_FIGURE.findall(older)), set(_FIGURE.findall(newer))
    return _OTHER_FIGURE if before - after and after - before else _PLAIN


def _may_overrule(pool: Pool, passages: NDArray[np.intp]) -> Mask:
    """One person's words do not take the place of another's."""
    speaker = pool.speaker[passages]
    is_anyones = (speaker == 0) | pool.by_assistant[passages]
    return np.asarray((speaker[:, None] == speaker) | is_anyones[:, None] | is_anyones)


def _alike(pool: Pool, passages: NDArray[np.intp], dimensions: int) -> Mask:
    """By their vectors, or with none by their terms."""
    if dimensions:
        vectors = pool.vectors(dimensions)[passages]
        return np.asarray(np.einsum("ik,jk->ij", vectors, vectors) >= _ALIKE_IN_MEANING)
    codes = [set(memoryview(each).cast("I")) for each in pool.codes_of(passages)]
    return np.array([[len(one & other) >= _ALIKE_IN_WORDS * len(one | other) for other in codes] for one in codes])
