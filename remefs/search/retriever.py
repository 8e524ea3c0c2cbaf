"""From a query to a pool of passages, with the evidence for each."""

from dataclasses import dataclass
from datetime import date

from remefs.errors import ModelUnavailable
from remefs.index.scope import Scope
from remefs.index.spelling import correct
from remefs.index.store import Store
from remefs.index.variants import Variants
from remefs.index.vectors import LoadedModel, VectorIndex
from remefs.models.embedder import Vectors
from remefs.search.candidates import CandidateGenerator, Candidates, undated_claims
from remefs.search.expansion import with_variants
from remefs.search.identity import answering, subjects_asked
from remefs.search.notices import Notice
from remefs.search.pagerank import PageRank
from remefs.search.pool import Mask, Pool
from remefs.search.query import Query
from remefs.search.question import Lexicon, Question, read_question, split_parts, with_synonyms
from remefs.search.ranking import Evidence
from remefs.search.signals import meaning_signals, time_signals, word_signals
from remefs.search.similar import Similar
from remefs.search.validity import Validity, held_claims, standing
from remefs.worker import meanwhile

_NEAREST = 32
LEAST_MEANING = 0.3


@dataclass(frozen=True, slots=True)
class Retrieval:
    pool: Pool
    parts: list[Evidence]
    """For the whole question, then for each of its parts."""
    walk: PageRank
    allowed: Mask
    """Within the dates asked for, and with every quoted phrase."""
    standing: Validity
    identity: Mask
    """The claims that answer a question such as "who am I"."""


@dataclass(frozen=True, slots=True)
class _Meaning:
    vectors: list[Vectors]
    floor: float
    blocks: list[int]


class Retriever:
    def __init__(self, store: Store, vectors: VectorIndex | None) -> None:
        self._store = store
        self._vectors = vectors

    def examine(self, query: Query, notices: list[Notice]) -> Retrieval | None:
        """None if no block is a candidate. What went wrong on the way is added to `notices`."""
        store, scope = self._store, query.scope
        with store.lock:
            variants = Variants(store, scope)
            lexicon = Lexicon(
                variants.frequency, lambda word: None if variants.has_a_form_of(word) else correct(store, word, scope)
            )
            questions = [read_question(text, lexicon, date.today()) for text in (query.text, *split_parts(query.text))]
            questions = [with_synonyms(with_variants(each, variants), query.synonyms, lexicon) for each in questions]
        found, meaning, size = self._gather(query, questions, notices)
        if not found.blocks:
            return None
        pool = Pool(found.blocks)
        allowed = (pool.day >= scope.since.toordinal()) & (pool.day <= scope.until.toordinal())
        held = held_claims(pool, found.held) if query.asof else None
        if held is not None and scope.until == query.asof:
            allowed |= held & (pool.day >= scope.since.toordinal())
        for phrase in questions[0].phrases if questions[0].exact else ():
            allowed &= pool.having(phrase)
        parts = [_weigh(pool, question, size, found, meaning, n) for n, question in enumerate(questions)]
        validity, identity = (
            standing(pool, found, held, parts[0]),
            answering(pool, subjects_asked(query.text)) & allowed,
        )
        # A claim that echoes its evidence is shown after all, unless the question's words lead to that evidence.
        validity.hidden[identity & ~parts[0].words.matched] = False
        return Retrieval(pool, parts, PageRank(pool, found.ties), allowed, validity, identity & ~validity.hidden)

    def _gather(
        self, query: Query, questions: list[Question], notices: list[Notice]
    ) -> tuple[Candidates, _Meaning | None, int]:
        """The last is the number of blocks in the index."""
        store, index, meaning = self._store, self._vectors, None
        model = index.model if index else None
        if model and questions[0].unspaced and model.embedder.english_only:
            model = None
        # The model and the graph let go of the interpreter, so another core runs them while the words are looked up.
        pending = index and model and meanwhile("question", lambda: self._meaning(index, model, questions, query))
        with store.lock:
            version, generator = store.version, CandidateGenerator(store, query, questions, vectors=bool(model))
            if not pending:
                return generator.with_nearest([]), None, store.keywords.count(Scope())
        try:
            meaning = pending.result()
        except ModelUnavailable as error:
            notices.append(Notice(f"Searched by keywords only: {error}."))
        with store.lock:
            if index and model and not ((now := index.model) and now.embedder is model.embedder):
                meaning = None  # The stored vectors are another model's by now.
            if store.version != version:
                generator = CandidateGenerator(store, query, questions, vectors=bool(meaning))
            return generator.with_nearest(meaning.blocks if meaning else []), meaning, store.keywords.count(Scope())

    def _meaning(self, index: VectorIndex, model: LoadedModel, questions: list[Question], query: Query) -> _Meaning:
        vectors = [model.embedder.embed_question(question.as_spoken) for question in questions]
        if any(len(vector) != model.size for vector in vectors):
            raise ModelUnavailable("the model's vectors changed size")
        similar, limit = Similar(self._store, index.table, model), _NEAREST // len(vectors)
        scopes = [query.scope, undated_claims(query.scope)] if query.asof else [query.scope]
        required = questions[0].phrase_terms if questions[0].exact else ()
        blocks = [
            block for scope in scopes for vector in vectors for block in similar.blocks(vector, limit, scope, required)
        ]
        return _Meaning(vectors, model.floor, blocks)


def _weigh(pool: Pool, question: Question, size: int, found: Candidates, meaning: _Meaning | None, n: int) -> Evidence:
    words = word_signals(pool, question, size, found.named)
    signals, related, similarity = dict(words.signals), words.matched, None
    if meaning:
        by_meaning, similarity = meaning_signals(pool, meaning.vectors[n], meaning.floor, words)
        signals |= by_meaning
        related = related | (similarity >= LEAST_MEANING)
    if question.period:
        signals |= time_signals(pool, question.period, words)
        related = related | (signals["in the period"] == 1)
    return Evidence(question, words, signals, related, meaning.vectors[n] if meaning else None, similarity)
