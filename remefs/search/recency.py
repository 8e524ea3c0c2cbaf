"""Of two passages that answer about as well and say like things, the newer comes first, or the nearer space's.

No judge notices every change, and the later word is the likelier to hold. Nothing is dropped or marked here.
"""

import functools
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from remefs.index.traits import CLAIM, CLOCK_SHIFT, SPOKEN
from remefs.layout import ABOVE, SPACES
from remefs.models.embedder import Vectors
from remefs.nlp.people import FIRST_PERSON, PEOPLE
from remefs.nlp.wording import without_dates
from remefs.notes.terms import STOP_WORDS, terms
from remefs.patterns import regex
from remefs.search import loops
from remefs.search.pool import Mask, Pool, Scores
from remefs.search.question import Question
from remefs.search.retriever import Retrieval


class _Cues:
    """English words and Chinese ones. Two patterns are several times as fast as one for both."""

    def __init__(self, english: str, chinese: str) -> None:
        self._english, self._chinese = regex(rf"\b(?=[a-z])(?:{english})\b"), regex(chinese)

    def within(self, text: str) -> list[str]:
        return self._english.findall(text.lower()) + ([] if text.isascii() else self._chinese.findall(text))


_COMPARED, _LEADING = 15, 8
_ALIKE_IN_MEANING, _ALIKE_IN_WORDS = 0.45, 0.25
_A_NOSE = 0.01
_CHANGE = _Cues(
    "used to|no longer|any ?more|instead|now(?:adays)?|lately|these days|gone off|stopped|quit|gave up"
    "|(?:chang|switch|shift|mov|increas|decreas|rais|reduc|lower|extend|shorten|adjust|updat|revis|reschedul|postpon)ed",
    "现在|如今|不再|已经不|[改换搬][成到为了]|[涨降调增减]到|推迟|提前|戒了",
)
_OF_TIME = frozenset(terms("current latest new next present"))
_YEAR = regex(r"\d{4}")
_FIGURE = regex(r"\d+(?:[.,:]\d+)*")
_NAME_OR_NUMBER = regex(r"(?<= )[A-Z][\w-]+|\d+")
_OWN = regex(rf"{FIRST_PERSON.pattern}|[Tt]he user|用户")
_PEOPLE = [regex(rf"\b(?:{english})s?\b|{chinese}", re.IGNORECASE) for english, chinese in PEOPLE]
_ANYONE = _Cues(f"(?:{'|'.join(english for english, _ in PEOPLE)})s?", "|".join(chinese for _, chinese in PEOPLE))


class _Allowance(NamedTuple):
    """How much worse the newer or nearer may answer."""

    score: float
    coverage: float
    """The share that it needs of the older one's share of the question's words."""


_PLAIN, _OTHER_FIGURE, _SAYS_CHANGE = _Allowance(0.4, 0.95), _Allowance(2.0, 0.55), _Allowance(3.5, 0.35)
_NEARER = _Allowance(4.0, 0.75)


class _Said:
    """A passage, read only as far as a comparison needs."""

    def __init__(self, shown: str) -> None:
        self._words = shown.partition(" [[")[0]

    @functools.cached_property
    def text(self) -> str:
        return without_dates(self._words) if _YEAR.search(self._words) else self._words

    @functools.cached_property
    def terms(self) -> list[str]:
        return terms(self.text)

    @functools.cached_property
    def tells_a_change(self) -> bool:
        return bool(_CHANGE.within(self._words))

    @functools.cached_property
    def figures(self) -> set[str]:
        return set(_FIGURE.findall(self.text))

    @functools.cached_property
    def people(self) -> set[int]:
        return {n for word in _ANYONE.within(self._words) for n in _people_called(word)}


@functools.lru_cache(512)
def _people_called(word: str) -> list[int]:
    return [n for n, person in enumerate(_PEOPLE) if person.search(word)]


def newer_first(exam: Retrieval, values: Scores) -> None:
    """Raises the `values` of such newer passages."""
    pool, asked = exam.pool, exam.parts[0]
    if not asked.question.asks_present:
        return
    top = np.array([p for p in loops.highest(values, _COMPARED) if pool.traits.item(p) & (SPOKEN | CLAIM)], np.intp)
    if len(top) < 2:
        return
    # Rows are the newer passages, and columns the older.
    day, clock = pool.day[top], pool.traits[top] >> CLOCK_SHIFT
    rivals = (day[:, None] > day) | ((day[:, None] == day) & (clock[:, None] > clock) & (clock > 0))
    rivals[pool.by_assistant[top] | _is_outdated(exam, top)] = False
    rivals[:, _LEADING:] = False
    found, coverage = values[top], asked.signals["coverage"][top]
    rivals &= _is_close(_SAYS_CHANGE, found[:, None], found, coverage[:, None], coverage) & _may_overrule(pool, top)
    if not rivals.any():
        return
    pairs = [(new, old) for new in np.lexsort((clock, day)).tolist() for old in rivals[new].nonzero()[0].tolist()]
    is_alike = _likeness(pool, top, asked.vector)
    said = [_Said(shown.text) for shown in pool.shown(top.tolist()).values()]
    for new, old in pairs:
        if values[top[new]] < values[top[old]] + _A_NOSE and is_alike(new, old):
            is_close = _is_close(_allowance(said[old], said[new]), found[new], found[old], coverage[new], coverage[old])
            if is_close and not _is_of_another(asked.question, said[old], said[new]):
                values[top[new]] = values[top[old]] + _A_NOSE


