"""A sentence as words, each with its vector in context, its clause, and whether it is a figure."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from remefs.models.embedder import Vectors, unit
from remefs.nlp.text import content_terms
from remefs.notes.terms import STOP_WORDS, fold, is_unspaced, stem

if TYPE_CHECKING:  # It imports ONNX Runtime, which a vault with no embeddings does without.
    from remefs.models.encoder import Encoder

_NUMBERS = "two three four five six seven eight nine ten eleven twelve fifteen twenty thirty forty fifty hundred"
_MONTHS = "january february march april may june july august september october november december"
_FIGURES = {
    "day": re.compile(r"\d{4}-\d\d(?:-\d\d)?"),
    "month": re.compile(_MONTHS.replace(" ", "|") + "|jan|feb|apr|aug|sept?|oct|nov|dec"),
    "weekday": re.compile(r"(?:mon|tues|wednes|thurs|fri|satur|sun)days?|(?:每?周|星期)[一二三四五六日天]"),
    "time": re.compile(r"\d+:\d\d\w*|\d+[ap]m"),
    "number": re.compile(
        rf"v?\d.*|{_NUMBERS.replace(' ', '|')}|twice|[二两三四五六七八九十百千万][^\W\d]?|一[十百千万].?"
    ),
}
_BREAKS = frozenset(", ; : . ! ? — – but though although while whereas so because 。 但 但是 不过 可是 所以".split())
_CAPITALISED = re.compile(r"(?<![.!?] )(?<!^)\b[A-Z][\w]+")


@dataclass(frozen=True, slots=True)
class Parsed:
    """Every array has a row for each word."""

    text: str
    vector: Vectors
    """Of the whole."""
    words: tuple[str, ...]
    stems: tuple[str, ...]
    vectors: NDArray[np.float16]
    weights: Vectors
    """How much a word tells: 0 for a function word or a figure, and most for a rare word or a name."""
    clauses: NDArray[np.int16]
    figures: dict[int, str]
    """The kind of each word that is a number or a date."""
    terms: frozenset[str]


def parse(encoder: "Encoder", text: str) -> Parsed:
    tokens = encoder.run(text)
    groups = _words(encoder.pieces(text)) or [("", [0], 0)]
    words = tuple(word for word, _, _ in groups)
    names = {fold(name) for name in _CAPITALISED.findall(text)}
    figures = {n: kind for n in range(len(words)) if (kind := _figure(words, n, names))}
    weights = [
        0.0 if n in figures else _weight(word, rank, encoder.vocabulary_size) + 0.5 * (word in names and word != "i")
        for n, (word, _, rank) in enumerate(groups)
    ]
    return Parsed(
        text,
        unit(tokens.mean(axis=0)),
        words,
        tuple(map(stem, words)),
        np.stack([unit(tokens[rows].mean(axis=0)) for _, rows, _ in groups]).astype(np.float16),
        np.array(weights, np.float32),
        np.cumsum([word in _BREAKS for word in words], dtype=np.int16),
        figures,
        frozenset(term for term in content_terms(text) if not term[0].isdigit()),
    )


def _words(pieces: list[tuple[str, int]]) -> list[tuple[str, list[int], int]]:
    """Each with the rows of its pieces, and the highest of their ids, since vocabularies list rare pieces late."""
    marks_starts = any(piece.startswith("▁") for piece, _ in pieces)
    words: list[tuple[str, list[int], int]] = []
    spaced = False
    for row, (piece, rank) in enumerate(pieces[1:-1], 1):
        spaced |= piece.startswith("▁") if marks_starts else not piece.startswith("##")
        if not (letters := fold(piece.removeprefix("##").removeprefix("▁"))):
            continue
        last = words[-1][0] if words else ""
        joins = not spaced and last[-1:].isalnum() and letters[0].isalnum()
        if joins and not is_unspaced(letters) and not is_unspaced(last):
            words[-1] = last + letters, [*words[-1][1], row], max(rank, words[-1][2])
        elif letters[0].isdigit() and last in tuple(".,:-") and len(words) > 1 and words[-2][0][-1].isdigit():
            words[-2:] = [(words[-2][0] + last + letters, [*words[-2][1], row], rank)]
        elif last[-1:].isdigit() and re.match(r"[.,:-]\d", letters):
            words[-1] = last + letters, [*words[-1][1], row], rank
        else:
            words.append((letters, [row], rank))
        spaced = False
    return words


def _figure(words: tuple[str, ...], n: int, names: set[str]) -> str:
    word = words[n]
    kind = next((kind for kind, pattern in _FIGURES.items() if pattern.fullmatch(word)), "")
    if word in ("may", "march") and word not in names:
        return ""
    beside = {*words[max(0, n - 1) : n], *words[n + 1 : n + 2]}
    if kind == "number" and beside & {"$", "£", "€", "¥", "元", "块"}:
        return "money"
    if kind == "number" and ("%" in word or beside & {"%", "percent"}):
        return "share"
    if kind == "number" and any(_FIGURES["month"].fullmatch(other) or other in ("月", "号", "日") for other in beside):
        return "date"
    return kind


def _weight(word: str, rank: int, vocabulary_size: int) -> float:
    if word in STOP_WORDS or not word[:1].isalpha() or (len(word) < 3 and not is_unspaced(word)):
        return 0.0
    return max(0.1, 1 + float(np.log(max(rank, 1) / vocabulary_size)) / 4)
