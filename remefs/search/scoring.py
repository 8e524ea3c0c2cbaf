"""One score for each passage of an examination, and what each channel added to it."""

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date

import numpy as np

from remefs.config.presets import Preset
from remefs.index.scope import folders_of, prefixes
from remefs.models.reranker import Reranker
from remefs.patterns import regex
from remefs.search.pool import Mask, Pool, Scores
from remefs.search.ranking import Evidence, Weights, reciprocal_ranks, second_look, total
from remefs.search.retriever import Retrieval
from remefs.search.signals import Signals

_A_PART, _THE_QUESTION, _THE_REST = 0.5, 2.0, 1.0
_WHO_THEY_ARE = 1.0
_LEAST_HOP, _LEAST_SUBJECT = 0.3, 0.2
_MOST_HALVINGS = 4
_MOST_PASSAGES, _MOST_CHARACTERS = 60, 14_000
_RERANKER_WEIGHT = 0.15
_LAST_QUESTION = regex(r"[^.!?。！？]{1,200}[?？](?=[^?？]*$)")


@dataclass(frozen=True, slots=True)
class Scored:
    scores: Scores
    eligible: Mask
    signals: Signals
    """Of the whole question."""


def score(exam: Retrieval, weights: Weights, hops: int, fusion: str) -> Scored:
    whole = _score_part(exam, exam.parts[0], weights, hops, fusion)
    scores, eligible = whole.scores, whole.eligible.copy()
    # A lone part is the question that ends a longer message, and counts for more than the talk before it.
    lead = _THE_QUESTION if len(exam.parts) == 2 else -_A_PART
    for evidence in exam.parts[1:]:
        # Each part's best passage comes close behind the whole question's, however strong the other parts' are.
        part = _score_part(exam, evidence, weights, hops, fusion)
        lifted = part.scores - part.scores.max() + whole.scores.max() + lead
        scores, eligible = np.where(part.eligible, np.maximum(scores, lifted), scores), eligible | part.eligible
    # A paragraph that was cut for its length is still read whole.
    pool = exam.pool
    for piece in np.flatnonzero(pool.follows[1:] & (pool.start_line[1:] == pool.end_line[:-1])).tolist():
        pair = slice(piece, piece + 2)
        scores[pair], eligible[pair] = np.maximum(scores[pair], scores[pair].max() - _THE_REST), eligible[pair].any()
    if exam.identity.any():
        scores[exam.identity] = scores.max() + _WHO_THEY_ARE
        eligible |= exam.identity
    if exam.parts[0].question.exact:
        eligible = exam.allowed
    shown = ~exam.standing.hidden
    shown[list(exam.standing.heirs)] = True  # They win a place for their heirs, and sifting then drops them.
    return Scored(scores, eligible & exam.allowed & shown, whole.signals)


def preferences(pool: Pool, preset: Preset, tags: dict[int, list[str]]) -> Scores:
    """What the preset adds, on the scores' scale of logarithms. `tags` are each file's."""
    folder_weights = {
        os.path.normpath(name).casefold().strip("/"): weight for name, weight in preset.folder_weights.items()
    }
    tag_weights = {name.casefold().lstrip("#"): weight for name, weight in preset.tag_weights.items()}
    factors = []
    for block in pool.blocks:
        nearest_folder = [folder_weights[f] for f in prefixes([block.path]) if f in folder_weights][-1:]
        of_tags = [tag_weights.get(tag, 1) for tag in set(prefixes(tags.get(block.file, ())))]
        factors.append(math.prod(nearest_folder + of_tags))
    with np.errstate(divide="ignore"):
        added = np.log(np.array(factors, float))[pool.block]
    if preset.half_life_days:
        # Counted from the newest passage, and only so far: age breaks ties, and never buries the only answer.
        age = np.maximum(0, min(pool.day.max(), date.today().toordinal()) - pool.day)
        added -= np.log(2) * np.minimum(age / preset.half_life_days, _MOST_HALVINGS)
    return np.asarray(added)


def folder_bonus(pool: Pool, folders: Mapping[str, float]) -> Scores:
    of_blocks = [sum(folders.get(name, 0.0) for name in folders_of(block.path)) for block in pool.blocks]
    return np.asarray(np.array(of_blocks, float)[pool.block])


def second_opinion(reranker: Reranker, question: str, pool: Pool, scores: Scores, eligible: Mask) -> Scores:
    """What a reranking model adds. Blending beats the model's own order, since it sees no dates and no links."""
    best = [p for p in np.argsort(-scores).tolist() if eligible[p] and scores[p] > -np.inf][:_MOST_PASSAGES]
    best = best[: max(10, int(np.cumsum(pool.size[best]).searchsorted(_MOST_CHARACTERS)))]
    added = np.zeros(len(pool))
    if best:
        shown = pool.shown([*best, *(passage - 1 for passage in best if pool.follows[passage])])
        texts = []
        for passage in best:
            # An answer often leaves out what it answers.
            asked = _LAST_QUESTION.search(shown[passage - 1].text) if pool.follows[passage] else None
            texts.append(" ".join(filter(None, (shown[passage].headings, asked and asked[0], shown[passage].text))))
        logits = np.array(reranker.judge(question, texts))
        added[best] = _RERANKER_WEIGHT * (logits - np.quantile(logits, 0.15))
    return added


def _score_part(exam: Retrieval, evidence: Evidence, weights: Weights, hops: int, fusion: str) -> Scored:
    scores = total(evidence.signals, weights)
    signals, eligible = evidence.signals, evidence.related
    if (eligible & exam.allowed).any():
        first = np.where(eligible & exam.allowed, scores, scores.min())
        if more := second_look(exam.pool, evidence, exam.walk, hops, first):
            signals, scores = signals | more, scores + total(more, weights)
        if "linked from" in more:
            hop = np.maximum(more["linked from"] * exam.pool.opening**0.5, more["links to"])
            eligible = eligible | (hop >= _LEAST_HOP)
        if evidence.question.unspaced and "shares a name" in more:
            eligible = eligible | (more["shares a name"] >= _LEAST_SUBJECT)
    if fusion == "rrf":
        scores = np.sum(list(reciprocal_ranks(signals, weights).values()), axis=0)
    return Scored(scores, eligible, signals)
