"""What the heads see of a sentence, and of an earlier statement beside a later one. A change needs `scripts/train`."""

import itertools
import re
import zlib
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from remefs.models.embedder import Vectors
from remefs.nlp.learned.parsing import Parsed
from remefs.nlp.rules.relations import contradicts, leading_name

BUCKETS = 1 << 14


def _cue(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern.replace("'", " ?['’]? ?"), re.IGNORECASE)


_OVER = _cue(
    r"\b(?:used to|no longer|any ?more|previously|formerly|gave up|given up|quit|stopped|dropped|sold|left"
    r"|cancell?ed|instead of|gone off|moved on|was|were)\b|以前|之前|原来|原先|不再|不.{1,6}了|[卖戒辞退停]|取消"
)
_CUES = (
    _OVER,
    _cue(r"\b(?:used to|no longer|any ?more)\b|以前|不再"),
    _cue(r"\b(?:now|lately|these days|nowadays|currently|new)\b|现在|如今|新"),
    _cue(r"\b(?:chang|switch|mov|updat|increas|rais|reduc|lower|push|extend|resched|revis)\w*|[改换搬调涨降升]|推迟"),
    _cue(r"\b(?:also|too|as well|another|second|added|additional|plus)\b|[也还又另]"),
    _cue(r"\b(?:still|again|same|as ever)\b|还是|仍|依然"),
    _cue(r"\b(?:might|maybe|thinking (?:of|about)|considering|if|wish|one day|someday)\b|可能|考虑|想|如果|打算"),
    _cue(r"\b(?:not|never|no)\b|n't|[不没别]"),
    _cue(r"\b(?:like|love|enjoy|fan|favou?rite|into|adore|prefer)\w*|喜欢|爱|迷"),
    _cue(
        r"\b(?:hate|dislike|can't stand|bor(?:ed|ing|es)|tired of|sick of)\w*"
        r"|n't (?:\w+ )?(?:like|enjoy)|讨厌|不喜欢|腻"
    ),
    _cue(r"\b(?:goal|target|aim|budget|limit|deadline|due|per|every|each)\w*|目标|预算|截止|每"),
    _cue(r"\d{4}-\d\d|\b(?:spent|today|this morning)\b|花了"),
)
OTHERS = re.compile(
    r"\b(?:wife|husband|partner|(?:boy|girl)?friend|mum|mom|mother|dad|father|parents|sister|brother|son|daughter|kids?"
    r"|grand\w+|aunt|uncle|cousin|niece|nephew|boss|manager|colleague|co-?worker|neighbou?r|dog|cat)\b"
    r"|老公|老婆|[男女]?朋友|[表堂]?[哥姐弟妹]|[妈爸]|母亲|父亲|儿子|女儿|孩子|同事|上司|老板|下属|领导|邻居|[侄甥姑姨舅叔爷奶婆猫狗]",
    re.IGNORECASE,
)
_FIGURE_KINDS = ("day", "month", "weekday", "time", "number", "money", "share", "date")
_NEAR = 4


@dataclass(frozen=True, slots=True)
class Features:
    """The input of a linear head."""

    dense: Vectors
    buckets: NDArray[np.int64]
    """The hashes of the phrases that are present."""
    values: Vectors


@dataclass(frozen=True, slots=True)
class Reading:
    """A statement, with what the heads make of it alone."""

    parsed: Parsed
    keep: float
    """The log odds that it will matter in a month."""
    kinds: Vectors
    attributes: Vectors
    """How likely it is to tell each thing of which a person has one, such as a home."""


def of_sentence(parsed: Parsed) -> Features:
    words = ("^", *("0" if n in parsed.figures else word for n, word in enumerate(parsed.words)), "$")
    return _hashed(parsed.vector * 2, [("", _phrases(words), 1.0)])


def phrases_of_pair(old: Parsed, new: Parsed) -> Features:
    """How each is worded, above all around the word that the two most plainly share."""
    similar = _similarities(old, new)
    at_old, at_new, strength = _anchor(old, new, similar)
    groups = [("old", _phrases(_plain(old)), 0.5), ("new", _phrases(_plain(new)), 1.0)]
    for name, parsed, at in (("old", old, at_old), ("new", new, at_new)):
        words, clause = _plain(parsed), np.flatnonzero(parsed.clauses == parsed.clauses[at])
        groups.append((f"{name} before", _phrases((*words[clause[0] : at], "@")), strength))
        groups.append((f"{name} after", _phrases(("@", *words[at + 1 : clause[-1] + 1])), strength))
        groups.append((f"{name} rest", _phrases(words[clause[-1] + 1 :]), strength / 2))
    return _hashed(np.concatenate([new.vector, old.vector / 2, 8 * old.vector * new.vector]), groups)


