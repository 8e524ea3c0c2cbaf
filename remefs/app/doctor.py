"""What `remefs doctor` finds wrong with the memory itself."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator

from remefs.app.leaks import secrets_in_transcripts
from remefs.errors import Unreadable
from remefs.index.claims import Placed
from remefs.index.graph import Edge
from remefs.layout import SESSION, is_in
from remefs.memory.citations import Citations
from remefs.nlp.language import Language, Relation
from remefs.nlp.text import content_terms
from remefs.notes.claims import ACTIVE, claims_in, holds_claims
from remefs.notes.encoding import decode, one_line
from remefs.notes.header import read_header
from remefs.notes.links import find_links
from remefs.notes.masks import Mask
from remefs.search.engine import SearchEngine
from remefs.vault.access import Access
from remefs.vault.folder import Folder

_SHOWN, _QUOTED = 20, 80
_AT_ONCE = 200
"""Notes whose links are read in one hold of the index's lock."""
_REMEMBERED, _RIVALS = 50, 8
"""A claim meets the few most like it among the last that had each of its words, so the cost is linear."""


class Doctor:
    """Looks for secrets, claims without evidence, broken links and contradictions."""

    def __init__(self, folder: Folder, engine: SearchEngine, mask: Mask, language: Language) -> None:
        self._folder, self._engine, self._mask, self._language = folder, engine, mask, language

    def findings(self, access: Access) -> list[str]:
        paths = sorted(filter(access.shows, self._engine.read(lambda store: store.catalog.signatures(""))))
        claims = [placed for path in paths if holds_claims(path) for placed in self._active_claims(path)]

        def quote(placed: Placed) -> str:
            text = self._mask(placed.claim.text)  # Before it is cut, as no pattern knows half a value.
            return f'{placed.path}#L{placed.line} "{text if len(text) <= _QUOTED else text[: _QUOTED - 1] + "…"}"'

        bare = (p for p in claims if not p.claim.evidence and not any(find_links(p.claim.text, 0)))
        findings = [
            *secrets_in_transcripts(self._folder, (path for path in paths if is_in(path, SESSION))),
            *_bounded((f"claim without evidence: {quote(placed)}" for placed in bare), "claims without evidence"),
            *_bounded(self._broken_links(paths, access), "broken links"),
            *_bounded(
                (f"contradiction: {quote(a)} and {quote(b)}" for a, b in _contradictions(claims, self._language)),
                "contradictions",
            ),
        ]
        return [one_line(self._mask(finding)) for finding in findings]

    def _active_claims(self, path: str) -> list[Placed]:
        """From the note, since the index has only the claims with an id."""
        try:
            lines = decode(self._folder.read(path)).split("\n")
        except (OSError, Unreadable):
            return []
        return [
            Placed(path, n, claim) for n, claim in claims_in(lines, read_header(lines).lines) if claim.status == ACTIVE
        ]

    def _broken_links(self, paths: list[str], access: Access) -> Iterator[str]:
        def links_in(some: list[str]) -> list[Edge]:
            edges = self._engine.read(lambda store: [edge for path in some for edge in store.graph.outgoing(path)])
            return [edge for edge in edges if edge.anchor or not edge.target]

        edges = [edge for start in range(0, len(paths), _AT_ONCE) for edge in links_in(paths[start : start + _AT_ONCE])]
        citations = Citations(self._folder, self._engine.reader)
        # By target, so that each is read once.
        for edge in sorted(edges, key=lambda edge: edge.target or ""):
            if not edge.target:
                # The index does not have what is in dot-folders and scratch.
                if not self._folder.find(edge.written):
                    yield f"broken link: {edge.source}#L{edge.line} to {edge.written}: no such file"
            elif access.shows(edge.target) and (flaw := citations.follow(edge, thorough=False).flaw):
                yield f"broken link: {edge.source}#L{edge.line} to {edge.target}: {flaw}"


def _bounded(findings: Iterable[str], what: str) -> list[str]:
    found = list(findings)
    return [*found[:_SHOWN], f"and {len(found) - _SHOWN} more {what}"] if len(found) > _SHOWN else found


def _contradictions(claims: list[Placed], language: Language) -> Iterator[tuple[Placed, Placed]]:
    having: dict[str, deque[int]] = defaultdict(lambda: deque(maxlen=_REMEMBERED))
    for number, placed in enumerate(claims):
        words = sorted(set(content_terms(placed.claim.text[:1000])))
        shared = Counter(other for word in words for other in reversed(having[word]))
        rivals = [claims[other] for other, _ in shared.most_common(_RIVALS)]
        relations = language.relate([(rival.claim.text, placed.claim.text) for rival in rivals])
        yield from (
            (rival, placed) for rival, how in zip(rivals, relations, strict=True) if Relation.CONTRADICTS in how
        )
        for word in words:
            having[word].append(number)
