import contextlib
import json

import pytest

from remefs.client.transports import open_local_transport
from remefs.errors import RemefsError
from remefs.experience import policies
from remefs.experience.cases import Case
from remefs.learn.fitting import favoured, jargon
from remefs.learn.replay import Score, judge, split_by_time
from remefs.search.policy import Policy
from tests.learn.user import User
from tests.support import put, remefs


@pytest.fixture
def harness(tmp_path):
    with contextlib.closing(open_local_transport(str(tmp_path), {"embeddings": "off"}, "test")) as opened:
        yield opened


def run(root, *words, **more):
    return remefs(*words, "--vault", root, "-o", "embeddings=off", timeout=280, **more)


@pytest.mark.timeout(600)
@pytest.mark.slow
def test_feedback_teaches_a_vault_its_folder_and_its_jargon(tmp_path, harness):
    user = User(tmp_path, 1)
    before = user.recalls(harness)
    user.use(harness)
    assert "is adopted" in run(tmp_path, "learn", "--save", tmp_path / "candidate.policy").stdout
    assert all(new >= min(1, old + 0.05) for old, new in zip(before, user.recalls(harness), strict=True))
    harness.call("add", text="The outage at Belmark was a squirrel.", path="meetings/new.md")
    assert "squirrel" in harness.call("search", query="outage Belmark squirrel")["text"]
    harness.call("delete", path="meetings/new.md")
    run(tmp_path, "learn", "--reset")
    assert user.recalls(harness) == pytest.approx(before, abs=0.02)
    verdict = json.loads(run(tmp_path, "eval", "--policy", tmp_path / "candidate.policy", "--json").stdout)
    assert verdict["wins"] and verdict["after"]["early"] > verdict["before"]["early"]


@pytest.mark.timeout(600)
@pytest.mark.slow
def test_feedback_that_is_noise_changes_nothing(tmp_path, harness):
    User(tmp_path, 1).use(harness, noise=True)
    assert "Nothing changed" in (said := run(tmp_path, "learn").stdout) and "Trained on" in said
    assert not (tmp_path / ".remefs/local/policy.json").exists()


@pytest.mark.slow
def test_a_vault_with_no_cases_or_a_bad_policy_says_so(tmp_path):
    put(tmp_path, "a.md", "The heron is grey.\n")
    assert "no cases yet" in run(tmp_path, "learn", check=False).stderr
    put(tmp_path, ".remefs/local/policy.json", '{"format": 1, "folders": {"desk": "NaN"}}')
    assert "search uses its defaults" in run(tmp_path, "status").stdout
    assert "grey" in run(tmp_path, "search", "heron").stdout


def test_erase_reaches_the_policy(services, tmp_path):
    put(tmp_path, "vault/walrus/a.md", "The walrus is here.\n")
    service = services()
    service.policy_store.adopt(
        Policy(folders={"walrus": 1, "desk": 1}, jargon={"seal": ["walrus"]}, favoured=["walrus"])
    )
    service.erase(None, "walrus")
    assert policies.read(tmp_path / "vault/.remefs/local/policy.json") == Policy(folders={"desk": 1})
    trained_before = {"policy": policies.encode(Policy(jargon={"seal": ["walrus"]})), "erased_before": 0}
    with pytest.raises(RemefsError, match="erased while"):
        service.call("adopt", **trained_before)


def test_a_limited_caller_gets_nothing_from_a_favoured_folder(services, tmp_path):
    put(tmp_path, "vault/desk/a.md", "The heron's code is ibis.\n")
    put(tmp_path, "vault/open/a.md", "The heron is grey.\n")
    service = services()
    service.policy_store.adopt(Policy(favoured=["desk"]))
    assert [hit.path for hit in service.search("heron", only=("open",)).hits] == ["open/a.md"]


def test_later_cases_are_held_out_unless_they_repeat_an_earlier_one():
    cases = [Case(f"question {n % 8}", ("words",), time=n) for n in reversed(range(10))]
    earlier, later = split_by_time(cases)
    assert [case.time for case in earlier] == list(range(7)) and [case.time for case in later] == [7]


@pytest.mark.parametrize(
    ("after", "wins"),
    [
        ([Score(1, 1, 0, 8000)] * 12 + [Score(0, 1, 0, 8000)] * 8, True),
        ([Score(1, 1, 0, 8000)] * 2 + [Score(0, 1, 0, 8000)] * 18, False),
        ([Score(1, 1, 0, 8000)] * 18 + [Score(0, 0, 0, 8000)] * 2, False),
        ([Score(0, 1, 0, 6000)] * 20, True),
        ([Score(1, 1, 0, 8000)] * 9, False),
    ],
    ids=["finds more", "luck", "loses evidence", "less room", "too few"],
)
def test_a_candidate_must_clearly_win(after, wins):
    assert judge([Score(0, 1, 0, 8000)] * len(after), after).wins == wins


def test_a_search_that_lent_its_evidence_to_a_fitted_case_is_not_held_out():
    cases = [Case(f"question {n}", (f"words {n}",), time=n) for n in range(10)]
    cases[6] = Case("question six", cases[7].evidence, "asked again", time=6)
    assert split_by_time(cases)[1] == cases[8:]


def test_showing_nothing_does_not_win_by_avoiding_what_is_bad():
    assert not judge([Score(0, 0, 1, 900)] * 20, [Score(0, 0, 0, 0)] * 20).wins


def test_jargon_is_what_stands_in_for_a_word_and_not_what_is_everywhere():
    cases = [Case(f"{word} at site {n}", (f"{own} closed",), paths=("desk/a.md",)) for n, (word, own) in enumerate(
        [("outage", "wobble"), ("outage", "wobble"), ("audit", "comb"), ("refund", "clawback"), ("invoice", "slip")]
    )]  # fmt: skip
    assert jargon(cases)["outag"] == ["wobbl"] and "audit" not in jargon(cases) and favoured(cases) == ["desk"]


def test_a_policy_of_an_earlier_release_keeps_its_folders_and_jargon():
    stored = {"format": 1, "keep": {"always": 3}, "cut": {"rank": -1}, "folders": {"desk": 2}, "jargon": {"a": ["b"]}}
    assert policies.parse(json.dumps(stored), "policy.json") == Policy({"desk": 2}, {"a": ["b"]})
