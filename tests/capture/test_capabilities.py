"""Capture runs an extractor as it declares, whatever its name."""

import pytest

from remefs.capture.rule_extractor import RuleExtractor
from tests.capture.capturing import LEASE, PASSPORT, TEA


@pytest.mark.parametrize("takes_skills", [False, True])
@pytest.mark.slow
def test_a_free_extractor_with_words_of_its_own_gets_what_it_declares(harnesses, monkeypatch, takes_skills):
    calls = []

    class Local(RuleExtractor):
        name, span_bytes, verbatim = "local", 1, False

        def extract(self, span, skills):
            calls.append((len(span.remarks), bool(skills), harness.statements))
            return super().extract(span, skills)

    Local.takes_skills = takes_skills
    monkeypatch.setattr("remefs.app.memory.RuleExtractor", Local)
    harness = harnesses()
    harness.add(LEASE, TEA, PASSPORT).capture()
    sizes, skills, filed = zip(*calls, strict=True)
    assert sizes == (1, 1, 1) and any(skills) == takes_skills
    assert not any(filed)  # It is not metered, so its spans share a changeset.
    assert harness.cards and all('writer: "local"' in card and " ^m" in card for card in harness.cards.values())
    assert harness.service.capture_worker.pending() == ({}, [])
