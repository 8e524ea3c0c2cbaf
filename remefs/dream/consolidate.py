"""Fold units into the digest: have them judged, apply the rules, and change the notes or ask a person."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from remefs.config.settings import Settings
from remefs.dream.decisions import CORRECT, CORROBORATE, CREATE, SKIP, Decision, Judge, JudgeContext
from remefs.dream.digest import Digest
from remefs.dream.ledger import PASSED, REJECTED, DreamLedger
from remefs.dream.note import NoteLine
from remefs.dream.proposals import Proposal, propose
from remefs.dream.revising import Reviser, Revision, is_older
from remefs.dream.rules import governed
from remefs.dream.units import Unit
from remefs.errors import cause
from remefs.models.chat import BadAnswer, Outage
from remefs.nlp.tasks import may_be_done, says_done
from remefs.notes.claims import ACTIVE

_BAD_ANSWERS = 3
_RECALLED = 6
_BYTES_A_BATCH, _BYTES_A_UNIT = 2500, 250
_MAY_BE_DELETED = "the record of earlier dreams is lost, and a person may have deleted it"


class Consolidator:
    """Takes a dream's units through the judge and the rules, and collects what came of them."""

    def __init__(self, digest: Digest, ledger: DreamLedger, reviser: Reviser, settings: Settings) -> None:
        self._digest = digest
        self._ledger = ledger
        self._reviser = reviser
        self._settings = settings
        self._became: dict[Unit, NoteLine] = {}
        self.revisions: list[Revision] = []
        self.proposals: list[Proposal] = []
        self.passed = 0
        self.paused: str | None = None
        """Why some units are left for the next dream."""

    def fold(
        self, units: list[Unit], judge: Judge, context: JudgeContext, between: Callable[[], None], unsure: set[str]
    ) -> None:
        """`unsure` are the keys of units that an earlier dream may have dealt with, though there is no record of it."""
        bad, new = 0, []
        for unit in units:
            if line := self._digest.already_made(unit):
                self._ledger.note(unit, line.claim.id or PASSED)
            else:
                new.append(unit)
        for batch in _batches(new, judge.batch_size):
            between()
            try:
                decisions = judge.decide(batch, context)
            except (Outage, BadAnswer) as error:
                self.paused, bad = cause(error), bad + 1
                if isinstance(error, Outage) or bad == _BAD_ANSWERS:
                    return
            else:
                for unit, decision in zip(batch, decisions, strict=True):
                    self._ledger.note(unit, self._take(unit, decision, unsure=unit.key in unsure))

    def _take(self, unit: Unit, decision: Decision, *, unsure: bool) -> str:
        decision = self._with_tasks_done(unit, decision)
        if target := decision.target:
            line = self._became.get(target) if isinstance(target, Unit) else target
            decision = self._reviser.aimed_at(line, unit, decision)
        decision = governed(unit, decision, self._settings)
        if decision.action == SKIP or (decision.action != CORROBORATE and self._was_refused(unit)):
            self.passed += 1
            return PASSED
        if unsure and decision.action != CORROBORATE:
            decision = replace(decision, doubt=decision.doubt or _MAY_BE_DELETED)
        if decision.doubt:
            self.proposals.append(propose(unit, decision))
            return self.proposals[-1].name
        decision = replace(decision, challenges=tuple(self._lines(decision.challenges)))
        self.revisions.append(revision := self._reviser.apply(unit, decision))
        self._became[unit] = revision.line
        if revision.line.claim.status == ACTIVE and revision.line.claim.id:
            self.revisions += self._side_effects(unit, decision, revision.line)
        return revision.line.claim.id or PASSED

    def _with_tasks_done(self, unit: Unit, decision: Decision) -> Decision:
        """Whatever the judge says, an item and the word that it is done are two claims, and the item is ticked."""
        is_news = not unit.box and may_be_done(unit.text)
        target = next(self._lines((decision.target,) if decision.target else ()), None)
        near = dict.fromkeys(filter(None, (target, *(self._digest.recall(unit.text, _RECALLED) if is_news else ()))))
        done = [line for line in near if is_news and line.claim.box and says_done(unit.text, line.claim.text)]
        is_task = bool(unit.box) or unit.kind == "open-item"
        if target in done or (target and is_task and says_done(target.claim.text, unit.text)):
            decision = replace(decision, action=CREATE, target=None, doubt="")
        if not done:
            return decision
        return replace(
            decision,
            also_ends=tuple(line for line in self._lines(decision.also_ends) if line not in done),
            challenges=tuple(line for line in self._lines(decision.challenges) if line not in done),
            closes=tuple(dict.fromkeys((*self._lines(decision.closes), *(x for x in done if x.claim.box == " ")))),
        )

    def _side_effects(self, unit: Unit, decision: Decision, made: NoteLine) -> Iterator[Revision]:
        """What the decision does to claims besides its target, where the rules allow it with nobody's consent."""

        def allowed(named: tuple[NoteLine | Unit, ...]) -> Iterator[NoteLine]:
            for line in self._lines(named):
                if line is not made and not line.gone and line.claim.status == ACTIVE:
                    ruled = governed(unit, Decision(CORRECT, decision.place, line), self._settings)
                    if ruled.action == CORRECT and not ruled.doubt and not is_older(unit, line.claim):
                        yield line

        yield from (self._reviser.end(line, unit, made) for line in allowed(decision.also_ends))
        yield from (self._reviser.challenge(line, made) for line in allowed(decision.challenges))
        yield from (self._reviser.close(line, unit) for line in allowed(decision.closes))

    def _lines(self, named: tuple[NoteLine | Unit, ...]) -> Iterator[NoteLine]:
        return filter(None, (self._became.get(x) if isinstance(x, Unit) else x for x in named))

    def _was_refused(self, unit: Unit) -> bool:
        """Whether a person deleted or rejected what came of its evidence before."""
        return any(
            outcome == REJECTED or (outcome.startswith("c") and not self._digest.exists(outcome))
            for outcome in self._ledger.outcomes_of(unit)
        )


def _batches(units: list[Unit], size: int) -> Iterator[list[Unit]]:
    """A document's words never share a request with a person's."""
    most = max(_BYTES_A_BATCH, size * _BYTES_A_UNIT)
    for trusted in (True, False):
        batch: list[Unit] = []
        for unit in (unit for unit in units if unit.trusted == trusted):
            if len(batch) == size or sum(len(other.text.encode()) for other in batch) > most:
                yield batch
                batch = []
            batch.append(unit)
        if batch:
            yield batch
