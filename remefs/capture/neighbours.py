"""What the vault already holds around a source: other tools' cards of it, related notes, and known statements."""

import re
from collections import Counter
from collections.abc import Callable
from datetime import date

from remefs.errors import Unreadable
from remefs.index.graph import Edge
from remefs.index.scope import Scope
from remefs.index.store import Store
from remefs.layout import DAILY, DIGEST, MEMORY, is_in
from remefs.memory.cards import CardDraft
from remefs.nlp.text import content_terms
from remefs.notes.claims import ACTIVE, parse_claim
from remefs.notes.dates import find_date
from remefs.notes.encoding import decode
from remefs.notes.header import read_header
from remefs.notes.terms import terms
from remefs.search.engine import SearchEngine
from remefs.vault.folder import Folder

_MEMORY = Scope(folders=(DIGEST, DAILY, MEMORY.casefold()))
_SOURCE_FIELDS = ("source_conversation", "source_resource")
_RELATED, _KNOWN = 3, 5


class Neighbours:
    """Answers capture's questions from the index."""

    def __init__(self, folder: Folder, engine: SearchEngine) -> None:
        self._folder = folder
        self._read = engine.read

    def carded_through(self, source: str, ours: set[str], lines_at: Callable[[float], float]) -> float:
        """How far ReMe, an agent or a person has carded a source. The cards that capture made of it are `ours`.

        A card that names no lines covers as many as the source had when the card was saved, which `lines_at` gives.
        """
        last = 0.0
        edges = self._read(lambda store: store.graph.incoming(source, anchored=False, admits=lambda p: p not in ours))
        for card in {edge.source for edge in edges if is_in(edge.source, DAILY)}:
            try:
                lines, saved = decode(self._folder.read(card)).split("\n"), self._folder.stat(card).st_mtime
            except (OSError, Unreadable):
                continue
            header = read_header(lines)
            # To YAML, a link without quotes is a list in a list, which a header leaves out.
            unquoted = [line for line in lines[: header.lines] if line.startswith(_SOURCE_FIELDS)]
            names_it = any(source in value for value in (*header.values(*_SOURCE_FIELDS), *unquoted))
            if names_it and not header.values("source_hash"):
                numbers = re.findall(r"\d+", " ".join(header.values("source_lines")))
                last = max(last, max(map(float, numbers)) if numbers else lines_at(saved))
        return last

    def incoming(self, path: str) -> list[Edge]:
        return self._read(lambda store: store.graph.incoming(path))

    def related(self, topic: CardDraft, source: str) -> tuple[str, ...]:
        """Notes with at least two of a topic's keywords, but not the other cards of its own source."""
        wanted = list(dict.fromkeys(content_terms(" ".join((topic.title, *topic.keywords)))))[:8]
        found = self._search(wanted, 8)
        paths = [path for path, text in found if source not in text and len(set(wanted) & set(terms(text))) > 1]
        return tuple(dict.fromkeys(paths))[:_RELATED]

    def known_about(self, text: str) -> list[tuple[date, str]]:
        """The statements and claims that bear on a text and have not ended, each with its day, the oldest first."""
        wanted = [term for term, _ in Counter(content_terms(text)).most_common(20)]
        found = sorted(
            (day, claim.text)
            for path, block in self._search(wanted, 4)
            for claim in filter(None, map(parse_claim, block.split("\n")))
            if claim.evidence and claim.status == ACTIVE and (day := claim.seen or claim.since or find_date(path))
        )
        latest = {statement: day for day, statement in found}
        shared = {statement: len(set(wanted) & set(terms(statement))) for statement in latest}
        best = sorted(shared, key=lambda statement: -shared[statement])[:_KNOWN]
        return sorted((latest[s], s) for s in best if shared[s] and not self.has_ended(s))

    def has_ended(self, statement: str) -> bool:
        """Whether a claim with these words is superseded or expired, so that to say them again is news."""
        return self._read(lambda store: store.catalog.claims.has_ended(statement.strip("~")))

    def _search(self, wanted: list[str], limit: int) -> list[tuple[str, str]]:
        def search(store: Store) -> list[tuple[str, str]]:
            ids = store.keywords.search(dict.fromkeys(wanted, 1.0), _MEMORY, limit)[:limit]
            blocks = sorted(store.catalog.blocks(ids, vectors=False), key=lambda block: ids.index(block.id))
            return [(block.path, block.text) for block in blocks]

        return self._read(search)
