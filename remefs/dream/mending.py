"""Keep the dream's links true after people have edited the files that they lead to."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from remefs.dream.digest import Digest
from remefs.dream.note import BACKLINK
from remefs.dream.revising import Revision
from remefs.memory.evidence import EvidenceFinder
from remefs.notes.claims import DREAM, Cite, holds_claims
from remefs.notes.statements import link_to


def mend_links(digest: Digest, evidence: EvidenceFinder, edited: Iterable[str]) -> Iterator[Revision]:
    def moved(cite: Cite, path: str) -> Cite:
        link = cite.target
        found = evidence.find(path, link.anchor, cite.key, "") if link and link.target == path and cite.key else None
        return replace(cite, link=link_to(path, found.anchor)) if found else cite

    for path in edited:
        for line in dict.fromkeys(digest.lines_at([(edge.source, edge.line) for edge in digest.lookup.citing(path)])):
            if not line.gone and line.claim.owner == DREAM:
                cites = tuple(moved(cite, path) for cite in line.claim.evidence)
                if cites != line.claim.evidence:
                    line.rewrite(replace(line.claim, evidence=cites))
                    yield Revision("mended a link of", line, f"lines of {path} have moved")


def drop_stale_backlinks(digest: Digest, edited: Iterable[str]) -> None:
    for path in filter(holds_claims, edited):
        text = source.text if (source := digest.note(path)) else ""
        for note in filter(None, map(digest.note, {edge.source for edge in digest.lookup.citing(path)})):
            for line in [line for line in note.lines if line.text == BACKLINK + link_to(path)]:
                if link_to(note.path) not in text:
                    note.remove(line)
