"""200 model-written pairs that were neither trained nor tuned on: 100 changes, and 100 look-alikes that both hold."""

from collections import Counter
from datetime import date
from pathlib import Path

import pytest

from remefs.nlp.language import SURELY_WORTH_KEEPING
from remefs.nlp.learned.language import LearnedLanguage


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_changes_are_told_from_look_alikes():
    language, counts = LearnedLanguage(download=True), Counter()
    for row in Path(__file__).with_name("unseen_pairs.tsv").read_text("utf-8").splitlines():
        label, *said = row.split("\t")
        earlier, later = (language.standalone(text, "user", date(2026, month, 5)) for month, text in enumerate(said, 1))
        (effect,) = language.effects([(earlier, later)])
        kind = "look-alikes" if label == "both" else "changes"
        counts[kind, "ended"] += effect.ends
        counts[kind, "marked"] += effect.may_end
        counts["sentences", "kept"] += sum(worth > SURELY_WORTH_KEEPING for worth in language.worth(said))
    print(counts)
    assert counts["changes", "ended"] >= 65 and counts["changes", "marked"] >= 80
    assert counts["look-alikes", "ended"] <= 2 and counts["look-alikes", "marked"] <= 4
    assert counts["sentences", "kept"] >= 380


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_a_move_does_not_end_the_phone_number_that_was_told_with_the_address():
    moved = "用户搬家了，现在住在宁波市鄞州区中山东路5号。"
    earlier = ["用户住在杭州市西湖区文三路88号。", "用户住在杭州市西湖区文三路88号，电话13800001111。"]
    effects = LearnedLanguage(download=True).effects([(said, moved) for said in earlier])
    assert [(effect.ends, effect.may_end) for effect in effects] == [(True, True), (False, True)]
