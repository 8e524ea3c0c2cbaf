"""What `remefs doctor` finds wrong with the memory itself."""

import contextlib
import itertools
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator
from typing import IO

from remefs.errors import Unreadable
from remefs.index.claims import Placed
from remefs.index.graph import Edge
from remefs.index.reader import MAX_TEXT
from remefs.layout import SESSION, is_in
from remefs.memory.citations import Citations
from remefs.nlp.language import Language, Relation
from remefs.nlp.text import content_terms
from remefs.notes.claims import ACTIVE, claims_in, holds_claims
from remefs.notes.credentials.hiding import Hider, find_secrets
from remefs.notes.encoding import as_typed, decode, one_line
from remefs.notes.header import read_header
from remefs.notes.links import find_links
from remefs.notes.masks import Mask
from remefs.search.engine import SearchEngine
from remefs.transcripts.records import is_json_lines, lines_of_file, lines_of_text
from remefs.vault.access import Access
from remefs.vault.folder import Folder

_SHOWN, _QUOTED = 20, 80
_AT_ONCE = 200
"""Notes whose links are read in one hold of the index's lock."""
_REMEMBERED, _RIVALS = 50, 8
"""A claim meets the few most like it among the last that had each of its words, so the cost is linear."""
_LINES_SHOWN = 10
_ADVICE = (
    "to remove a secret from the vault, its history and the bucket, run `remefs erase --text SECRET` for its lines, "
    "or `remefs erase PATH` for the whole transcript; then revoke it, since it may have been read"
)


class Doctor:
    """Looks for secrets, claims without evidence, broken links and contradictions."""

    def __init__(self, folder: Folder, engine: SearchEngine, mask: Mask, language: Language) -> None:
        self._folder, self._engine, self._mask, self._language = folder, engine, mask, language

    def of(self, folder: Folder, engine: SearchEngine) -> "Doctor":
        """For a caller that sees only these."""
        return Doctor(folder, engine, self._mask, self._language)

    def findings(self, access: Access) -> list[str]:
        paths = sorted(filter(access.shows, self._engine.read(lambda store: store.catalog.signatures(""))))
        claims = [placed for path in paths if holds_claims(path) for placed in self._active_claims(path)]

        def quote(placed: Placed) -> str:
            text = self._mask(placed.claim.text)  # Before it is cut, as no pattern knows half a value.
            return f'{placed.path}#L{placed.line} "{text if len(text) <= _QUOTED else text[: _QUOTED - 1] + "…"}"'

        bare = (p for p in claims if not p.claim.evidence and not any(find_links(p.claim.text, 0)))
        pairs = _contradictions(claims, self._language)
        findings = [
            *_secrets_in_transcripts(self._folder, (path for path in paths if is_in(path, SESSION))),
            *_bounded((f"claim without evidence: {quote(placed)}" for placed in bare), "claims without evidence"),
            *_bounded(self._broken_links(paths, access), "broken links"),
            *_bounded((f"contradiction: {quote(a)} and {quote(b)}" for a, b in pairs), "contradictions"),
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
                is_outside = "/" in edge.written and not Access(access.folders).shows(edge.written)
                if not (access.folders and is_outside) and not self._folder.find(edge.written):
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


def _secrets_in_transcripts(folder: Folder, paths: Iterable[str]) -> list[str]:
    """A finding for each transcript that has any, and then what to do. No finding quotes a secret."""
    findings = []
    for path in paths:
        lines: dict[str, dict[int, None]] = defaultdict(dict)
        with contextlib.suppress(OSError, Unreadable), folder.reader(path) as file:  # Status names such a file.
            for number, kind in _secrets(path, file):
                lines[kind][number] = None
        if lines:
            places = "; ".join(f"{kind} at {_listed(list(numbers))}" for kind, numbers in lines.items())
            findings.append(f"secrets in {path}: {places}")
    return [*findings, _ADVICE] if findings else []


def _secrets(path: str, file: IO[bytes]) -> Iterator[tuple[int, str]]:
    start = file.read(8192)
    file.seek(0)
    if is_json_lines(path, start):
        is_wide = b"\0" in start[:4]
        for line in lines_of_text(decode(file.read(MAX_TEXT))) if is_wide else lines_of_file(file):
            kinds: list[str] = []
            Hider(kinds.append).json_text(line.text)
            yield from zip(itertools.repeat(line.number), kinds)
        return
    text, number, done = as_typed(decode(file.read(MAX_TEXT))), 1, 0
    for secret in find_secrets(text):
        number, done = number + text.count("\n", done, secret.start), secret.start
        yield number, secret.kind


def _listed(numbers: list[int]) -> str:
    more = f" and {len(numbers) - _LINES_SHOWN} more lines" if len(numbers) > _LINES_SHOWN else ""
    return ", ".join(f"L{number}" for number in numbers[:_LINES_SHOWN]) + more
