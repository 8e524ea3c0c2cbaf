"""The owner's taste: make no claim like those that they deleted, and end none as in the changes that they took back."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from remefs.dream.decisions import CORRECT, CREATE, INVALIDATE, SKIP, Decision, Judge, JudgeContext
from remefs.dream.note import NoteLine
from remefs.dream.revising import is_older
from remefs.dream.units import Unit
from remefs.nlp.language import Language
from remefs.nlp.likeness import Example, Likeness, Meanings, Texts
from remefs.notes.claims import PINNED, Claim


class Taste:
    """It holds words and not weights, and is fitted when first asked, so it outlives a change of model."""

    def __init__(
        self,
        examples: Callable[[], Sequence[Example]],
        meanings: Meanings,
        language: Language,
        leads_the_profile: Callable[[Claim], object],
    ) -> None:
        """`examples` gives the same object for as long as they are unchanged."""
        self.meanings = meanings
        self._examples = examples
        self._language = language
        self._leads_the_profile = leads_the_profile
        self._fitted: dict[tuple[int, str], Likeness | None] = {}
        self._fitted_to: Sequence[Example] = ()

    def around(self, judge: Judge) -> Judge:
        return _TastefulJudge(judge, self) if self._examples() else judge

    def forget(self) -> None:
        self._fitted, self._fitted_to = {}, ()

    def group_of(self, texts: Texts) -> tuple[int, str]:
        """Statements are fitted apart from pairs, and each model's apart from the other's."""
        return len(texts), self.meanings.model_for(texts)

    def is_essential(self, claim: Claim) -> bool:
        """By its tags and by cue words, which is quick."""
        return PINNED in claim.tags or bool(self._leads_the_profile(claim))

    def may_drop(self, claim: Claim) -> bool:
        """Never what may be about health, identity or a rule; nor anything while the language cannot tell that."""
        can_tell = self._language.can_weigh(claim.text)
        return can_tell and not (self.is_essential(claim) or self._language.essential(claim.text))

    def refuses(self, *texts: str) -> bool:
        if (examples := self._examples()) is not self._fitted_to:
            self._fitted, self._fitted_to = {}, examples
        fitted, group = self._fitted, self.group_of(texts)
        if group not in fitted:
            own = [example for example in examples if self.group_of(example.texts) == group]
            if own and not self.meanings.can_read(texts):
                return False
            vectors = [self.meanings.of(example.texts) for example in own]
            fitted[group] = Likeness(np.stack(vectors), [example.refused for example in own]) if own else None
        return bool((likeness := fitted[group]) and likeness.refuses(self.meanings.of(texts)))


class _TastefulJudge:
    """Another judge, made more careful. It never adds a claim or ends one that the other would not."""

    def __init__(self, judge: Judge, taste: Taste) -> None:
        self._judge, self._taste = judge, taste
        self.batch_size, self.takes_skills = judge.batch_size, judge.takes_skills

    def decide(self, units: list[Unit], context: JudgeContext) -> list[Decision]:
        decisions = self._judge.decide(units, context)
        # A statement that a later one of the batch builds on must become a claim.
        needed = {decision.target for decision in decisions}
        return [
            Decision(SKIP, decision.place)
            if unit not in needed and self._is_unwanted(unit, decision)
            else self._sparing(unit, decision)
            for unit, decision in zip(units, decisions, strict=True)
        ]

    def forget_answers(self) -> None:
        self._judge.forget_answers()

    def _is_unwanted(self, unit: Unit, decision: Decision) -> bool:
        """Were a statement dropped that changes a claim, the stale claim would stay current."""
        if decision.action != CREATE or decision.also_ends or decision.challenges or decision.closes:
            return False
        claim = Claim("", unit.text, tags=(*unit.tags, *decision.place.tags))
        return self._taste.refuses(unit.text) and self._taste.may_drop(claim)

    def _sparing(self, unit: Unit, decision: Decision) -> Decision:
        """A claim that the owner would restore is only doubted. What is bound for review still goes there."""
        if decision.action not in (CORRECT, INVALIDATE) or not decision.target or decision.doubt or not unit.trusted:
            return decision
        named = (decision.target, *decision.also_ends)
        if not (spared := tuple(old for old in named if self._would_restore(old, unit))):
            return decision
        decision = replace(decision, challenges=(*decision.challenges, *spared))
        if ended := [old for old in named if old not in spared]:
            return replace(decision, target=ended[0], also_ends=tuple(ended[1:]))
        return replace(decision, action=CREATE, target=None, also_ends=())

    def _would_restore(self, old: NoteLine | Unit, unit: Unit) -> bool:
        if isinstance(old, Unit):
            return self._taste.refuses(old.text, unit.text)
        return not (old.claim.protected or is_older(unit, old.claim)) and self._taste.refuses(old.claim.text, unit.text)
