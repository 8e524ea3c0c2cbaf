"""Claims that have outlived their time are marked, which only hides them from default search."""

import contextlib
import sqlite3
from collections.abc import Iterator
from dataclasses import replace
from datetime import date

from remefs.config.rules import rule_for
from remefs.config.settings import Settings
from remefs.dream.digest import Digest
from remefs.dream.revising import Revision
from remefs.index.claims import ClaimTable, Placed
from remefs.journal.journal import Journal
from remefs.notes.claims import ACTIVE, EXPIRED, Claim

_IMPORTANCE = {"open-item": 0.5, "event": 1.0, "habit": 2.0}
"""How many times `fade_days` a kind lasts. Facts, preferences and lessons do not fade."""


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


def expire(digest: Digest, settings: Settings, today: date, usage: ClaimUsage) -> Iterator[Revision]:
    def before(days: float) -> date:
        return date.fromordinal(max(1, today.toordinal() - int(days)))

    def candidates(claims: ClaimTable) -> list[Placed]:
        due = []
        for tag, rule in settings.rules.items():
            if rule.ttl_days:
                due += claims.last_seen_by(before(rule.ttl_days), tag)
        for kind, factor in _IMPORTANCE.items() if settings.fade_days else ():
            due += claims.made_and_last_seen_by(before(settings.fade_days * factor), kind)
        return due

    due = digest.lookup.claims(candidates)
    old = [digest.find(p.path, p.claim.id, p.claim.text) for p in due if _end(p.claim, settings, today, usage)]
    for line in dict.fromkeys((*filter(None, old), *digest.touched)):
        if not line.gone and (end := _end(line.claim, settings, today, usage)):
            digest.rewrite(line, replace(line.claim, status=EXPIRED, until=end[0]))
            yield Revision("expired", line, end[1])


def _end(claim: Claim, settings: Settings, today: date, usage: ClaimUsage) -> tuple[date, str] | None:
    if claim.status != ACTIVE or claim.protected or not claim.seen:
        return None
    if days := rule_for(settings.rules, (claim.kind, *claim.tags)).ttl_days:
        start, why = claim.seen, "its time to live has passed"
    else:
        # Counted from the dream that made it, so that an import of old chats does not fade at once.
        start, why = max(claim.seen, claim.made or today, usage.last(claim.id) or date.min), "it is old and unused"
        days = int(settings.fade_days * _IMPORTANCE.get(claim.kind, 0) * min(len(claim.evidence), 4))
    return (date.fromordinal(start.toordinal() + days), why) if 0 < days <= (today - start).days else None
