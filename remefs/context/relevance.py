"""How much passages that are not in the vault bear on a query."""

import contextlib
import math
from collections import Counter

from remefs.errors import ModelUnavailable
from remefs.models.embedder import Embedder
from remefs.nlp.text import content_terms
from remefs.notes.terms import is_unspaced, terms

_UNRELATED, _CLOSE = 0.15, 0.65


def relevance(query: str, passages: list[str], embedder: Embedder | None) -> list[float]:
    """From 0 to 1: by the query's rarer words, or by meaning if that says more."""
    wanted = set(content_terms(query)) or set(terms(query))
    shared = [wanted.intersection(terms(passage)) for passage in passages]
    counts = Counter(word for words in shared for word in words)
    weights = {word: math.log(1 + len(passages) / (counts[word] or len(passages) or 1)) for word in wanted}
    scores = [sum(weights[word] for word in words) / (sum(weights.values()) or 1) for words in shared]
    if embedder and passages and not (embedder.english_only and any(map(is_unspaced, wanted))):
        with contextlib.suppress(ModelUnavailable):
            alike = embedder.embed_passages([text[:2000] or " " for text in passages]) @ embedder.embed_question(query)
            meant = [min(1.0, (float(value) - _UNRELATED) / (_CLOSE - _UNRELATED)) for value in alike]
            scores = list(map(max, scores, meant))
    return [round(score, 3) for score in scores]