def nearer_first(exam: Retrieval, values: Scores) -> None:
    """Raises the `values` of a space's passages over like ones from the spaces above it, whichever is newer."""
    pool, asked = exam.pool, exam.parts[0]
    top = np.array(loops.highest(values, _COMPARED) if pool.has_spaces else [], np.intp)
    up = np.array([0 if base.startswith(SPACES) else base.count(ABOVE) for base in map(pool.base_of, top.tolist())])
    if not up.any():
        return
    # Rows are the nearer passages, and columns the farther.
    found, coverage = values[top], asked.signals["coverage"][top]
    rivals = (up[:, None] < up) & _is_close(_NEARER, found[:, None], found, coverage[:, None], coverage)
    is_alike = _likeness(pool, top, asked.vector)
    rivals[rivals] = [is_alike(near, far) for near, far in np.argwhere(rivals).tolist()]
    asks = np.array([shown.text.rstrip().endswith(("?", "？")) for shown in pool.shown(top.tolist()).values()])
    rivals[asks | _is_outdated(exam, top)] = False
    for near in np.argsort(-up, kind="stable").tolist():
        values[top[near]] = max(found[near], values[top[rivals[near]]].max(initial=-np.inf) + _A_NOSE)


def _is_outdated(exam: Retrieval, passages: NDArray[np.intp]) -> Mask:
    outdated = set(exam.standing.outdated)
    return np.array([passage in outdated for passage in passages.tolist()], bool)


def _is_close(allowed: _Allowance, score: Scores, other: Scores, coverage: Scores, others: Scores) -> Mask:
    return (score >= other - allowed.score) & (coverage >= allowed.coverage * others)


def _is_of_another(question: Question, older: _Said, newer: _Said) -> bool:
    """Whether the newer tells of another person, or lacks the name or number by which the older was asked for."""
    if older.people != newer.people:
        return True
    if question.about_asker and _OWN.search(older.text) and not _OWN.search(newer.text):
        return True
    named = set(terms(" ".join(_NAME_OR_NUMBER.findall(question.text)))).intersection(older.terms)
    return (bool(named) and named.isdisjoint(newer.terms)) or _names_a_sibling(question, older, newer)


def _names_a_sibling(question: Question, older: _Said, newer: _Said) -> bool:
    """Whether the newer has another word in the very place of an asked one: `the night bus` for `the airport bus`."""
    if question.asks_whether or newer.tells_a_change:  # The asked word may then be the value that changed.
        return False
    asked = question.weights.keys() - _OF_TIME
    places = {
        (before, after)
        for before, word, after in _with_neighbours(older.terms)
        if word in asked and word not in newer.terms and (before in asked or after in asked)
    }
    others = {word for before, word, after in _with_neighbours(newer.terms) if (before, after) in places}
    return bool(others - STOP_WORDS - _OF_TIME)


def _with_neighbours(words: list[str]) -> Iterator[tuple[str, str, str]]:
    return zip(["", *words], words, [*words[1:], ""], strict=False)


def _allowance(older: _Said, newer: _Said) -> _Allowance:
    if newer.tells_a_change:
        return _SAYS_CHANGE
    before, after = older.figures, newer.figures
    return _OTHER_FIGURE if before - after and after - before else _PLAIN


def _may_overrule(pool: Pool, passages: NDArray[np.intp]) -> Mask:
    """One person's words do not take the place of another's."""
    speaker = pool.speaker[passages]
    is_anyones = (speaker == 0) | pool.by_assistant[passages]
    return np.asarray((speaker[:, None] == speaker) | is_anyones[:, None] | is_anyones)


def _likeness(pool: Pool, passages: NDArray[np.intp], asked: Vectors | None) -> Callable[[int, int], bool]:
    """Whether two of the passages are alike: by their vectors, or with none by their terms."""
    if asked is not None:
        vectors = pool.vectors(len(asked), passages)
        return lambda one, other: bool(vectors[one] @ vectors[other] >= _ALIKE_IN_MEANING)
    codes = [set(memoryview(each).cast("I")) for each in pool.codes_of(passages)]

    def share_words(one: int, other: int) -> bool:
        shared = len(codes[one] & codes[other])
        return shared >= _ALIKE_IN_WORDS * (len(codes[one]) + len(codes[other]) - shared)

    return share_words
