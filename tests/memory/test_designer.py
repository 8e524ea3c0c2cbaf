"""The designer, with a scripted model that does what a skill's text says."""

import contextlib
import json
import re

import pytest

from remefs.errors import RemefsError
from remefs.experience.cases import Case
from remefs.learn.skill_trials import design_skill, try_skill, write_skills
from remefs.memory.skills.bank import FOLDER, shipped
from remefs.rpc.connection import Connection
from remefs.vault.home import Home
from tests.capture.capturing import lines
from tests.chat import answer, card, numbered
from tests.support import eventually, put, remefs

pytestmark = pytest.mark.slow

OPTIONS = {"embeddings": "off", "capture": "manual"}
THINGS = "amber birch cedar daisy ember fjord grape hazel igloo jasper kiwi lemon maple nutmeg olive pearl quartz raven"
FACTS = [f"The {w} {kind} has code {700 + n}." for n, w in enumerate(THINGS.split()) for kind in ("locker", "safe")]
CASES = [Case(f"Code of the {' '.join(fact.split()[1:3])}?", (fact,), time=n) for n, fact in enumerate(FACTS)]
HELPFUL, HARMFUL = "Keep every line about a locker.", "Leave out every line about a safe."


def follower(proposed):
    """Left to itself it keeps safes and overlooks lockers. As the designer, it proposes what it is given."""

    def script(request):
        told = request["messages"][0]["content"]
        if "Hard cases:" in request["messages"][1]["content"]:
            return json.dumps({"name": "codes", "description": "Codes.", "cues": ["code"], "text": proposed})
        kept = {"safe", *re.findall(r"Keep every line about a (\w+)", told)}
        kept -= set(re.findall(r"Leave out every line about a (\w+)", told))
        rows = [(text, [n]) for n, text in numbered(request) if kept & set(text.split())]
        return answer(card("Codes", *rows)) if rows else answer()

    return script


@pytest.fixture
def vault(tmp_path, chat, monkeypatch):
    for variable, value in chat.environment.items():
        monkeypatch.setenv(variable, value)
    chat.script = follower(HELPFUL)
    put(tmp_path, "vault/session/early.jsonl", lines(*FACTS[:14]))
    put(tmp_path, "vault/session/middle.jsonl", lines(*FACTS[14:25]))
    put(tmp_path, "vault/session/late.jsonl", lines(*FACTS[25:]))
    with contextlib.closing(Connection(Home(tmp_path / "vault"), OPTIONS, brief=True)) as connection:
        connection.call("capture", redo=False)
        chat.requests.clear()
        yield connection


def waiting(vault):
    return vault.call("reviews")["proposals"]


def calls(vault):
    return json.loads((vault.home.local / "spent.json").read_text())["calls"]


@pytest.mark.slow
def test_a_helpful_skill_wins_at_replay_and_enters_the_bank_only_when_accepted(vault, chat):
    file, before = vault.home.root / FOLDER / "codes.md", calls(vault)
    assert "It finds more" in design_skill(vault, CASES, OPTIONS, dry_run=False)
    shown = chat.requests[0]["messages"][1]["content"]
    assert f"hold: {FACTS[24]}" in shown and f"hold: {FACTS[23]}" not in shown
    assert not any(fact in shown for fact in FACTS[25:])
    assert calls(vault) - before == len(chat.requests) == 3
    [pending] = waiting(vault)
    assert f"+{HELPFUL}" in pending["diff"] and not file.exists()
    put(vault.home.root, f"{FOLDER}/codes.md", "My own.\n")
    with pytest.raises(RemefsError, match="has been edited"):
        vault.call("decide", name=pending["name"], accept=True)
    file.unlink()
    vault.call("decide", name=pending["name"], accept=True)
    assert HELPFUL in file.read_text() and not waiting(vault)


@pytest.mark.slow
def test_a_harmful_skill_is_rejected_by_replay(vault, chat):
    chat.script = follower(HARMFUL)
    assert "It finds less" in design_skill(vault, CASES, OPTIONS, dry_run=False)
    assert not waiting(vault) and not (vault.home.root / FOLDER).exists()


@pytest.mark.slow
def test_a_dry_run_sends_nothing_to_review(vault):
    assert "dry run" in design_skill(vault, CASES, OPTIONS, dry_run=True) and not waiting(vault)


