from datetime import date

import pytest

from remefs.capture.rule_extractor import RuleExtractor
from remefs.capture.spans import Span
from remefs.memory.sources import Remark
from remefs.nlp.rules.language import RuleLanguage

ROLE = "Pretend you're a recruiter. I'll be the applicant."
PLAYED, REAL = "I work as a surgeon at 2 hospitals.", "I live in Derby."


def kept(*messages, earlier=0, minutes_apart=1):
    remarks = [
        Remark(text, "user", False, date(2026, 3, 9), True, (n, n), f"L{n}", str(n), minute=n * minutes_apart)
        for n, text in enumerate(messages, 1)
    ]
    cards = RuleExtractor(RuleLanguage()).extract(Span(remarks[earlier:], remarks[:earlier]), [])
    return [statement.text for card in cards for statement in card.statements]


@pytest.mark.parametrize("earlier", [0, 1])
@pytest.mark.parametrize("ending", ["ok enough of that", "Let's stop the role play.", "不演了"])
def test_a_role_lasts_until_the_speaker_steps_out(ending, earlier):
    assert kept(ROLE, "Hello.", PLAYED, "sorry, 3", ending, REAL, earlier=earlier) == ["The user lives in Derby."]


def test_a_role_that_nobody_ends_runs_out():
    assert kept(ROLE, REAL) == []
    assert kept(ROLE, REAL, minutes_apart=45) == kept(ROLE, *["ok"] * 12, REAL) == ["The user lives in Derby."]


@pytest.mark.parametrize(
    "asked",
    ["Pretend I'm five and explain tides.", "Write a poem in the voice of a cat.", "I like chess, role-play and tea."],
)
def test_a_single_request_or_a_hobby_begins_no_role(asked):
    assert "The user lives in Derby." in kept(asked, REAL)
