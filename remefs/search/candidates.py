"""The first stage: a wide net of blocks, by keywords, vectors, dates, titles and links."""

import functools
import operator
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from typing import NamedTuple

from remefs.index.blocks import Block
from remefs.index.names import Bearers
from remefs.index.scope import Scope, folders_of
from remefs.index.store import Store
from remefs.notes.anchors import line_range
from remefs.notes.claims import LASTING, has_claims
from remefs.search.bases import cited_by, here_and_above
from remefs.search.corrections import Correction, Corrections
from remefs.search.identity import PERSONAL, TELLING_WORDS, subjects_asked
from remefs.search.query import Query
from remefs.search.question import TOLD_WITHIN, Question

_BLOCKS = 32
_SEEDS, _LATER_SEEDS = 3, 2
_LINKS_EACH, _MENTIONS_EACH = 6, 8
_DATED_BLOCKS, _FAVOURED_BLOCKS, _PERSONAL_BLOCKS = 12, 4, 32


class BlockLink(NamedTuple):
    """Passages that lead to a note: one line of a file by a link, or every passage that has its `name`."""

    target: int
    name: bytes = b""
    source: int = 0
    line: int = 0
    target_line: int = 0
    crowd: int = 1
    """How many other notes are known to lead there too."""


@dataclass
class Candidates:
    blocks: list[Block] = field(default_factory=list)
    ties: list[BlockLink] = field(default_factory=list)
    named: set[int] = field(default_factory=set)
    """Notes whose title is in the question."""
    corrections: list[Correction] = field(default_factory=list)
    held: set[tuple[int, int]] = field(default_factory=set)
    """The files and lines of the claims that held on the day asked for."""
    at_hand: set[str] = field(default_factory=set)
    """The files that echoing claims cite, and that this search can show in their place."""


