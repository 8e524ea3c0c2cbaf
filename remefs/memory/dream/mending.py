"""Point claims' links at the lines where their evidence now stands."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from remefs.memory.dream.digest import Digest
from remefs.memory.dream.lookup import Lookup
from remefs.memory.dream.revising import Step
from remefs.memory.evidence import Evidence
from remefs.notes.claims import DREAM, Cite
from remefs.notes.statements import link_to


def mend_links(digest: Digest, lookup: Lookup, evidence: Evidence, edited: Iterable[str]) -> Iterator[Step]:
    def moved(cite: Cite, path: str) -> Cite:
        link = cite.target
        found = evidence.find(path, link.anchor, cite.key, "") if link and link.target == path and cite.key else None
        return replace(cite, link=link_to(path, found.anchor)) if found else cite

    for path in edited:
        for line in dict.fromkeys(digest.lines_at([(edge.source, edge.line) for edge in lookup.citing(path)])):
            if not line.gone and line.claim.owner == DREAM:
                cites = tuple(moved(cite, path) for cite in line.claim.evidence)
                if cites != line.claim.evidence:
                    line.rewrite(replace(line.claim, evidence=cites))
                    yield Step("mended a link of", line, f"lines of {path} have moved")
