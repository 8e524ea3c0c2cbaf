"""From cases to a policy: the vault's own words for things, and the folders that hold its answers."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

from remefs.experience.cases import Case, letters
from remefs.index.scope import folders_of
from remefs.learn.replay import mean, replay, split_by_time
from remefs.nlp.text import content_terms
from remefs.search.policy import Policy

_MOST_CASES = 3000
_HELPS = 0.01
_FOLDER_WEIGHTS = (1.0, 2.0, 4.0)
_OFTEN, _MOSTLY, _SELDOM_ELSE = 2, 0.5, 0.5
_EACH, _MOST_WORDS = 2, 2000
_A_FOLDER_OF_ANSWERS = 0.3


def fit(cases: Sequence[Case], ask: Callable[[Case, Policy], str]) -> Policy:
    """Counting fits any cases well, so each addition is first tried on some that were not counted."""
    cases = cases[-_MOST_CASES:]
    earlier, later = split_by_time(cases)

    def value(policy: Policy) -> float:
        return mean(replay(later, lambda case: ask(case, policy))).value

    best = Policy(favoured=favoured(cases))
    to_beat = value(best)
    if (words := jargon(earlier)) and (found := value(trial := replace(best, jargon=words))) > to_beat + _HELPS:
        best, to_beat = trial, found
    for weight in _FOLDER_WEIGHTS if best.favoured else ():
        if (found := value(trial := replace(best, folders=dict.fromkeys(best.favoured, weight)))) > to_beat + _HELPS:
            best, to_beat = trial, found
    return replace(best, jargon=jargon(cases)) if best.jargon else best


def jargon(cases: Sequence[Case]) -> dict[str, list[str]]:
    """Terms that are mostly in the evidence when a question's term is not, and seldom otherwise."""
    asked, written, together = Counter[str](), Counter[str](), defaultdict[str, Counter[str]](Counter)
    for case in {letters(case.question): case for case in cases}.values():
        question, evidence = set(content_terms(case.question)[:40]), set(content_terms(" ".join(case.evidence))[:200])
        asked.update(question)
        written.update(evidence)
        for term in question - evidence:
            together[term].update(evidence - question)
    found = {}
    for term, _ in asked.most_common(_MOST_WORDS):
        fitting = [
            (-count * count / written[other], other)
            for other, count in together[term].items()
            if count >= max(_OFTEN, _MOSTLY * asked[term], _SELDOM_ELSE * written[other])
        ]
        if fitting:
            found[term] = [other for _, other in sorted(fitting)[:_EACH]]
    return found


def favoured(cases: Sequence[Case]) -> list[str]:
    innermost = [{names[-1] for path in case.paths if (names := folders_of(path))} for case in cases]
    counts = Counter(name for names in innermost for name in names)
    return [name for name, count in counts.most_common(2) if count >= _A_FOLDER_OF_ANSWERS * len(cases)]