def measures_of_pair(earlier: Reading, later: Reading) -> Vectors:
    """How much the two have in common, and where they differ."""
    old, new = earlier.parsed, later.parsed
    similar = _similarities(old, new)
    at_old, at_new, strength = _anchor(old, new, similar)
    over_old, over_new = _is_over(old), _is_over(new)
    same = np.equal.outer(np.array(old.stems), np.array(new.stems))
    others = [{found.lower() for found in OTHERS.findall(side.text)} for side in (old, new)]
    names = [leading_name(side.text) for side in (old, new)]
    shared = len(old.terms & new.terms)
    measures = [
        float(old.vector @ new.vector),
        strength,
        over_old[at_old],
        over_new[at_new],
        shared / (len(old.terms) + 1),
        shared / (len(new.terms) + 1),
        np.log1p(shared),
        np.log1p(len(old.words)),
        np.log1p(len(new.words)),
        float(earlier.attributes[1:] @ later.attributes[1:]),
        earlier.attributes[0],
        later.attributes[0],
        float(earlier.kinds @ later.kinds),
        bool(others[0] & others[1]),
        bool(others[0] - others[1]),
        bool(others[1] - others[0]),
        bool(names[0] and names[0] not in new.text),
        bool(names[1] and names[1] not in old.text),
        contradicts(old.text, new.text),
        *(bool(cue.search(side.text)) for cue in _CUES for side in (old, new)),
        *_coverage(old.weights, similar, same),
        *_coverage(new.weights, similar.T, same.T),
        # What the earlier says is so, beside what the later says is over; and the other way about.
        *_coverage(old.weights * ~over_old, similar * over_new, same & over_new),
        *_coverage(new.weights * over_new, similar.T * ~over_old, same.T & ~over_old),
        *_coverage(new.weights * ~over_new, similar.T * ~over_old, same.T & ~over_old),
        *_figures(old, new, similar),
    ]
    return np.array([*measures, *earlier.kinds, *later.kinds], np.float32)


def _similarities(old: Parsed, new: Parsed) -> Vectors:
    return old.vectors.astype(np.float32) @ new.vectors.astype(np.float32).T


def _anchor(old: Parsed, new: Parsed, similar: Vectors) -> tuple[int, int, float]:
    telling = np.maximum(similar, 0) ** 2 * np.minimum.outer(old.weights, new.weights)
    at_old, at_new = np.unravel_index(telling.argmax(), telling.shape)
    return int(at_old), int(at_new), float(telling.max())


def _is_over(parsed: Parsed) -> NDArray[np.bool_]:
    """For each word, whether its clause speaks of what is past."""
    over = np.zeros(len(parsed.words), bool)
    for clause, words in itertools.groupby(zip(parsed.clauses, parsed.words, strict=True), lambda pair: pair[0]):
        text = " ".join(word for _, word in words)
        over[parsed.clauses == clause] = bool(_OVER.search(text if text.isascii() else text.replace(" ", "")))
    return over


def _coverage(weights: Vectors, similar: Vectors, same: NDArray[np.bool_]) -> list[float]:
    """How well one side's telling words are met by the other's, and how telling the met and the unmet ones are."""
    if not (total := float(weights.sum())):
        return [0.0] * 8
    best, met = similar.max(axis=1), same.any(axis=1)
    heaviest = np.argsort(-weights)[:2]
    return [
        float(weights @ best) / total,
        float(weights @ met) / total,
        float(np.log1p(weights @ met)),
        float((weights * met).max()),
        float((weights * ~met).max()),
        float((weights * (1 - best)).max()),
        float((weights * best).max()),
        float(best[heaviest].mean()),
    ]


def _figures(old: Parsed, new: Parsed, similar: Vectors) -> list[float]:
    """Whether a figure of the earlier has another of its kind in the later, among the same words."""
    values = [{side.words[n] for n in side.figures} for side in (old, new)]
    counts = [np.log1p(len(found)) for found in (values[0] & values[1], values[0] - values[1], values[1] - values[0])]
    rivals = [
        (float(similar[m, n]) + _setting(old, m, new, n, similar), m, n)
        for m, kind in old.figures.items()
        for n, other in new.figures.items()
        if kind == other and old.words[m] != new.words[n]
    ]
    if not rivals:
        return [*counts, *[0.0] * (8 + len(_FIGURE_KINDS))]
    _, m, n = max(rivals)
    return [
        *counts,
        1.0,
        float(similar[m, n]),
        _setting(old, m, new, n, similar),
        _setting(new, n, old, m, similar.T),
        old.stems[m + 1 : m + 2] == new.stems[n + 1 : n + 2],
        old.stems[m - 1 : m] == new.stems[n - 1 : n],
        old.words[m] in values[1],
        new.words[n] in values[0],
        *(old.figures[m] == kind for kind in _FIGURE_KINDS),
    ]


def _setting(one: Parsed, m: int, other: Parsed, n: int, similar: Vectors) -> float:
    """How well the telling words near word `m` of one are met near word `n` of the other."""
    here, there = _nearest_telling(one, m), _nearest_telling(other, n)
    return float(similar[np.ix_(here, there)].max(axis=1).mean()) if here and there else 0.0


def _nearest_telling(parsed: Parsed, at: int) -> list[int]:
    return sorted(np.flatnonzero(parsed.weights).tolist(), key=lambda n: abs(n - at))[:_NEAR]


def _plain(parsed: Parsed) -> tuple[str, ...]:
    """Without figures and rare words, so that a head learns the frame and not the topic."""
    kinds = (parsed.figures.get(n) or ("_" if parsed.weights[n] > 1 else "") for n in range(len(parsed.words)))
    return tuple(kind or word for kind, word in zip(kinds, parsed.words, strict=True))


def _phrases(words: tuple[str, ...]) -> set[str]:
    return {*words, *map(" ".join, itertools.pairwise(words))}


def _hashed(dense: Vectors, groups: Iterable[tuple[str, set[str], float]]) -> Features:
    found = [
        (zlib.crc32(f"{name} {phrase}".encode(errors="replace")) % BUCKETS, weight * 2 / (len(phrases) + 8) ** 0.5)
        for name, phrases, weight in groups
        for phrase in sorted(phrases)
    ]
    return Features(dense, np.array([n for n, _ in found], np.int64), np.array([v for _, v in found], np.float32))
