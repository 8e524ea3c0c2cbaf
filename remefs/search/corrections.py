"""Superseded and challenged claims among the candidates, or behind them, and the claims that hold in their place."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date

from remefs.index.blocks import Block
from remefs.index.claims import Placed, Span, cited_span, is_overruled
from remefs.index.graph import link_key
from remefs.index.scope import Scope
from remefs.index.store import Store
from remefs.notes.claims import ACTIVE, DREAM, FORGOTTEN, SUPERSEDED, Cite, Claim, has_claims, link_to_claim
from remefs.notes.links import find_links
from remefs.notes.statements import evidence_links
from remefs.search.asides import asks_what_was_over
from remefs.search.question import Question

DRIFT = 20
"""Lines by which evidence may have moved since it was cited."""


@dataclass(frozen=True, slots=True)
class Outdated:
    """The mark on evidence of a claim that no longer holds, or may not."""

    since: date | None
    claim: str = ""
    """A link to the claim that replaced it, if there is one that the mount shows."""
    text: str = ""
    """That claim's words, if it is in the search's scope."""
    unsure: bool = False
    """The later claim may have replaced it, and both are active."""
    forgotten: bool = False
    """A person asked for the claim to be forgotten."""
    partly: bool = False
    """What changed is another thing that the passage tells, and not what the question is about."""
    statement: str = ""
    """The one that is meant, if the passage has several."""
    others: tuple[str, ...] = ()
    """Other statements of the passage that no longer hold."""

    def masked(self, mask: Callable[[str], str], passage: str) -> "Outdated":
        """A mask may need a whole passage to know a secret, so only what the masked passage shows is quoted."""
        shown = mask(passage) if self.statement or self.others else ""
        statement, *others = (words if words in shown else "" for words in map(mask, (self.statement, *self.others)))
        return replace(self, text=mask(self.text), statement=statement, others=tuple(filter(None, others)))

    def unquoted(self) -> "Outdated":
        return replace(self, statement="", others=())


@dataclass(frozen=True, slots=True)
class Correction:
    old: Claim
    old_at: tuple[int, int]
    """Its file and line."""
    cited: tuple[tuple[int | None, Cite], ...]
    """Its evidence, each with its file if that exists."""
    changed_to: str
    """The words of the claim that came straight after it."""
    current_at: tuple[int, int] | None
    """Of the claim that holds, if it is in scope."""
    mark: Outdated
    base: str
    """Of its space."""


class Corrections:
    """Finds the superseded and challenged claims behind the blocks of one search and space. Hold the store's lock."""

    def __init__(self, store: Store, scope: Scope, asof: date | None, question: Question, base: str) -> None:
        self._base = base
        self._id_of = functools.cache(store.graph.file)
        self._target = functools.cache(store.graph.target)
        self._catalog = store.catalog
        self._scope = scope
        self._asof = asof
        self._question = question
        self._named = functools.cache(lambda name: store.catalog.claims.named(name, base) if name else None)
        self._last: dict[str, Placed | None] = {}

    def behind(self, blocks: list[Block]) -> list[Correction]:
        """Of the claims in these blocks, and of those that cite their lines or what they cite."""
        table = self._catalog.claims
        found, spans = [], set()
        for block in blocks:
            path, (first, last) = block.path, block.lines
            spans.add((self._base + link_key(path), first - DRIFT, last + DRIFT))
            if not has_claims(path):
                spans.update(_cited_spans(block.text, self._base) if "[" in block.text else ())
            elif not block.echo:
                found += table.overruled_between(block.file, first, last)
        found += table.overruled_citing(spans)
        once: dict[tuple[str, int], Correction] = {}
        for old in found:
            if (old.path, old.line) in once or not self._scope.access.shows(old.path):
                continue
            if later := old.claim.successor if self._had_ended(old.claim) else self._challenger(old.claim):
                current = self._last_after(later)
                if current and is_overruled(current.claim):  # What takes its place is in doubt, or holds only in part.
                    found.append(current)
            if later or self._had_ended(old.claim):
                once[old.path, old.line] = self._correction(old, later)
        return list(once.values())

    def held(self, blocks: list[Block]) -> set[tuple[int, int]]:
        """The files and lines of the claims in these blocks that held on the day asked for."""
        return {
            (block.file, placed.line)
            for block in blocks
            if self._asof and has_claims(block.path)
            for placed in self._catalog.claims.between(block.file, *block.lines)
            if placed.claim.held_on(self._asof)
        }

    def _had_ended(self, claim: Claim) -> bool:
        return claim.status == SUPERSEDED and (claim.until or date.min) <= (self._asof or date.max)

    def _still_answers(self, claim: Claim) -> bool:
        """Whether the claim that came after it left alone what the question is about."""
        later = self._named(claim.successor or claim.challenger)
        if not later or later.claim.owner != DREAM or FORGOTTEN in claim.tags:
            return False
        return self._scope.access.shows(later.path) and asks_what_was_over(self._question, claim.text, later.claim.text)

    def _challenger(self, claim: Claim) -> str:
        """The id of the claim that puts this one in doubt. Empty if that is gone, or this one was said again since."""
        current = self._last_after(claim.challenger) if claim.status == ACTIVE and self._holds(claim) else None
        if not current or current.claim.id == claim.id or not self._holds(current.claim):
            return ""
        later = current.claim
        said_again = claim.seen and later.seen and (claim.seen, claim.minute) > (later.seen, later.minute)
        return "" if said_again else claim.challenger

    def _correction(self, old: Placed, later: str) -> Correction:
        following, current = self._named(later), self._last_after(later)
        unsure = old.claim.status == ACTIVE
        since = following.claim.since if unsure and following else old.claim.until
        mark, current_at = Outdated(since, unsure=unsure, forgotten=FORGOTTEN in old.claim.tags), None
        if current and self._holds(current.claim) and self._scope.access.shows(current.path):
            current_at = self._place(current) if self._in_scope(current) else None
            link = link_to_claim(current.path, current.claim)
            mark = replace(mark, claim=link, text=current.claim.text if current_at else "")
        if self._still_answers(old.claim):
            mark, current_at = replace(mark, partly=True), None
        # One message can state a thing and take it back, and is then evidence of the correction.
        # A claim that a person reworded still cites the wrong words, though.
        by_dream = following and following.claim.owner == DREAM
        correcting = [cite.link for cite in following.claim.evidence[-1:]] if following and by_dream else []
        cited = tuple((self._file(old.path, cite), cite) for cite in old.claim.evidence if cite.link not in correcting)
        return Correction(
            old.claim, self._place(old), cited, following.claim.text if following else "", current_at, mark, self._base
        )

    def _last_after(self, name: str) -> Placed | None:
        """The first claim that had not ended, from the one of that id on. None if they go round in a circle."""
        passed = []
        while name not in self._last:
            passed.append(name)
            placed = self._named(name)
            ended = placed and self._had_ended(placed.claim) and not self._still_answers(placed.claim)
            self._last[name] = None if ended else placed
            name = placed.claim.successor if placed and ended else name
        self._last.update(dict.fromkeys(passed, self._last[name]))
        return self._last[name]

    def _holds(self, claim: Claim) -> bool:
        if self._had_ended(claim):
            return self._still_answers(claim)
        return claim.held_on(self._asof) if self._asof else claim.status == ACTIVE

    def _in_scope(self, placed: Placed) -> bool:
        scope, day = self._scope, placed.claim.since or placed.claim.seen
        tags = self._catalog.tags(self._place(placed)[0]) if scope.tags else ()
        return scope.has_path(placed.path) and scope.has_tags(tags) and (not day or scope.since <= day <= scope.until)

    def _place(self, placed: Placed) -> tuple[int, int]:
        return self._id_of(placed.path) or 0, placed.line

    def _file(self, source: str, cite: Cite) -> int | None:
        if not (link := cite.target):
            return None
        path = self._target(source, link.target, link.markdown)
        return self._id_of(path) if path else None


@functools.lru_cache(512)
def _cited_spans(text: str, base: str) -> list[Span]:
    return [cited_span(link, base) for link in find_links(" ".join(evidence_links(text)), 0)]
