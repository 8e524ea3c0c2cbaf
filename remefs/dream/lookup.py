"""What the dream asks of the index, so that it reads only the notes that bear on its new cards."""

from collections.abc import Callable

from remefs.index import blocks as layout
from remefs.index.claims import ClaimTable, Placed
from remefs.index.graph import Edge, link_key, resolve
from remefs.index.scope import Scope
from remefs.index.store import Store
from remefs.layout import is_under
from remefs.nlp.language import Slot
from remefs.nlp.wording import gist, wording
from remefs.notes.claims import LASTING, holds_claims
from remefs.notes.links import Link
from remefs.notes.terms import code, terms
from remefs.search.engine import SearchEngine

_BLOCKS, _PASSAGES = 5, 6
_FIRST_PERSON = {wording(word): [tuple(terms(word))] for word in ("I", "我")}
"""A person writes "I" where the dream writes "the user"."""
Spot = tuple[str, int]
"""A path and a line."""


class Lookup:
    """The dream's questions to the index."""

    def __init__(self, engine: SearchEngine) -> None:
        self._engine = engine
        self._read = engine.read

    def by_meaning(self, text: str) -> list[Spot]:
        if not self._engine.vectors:
            return []
        options = [("in", ":".join(LASTING)), ("k", "3"), ("hops", "0"), ("preset", "default")]
        hits = self._engine.search(text.replace('"', " "), options, [], explain=False).hits
        return [(hit.path, line) for hit in hits for line in range(hit.start_line, hit.end_line + 1)[:3]]

    def by_words(self, text: str, slot: Slot | None, *, loosely: bool) -> list[Spot]:
        """The lines of lasting notes that share most of a statement's words, or may give its slot another value."""
        words = gist(text)
        verbs, whose = (slot.cues, slot.owner) if slot else ((), ())
        owners = [whose, *_FIRST_PERSON.get(whose, ())] if verbs else []

        def search(store: Store) -> list[Spot]:
            found = _lines_with(store, sorted(words)[:40], 0 if loosely else len(words) / 2)
            return found + [spot for who in owners for spot in _lines_with(store, [*verbs, *who], len(who) + 1)]

        return self._read(search)

    def claims(self, query: Callable[[ClaimTable], list[Placed]]) -> list[Placed]:
        return self._read(lambda store: query(store.catalog.claims))

    def path_of(self, claim_id: str) -> str | None:
        placed = self._read(lambda store: store.catalog.claims.named(claim_id))
        return placed.path if placed else None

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
        codes, at, path = memoryview(block.codes).cast("I"), 0, block.path
        for row in layout.as_rows(block.rows).tolist() if holds_claims(path) else ():
            shared = len(wanted.intersection(codes[at : (at := at + row[layout.TERMS])]))
            if row[layout.START_LINE] and shared and shared >= least:
                rated.append((-shared, row[layout.TERMS], path, row[layout.START_LINE]))
    return [(path, line) for _, _, path, line in sorted(rated)[:_PASSAGES]]
