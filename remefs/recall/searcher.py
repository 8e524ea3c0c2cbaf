"""One search: gather candidate blocks by keywords, vectors and links, score their passages, and pack the best."""

import os
from dataclasses import dataclass

import numpy as np

from remefs.errors import ModelUnavailable
from remefs.index.store import Store
from remefs.index.vectors import VectorIndex
from remefs.models.embedder import Vectors
from remefs.recall.packing import pack
from remefs.recall.pool import Pool, Scores
from remefs.recall.query import Query
from remefs.recall.question import Question, read_question
from remefs.recall.reply import BYTES_A_TOKEN, Reply, notice_line
from remefs.recall.scoring import date_scores, keyword_scores, meaning_scores

_BLOCKS = 32
_NEAREST = 24
_MEANING_SHARE = 0.35
_LEAST_MEANING = 0.3
_DATE_BONUS = 0.3
_LINK_SEEDS, _LINKS_EACH, _LINK_SHARE = 3, 6, 0.25
_WEAKEST = 0.15


@dataclass(frozen=True, slots=True)
class _Meaning:
    vector: Vectors
    floor: float
    blocks: list[int]


class Searcher:
    def __init__(self, store: Store, vectors: VectorIndex | None) -> None:
        self._store = store
        self._vectors = vectors

    def search(self, query: Query, notices: list[str]) -> Reply:
        question = read_question(query.text, self._is_indexed)
        try:
            meaning = self._meaning(question)
        except ModelUnavailable as error:
            meaning, notices = None, [*notices, f"Searched by keywords only: {error}."]
        with self._store.lock:
            found = self._rank(query, question, meaning)
        room = query.budget * BYTES_A_TOKEN - sum(len(notice_line(notice).encode()) + 1 for notice in notices)
        return Reply(query.text, pack(*found, room, query.k) if found else (), tuple(notices))

    def _is_indexed(self, term: str) -> bool:
        with self._store.lock:
            return self._store.keywords.frequency(term) > 0

    def _meaning(self, question: Question) -> _Meaning | None:
        space = self._vectors.space if self._vectors else None
        if not self._vectors or not space or (question.unspaced and space.embedder.english_only):
            return None
        vector = space.embedder.embed_question(question.text)
        if len(vector) != space.size:
            raise ModelUnavailable("the model's vectors changed size")
        return _Meaning(vector, space.floor, self._vectors.table.blocks(space.nearest.search(vector, _NEAREST)))

    def _rank(self, query: Query, question: Question, meaning: _Meaning | None) -> tuple[Pool, Scores] | None:
        keywords, catalog, scope = self._store.keywords, self._store.catalog, query.scope
        limit = min(1000, max(_BLOCKS * (1 if scope.whole else 4), query.budget // 60, 2 * (query.k or 0)))
        by_words = keywords.search(question.weights, scope, limit)
        blocks = catalog.blocks({*by_words, *(meaning.blocks if meaning else ())}, vectors=bool(meaning))
        paths = {block.id: os.fsdecode(block.path) for block in blocks}
        seeds = list(dict.fromkeys(paths[block] for block in by_words if block in paths))[:_LINK_SEEDS]
        linked = {seed: self._linked(seed) for seed in seeds}
        more = {block for files in linked.values() for file in files for block in catalog.first_blocks(file, 2)}
        if more := more - paths.keys():
            blocks = sorted(blocks + catalog.blocks(more, vectors=bool(meaning)), key=lambda b: (b.path, b.position))
        if not scope.whole:
            blocks = [b for b in blocks if scope.has_path(os.fsdecode(b.path)) and scope.has_tags(catalog.tags(b.file))]
        if not blocks:
            return None
        pool = Pool(blocks)
        scores = self._fuse(pool, question, meaning)
        scores *= (pool.day >= scope.since.toordinal()) & (pool.day <= scope.until.toordinal())
        carried = np.zeros(len(pool))
        for seed, files in linked.items():
            if files:
                strength = scores[pool.file == self._store.graph.file(seed)].max(initial=0) / len(files) ** 0.5
                carried = np.maximum(carried, np.isin(pool.file, files) * strength)
        scores += _LINK_SHARE * carried * np.where(scores > 0, 1, 1 / (1 + pool.start_line / 20))
        scores *= (pool.day >= scope.since.toordinal()) & (pool.day <= scope.until.toordinal())
        return pool, np.where(scores >= _WEAKEST * scores.max(), scores, 0)

    def _linked(self, path: str) -> list[int]:
        graph = self._store.graph
        paths = {edge.target for edge in graph.outgoing(path, _LINKS_EACH) if edge.target}
        paths |= {edge.source for edge in graph.incoming(path, _LINKS_EACH)}
        return [file for other in paths - {path} if (file := graph.file(other))]

    def _fuse(self, pool: Pool, question: Question, meaning: _Meaning | None) -> Scores:
        keywords = self._store.keywords
        frequencies = [keywords.frequency(term) for term in question.weights]
        scores = keyword_scores(pool, question.weights, frequencies, keywords.sealed_count + len(keywords.unsealed))
        scores /= max(scores.max(), 1e-9)
        if meaning:
            own, near = meaning_scores(pool, meaning.vector, meaning.floor)
            # A passage that has no vector yet is judged by its words alone.
            near = np.where(np.isnan(near), scores, near / max(own.max(), _LEAST_MEANING))
            related = (scores > 0) | (own >= _LEAST_MEANING)
            scores = ((1 - _MEANING_SHARE) * scores + _MEANING_SHARE * near) * related
        if question.days:
            scores += _DATE_BONUS * date_scores(pool, question.days) * (scores > 0)
        return scores
