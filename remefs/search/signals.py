"""What speaks for each passage of a pool: its words, its meaning, its date, and what kind of passage it is."""

from dataclasses import dataclass
from datetime import date

import numpy as np

from remefs.index import traits
from remefs.models.embedder import Vectors
from remefs.notes.periods import Span, find_periods
from remefs.notes.terms import code
from remefs.search import loops
from remefs.search.pool import Mask, Pool, Scores
from remefs.search.question import A_VARIANT, TOLD_WITHIN, Question

Signals = dict[str, Scores]

_SATURATION = 1.2
_USUAL_LENGTH = 35
_NEIGHBOURS = {1: 0.45, -1: 0.3, 2: 0.25, -2: 0.15}
"""What a term counts for in the passage so many places before. An answer follows its question."""
_LABEL = 1.5
_A_SPEAKER = 0.05
_A_VARIANT_PRESENT, _LONG = 0.6, 100
_TOLD_LATER, _FADING = 0.6, 20
_EVENTS_READ = 20
_LEAST_SPREAD, _USUAL_SPREAD, _MOST_SPREAD = 0.06, 0.1, 0.18
_KINDS = traits.ASKS, traits.NAMES_ONE, traits.NAMES_SEVERAL, traits.FIRST_PERSON


@dataclass(frozen=True, slots=True)
class Words:
    signals: Signals
    present: Scores
    """For each term, 1 for the passages that have it, in their text or their label."""
    nearby: Scores
    """The same, but above 0 also where a neighbour has it."""
    shares: Scores
    """Each term's share of the question, by rarity."""
    matched: Mask


def word_signals(pool: Pool, question: Question, blocks: int, named: set[int]) -> Words:
    """BM25F over a passage, its neighbours and its label, and its parts. `blocks` is the size of the index."""
    codes = [code(term) for term in question.weights]
    own, label = pool.tally(codes)
    present = np.minimum(own + label, 1)
    if question.variants:
        spelt_otherwise, label_otherwise = _other_spellings(pool, question)
        present = np.maximum(present, _A_VARIANT_PRESENT * np.maximum(spelt_otherwise, label_otherwise))
        label = np.maximum(label, A_VARIANT * label_otherwise)
    rarity = np.array(loops.rarities(pool.block, present, question.frequencies, blocks))
    rarity *= list(question.weights.values())
    speakers = [n for n, term in enumerate(question.weights) if term in question.speakers]
    if 0 < len(speakers) < len(codes):  # In a conversation a name is mostly a greeting. Who speaks is its own signal.
        rarity[speakers] *= _A_SPEAKER
    own /= 0.7 + 0.3 / _USUAL_LENGTH * pool.length
    if question.variants:
        # However often it stands there, another spelling counts for less than the word itself does once.
        own = np.where(own > 0, own, A_VARIANT * spelt_otherwise / np.maximum(1, pool.length / _LONG))
    body, window, alone = loops.bm25f(pool.run, own, label, pool.opening, rarity, _NEIGHBOURS, _LABEL, _SATURATION)
    best = max(window.max(), 1e-9)
    shares = rarity / max(rarity.sum(), 1e-9)
    asks, names_one, names_several, first_person = loops.flags(pool.traits, _KINDS)
    after_question = pool.shifted(asks, 1)
    signals = {
        "window": np.log1p(window),
        "window share": window / best,
        "coverage": shares @ present,
        "coverage nearby": shares @ (body > 0),
        "every word": present[: len(codes) - question.added].min(axis=0, initial=1),
        "best of note": pool.best_of_note(window) / best,
        "answers": pool.shifted(alone, 1) / best * after_question,
        "after a question": after_question,
        "asks": asks,
        "opening": pool.opening,
        "names": names_one + names_several,
        "first person": first_person,
    }
    if named:
        titled = np.array([block.file in named for block in pool.blocks])[pool.block] & (pool.traits & traits.ECHO == 0)
        signals["title"] = titled * (shares @ label) ** 0.5
    if speakers:
        opens_with = pool.codes.take(pool.first_code, mode="clip")
        signals["speaker"] = (np.array(codes)[speakers, None] == opens_with).any(axis=0) * _has(pool, traits.SPOKEN)
    if question.phrases:
        signals["phrase"] = np.mean([pool.having(phrase) for phrase in question.phrases], axis=0)
    if question.about_asker:
        signals["not the asker's"] = pool.by_assistant.astype(float)
    if question.asks_when:
        signals["tells when"] = _has(pool, traits.TELLS_WHEN)
    return Words(signals, present, body, shares, window > 0)


def meaning_signals(pool: Pool, vector: Vectors, floor: float, words: Words) -> tuple[Signals, Scores]:
    """Also each passage's own similarity, from 0 for unrelated text to 1."""
    cosine = pool.similarity(vector)
    known = cosine != 0
    own = (cosine - floor) / (1 - floor) * known
    # A passage with no vector yet is taken to mean about as much as its words suggest.
    near = own if known.all() else np.where(known, own, 0.1 + 0.5 * words.signals["coverage"])
    above = near - near.mean()
    spread = (above @ above / len(above)) ** 0.5
    signals = {
        # Some questions are close to everything, or to nothing. What counts is how far a passage stands out.
        "meaning": near * (_USUAL_SPREAD / min(max(spread, _LEAST_SPREAD), _MOST_SPREAD)),
        "meaning two before": pool.shifted(above, 2),
        "meaning answered": pool.shifted(above, 1) * words.signals["after a question"],
        "meaning of note": pool.best_of_note(near),
    }
    return signals, own


def time_signals(pool: Pool, period: Span, words: Words) -> Signals:
    first, last = (day.toordinal() for day in period)
    late = pool.day - last
    event = np.zeros(len(pool))
    telling = _has(pool, traits.TELLS_WHEN) * (1 + words.signals["window"]) / (1 + np.abs(late) / 60)
    likeliest = np.argsort(-telling)[: min(_EVENTS_READ, np.count_nonzero(telling))].tolist()
    for passage, shown in pool.shown(likeliest).items():
        # Its own "yesterday" is read against its date.
        spans = find_periods(shown.text, date.fromordinal(shown.day))
        longest = max(31, last - first + 1)
        event[passage] = any(
            s.first <= period[1] and s.last >= period[0] and (s.last - s.first).days <= longest for s in spans
        )
    written = (pool.day >= first) * np.where(late > 0, _TOLD_LATER * np.maximum(1 - late / TOLD_WITHIN, 0), 1)
    return {
        "in the period": np.maximum(written, event),
        "near the period": np.exp(-np.maximum(np.maximum(late, first - pool.day), 0) / _FADING),
        "tells of the period": event,
    }


def _other_spellings(pool: Pool, question: Question) -> tuple[Scores, Scores]:
    """For each term, 1 for the passages that spell it in another way: in their text, and in their label."""
    found = np.zeros((2, len(question.weights), len(pool)))
    if parts := list({part: None for each in question.variants.values() for variant in each for part in variant}):
        having = np.array(pool.tally(list(map(code, parts)))) > 0
        row = {part: n for n, part in enumerate(parts)}
        for n, term in enumerate(question.weights):
            for variant in question.variants.get(term, ()):
                found[:, n] = np.maximum(found[:, n], having[:, [row[part] for part in variant]].all(axis=1))
    return found[0], found[1]


def _has(pool: Pool, trait: int) -> Scores:
    return np.asarray(loops.flags(pool.traits, (trait,))[0])
