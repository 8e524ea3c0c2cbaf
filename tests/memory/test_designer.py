"""The designer, with a scripted model that does what a skill's text says."""

import contextlib
import json
import re

import pytest

from remefs.errors import RemefsError
from remefs.learn.cases import Case
from remefs.memory.skills.bank import FOLDER, shipped
from remefs.service.connection import Connection
from remefs.service.designing import design_skill, try_skill, write_skills
from remefs.vault.home import Home
from tests.chat import answer, card, numbered
from tests.memory.capturing import lines
from tests.support import put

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
    return json.loads(vault.call("reviews", names=[], as_json=True))["proposals"]


def calls(vault):
    return json.loads((vault.home.local / "spent.json").read_text())["calls"]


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
        vault.call("decide", name=pending["name"], accept=True, user="ana")
    file.unlink()
    vault.call("decide", name=pending["name"], accept=True, user="ana")
    assert HELPFUL in file.read_text() and not waiting(vault)


def test_a_harmful_skill_is_rejected_by_replay(vault, chat):
    chat.script = follower(HARMFUL)
    assert "It finds less" in design_skill(vault, CASES, OPTIONS, dry_run=False)
    assert not waiting(vault) and not (vault.home.root / FOLDER).exists()


def test_a_dry_run_sends_nothing_to_review(vault):
    assert "dry run" in design_skill(vault, CASES, OPTIONS, dry_run=True) and not waiting(vault)


def test_a_skill_in_a_file_is_tried_within_the_days_tokens(vault, tmp_path):
    put(tmp_path, "codes.md", HELPFUL)
    verdict = try_skill(vault.home.root, None, OPTIONS, CASES, tmp_path / "codes.md")
    assert (verdict.wins, verdict.before.whole, verdict.after.whole) == (True, 0.5, 1.0)
    with pytest.raises(RemefsError, match="tokens are spent"):
        try_skill(vault.home.root, vault, OPTIONS | {"daily_tokens": "350"}, CASES, tmp_path / "codes.md")


def test_a_claim_that_a_person_rejected_is_a_hard_case(vault, chat, monkeypatch):
    row = {"before": FACTS[1], "after": "", "evidence": ["[[session/early.jsonl#L2]]"], "time": -1}
    call = vault.call
    monkeypatch.setattr(vault, "call", lambda name, **given: [row] if name == "corrections" else call(name, **given))
    design_skill(vault, CASES[14:] + CASES[2:14], OPTIONS, dry_run=True)
    assert f"Memory should not hold: {FACTS[1]}" in chat.heard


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
