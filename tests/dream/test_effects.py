"""What the dream makes of a change, whichever language has found it."""

import pytest

from remefs.nlp.language import Effect
from remefs.nlp.rules.language import RuleLanguage
from tests.dream.dreaming import capture_and_dream, claims, say

pytestmark = pytest.mark.slow


@pytest.fixture
def told(opened, root, monkeypatch):
    """Tells two things a month apart, of which the later has that effect on the earlier. Returns the profile."""

    def tell(earlier, later, effect, **options):
        class Decided(RuleLanguage):
            def worth(self, sentences):
                return [20.0] * len(sentences)

            def essential(self, statement):
                return "health" if "warfarin" in statement else ""

            def can_weigh(self, statement):
                return True

            def nearest(self, statement, others, limit):
                return list(range(len(others)))[:limit]

            def effects(self, pairs):
                return [effect] * len(pairs)

        monkeypatch.setattr("remefs.app.memory.RuleLanguage", Decided)
        say(root, "a", "2026-03-01", earlier)
        say(root, "b", "2026-04-01", later)
        capture_and_dream(service := opened(**options))
        return service.call("profile")["text"]

    return tell


@pytest.mark.parametrize("layout", ["full", "light"])
def test_the_profile_shows_a_challenger_that_does_not_name_the_user(told, layout):
    profile = told(
        "I cycle to the office.", "Trams are the way to the office now.", Effect(0.5, may_end=True), layout=layout
    )
    newer, older = (line for line in profile.split("\n") if line.startswith("- "))
    assert "Trams" in newer and "cycles to the office. (may be outdated)" in older


def test_the_end_of_a_medicine_keeps_its_health_tag_and_its_place_in_the_profile(told, root):
    profile = told("I take warfarin.", "I have stopped the warfarin.", Effect(0.9, ends=True, only_ends=True))
    assert claims(root)["The user has stopped the warfarin."].tags == ("health", "ended")
    assert "stopped the warfarin" in profile and "takes warfarin" not in profile
