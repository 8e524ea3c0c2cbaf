"""The costly reranker: a model reads the question beside each of the best passages."""

import numpy as np

from remefs.models.reranker import Reranker
from remefs.recall.pool import Mask, Pool, Scores

_READ = 30
_WEIGHT = 0.35


def second_opinion(reranker: Reranker, question: str, pool: Pool, scores: Scores, eligible: Mask) -> Scores:
    """What to add to the scores. Blending beats the model's own order, since it sees no dates and no speakers."""
    best = [p for p in np.argsort(-scores).tolist() if eligible[p] and scores[p] > -np.inf][:_READ]
    added = np.zeros(len(pool))
    if best:
        shown = pool.shown(best)
        logits = np.array(reranker.judge(question, [f"{shown[p].headings}: {shown[p].text}".lstrip(": ") for p in best]))
        added[best] = _WEIGHT * (logits - np.median(logits))
        added[np.setdiff1d(np.arange(len(pool)), best)] = np.quantile(added[best], 0.25)
    return added