@pytest.mark.slow
def test_a_skill_in_a_file_is_tried_within_the_days_tokens(vault, tmp_path):
    put(tmp_path, "codes.md", HELPFUL)
    verdict = try_skill(vault.home.root, None, OPTIONS, CASES, tmp_path / "codes.md")
    assert (verdict.wins, verdict.before.whole, verdict.after.whole) == (True, 0.5, 1.0)
    with pytest.raises(RemefsError, match="tokens are spent"):
        try_skill(vault.home.root, vault, OPTIONS | {"daily_tokens": "350"}, CASES, tmp_path / "codes.md")


@pytest.mark.slow
def test_a_claim_that_a_person_rejected_is_a_hard_case(vault, chat, monkeypatch):
    row = {"before": FACTS[1], "after": "", "evidence": ["[[session/early.jsonl#L2]]"], "time": -1}
    call = vault.call
    monkeypatch.setattr(vault, "call", lambda name, **given: [row] if name == "corrections" else call(name, **given))
    design_skill(vault, CASES[14:] + CASES[2:14], OPTIONS, dry_run=True)
    assert f"Memory should not hold: {FACTS[1]}" in chat.heard


def test_a_later_case_whose_evidence_the_model_was_shown_does_not_judge(vault):
    again = [Case(f"What opens the {w} locker?", (FACTS[2 * n],), time=99) for n, w in enumerate(THINGS.split()[:11])]
    assert "and there are 0" in design_skill(vault, CASES[:25] + again, OPTIONS, dry_run=True)


@pytest.mark.slow
def test_a_skill_does_not_win_by_forgetting_what_no_case_asks_about(vault, chat, tmp_path):
    put(vault.home.root, f"{FOLDER}/codes.md", HELPFUL)
    verdict = try_skill(vault.home.root, None, OPTIONS, CASES[::2], put(tmp_path, "codes.md", f"{HELPFUL} {HARMFUL}"))
    assert verdict.after.whole == verdict.before.whole and verdict.after.characters < 0.8 * verdict.before.characters
    assert not verdict.wins


def run(vault, *words, **more):
    return remefs(*words, "--vault", vault.home.root, "-o", "embeddings=off", **more)


@pytest.mark.slow
def test_the_command_line_tries_a_skill_and_writes_the_shipped_ones(vault, tmp_path):
    rows = "\n".join(json.dumps({"question": case.question, "evidence": case.evidence}) for case in CASES)
    files = put(tmp_path, "questions.jsonl", rows), "--skill", put(tmp_path, "codes.md", HELPFUL)
    assert json.loads(run(vault, "eval", *files, "--json").stdout)["wins"]
    assert "Wrote 5 skills" in run(vault, "learn", "--write-skills").stdout


def test_learn_runs_the_designer_on_corrections_when_there_are_no_searches(vault):
    claims = [f"- {fact} [[session/early.jsonl#L{n + 1}]] ^c{n}abcd\n" for n, fact in enumerate(FACTS[:4])]
    for kept in (claims, claims[3:]):
        put(vault.home.root, "digest/wiki/codes.md", "".join(kept))
        remefs("log", "--vault", vault.home.root)
    eventually(lambda: vault.call("corrections"))
    assert "judging one needs 10 held-out cases" in run(vault, "learn").stdout


def test_the_report_says_why_nothing_was_designed(vault, chat, monkeypatch):
    assert "no hard case" in design_skill(vault, CASES[1::2], OPTIONS, dry_run=False)
    assert "needs 10 held-out cases" in design_skill(vault, CASES[:10], OPTIONS, dry_run=False)
    for variable in chat.environment:
        monkeypatch.delenv(variable)
    assert "needs a chat model" in design_skill(vault, CASES, OPTIONS, dry_run=False) and not chat.requests


def test_writing_the_skills_out_keeps_those_that_were_edited(vault):
    put(vault.home.root, f"{FOLDER}/Lessons.md", "My own.\n")
    assert write_skills(vault).startswith("Wrote 4 ")
    texts = {file.stem: file.read_text() for file in (vault.home.root / FOLDER).iterdir()}
    assert texts == {name: text for name, text in shipped().items() if name != "lessons"} | {"Lessons": "My own.\n"}