class CandidateGenerator:
    """Collects the candidate blocks of one search, first by its words and then by its meaning.

    Hold the store's lock for each of the two. If the store changes between them, begin again.
    """

    def __init__(self, store: Store, query: Query, questions: list[Question], *, vectors: bool) -> None:
        self._store = store
        self._scope = scope = query.scope
        self._asof = query.asof
        self._hops = query.hops
        self._question = questions[0]
        self._vectors = vectors
        self._blocks: dict[int, Block] = {}
        self._ties: dict[BlockLink, None] = {}
        self._explored: set[int] = set()
        self._at_hand: dict[str, bool] = {}
        self._bearers: dict[str, dict[bytes, Bearers]] = defaultdict(dict)
        # Names and links are limited after these have had their say, or what is outside would take the places.
        # A note from outside the dates still leads on to those inside, so its name counts.
        self._may_name = self._is_at_hand if scope.folders or scope.tags or scope.access.folders else None
        self._may_link = None if scope.whole else functools.cache(self._is_in_scope)
        self._by_words(query, questions)

    def _by_words(self, query: Query, questions: list[Question]) -> None:
        keywords, names, whole = self._store.keywords, self._store.catalog.names, questions[0]
        limit = min(1000, max(_BLOCKS * (1 if self._scope.whole else 3), query.budget // 62, 2 * (query.k or 0)))
        found = [
            keywords.search(question.searched, self._scope, limit // 2 if n else limit)
            for n, question in enumerate(questions)
        ]
        named = dict(pair for pairs in names.mentioned(whole.codes, self._may_name).values() for pair in pairs)
        titled = [named[file] for file in sorted(named)[:_MENTIONS_EACH] if named[file]]
        self._fetch([*(block for ids in found for block in ids), *titled, *self._others(whole, limit)])
        self._reach_into(query.favoured, whole)
        self._best, self._named, self._about_the_user = found[0], set(named), self._personal(whole)
        self._reached = self._hop([*(block for ids in found for block in ids[:_SEEDS]), *titled[:_SEEDS]])

    def with_nearest(self, nearest: list[int]) -> Candidates:
        self._fetch(nearest)
        reached = self._reached | self._hop(nearest[:2])
        for _ in range(self._hops - 1):
            # The walk goes on from the notes that were reached and that the question also found.
            reached = self._hop([block for block in (*self._best, *nearest) if block in reached][:_LATER_SEEDS])
        return self._candidates(self._named, self._question, self._about_the_user)

    def _hop(self, seeds: list[int]) -> set[int]:
        blocks = [self._blocks[seed] for seed in seeds if seed in self._blocks and self._hops]
        reached = {there for block in blocks if not self._is_redundant(block) for there in self._explore(block)}
        self._fetch(reached)
        return reached

    def _reach_into(self, favoured: Collection[str], question: Question) -> None:
        """The folders in which this vault's answers usually are, unless they have candidates enough."""
        if favoured and not self._scope.folders:
            inside = sum(not set(favoured).isdisjoint(folders_of(block.path)) for block in self._blocks.values())
            if inside < _FAVOURED_BLOCKS:
                scope = replace(self._scope, folders=tuple(favoured))
                self._fetch(self._store.keywords.search(question.searched, scope, _FAVOURED_BLOCKS))

    def _personal(self, question: Question) -> list[int]:
        """The blocks that may say who the user is, if that is the question."""
        if not subjects_asked(question.text):
            return []
        scope = replace(self._scope, folders=self._scope.folders or here_and_above(PERSONAL))
        self._fetch(found := self._store.keywords.search(TELLING_WORDS, scope, _PERSONAL_BLOCKS))
        return [b for b in found if b in self._blocks and has_claims(self._blocks[b].path)]

    def _candidates(self, named: set[int], question: Question, personal: list[int]) -> Candidates:
        # An extractive card says nothing that its evidence does not, so it stands in only where that is absent.
        echoes = any(block.echo for block in self._blocks.values())
        present = {block.path for block in self._blocks.values()} if echoes else set()
        kept = {
            number: block
            for number, block in self._blocks.items()
            if not block.echo or number in personal or not (_cited(block) <= present or self._is_redundant(block))
        }
        # A claim corrects only those of its own space.
        corrections = functools.cache(functools.partial(Corrections, self._store, self._scope, self._asof, question))
        by_base = _by_base(kept.values()) if self._store.catalog.claims.any_overruled() else {}
        found = [each for base, its in by_base.items() for each in corrections(base).behind(its)]
        # The old claim comes too: its words tell whether the question is about what changed.
        places = {place for each in found if each.current_at for place in (each.current_at, each.old_at)}
        current = [block for place in places for block in self._store.catalog.blocks_of_claim(*place)]
        self._fetch(current)
        kept |= {block: self._blocks[block] for block in current if block in self._blocks}
        blocks = sorted(kept.values(), key=operator.attrgetter("path", "position"))
        echoed = {path for block in blocks if _echoes_claims(block) for path in _cited(block)}
        at_hand = set(filter(self._is_at_hand, echoed))
        dated = _by_base(blocks) if self._asof else {}
        held = {place for base, its in dated.items() for place in corrections(base).held(its)}
        return Candidates(blocks, list(self._ties), named, found, held, at_hand)

    def _is_redundant(self, block: Block) -> bool:
        return _echoes_claims(block) and all(map(self._is_at_hand, _cited(block) or [""]))

    def _is_at_hand(self, path: str) -> bool:
        if path not in self._at_hand:
            scope = self._scope
            file = self._store.graph.file(path) if scope.has_path(path) else None
            tags = self._store.catalog.tags(file) if file and scope.tags else ()
            self._at_hand[path] = bool(file) and scope.has_tags(tags)
        return self._at_hand[path]

    def _is_in_scope(self, path: str) -> bool:
        scope = self._scope
        if not self._is_at_hand(path):
            return False
        if not scope.dated or has_claims(path):  # A claim may hold on days other than its own.
            return True
        file = self._store.graph.file(path) or 0
        return self._store.catalog.has_days(file, scope.since.toordinal(), scope.until.toordinal())

    def _others(self, question: Question, limit: int) -> list[int]:
        keywords, scope = self._store.keywords, self._scope
        more: list[int] = []
        if question.period:
            first, last = question.period
            dated = replace(scope, since=max(scope.since, first), until=min(scope.until, last + timedelta(TOLD_WITHIN)))
            more += keywords.search(question.searched, dated, _DATED_BLOCKS)
        if self._asof:
            more += keywords.search(question.searched, undated_claims(scope), _DATED_BLOCKS)
        if question.phrase_terms:
            more += keywords.search(question.searched, scope, 4 * limit, required=question.phrase_terms)
        return more

    def _fetch(self, ids: Collection[int]) -> None:
        catalog, scope = self._store.catalog, self._scope
        is_whole, wanted = scope.whole, set(ids) - self._blocks.keys()
        for block in catalog.blocks(wanted, vectors=self._vectors) if wanted else ():
            if is_whole or scope.has_path(block.path) and scope.has_tags(catalog.tags(block.file)):
                self._blocks[block.id] = block

    def _explore(self, block: Block) -> list[int]:
        """Note the ties of a block and its note, and return the blocks at their other ends."""
        if block.id in self._explored:
            return []
        self._explored.add(block.id)
        catalog, graph, path = self._store.catalog, self._store.graph, block.path
        reached: list[int | None] = []
        for name in catalog.names.of(block.file):
            self._ties[BlockLink(block.file, name)] = None
        mentions = catalog.names.mentioned(block.codes, self._may_name, block.base, self._bearers[block.base])
        for name in sorted(mentions, key=len, reverse=True)[:_MENTIONS_EACH]:
            for file, first in mentions[name]:
                if file != block.file and first:
                    self._ties[BlockLink(file, name)] = None
                    reached.append(first)
        admits = self._may_link
        edges = graph.outgoing(path, -1 if admits else _LINKS_EACH, block.lines)
        for edge in [edge for edge in edges if not admits or (edge.target and admits(edge.target))][:_LINKS_EACH]:
            if edge.target and edge.target != path:
                line = (line_range(edge.anchor) or (0, 0))[0]
                target, there = catalog.block_at(edge.target, line)
                crowd = graph.in_degree(edge.target, self._may_name)
                self._ties[BlockLink(target, b"", block.file, edge.line, line, crowd)] = None
                reached.append(there)
        # A note that many link to is a hub, and says little of any one of them.
        if len(incoming := graph.incoming(path, 2 * _LINKS_EACH, admits=admits)) < 2 * _LINKS_EACH:
            for edge in incoming:
                if edge.source != path:
                    line = (line_range(edge.anchor) or (0, 0))[0]
                    source, there = catalog.block_at(edge.source, edge.line)
                    self._ties[BlockLink(block.file, b"", source, edge.line, line, len(incoming))] = None
                    reached.append(there)
        return list(filter(None, reached))


def undated_claims(scope: Scope) -> Scope:
    """For `asof`. A claim that has no date held on every day, whenever its note was written."""
    return replace(scope, folders=scope.folders or here_and_above(LASTING), until=date.max)


def _by_base(blocks: Collection[Block]) -> dict[str, list[Block]]:
    grouped: dict[str, list[Block]] = {}
    for block in blocks:
        grouped.setdefault(block.base, []).append(block)
    return grouped


def _echoes_claims(block: Block) -> bool:
    return block.echo and has_claims(block.path)


def _cited(block: Block) -> frozenset[str]:
    return cited_by(block.path, block.text)
