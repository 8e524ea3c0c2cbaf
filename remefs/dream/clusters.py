"""A summary note for each cluster of people, projects and things: the one with most ties, and its neighbours.

It tells how they are tied, and embeds each one's best claims. Their words are not copied, so they cannot go stale.
"""

import hashlib
import json
from collections.abc import Iterable

from remefs.dream.decisions import ENTITY_KINDS
from remefs.dream.digest import Digest
from remefs.dream.note import LastingNote
from remefs.layout import WIKI, is_in
from remefs.notes.claims import ACTIVE, link_to_claim
from remefs.notes.header import read_header
from remefs.notes.links import find_links
from remefs.notes.statements import as_plain_text, link_to

_PREFIX = f"{WIKI}/clusters/around-"
_SMALLEST, _LARGEST, _CLAIMS_EACH = 3, 12, 2


class Clusters:
    """Writes the summaries that a dream's changes touch."""

    def __init__(self, digest: Digest) -> None:
        self._digest = digest
        self._ties: dict[str, list[tuple[str, str]]] = {}

    def summarise(self, changed: Iterable[str]) -> list[str]:
        """Returns the summaries that were written."""
        summaries: dict[str, LastingNote | None] = {}
        for path in dict.fromkeys(path for path in changed if is_in(path, WIKI)):
            if note := self._entity(path):
                hub = min([note, *self._neighbours(note)], key=lambda member: (-len(self._around(member)), member.path))
                summaries[_PREFIX + hub.path.rpartition("/")[2]] = hub
            for summary in {e.source for e in self._digest.lookup.citing(path) if e.source.startswith(_PREFIX)}:
                hub_link = next(find_links(self._digest.changeset.read(summary) or "", 0), None)
                summaries.setdefault(summary, self._entity(hub_link.target) if hub_link else None)
        return [path for path in sorted(summaries) if self._write(path, summaries[path])]

    def _write(self, path: str, hub: LastingNote | None) -> bool:
        members = [hub, *self._neighbours(hub)] if hub else []
        old = self._digest.changeset.read(path)
        if old is not None and not is_intact(old):
            return False  # A person has made it theirs.
        if not hub or len(members) < _SMALLEST:
            self._digest.changeset.write(path, None)
            return False
        names = {member.path: as_plain_text(member.name) for member in members}
        ties = [
            f"{names[member.path]} {relation} {names[target]}."
            for member in members
            for relation, target in self._outgoing(member)
            if target in names and target != member.path
        ]
        body = "\n" + "\n\n".join([" ".join(dict.fromkeys(ties)), *map(_part, members)]) + "\n"
        title = json.dumps(f"Around {names[hub.path]}", ensure_ascii=False)
        text = f'---\nname: {title}\nkind: summary\nwriter: dream\nseal: "{_seal(body)}"\n---\n{body}'
        self._digest.changeset.write(path, text)
        self._digest.provenance.add(path, names)
        return text != old

    def _entity(self, path: str) -> LastingNote | None:
        note = self._digest.note(path) if is_in(path, WIKI) else None
        return note if note and set(note.header.values("kind")) & set(ENTITY_KINDS) else None

    def _outgoing(self, note: LastingNote) -> list[tuple[str, str]]:
        if note.path not in self._ties:
            claims = [line.parsed for line in note.lines if ":: " in line.text and line.parsed]
            self._ties[note.path] = [
                (relation, link.target)
                for claim in claims
                for relation, written in (claim.relations if claim.status == ACTIVE else ())
                for link in find_links(written, 0)
            ]
        return self._ties[note.path]

    def _around(self, note: LastingNote) -> list[str]:
        paths = {*(target for _, target in self._outgoing(note)), *note.mentioned_in()}
        return sorted(path for path in paths - {note.path} if is_in(path, WIKI))

    def _neighbours(self, note: LastingNote) -> list[LastingNote]:
        return list(filter(None, map(self._entity, self._around(note)[: _LARGEST - 1])))


def is_intact(summary: str) -> bool:
    """Whether it is as the dream wrote it."""
    return read_header(summary.split("\n")).values("seal") == [_seal(summary.partition("\n---\n")[2])]


def _part(note: LastingNote) -> str:
    claims = [line.claim for line in note.claims if line.claim.status == ACTIVE and line.claim.id]
    best = sorted(claims, key=lambda claim: (claim.kind == "event", -len(claim.evidence)))[:_CLAIMS_EACH]
    return "\n".join([link_to(note.path), *(f"!{link_to_claim(note.path, claim)}" for claim in best)])


def _seal(body: str) -> str:
    return hashlib.sha256(body.encode(errors="replace")).hexdigest()[:6]
