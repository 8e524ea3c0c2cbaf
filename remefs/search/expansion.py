"""Give a question's terms the other spellings that the index has of them."""

import itertools
from collections.abc import Iterator
from dataclasses import replace

from remefs.index.variants import Variant, Variants
from remefs.notes.forms import GROUPED_NUMBER, HIDDEN, amounts, digits_of, plain
from remefs.notes.languages import is_english, other_scripts, without_particles
from remefs.notes.terms import STOP_WORDS, UNSPACED, fold, is_unspaced, stem, terms
from remefs.patterns import regex
from remefs.search.question import Question

_WORD = regex(rf"[{UNSPACED}]+|[^\s{UNSPACED}]+")
_EDGES = regex(r"^[^\w\u0900-\u0dff]+|(?:['’]s)?[^\w\u0900-\u0dff+#]*$")
_PLAIN_WORD = regex("[A-Za-z][a-z]*")
_KANA = regex("[\u3041-\u30ff]")
_MOST_CHARACTERS, _MOST_WORDS, _MOST_VARIANTS = 1000, 12, 16
_RARE = 32
"""Blocks. A word that is in more of them fills the reply as it is spelt."""
_LONG_WORD = 7
"""In an English sentence, a shorter word that the index has is meant as it is: `paint` is not short for `painter`."""


def with_variants(question: Question, index: Variants) -> Question:
    found: dict[str, dict[Variant, None]] = {}
    for asked, variants in _variants(question, index):
        for term in asked if variants else ():
            if term in question.weights and term not in question.speakers:
                # Where the question has both spellings, each counts once.
                others = [each for each in variants if len(asked) > 1 or not set(each) <= question.weights.keys()]
                found.setdefault(term, {}).update(dict.fromkeys(each for each in others if each != (term,)))
    chosen = {term: list(each)[:_MOST_VARIANTS] for term, each in found.items() if each}
    if not chosen:
        return question
    frequencies = [
        max([count, *(min(map(index.frequency, variant)) for variant in chosen.get(term, ()))])
        for term, count in zip(question.weights, question.frequencies, strict=True)
    ]
    return _marked_first(replace(question, variants=chosen, frequencies=frequencies))


def _marked_first(question: Question) -> Question:
    """A word that is typed with vowel marks is searched without them, but fits best where a note has them too."""
    if plain(question.text) == question.text:
        return question
    typed = set(terms(question.text))
    marked = {term for term, others in question.variants.items() if term not in typed and (HIDDEN + term,) in others}
    weights = {HIDDEN + term if term in marked else term: weight for term, weight in question.weights.items()}
    variants = question.variants | {HIDDEN + term: [(term,), *question.variants[term]] for term in marked}
    return replace(question, weights=weights, variants={term: variants[term] for term in weights if term in variants})


def _variants(question: Question, index: Variants) -> Iterator[tuple[list[str], list[Variant]]]:
    """Terms of the question, with what may stand for all of them."""
    text = plain(question.text[:_MOST_CHARACTERS])
    for term in question.weights:
        if not is_unspaced(term) and index.frequency(HIDDEN + term):
            yield [term], [(HIDDEN + term,)]
    for number in GROUPED_NUMBER.findall(text)[:_MOST_WORDS]:
        if digits := digits_of(number):
            yield terms(number), index.known(index.same_number(digits))
    for written, amount in amounts(text):
        yield terms(written), index.known([amount])
    words = [word if is_unspaced(word) else _EDGES.sub("", word[:200]) for word in _WORD.findall(text)]
    english, rare = is_english(text), {}
    for word in words:
        if is_unspaced(folded := fold(word)):
            yield from _in_other_scripts(folded, index)
            continue
        asked = terms(question.guesses.get(folded, word))
        if asked and asked[-1] in question.weights:
            count = index.frequency(asked[-1])
            if not _PLAIN_WORD.fullmatch(word) or count <= (0 if english else _RARE):
                rare[word] = asked
            elif count <= _RARE and len(word) >= _LONG_WORD:
                yield asked, index.known(index.longer(folded))
    for word, asked in itertools.islice(rare.items(), _MOST_WORDS):
        yield asked, index.of(word, english=english)
    for first, second in itertools.pairwise(words):
        # `data base` for `database`, and `win 11` for `win11`.
        if first.isalpha() and second.isalnum() and (first in rare or second in rare):
            asked = terms(f"{first} {second}")
            if all(term in question.weights for term in asked):
                yield asked, index.known([stem(fold(first + second))])


def _in_other_scripts(run: str, index: Variants) -> Iterator[tuple[list[str], list[Variant]]]:
    asked = terms(run)
    if (bare := without_particles(run)) != run and all(map(index.frequency, parts := terms(bare))):
        yield [term for term in asked if term not in parts], [tuple(parts)]
    for other in sorted(other_scripts(run)):
        for term, variant in zip(asked, terms(other), strict=False):
            if variant != term and variant not in STOP_WORDS and index.frequency(variant):
                if not _KANA.match(term):
                    yield [term], [(variant,)]
                elif len(term) == 2:  # One kana alone is in every Japanese text.
                    yield [term, *term], [(variant,)]
