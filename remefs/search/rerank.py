"""The costly reranker: a model reads the question beside each of the best passages."""

import re

import numpy as np

from remefs.models.reranker import Reranker
from remefs.search.pool import Mask, Pool, Scores

_MOST_PASSAGES, _MOST_CHARACTERS = 60, 14_000
_WEIGHT = 0.15
_LAST_QUESTION = re.compile(r"[^.!?。！？]{1,200}[?？](?=[^?？]*$)")


def second_opinion(reranker: Reranker, question: str, pool: Pool, scores: Scores, eligible: Mask) -> Scores:
    """What to add to the scores. Blending beats the model's own order, since it sees no dates and no links."""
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
        added[best] = _WEIGHT * (logits - np.quantile(logits, 0.15))
    return added
