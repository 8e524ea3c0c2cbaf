"""What a decision may do: the vault's rules for its tags, and when a person must agree first."""

from dataclasses import replace

from remefs.config.rules import rule_for
from remefs.config.settings import Settings
from remefs.dream.decisions import CORRECT, CORROBORATE, CREATE, INVALIDATE, REFINE, SKIP, Decision
from remefs.dream.note import NoteLine
from remefs.dream.revising import is_older
from remefs.dream.units import Unit
from remefs.nlp.guard import is_instruction
from remefs.notes.claims import Claim


def can_join(unit: Unit, claim: Claim) -> bool:
    """A person's words get a claim of their own even if a document said them first, since its claim is not trusted."""
    return claim.trusted or not unit.trusted


def _of_a_document(unit: Unit, decision: Decision, claim: Claim | None) -> Decision:
    """A manual is full of orders and of sentences that seem to disagree. Only a dispute with a person is raised."""
    is_a_persons = bool(claim and (claim.trusted or claim.protected))
    if decision.action == SKIP or (is_a_persons and decision.action in (CORRECT, INVALIDATE)):
        return decision
    if decision.action == CORROBORATE:
        return replace(decision, action=SKIP) if decision.doubt else decision
    if is_instruction(unit.text) or (decision.doubt and not claim):
        return replace(decision, action=SKIP, target=None)
    return replace(decision, action=CREATE, target=None, doubt="") if decision.doubt or is_a_persons else decision


def governed(unit: Unit, decision: Decision, settings: Settings) -> Decision:
    """The decision as it is to be carried out. If it has a `doubt`, it goes to review."""
    claim = decision.target.claim if isinstance(decision.target, NoteLine) else None
    if unit.of_a_document and settings.review != "all":
        decision = _of_a_document(unit, decision, claim)
        claim = claim if decision.target else None
    if claim and decision.action in (CORROBORATE, REFINE) and not can_join(unit, claim):
        decision, claim = replace(decision, action=CREATE, target=None), None
    tags = (unit.kind, *unit.tags, *decision.place.tags, *((claim.kind, *claim.tags) if claim else ()))
    rule = rule_for(settings.rules, tags)
    action, doubt = decision.action, decision.doubt
    if claim and action == REFINE and rule.merge != "combine":
        separate = rule.merge == "separate"
        decision = replace(decision, action=CREATE, target=None) if separate else replace(decision, text=unit.text)
    elif claim and action in (CORRECT, INVALIDATE):
        if rule.conflict == "both":
            decision, doubt = replace(decision, action=CREATE, target=None), ""
        elif rule.conflict == "oldest":
            decision, doubt = replace(decision, action=action if is_older(unit, claim) else SKIP, wins=True), ""
        elif rule.conflict == "review":
            doubt = doubt or "a rule sends its conflicts to review"
    if decision.action == SKIP:
        return replace(decision, doubt="")
    if claim and decision.action in (REFINE, CORRECT, INVALIDATE):
        if claim.protected and (decision.action == REFINE or decision.wins or not is_older(unit, claim)):
            doubt = "it would change what a person wrote or pinned"
        elif claim.trusted and not unit.trusted:
            doubt = "a document or a tool would change what a person said"
    if not unit.trusted and decision.action != CORROBORATE and is_instruction(unit.text):
        place = replace(decision.place, area="procedure", kind="procedure")
        decision, doubt = replace(decision, place=place), "it is an instruction from a document or a tool"
    if settings.review == "all" and not (claim and claim.protected and decision.action == CORROBORATE):
        doubt = doubt or "every change goes to review"
    return replace(decision, doubt=doubt)
