"""One search: examine a pool of passages, score them, sift them, and pack the best."""

import numpy as np

from remefs.errors import ModelUnavailable
from remefs.index.store import Store
from remefs.index.vectors import VectorIndex
from remefs.models.reranker import Reranker
from remefs.search.filters import sift
from remefs.search.leads import further_reading, with_leads
from remefs.search.notices import WEAK, Notice
from remefs.search.origins import Origin
from remefs.search.packing import Packer
from remefs.search.query import Query
from remefs.search.ranking import WEIGHTS, by_channel, reciprocal_ranks
from remefs.search.reply import BYTES_A_TOKEN, Reply, notice_line, size_of
from remefs.search.retriever import Retrieval, Retriever
from remefs.search.scoring import Scored, folder_bonus, preferences, score, second_opinion
from remefs.search.signals import Signals
from remefs.search.weakness import weakness

_SMALL_HIT = 130


class Searcher:
    def __init__(self, store: Store, vectors: VectorIndex | None, reranker: Reranker, origin: Origin) -> None:
        self._origin = origin
        self._store = store
        self.retriever = Retriever(store, vectors)
        self._reranker = reranker

    def search(self, query: Query, notices: list[Notice], *, explain: bool) -> Reply:
        """With `explain`, every hit gets its evidence, its links and what each channel added."""
        notices = list(notices)
        exam = self.retriever.examine(query, notices)
        if exam is None:
            return Reply(query.text, (), tuple(notices), mask=query.mask)
        whole, preset, room = exam.parts[0], query.preset, query.budget * BYTES_A_TOKEN
        weights = WEIGHTS[whole.similarity is not None]
        scored = score(exam, weights, query.hops, preset.fusion)
        added = self._adjustments(query, exam, scored, notices)
        at_most = max(room // _SMALL_HIT + 15, 4 * (query.k or 0))
        sifted = sift(exam, sum(added.values(), scored.scores), scored.eligible, at_most, preset.conflict)
        if sifted.order and (weak := weakness(exam, sifted)):
            notices.insert(0, weak)
        if WEAK in notices:
            room = min(room, max(room // 2, 2000))
        if sifted.order:
            guesses = whole.question.guesses.items()
            notices += [Notice(f'Read "{typed}" as "{meant}".', guess=meant) for typed, meant in guesses]
        room -= sum(len(notice_line(notice.text).encode()) + 1 for notice in notices)
        hits = (packer := Packer(exam.pool, sifted, query.mask, self._origin)).pack(room, query.k)
        with self._store.lock:
            led = len(hits) if explain else 1
            hits[:led] = with_leads(self._store.graph, query.scope, hits[:led])
        further = further_reading(hits) if hits else ""
        spare = packer.spare
        while further and spare < len(further.encode(errors="replace")) + 4:
            if len(hits) < 5:
                further = ""
            else:
                spare += size_of(hits.pop())
        if explain:
            added |= (reciprocal_ranks if preset.fusion == "rrf" else by_channel)(scored.signals, weights)
            best = [hit.best for hit in hits]
            names = sorted(added)
            rows = np.array([added[name][best] for name in names], float).round(3).T.tolist()
            hits = [
                hit._replace(channels=dict(zip(names, row, strict=True))) for hit, row in zip(hits, rows, strict=True)
            ]
        return Reply(query.text, tuple(hits), tuple(notices), further=further, mask=query.mask)

    def _adjustments(self, query: Query, exam: Retrieval, scored: Scored, notices: list[Notice]) -> Signals:
        preset, pool, added = query.preset, exam.pool, {}
        if preset.folder_weights or preset.tag_weights or preset.half_life_days:
            with self._store.lock:
                tags = {block.file: self._store.catalog.tags(block.file) for block in pool.blocks if preset.tag_weights}
            added["preset"] = preferences(pool, preset, tags)
        if query.folder_bonus:
            added["learned"] = folder_bonus(pool, query.folder_bonus)
        if preset.rerank == "deep" and not (exam.parts[0].question.unspaced and self._reranker.english_only):
            try:
                scores = sum(added.values(), scored.scores)
                added["reranker"] = second_opinion(self._reranker, query.text, pool, scores, scored.eligible)
            except ModelUnavailable as error:
                notices.append(Notice(f"Not reranked: {error}."))
        return added
