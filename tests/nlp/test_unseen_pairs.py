"""200 model-written pairs that the heads were not trained on: 100 changes, and 100 look-alikes that both hold."""

from datetime import date
from pathlib import Path

import pytest

from remefs.nlp.learned.language import LearnedLanguage


@pytest.mark.slow
@pytest.mark.timeout(600)
def test_changes_are_told_from_look_alikes():
    language = LearnedLanguage(download=True)
    ended, marked = {True: 0, False: 0}, {True: 0, False: 0}
    for row in Path(__file__).with_name("unseen_pairs.tsv").read_text("utf-8").splitlines():
        label, *said = row.split("\t")
        pair = (language.standalone(text, "user", date(2026, month, 5)) for month, text in enumerate(said, 1))
        (effect,) = language.effects([tuple(pair)])
        ended[label != "both"] += effect.ends
        marked[label != "both"] += effect.may_end
    print(f"changes: {ended[True]} ended, {marked[True]} ended or doubted; others: {ended[False]}, {marked[False]}")
    assert marked[True] >= 10 and ended[False] <= 3
