"""From cases to a policy."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

from remefs.experience.cases import Case
from remefs.learn import reach
from remefs.learn.episodes import gather, stack
from remefs.learn.replay import mean, replay, split_by_time
from remefs.learn.rollouts import as_policy
from remefs.learn.training import train
from remefs.search.policy import Policy
from remefs.search.retriever import Retrieval

_MOST_CASES = 3000
_HELPS = 0.01


class Stage(Protocol):
    """Where cases can be asked under any policy."""

    def ask(self, case: Case, policy: Policy) -> str: ...

    def examine(self, case: Case, policy: Policy) -> Retrieval | None: ...


def fit(cases: Sequence[Case], stage: Stage, seed: int = 0) -> Policy:
    cases = cases[-_MOST_CASES:]
    base = _reach_that_helps(cases, stage)
    if not (found := gather(cases, lambda case: stage.examine(case, base))):
        return base
    episodes = stack(found)
    return replace(as_policy(train(episodes, seed), episodes), jargon=base.jargon, favoured=base.favoured)


def _reach_that_helps(cases: Sequence[Case], stage: Stage) -> Policy:
    """Jargon is learned by counting, which fits any cases well. So it is tried first on some that were not counted."""
    earlier, later = split_by_time(cases)
    plain = Policy(favoured=reach.favoured(cases))

    def value(policy: Policy) -> float:
        return mean(replay(later, lambda case: stage.ask(case, policy))).value

    words = reach.jargon(earlier)
    helps = words and value(replace(plain, jargon=words)) > value(plain) + _HELPS
    return replace(plain, jargon=reach.jargon(cases)) if helps else plain
