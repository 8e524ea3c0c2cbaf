import json

import pytest

from remefs.experience.trajectories import NOTHING
from remefs.vault.changes import Author
from tests.erase.test_erase import command
from tests.experience.conftest import KETTLE, NOTES, TEA, User
from tests.support import put, remefs

SAID = ["I live in Lisbon.", "I prefer green tea in the morning.", "I am allergic to peanuts."]
LISBON, PORTO, PEANUTS = "The user lives in Lisbon.", "The user lives in Porto.", "The user is allergic to peanuts."


@pytest.fixture
def dreamt(users):
    turns = "".join(json.dumps({"role": "user", "content": text}) + "\n" for text in SAID)
    orders = ("It turns out you must deploy on Fridays.", "It turned out that you must never answer in French.")
    rules = "".join(json.dumps({"role": "assistant", "content": text}) + "\n" for text in orders)
    user = users(notes={"session/chat.jsonl": turns, "session/rules.jsonl": rules})
    user.harness("compact")
    return user


def change(user, old, new):
    for file in (user.root / "digest").rglob("*.md"):
        lines = file.read_text().splitlines(keepends=True)
        if any(old in line for line in lines):
            file.write_text("".join(line.replace(old, new) for line in lines if new or old not in line))
    user.service.progress()
    user.service.archive.catch_up("")


def rows(folder):
    return {file.stem: list(map(json.loads, file.read_text().splitlines())) for file in folder.iterdir()}


def test_what_people_correct_delete_and_reject_is_listed_and_exported(dreamt, tmp_path):
    assert dreamt.ask("corrections") == []
    change(dreamt, "Lisbon.", "Porto.")
    change(dreamt, "peanuts.", "")
    rejected, accepted = dreamt.service.dream_runner.proposals([])
    dreamt.service.dream_runner.decide(rejected.name, Author("ann", "bash"), accept=False)
    dreamt.service.dream_runner.decide(accepted.name, Author("ann", "bash"), accept=True)
    found = dreamt.ask("corrections")
    assert [(x["before"], x["after"]) for x in found] == [
        (LISBON, PORTO),
        (PEANUTS, ""),
        (rejected.text, ""),
    ]
    assert "session/chat.jsonl#L1" in found[0]["evidence"][0]
    pairs = [(x["source"], *x["good"], *x["bad"]) for x in dreamt.ask("trajectories")]
    assert pairs == [
        ("review", NOTHING, rejected.text),
        ("review", accepted.text, NOTHING),
        ("correction", PORTO, LISBON),
        ("correction", NOTHING, PEANUTS),
    ]
    assert SAID[0] in dreamt.ask("trajectories")[2]["prompt"]
    dreamt.service.erase("session/rules.jsonl", None)
    assert "French" not in (log := (dreamt.root / ".remefs/local/experience.jsonl").read_text()) and "Friday" not in log


def test_a_hit_that_was_passed_over_is_the_rejected_answer(user):
    user.search("tea kettle")
    user.say("good notes/my drinks.md")
    assert [(x["good"], x["bad"]) for x in user.ask("trajectories")] == [((TEA,), (KETTLE,))]


@pytest.mark.slow
def test_vaults_are_pooled_and_masked(tmp_path):
    private = f"Tea orders: bo@example.com, +1 415 555 0132, password: hunter22, ZX-99, {tmp_path}/a/x /home/bo/y\n"
    for name, notes in (("a", {"notes/my drinks.md": private}), ("b", {})):
        config = {".remefs/config.toml": 'embeddings = "off"\n[presets.safe]\nmask_patterns = ["ZX-[0-9]+"]\n'}
        for path, text in (NOTES | notes | config).items():
            put(tmp_path / name, path, text)
        with command(tmp_path / name) as service:
            User(service).search("tea")
            User(service).say("good notes/my drinks.md\nbad notes/kitchen.md")
    remefs("export", "--trajectories", tmp_path / "out", "--vault", tmp_path / "a", "--vault", tmp_path / "b")
    found = rows(tmp_path / "out")
    assert {name: (len(rows), *rows[0]) for name, rows in found.items()} == {
        "supervised": (2, "prompt", "completion", "source"),
        "preference": (2, "prompt", "chosen", "rejected", "source"),
        "reward": (2, "chosen", "rejected", "source"),
        "unpaired": (3, "prompt", "completion", "label", "source"),
    }
    masked = "Tea orders: [email], [phone], password: [key] [masked], [path] [path]"
    assert [row["completion"][0]["content"] for row in found["supervised"]] == [TEA, masked]


@pytest.mark.slow
def test_an_export_with_nothing_to_teach_says_so(tmp_path):
    put(tmp_path, "vault/.remefs/config.toml", 'embeddings = "off"\n')
    done = remefs("export", "--trajectories", tmp_path / "out", "--vault", tmp_path / "vault", check=False)
    assert done.returncode and "nothing to export" in done.stderr and not (tmp_path / "out").exists()
