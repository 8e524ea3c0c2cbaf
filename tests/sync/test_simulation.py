"""The quick set. `scripts/simulate SEED 1` tells the story of a seed."""

import pytest

from remefs.notes.merge import merge
from tests.sync.simulation import simulate


@pytest.mark.parametrize("first", range(0, 80, 20))
@pytest.mark.slow
def test_replicas_agree_and_lose_no_line_whatever_goes_wrong(first):
    for seed in range(first, first + 20):
        print("seed", seed)
        simulate(seed)


def test_a_seed_tells_the_same_story_every_time():
    for seed in range(5):
        stories = [[], []]
        for story in stories:
            simulate(seed, lambda *words, story=story: story.append(words))
        assert stories[0] == stories[1]


@pytest.mark.parametrize(
    ("broken", "complaint"),
    [
        (lambda base, first, second, prose: first, "lost from the vault"),
        (lambda base, first, second, prose: merge(base, first, second, prose=prose) + second, "the log"),
    ],
    ids=["drops a side", "repeats a side"],
)
def test_the_simulation_catches_a_broken_merger(monkeypatch, broken, complaint):
    monkeypatch.setattr("remefs.journal.resolver.merge", broken)
    with pytest.raises(AssertionError, match=complaint):
        for seed in range(20):
            simulate(seed)
