import json

import pytest

from remefs.experience.cases import Case
from remefs.learn.sandbox import open_sandbox
from remefs.search.policy import Policy
from tests.support import put, remefs


@pytest.fixture
def run(tmp_path):
    put(tmp_path, "vault/tea/安娜.md", "安娜喜欢喝乌龙茶。\n")
    put(tmp_path, "vault/birds/heron.md", "The heron is grey.\n")
    rows = [{"question": f"安娜喜欢什么茶 {n}", "evidence": "乌龙茶"} for n in range(4)]
    questions = put(tmp_path, "questions.jsonl", json.dumps(rows))
    return lambda command, *words: remefs(
        command, questions, *words, "--vault", tmp_path / "vault", "-o", "embeddings=off", check=False
    )


@pytest.mark.slow
def test_a_folder_limits_both_sides_of_a_comparison(run, tmp_path):
    policy = put(tmp_path, "policy.json", '{"format": 1}')
    verdict = json.loads(run("eval", "--policy", policy, "--in", "birds", "--json").stdout)
    assert verdict["cases"] == 2 and verdict["before"] == verdict["after"] and verdict["after"]["whole"] == 0


@pytest.mark.slow
def test_learn_says_when_it_cannot_save(run, tmp_path):
    assert "a folder that exists" in run("learn", "--save", tmp_path / "no/policy.json").stderr
    assert "was not written" in run("learn", "--save", tmp_path / "policy.json").stdout


def test_an_option_of_the_replay_replaces_the_cases_own(run, tmp_path):
    case = Case("heron 乌龙茶", (), options=(("in", "tea"),))
    with open_sandbox(tmp_path / "vault", {"embeddings": "off"}) as stage:
        reply = stage.ask(case, Policy(), ("in", "birds"))
    assert "grey" in reply and "安娜" not in reply
