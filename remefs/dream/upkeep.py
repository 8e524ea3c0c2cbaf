"""Upkeep of the claims that are there: expire old ones, mend links after people's edits, and keep MEMORY.md small."""

import contextlib
import sqlite3
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import date

from remefs.config.rules import rule_for
from remefs.config.settings import Settings
from remefs.dream.digest import Digest
from remefs.dream.note import BACKLINK
from remefs.dream.revising import Revision
from remefs.index.claims import ClaimTable, Placed
from remefs.journal.journal import Journal
from remefs.layout import MEMORY, OVERFLOW
from remefs.memory.evidence import EvidenceFinder
from remefs.notes.claims import ACTIVE, DREAM, EXPIRED, Cite, Claim, holds_claims
from remefs.notes.statements import link_to
from remefs.search.reply import BYTES_A_TOKEN

_IMPORTANCE = {"open-item": 0.5, "event": 1.0, "habit": 2.0}
"""How many times `fade_days` a kind lasts. Facts, preferences and lessons do not fade."""
_NEED = ("event", "fact", "habit", "implied-preference", "open-item", "lesson", "preference")


class ClaimUsage:
    """The day of each claim's last use. It is kept in the journal, and written once a day at most."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._noted: dict[str, date] = {}

    def note(self, claim_id: str, today: date) -> None:
        if self._noted.get(claim_id) != today:
            self._noted[claim_id] = today
            with contextlib.suppress(sqlite3.Error):  # A full disk must not stop a search.
                self._journal.set(f"used {claim_id}", today.toordinal())

    def last(self, claim_id: str) -> date | None:
        saved = self._journal.get(f"used {claim_id}")
        return date.fromordinal(saved) if saved else None


def may_expire(claims: ClaimTable, settings: Settings, today: date) -> list[Placed]:
    """Those that are old enough. `end_of` decides."""

    def before(days: float) -> date:
        return date.fromordinal(max(1, today.toordinal() - int(days)))

    due = []
    for tag, rule in settings.rules.items():
        if rule.ttl_days:
            due += claims.last_seen_by(before(rule.ttl_days), tag)
    for kind, factor in _IMPORTANCE.items() if settings.fade_days else ():
        due += claims.made_and_last_seen_by(before(settings.fade_days * factor), kind)
    return due


def expire(digest: Digest, settings: Settings, today: date, usage: ClaimUsage) -> Iterator[Revision]:
    """Mark the claims that have outlived their time, which only hides them from default search."""
    due = digest.lookup.claims(lambda claims: may_expire(claims, settings, today))
    old = [digest.find(p.path, p.claim.id, p.claim.text) for p in due if end_of(p.claim, settings, today, usage)]
    for line in dict.fromkeys((*filter(None, old), *digest.touched)):
        if not line.gone and (end := end_of(line.claim, settings, today, usage)):
            digest.rewrite(line, replace(line.claim, status=EXPIRED, until=end[0]))
            yield Revision("expired", line, end[1])


def end_of(claim: Claim, settings: Settings, today: date, usage: ClaimUsage) -> tuple[date, str] | None:
    if claim.status != ACTIVE or claim.protected or not claim.seen:
        return None
    if days := rule_for(settings.rules, (claim.kind, *claim.tags)).ttl_days:
        start, why = claim.seen, "its time to live has passed"
    else:
        # Counted from the dream that made it, so that an import of old chats does not fade at once.
        start, why = max(claim.seen, claim.made or today, usage.last(claim.id) or date.min), "it is old and unused"
        days = int(settings.fade_days * _IMPORTANCE.get(claim.kind, 0) * min(len(claim.evidence), 4))
    return (date.fromordinal(start.toordinal() + days), why) if 0 < days <= (today - start).days else None


def mend_links(digest: Digest, evidence: EvidenceFinder, edited: Iterable[str]) -> Iterator[Revision]:
    def moved(cite: Cite, path: str) -> Cite:
        link = cite.target
        found = evidence.find(path, link.anchor, cite.key, "") if link and _may_move(cite, path) else None
        return replace(cite, link=link_to(path, found.anchor)) if found else cite

    for path in edited:
        for line in dict.fromkeys(digest.lines_at([(edge.source, edge.line) for edge in digest.lookup.citing(path)])):
            if line.gone or line.claim.owner != DREAM:
                continue
            if (cites := tuple(moved(cite, path) for cite in line.claim.evidence)) != line.claim.evidence:
                line.rewrite(replace(line.claim, evidence=cites))
                yield Revision("mended a link of", line, f"lines of {path} have moved")


def _may_move(cite: Cite, path: str) -> bool:
    """A link that names no line is of a claim whose evidence has gone, and stays as it is."""
    return bool(cite.key and (link := cite.target) and link.target == path and link.anchor)


def drop_stale_backlinks(digest: Digest, edited: Iterable[str]) -> None:
    for path in filter(holds_claims, edited):
        text = source.text if (source := digest.note(path)) else ""
        for note in filter(None, map(digest.note, {edge.source for edge in digest.lookup.citing(path)})):
            for line in [line for line in note.lines if line.text == BACKLINK + link_to(path)]:
                if link_to(note.path) not in text:
                    note.remove(line)


def keep_within(digest: Digest, tokens: int) -> Iterator[Revision]:
    """Move the claims that matter least from a full MEMORY.md to its archive, where search still finds them.

    What a person wrote or pinned stays, however long. A layout with a note for each subject has no limit.
    """
    if not (digest.layout.claims_note and (note := digest.note(MEMORY))):
        return
    if (excess := len(note.text.encode(errors="replace")) - tokens * BYTES_A_TOKEN) <= 0:
        return
    for line in sorted((line for line in note.claims if not line.claim.protected), key=lambda line: _need(line.claim)):
        heading = line.heading
        moved = digest.open(OVERFLOW, "# Older memory\n").add(line.text, heading)
        digest.provenance.add(OVERFLOW, [MEMORY])
        note.remove(line)
        if line in digest.touched:
            digest.touched[moved] = None
        if heading.startswith(("## personal: ", "## procedure: ", "## wiki: ")):
            note.drop_if_empty(heading)
        yield Revision("archived", moved, f"{MEMORY} is full")
        if (excess := excess - len(line.text.encode(errors="replace")) - 1) <= 0:
            return


def _need(claim: Claim) -> tuple[bool, bool, int, int, date]:
    return claim.status == ACTIVE, claim.trusted, _NEED.index(claim.kind), len(claim.evidence), claim.seen or date.min
