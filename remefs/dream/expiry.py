"""Claims that have outlived their time are marked, which only hides them from default search."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date

from remefs.config.rules import rule_for
from remefs.config.settings import Settings
from remefs.dream.digest import Digest
from remefs.dream.lookup import Lookup
from remefs.dream.revising import Revision
from remefs.dream.usage import ClaimUsage
from remefs.index.claims import ClaimTable, Placed
from remefs.notes.claims import ACTIVE, EXPIRED, Claim

_IMPORTANCE = {"open-item": 0.5, "event": 1.0, "habit": 2.0}
"""How many times `fade_days` a kind lasts. Facts, preferences and lessons do not fade."""


def expire(digest: Digest, lookup: Lookup, settings: Settings, today: date, usage: ClaimUsage) -> Iterator[Revision]:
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

    due = lookup.claims(candidates)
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
