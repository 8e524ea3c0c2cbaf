"""A summary note for each cluster of people, projects and things: the one with most ties, and its neighbours.

It tells how they are tied, and embeds each one's best claims. Their words are not copied, so they cannot go stale.
"""

import hashlib
import json
from collections.abc import Iterable

from remefs.memory.changeset import Changeset
from remefs.memory.dream.decisions import ENTITY_KINDS
from remefs.memory.dream.digest import Digest
from remefs.memory.dream.note import LastingNote
from remefs.notes.claims import ACTIVE, link_to_claim
from remefs.notes.header import read_header
from remefs.notes.links import find_links
from remefs.notes.statements import as_plain_text, link_to

FOLDER = "digest/wiki/clusters"
_SMALLEST, _LARGEST, _CLAIMS_EACH = 3, 12, 2


class Clusters:
    def __init__(self, digest: Digest, changeset: Changeset) -> None:
        self._digest = digest
        self._changeset = changeset
        self._ties: dict[str, list[tuple[str, str]]] = {}

    def summarise(self, changed: Iterable[str]) -> list[str]:
        """Returns the summaries that were written."""
        hubs = set()
        for note in filter(None, map(self._entity, changed)):
            members = [note, *self._neighbours(note)]
            hubs.add(min(members, key=lambda member: (-len(self._around(member)), member.path)).path)
            hubs |= {member.path for member in members if self._changeset.read(_summary_of(member.path))}
        return [_summary_of(hub) for hub in sorted(hubs) if self._write(self._digest.notes[hub])]

    def _write(self, hub: LastingNote) -> bool:
        path, members = _summary_of(hub.path), [hub, *self._neighbours(hub)]
        old = self._changeset.read(path)
        if old is not None and read_header(old.split("\n")).values("seal") != [_seal(old.partition("\n---\n")[2])]:
            return False  # A person has made it theirs.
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
        self._changeset.write(path, text if len(members) >= _SMALLEST else None)
        return len(members) >= _SMALLEST and text != old

    def _entity(self, path: str) -> LastingNote | None:
        note = self._digest.note(path) if path.startswith("digest/wiki/") else None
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
        return sorted(path for path in paths - {note.path} if path.startswith("digest/wiki/"))

    def _neighbours(self, note: LastingNote) -> list[LastingNote]:
        return list(filter(None, map(self._entity, self._around(note)[: _LARGEST - 1])))


def _summary_of(hub: str) -> str:
    return f"{FOLDER}/around-{hub.rpartition('/')[2]}"


def _part(note: LastingNote) -> str:
    claims = [line.claim for line in note.claims if line.claim.status == ACTIVE and line.claim.id]
    best = sorted(claims, key=lambda claim: (claim.kind == "event", -len(claim.evidence)))[:_CLAIMS_EACH]
    return "\n".join([link_to(note.path), *(f"!{link_to_claim(note.path, claim)}" for claim in best)])


def _seal(body: str) -> str:
    return hashlib.sha256(body.encode(errors="replace")).hexdigest()[:6]
