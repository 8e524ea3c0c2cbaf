"""Whatever `Language` the app picks, capture, the dream, the profile and doctor follow it."""

import pytest

from remefs.nlp.language import Relation, Trait
from remefs.nlp.rules.language import RuleLanguage
from tests.dream.dreaming import capture_and_dream, claims, say
from tests.support import eventually, put


class Shifts(RuleLanguage):
    """It cares only about shifts, of which the rules know nothing."""

    def worth(self, sentences):
        return [2.0 if "shift" in sentence else 0.0 for sentence in sentences]

    def relate(self, pairs):
        return [Relation.SAME if a == b else Relation.CONTRADICTS for a, b in pairs]

    def detect(self, trait, sentences):
        return [trait != Trait.REFERS_BACK] * len(sentences)


@pytest.fixture
def vault(services, monkeypatch):
    monkeypatch.setattr("remefs.app.memory.RuleLanguage", Shifts)
    return services(capture="manual", dream="off")


def test_capture_and_the_dream_follow_it(vault):
    say(vault.home.root, "a", "2024-03-01", "I do the late shift", "I prefer oolong tea without sugar.")
    say(vault.home.root, "b", "2024-04-01", "I do the early shift")
    capture_and_dream(vault)
    assert list(claims(vault.home.root)) == ["The user does the late shift"]
    assert [(p.action, p.text) for p in vault.dream_runner.proposals([])] == [
        ("correct", "The user does the early shift")
    ]


def test_the_profile_and_doctor_follow_it(vault):
    put(vault.home.root, "digest/personal/me.md", "- The late shift\n- The early shift\n")
    eventually(lambda: any("contradiction" in found for found in vault.doctor.findings(vault.vault.access)))
    assert "## How to explain things\n\n- The late shift" in vault.briefings.profile(vault.vault.access, 500)
