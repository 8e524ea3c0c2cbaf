"""What speaks for each passage of a pool: its words, its meaning, its date, and what kind of passage it is."""

from dataclasses import dataclass
from datetime import date

import numpy as np

from remefs.index import traits
from remefs.models.embedder import Vectors
from remefs.notes.periods import Span, find_periods
from remefs.notes.terms import code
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
    own, label = pool.tally(*pool.find(codes), len(codes))
    label = np.minimum(label, 1)
    present = np.minimum(own + label, 1)
    spelt_otherwise, label_otherwise = _other_spellings(pool, question)
    if question.variants:
        present = np.maximum(present, _A_VARIANT_PRESENT * np.maximum(spelt_otherwise, label_otherwise))
        label = np.maximum(label, A_VARIANT * label_otherwise)
    rarity = _rarity(pool, np.ceil(present), question.frequencies, blocks) * np.fromiter(
        question.weights.values(), float
    )
    is_speaker = np.array([term in question.speakers for term in question.weights], bool)
    if not is_speaker.all():  # In a conversation a name is mostly a greeting. Who speaks is a signal of its own.
        rarity *= np.where(is_speaker, _A_SPEAKER, 1)
    own /= 0.7 + 0.3 / _USUAL_LENGTH * pool.length
    if question.variants:
        # However often it stands there, another spelling counts for less than the word itself does once.
        own = np.where(own > 0, own, A_VARIANT * spelt_otherwise / np.maximum(1, pool.length / _LONG))
    body = own.copy()
    for by, weight in _NEIGHBOURS.items():
        body += weight * pool.shifted(own, by)
    # A name alone speaks for the start of its note, not for every line of it.
    body += _LABEL * label * np.where(body.any(axis=0), 1, pool.opening)
    window, alone = rarity @ (body / (body + _SATURATION)), rarity @ (own / (own + _SATURATION))
    best = max(window.max(), 1e-9)
    shares = rarity / max(rarity.sum(), 1e-9)
    asks = _has(pool, traits.ASKS)
    after_question = pool.shifted(asks, 1)
    speakers = np.array(codes, np.uint32)[is_speaker, None]
    titled = np.array([block.file in named for block in pool.blocks])[pool.block] & (pool.traits & traits.ECHO == 0)
    signals = {
        "window": np.log1p(window),
        "window share": window / best,
        "coverage": shares @ present,
        "every word": present[: len(codes) - question.added].min(axis=0, initial=1),
        "best of note": pool.best_of_note(window) / best,
        "title": titled * (shares @ label) ** 0.5,
        "answers": pool.shifted(alone, 1) / best * after_question,
        "after a question": after_question,
        "asks": asks,
        "speaker": (speakers == pool.codes.take(pool.first_code, mode="clip")).any(axis=0) * _has(pool, traits.SPOKEN),
        "opening": pool.opening,
        "names": _has(pool, traits.NAMES_ONE) + _has(pool, traits.NAMES_SEVERAL),
        "first person": _has(pool, traits.FIRST_PERSON),
    }
    if question.phrases:
        signals["phrase"] = np.mean([pool.having(phrase) for phrase in question.phrases], axis=0)
    if question.about_asker:
        signals["not the asker's"] = pool.by_assistant.astype(float)
    if question.asks_when:
        signals["tells when"] = _has(pool, traits.TELLS_WHEN)
    return Words(signals, present, body, shares, window > 0)


def meaning_signals(pool: Pool, vector: Vectors, floor: float, words: Words) -> tuple[Signals, Scores]:
    """Also each passage's own similarity, from 0 for unrelated text to 1."""
    # einsum stays on this thread, where a matrix product would wake a pool of them.
    cosine = np.einsum("ij,j->i", pool.vectors(len(vector)), vector).astype(np.float64)
    known = cosine != 0
    own = (cosine - floor) / (1 - floor) * known
    # A passage with no vector yet is taken to mean about as much as its words suggest.
    near = own if known.all() else np.where(known, own, 0.1 + 0.5 * words.signals["coverage"])
    above = near - near.mean()
    signals = {
        "meaning": near,
        "meaning before": pool.shifted(above, 1),
        "meaning after": pool.shifted(above, -1),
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
        having = np.array(pool.tally(*pool.find(list(map(code, parts))), len(parts))) > 0
        row = {part: n for n, part in enumerate(parts)}
        for n, term in enumerate(question.weights):
            for variant in question.variants.get(term, ()):
                found[:, n] = np.maximum(found[:, n], having[:, [row[part] for part in variant]].all(axis=1))
    return found[0], found[1]


def _has(pool: Pool, trait: int) -> Scores:
    return np.asarray((pool.traits & trait) / trait)


def _rarity(pool: Pool, present: Scores, frequencies: list[int], blocks: int) -> Scores:
    """IDF among passages. The index counts blocks, and the pool shows how many passages that comes to."""
    starts = pool.block.searchsorted(np.arange(len(pool.blocks)))
    in_blocks = np.maximum.reduceat(present, starts, axis=1).sum(axis=1)
    passages = max(blocks, len(starts)) * len(pool) / len(starts)
    having = np.minimum(np.array(frequencies) * np.maximum(present.sum(axis=1), 1) / np.maximum(in_blocks, 1), passages)
    return np.asarray(np.log(1 + (passages - having + 0.5) / (having + 0.5)))
