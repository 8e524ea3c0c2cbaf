"""What the dream asks of the index, so that it reads only the notes that bear on its new cards."""

import os
from collections.abc import Callable
from typing import Any

from remefs.index import blocks as layout
from remefs.index.claims import Placed
from remefs.index.graph import Edge, link_key, resolve
from remefs.index.scope import Scope
from remefs.index.store import Store
from remefs.layout import is_under
from remefs.nlp.rules.relations import SLOT_WORDS, gist, slot, wording
from remefs.notes.claims import LASTING, holds_claims
from remefs.notes.links import Link
from remefs.notes.terms import code, terms

_BLOCKS, _PASSAGES = 5, 6
_FIRST_PERSON = {wording(word): [tuple(terms(word))] for word in ("I", "我")}
"""A person writes "I" where the dream writes "the user"."""
Spot = tuple[str, int]
"""A path and a line."""


class Lookup:
    def __init__(self, read: Callable[[Callable[[Store], Any]], Any], by_meaning: Callable[[str], list[Spot]]) -> None:
        """`read` runs a function on the current index. `by_meaning` searches the lasting notes."""
        self._read = read
        self.by_meaning = by_meaning

    def by_words(self, text: str, *, loosely: bool) -> list[Spot]:
        """The lines of lasting notes that share most of a statement's words, or may give its slot another value."""
        words, place = gist(text), slot(text)
        verbs, whose = (SLOT_WORDS.get(place[0], []), place[1]) if place else ([], ())
        owners = [whose, *_FIRST_PERSON.get(whose, ())] if verbs else []

        def search(store: Store) -> list[Spot]:
            found = _lines_with(store, sorted(words)[:40], 0 if loosely else len(words) / 2)
            return found + [spot for who in owners for spot in _lines_with(store, [*verbs, *who], len(who) + 1)]

        return list(self._read(search))

    def claims(self, where: str, *values: object) -> list[Placed]:
        return list(self._read(lambda store: store.catalog.claims.select(where, *values)))

    def path_of(self, claim_id: str) -> str | None:
        return next((placed.path for placed in self.claims("c.id = ?", claim_id)), None)

    def has_claim(self, claim_id: str) -> bool:
        return self.path_of(claim_id) is not None

    def note_named(self, folder: str, *names: str) -> str | None:
        paths = self._read(lambda store: [p for name in names for p in store.graph.namesakes(link_key(name))])
        return min((path for path in paths if is_under(path, folder) and holds_claims(path)), key=len, default=None)

    def resolve(self, source: str, link: Link) -> str | None:
        namesakes = self._read(lambda store: store.graph.namesakes(link_key(link.target)))
        return resolve(source, link.target, link.markdown, namesakes)

    def citing(self, path: str) -> list[Edge]:
        """The links from lasting notes to a file."""
        return [edge for edge in self._read(lambda store: store.graph.incoming(path)) if holds_claims(edge.source)]


def _lines_with(store: Store, words: list[str], least: float) -> list[Spot]:
    ids = store.keywords.search(dict.fromkeys(words, 1.0), Scope(folders=LASTING), _BLOCKS)[:_BLOCKS] if words else []
    wanted, rated = set(map(code, words)), []
    for block in store.catalog.blocks(ids, vectors=False):
        codes, at, path = memoryview(block.codes).cast("I"), 0, os.fsdecode(block.path)
        for row in layout.as_rows(block.rows).tolist() if holds_claims(path) else ():
            shared = len(wanted.intersection(codes[at : (at := at + row[layout.TERMS])]))
            if row[layout.START_LINE] and shared and shared >= least:
                rated.append((-shared, row[layout.TERMS], path, row[layout.START_LINE]))
    return [(path, line) for _, _, path, line in sorted(rated)[:_PASSAGES]]
