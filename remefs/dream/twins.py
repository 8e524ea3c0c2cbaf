"""Two copies of a vault that dreamt apart, and then met, hold some claims twice. Make one of each pair."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import date

from remefs.dream.digest import Digest
from remefs.dream.note import NoteLine
from remefs.dream.revising import Revision, bounded
from remefs.index.claims import ClaimTable
from remefs.journal.resolver import CONFLICT_COPY
from remefs.nlp.tasks import says_done
from remefs.nlp.wording import extends, has_date, wording
from remefs.notes.claims import ACTIVE, HABIT, SUPERSEDED, Claim

_NEAREST = 20
"""An event may have happened thousands of times, so each is compared with its neighbours in time."""


def merge_twins(digest: Digest, *, met: bool) -> Iterator[Revision]:
    """`met` says that another copy's dream may have come in. Otherwise a claim with another's id was pasted."""
    heirs: dict[str, str] = {}
    for places in _suspects(digest):
        lines = sorted(dict.fromkeys(digest.lines_at(places)), key=lambda line: line.claim.since or date.min)
        kept: list[NoteLine] = []
        for line in (line for line in lines if not (line.gone or digest.is_read_below(line))):
            twin = next((x for x in kept[-_NEAREST:] if _are_twins(x.claim, line.claim, met=met)), None)
            if twin is None:
                kept.append(line)
                continue
            stays, goes = sorted((twin, line), key=_rank)
            kept[kept.index(twin)] = stays
            if goes.claim.id != stays.claim.id:
                heirs[goes.claim.id] = stays.claim.id
            if not stays.claim.protected:
                digest.rewrite(stays, _united(stays.claim, goes.claim))
                digest.provenance.add(stays.note.path, [goes.note.path])
            goes.note.remove(goes)
            yield Revision("merged", stays, "it was there twice")
    superseded = digest.lookup.claims(ClaimTable.superseded) if heirs else []
    for line in digest.lines_at([(placed.path, placed.line) for placed in superseded]):
        successor = line.claim.successor
        for _ in heirs:  # Bounded, since heirs may form a circle.
            successor = heirs.get(successor, successor)
        if not line.gone:
            digest.rewrite(line, replace(line.claim, successor=successor))


def _suspects(digest: Digest) -> list[list[tuple[str, int]]]:
    """The places of the dream's claims that share an id, or their words."""
    groups: dict[object, list[tuple[str, int]]] = defaultdict(list)
    for path, line, claim in digest.lookup.claims(ClaimTable.made_by_dreams):
        for key in filter(None, (claim.id, wording(claim.text))):
            groups[key].append((path, line))
    return [sorted(places) for places in groups.values() if len(places) > 1]


def _are_twins(a: Claim, b: Claim, *, met: bool) -> bool:
    if not (a.made and b.made) or a.trusted != b.trusted:
        return False
    if a.protected and b.protected:
        return a == b
    if a.id != b.id and (bool(a.box) != bool(b.box) or says_done(a.text, b.text) or says_done(b.text, a.text)):
        return False  # "Fix it" and "Fixed it" have the same terms.
    ours, theirs = ({cite.key for cite in claim.evidence if cite.key} for claim in (a, b))
    if wording(a.text) != wording(b.text):
        if a.id != b.id or not ours & theirs:
            return False
        # One of them was since edited by a person, refined, or made a habit.
        edited = a.protected or b.protected
        return met if edited else ours < theirs or theirs < ours or extends(a.text, b.text) or extends(b.text, a.text)
    if a.status != b.status:
        ended, other = sorted((a, b), key=lambda claim: (claim.status != SUPERSEDED, claim.status == ACTIVE))
        # What was said again after its end is a claim of its own.
        said_again = ended.status == SUPERSEDED and (other.seen or date.min) >= (ended.until or date.min)
        if other.protected or (said_again and ours != theirs):
            return False
    if ours & theirs:
        return True
    another_time = a.kind == "event" and not has_date(a.text) and a.since != b.since
    return SUPERSEDED not in (a.status, b.status) and not another_time


def _rank(line: NoteLine) -> tuple[bool, bool, date, str]:
    """Every replica keeps the same one."""
    claim = line.claim
    return not claim.protected, bool(CONFLICT_COPY.search(line.note.path)), claim.made or date.max, claim.id


def _united(first: Claim, second: Claim) -> Claim:
    both = first, second
    fuller = max(both, key=lambda claim: (claim.kind == HABIT, len(claim.text)))
    latest = max(both, key=lambda claim: (claim.seen or date.min, claim.minute))
    fate = next((claim for claim in both if claim.status == SUPERSEDED), latest)
    earliest_first = sorted(both, key=lambda claim: claim.since or date.max)
    evidence = tuple({cite.key or cite.link: cite for claim in earliest_first for cite in claim.evidence}.values())
    return replace(
        first,
        text=fuller.text,
        kind=fuller.kind,
        tags=tuple(dict.fromkeys((*first.tags, *second.tags))),
        evidence=evidence if fuller.kind == HABIT else bounded(evidence),
        relations=tuple(dict.fromkeys((*first.relations, *second.relations))),
        status=fate.status,
        since=earliest_first[0].since,
        until=fate.until,
        successor=fate.successor,
        seen=latest.seen,
        minute=latest.minute,
        confidence=max(first.confidence, second.confidence),
        echo=first.echo and second.echo and len(evidence) == 1,
        box=first.box.strip() or second.box or first.box,
    )
