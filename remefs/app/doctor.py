"""What `remefs doctor` finds wrong with the memory itself."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from remefs.app.leaks import secrets_in_transcripts
from remefs.errors import Unreadable
from remefs.index.claims import Placed
from remefs.index.graph import Edge
from remefs.layout import SESSION, is_in
from remefs.memory.citations import Citations
from remefs.nlp.rules.cues import content_terms
from remefs.nlp.rules.relations import contradicts
from remefs.notes.claims import ACTIVE, claims_in, holds_claims
from remefs.notes.encoding import decode, one_line
from remefs.notes.header import read_header
from remefs.notes.links import find_links

if TYPE_CHECKING:
    from remefs.app.wiring import App

_SHOWN, _QUOTED = 20, 80
_AT_ONCE = 200
"""Notes whose links are read in one hold of the index's lock."""
_REMEMBERED, _RIVALS = 50, 8
"""A claim meets the few most like it among the last that had each of its words, so the cost is linear."""


def check_vault(service: "App") -> list[str]:
    shows = service.vault.access.shows
    paths = sorted(filter(shows, service.engine.read(lambda store: store.catalog.signatures(""))))
    claims = [placed for path in paths if holds_claims(path) for placed in _active_claims(service, path)]

    def quote(placed: Placed) -> str:
        text = service.mask(placed.claim.text)  # Before it is cut, as no pattern knows half a value.
        return f'{placed.path}#L{placed.line} "{text if len(text) <= _QUOTED else text[: _QUOTED - 1] + "…"}"'

    bare = (p for p in claims if not p.claim.evidence and not any(find_links(p.claim.text, 0)))
    findings = [
        *secrets_in_transcripts(service.vault.folder, (path for path in paths if is_in(path, SESSION))),
        *_bounded((f"claim without evidence: {quote(placed)}" for placed in bare), "claims without evidence"),
        *_bounded(_broken_links(service, paths), "broken links"),
        *_bounded((f"contradiction: {quote(a)} and {quote(b)}" for a, b in _contradictions(claims)), "contradictions"),
    ]
    return [one_line(service.mask(finding)) for finding in findings]


def _bounded(findings: Iterable[str], what: str) -> list[str]:
    found = list(findings)
    return found[:_SHOWN] + [f"and {len(found) - _SHOWN} more {what}"] * (len(found) > _SHOWN)


def _active_claims(service: "App", path: str) -> list[Placed]:
    """From the note, since the index has only the claims with an id."""
    try:
        lines = decode(service.vault.folder.read(path)).split("\n")
    except (OSError, Unreadable):
        return []
    return [Placed(path, n, claim) for n, claim in claims_in(lines, read_header(lines).lines) if claim.status == ACTIVE]


def _broken_links(service: "App", paths: list[str]) -> Iterator[str]:
    def links_in(some: list[str]) -> list[Edge]:
        edges = service.engine.read(lambda store: [edge for path in some for edge in store.graph.outgoing(path)])
        return [edge for edge in edges if edge.anchor or not edge.target]

    edges = [edge for start in range(0, len(paths), _AT_ONCE) for edge in links_in(paths[start : start + _AT_ONCE])]
    citations = Citations(service.vault.folder, service.engine.reader)
    # By target, so that each is read once.
    for edge in sorted(edges, key=lambda edge: edge.target or ""):
        if not edge.target:
            # The index does not have what is in dot-folders and scratch.
            if not service.vault.folder.find(edge.written):
                yield f"broken link: {edge.source}#L{edge.line} to {edge.written}: no such file"
        elif service.vault.access.shows(edge.target) and (flaw := citations.follow(edge, thorough=False).flaw):
            yield f"broken link: {edge.source}#L{edge.line} to {edge.target}: {flaw}"


def _contradictions(claims: list[Placed]) -> Iterator[tuple[Placed, Placed]]:
    having: dict[str, deque[int]] = defaultdict(lambda: deque(maxlen=_REMEMBERED))
    for number, placed in enumerate(claims):
        words = sorted(set(content_terms(placed.claim.text[:1000])))
        shared = Counter(other for word in words for other in reversed(having[word]))
        for other, _ in shared.most_common(_RIVALS):
            if contradicts(claims[other].claim.text, placed.claim.text):
                yield claims[other], placed
        for word in words:
            having[word].append(number)
