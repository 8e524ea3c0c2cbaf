"""Similar events that are close in time become one habit, which cites them all."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import date, timedelta

from remefs.config.rules import Rule, rule_for
from remefs.dream.digest import Digest
from remefs.dream.note import NoteLine
from remefs.dream.revising import Revision
from remefs.nlp.dating import capitalised
from remefs.nlp.language import Language
from remefs.nlp.verbatim import rewritten
from remefs.nlp.wording import gist, without_dates
from remefs.notes.claims import ACTIVE, HABIT, Claim
from remefs.notes.terms import is_unspaced
from remefs.patterns import regex

_TIMES, _MOST_TIMES = 3, 60
_GAP = timedelta(16)
_ALIKE = 0.7
_COUNT = regex(r" \(a habit: \d+ times\)$|（习惯，共 \d+ 次）$")


def form_habits(digest: Digest, rules: Mapping[str, Rule]) -> Iterator[Revision]:
    for line in list(digest.touched):
        claim = line.claim
        separate = rule_for(rules, claim.tags).merge == "separate"
        if line.gone or claim.kind != "event" or separate or not _can_join(claim) or digest.is_read_below(line):
            continue
        recalled = [other for other in digest.recall(claim.text, 12) if not digest.is_read_below(other)]
        alike = {other for other in recalled if _can_join(other.claim) and _alike(claim, other.claim, digest.language)}
        run = _run_around(line, sorted(alike | {line}, key=lambda other: (_days(other.claim), other.claim.id)))
        claims = [member.claim for member in run]
        evidence = tuple({cite.key: cite for member in claims for cite in member.evidence}.values())
        often = len({member.since for member in claims}) >= _TIMES or any(member.kind == HABIT for member in claims)
        if len(run) > 1 and often and len(evidence) <= _MOST_TIMES:
            words = rewritten(_COUNT.sub("", claims[0].text), lambda event: capitalised(without_dates(event)))
            times = len(evidence)
            count = f"（习惯，共 {times} 次）" if any(map(is_unspaced, words)) else f" (a habit: {times} times)"
            seen = max(_days(member)[1] for member in claims)
            habit = replace(claims[0], text=words + count, kind=HABIT, evidence=evidence, seen=seen)
            digest.rewrite(run[0], replace(habit, echo=False, confidence=0.6))
            for member in run[1:]:
                digest.provenance.add(run[0].note.path, [member.note.path])
                member.note.remove(member)
            yield Revision("made a habit of", run[0], f"{times} similar events")


def _can_join(claim: Claim) -> bool:
    return claim.kind in ("event", HABIT) and claim.status == ACTIVE and not claim.protected and claim.trusted


def _alike(a: Claim, b: Claim, language: Language) -> bool:
    texts = [_COUNT.sub("", claim.text) for claim in (a, b)]
    one, other = ({word for word in gist(text) if not word[0].isdigit()} for text in texts)
    same_names = len({(language.subject(text), *language.names(text)) for text in texts}) == 1
    return same_names and len(one & other) >= max(2, _ALIKE * len(one | other))


def _days(claim: Claim) -> tuple[date, date]:
    return claim.since or date.min, claim.seen or date.min


def _run_around(line: NoteLine, in_order: list[NoteLine]) -> list[NoteLine]:
    """Those that follow each other without a long gap."""
    runs: list[list[NoteLine]] = []
    for other in in_order:
        if not runs or _days(other.claim)[0] - max(_days(member.claim)[1] for member in runs[-1]) > _GAP:
            runs.append([])
        runs[-1].append(other)
    return next(run for run in runs if line in run)
