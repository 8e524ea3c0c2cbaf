"""Replay the owner's reactions, each on a fit that has not seen it, and say which are worth following."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from remefs.dream.taste import Taste
from remefs.models.embedder import DEFAULT_MODEL
from remefs.nlp.likeness import Example, Likeness, Meanings
from remefs.notes.encoding import one_line

_FEWEST_REFUSED, _FEWEST_STANDING = 5, 10
_FOLDS = 10
_MOST_MISTAKES, _CAUGHT_FOR_EACH = 0.05, 3
_SHOWN = 5
_WORDS = {
    1: ("Claims", "deleted, forgotten or rejected", "left out"),
    2: ("Replacements", "undone or rejected", "only doubted"),
}


def try_taste(found: Sequence[Example], known: Sequence[Example], taste: Taste) -> tuple[list[Example], str]:
    """The examples to follow from now on, and a report. What is `known` stays if no model can judge it now."""
    groups = defaultdict[tuple[int, str], list[Example]](list)
    for example in found:
        groups[taste.group_of(example.texts)].append(example)
    chosen, report = [example for example in known if not taste.meanings.can_read(example.texts)], []
    for (size, model), examples in groups.items():
        what, how, fate = _WORDS[size]
        refused = sum(example.refused for example in examples)
        if not refused:
            continue
        standing, which = len(examples) - refused, "" if model == DEFAULT_MODEL else " (multilingual)"
        report.append(f"{what}{which}: {refused} were {how}, and {standing} stand.")
        if not taste.meanings.can_read(examples[0].texts):
            report.append(f"Learning from them needs {model}, which is switched off or not downloaded.")
        elif refused < _FEWEST_REFUSED or standing < _FEWEST_STANDING:
            report.append(f"Learning from them needs {_FEWEST_REFUSED} and {_FEWEST_STANDING}.")
        else:
            flagged = _replay(examples, taste.meanings)
            mistakes = [example for example in flagged if not example.refused]
            caught = len(flagged) - len(mistakes)
            report.append(f"Held out, {caught} of the {refused} and {len(mistakes)} of the {standing} are {fate}.")
            report += [f"- wrongly: {one_line(' → '.join(example.texts))}" for example in mistakes[:_SHOWN]]
            enough = caught >= max(_FEWEST_REFUSED, _CAUGHT_FOR_EACH * len(mistakes))
            wins = enough and len(mistakes) <= 1 + _MOST_MISTAKES * standing
            report.append("That is better than the defaults." if wins else "That is not clearly better.")
            chosen += examples if wins else []
    return chosen, "".join(f"{line}\n" for line in report)


def _replay(examples: list[Example], meanings: Meanings) -> list[Example]:
    """Those that would be refused. A person deletes in a few sittings, so a split by time would leave too few."""
    vectors = np.stack([meanings.of(example.texts) for example in examples])
    flagged = []
    for fold in range(_FOLDS):
        seen = [n for n in range(len(examples)) if n % _FOLDS != fold]
        likeness = Likeness(vectors[seen], [examples[n].refused for n in seen])
        flagged += [examples[n] for n in range(fold, len(examples), _FOLDS) if likeness.refuses(vectors[n])]
    return flagged
