import json
import time
from datetime import date, timedelta

import pytest

from remefs import Memory
from remefs.app.spaces import Spaces
from remefs.dream.runner import DreamRunner
from remefs.errors import RemefsError
from remefs.layout import LEDGER
from remefs.vault.space_folders import marker_text
from tests.support import put, remefs

pytestmark = pytest.mark.slow
ASKED = {"embeddings": "off", "capture": "manual", "dream": "off"}
UNASKED = {"embeddings": "off", "fold": "on", "capture_after": "1"}


@pytest.fixture
def opened(monkeypatch):
    """The names of the spaces whose parts were asked for."""
    names, parts = set(), Spaces.parts
    monkeypatch.setattr(Spaces, "parts", lambda self, space: names.add(space.name) or parts(self, space))
    return names


def say(memory, text):
    memory.write_memory([{"role": "user", "content": text}], session="a")


def claims(vault, space):
    return "".join(note.read_text() for note in (vault / "spaces" / space / "digest").rglob("*.md"))


def eventually(holds):
    deadline = time.monotonic() + 40
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_the_root_dreams_each_buyer_apart(vault):
    with Memory.open(vault, **ASKED) as owner:
        for id, name in (("wang", "王芳"), ("li", "李强")):
            say(owner.space(id), f"我叫{name}。我对花生过敏。")
        assert "Dreamt 2 spaces" in owner.compact_memory()
    for id, name, other in (("wang", "王芳", "李强"), ("li", "李强", "王芳")):
        text = claims(vault, id)
        assert name in text and "花生" in text and other not in text and "~~" not in text
    assert not list((vault / "digest").rglob("*.md"))
    (day,) = (vault / "spaces/wang/daily").glob("*.md")
    assert "王芳" in day.read_text() and "李强" not in day.read_text()


def test_a_space_is_captured_and_folded_unasked(vault):
    with Memory.open(vault, **UNASKED) as owner:
        say(owner.space("ana"), "I live in Porto.")
        eventually(lambda: "Porto" in claims(vault, "ana"))


def test_wait_finishes_what_changed_while_the_vault_was_closed(vault, opened):
    with Memory.open(vault, **ASKED) as owner:
        say(owner.space("cy"), "I live in Leeds.")
        owner.compact_memory()
        say(owner.space("ana"), "I live in Porto.")
    remefs("capture", "--vault", vault, "-o", "embeddings=off")
    put(vault, "spaces/ben/session/a.jsonl", json.dumps({"role": "user", "content": "I live in Graz."}) + "\n")
    opened.clear()
    with Memory.open(vault, **UNASKED | {"capture_after": "600"}):
        remefs("wait", "--vault", vault)
        assert "Porto" in claims(vault, "ana") and "Graz" in claims(vault, "ben")
        assert json.loads(remefs("status", "--json", "--vault", vault).stdout)["spaces"]["count"] == 3
    assert opened == {"ana", "ben"}
    assert json.loads((vault / "spaces/ben/.remefs/space.json").read_text())["kind"] == "person"


def test_a_night_opens_only_the_spaces_that_changed(vault, opened):
    with Memory.open(vault, **ASKED) as owner:
        for id in "abcd":
            say(owner.space(id), "I live in Porto.")
        owner.compact_memory()
        say(owner.space("c"), "I am allergic to peanuts.")
    with Memory.open(vault, **ASKED) as owner:
        opened.clear()
        owner.compact_memory()
        assert opened == {"c"} and "peanuts" in claims(vault, "c")
        opened.clear()
        owner.compact_memory()
        assert not opened


def test_a_claim_expires_in_a_space_that_has_not_changed(vault, opened, monkeypatch):
    with Memory.open(vault, **ASKED) as owner:
        say(owner.space("ana"), "I need to renew my passport.")
        say(owner.space("ben"), "I live in Graz.")
        owner.compact_memory()
        assert "expired" not in claims(vault, "ana")
        opened.clear()
        monkeypatch.setattr(DreamRunner, "today", lambda self: date.today() + timedelta(900))
        owner.compact_memory()
    assert opened == {"ana"} and "expired" in claims(vault, "ana")


def test_a_space_that_fails_holds_up_no_other_and_is_tried_again(vault):
    with Memory.open(vault, **ASKED) as owner:
        say(owner.space("ana"), "I live in Porto.")
        say(owner.space("ben"), "I live in Graz.")
        put(vault, f"spaces/ana/{LEDGER}", "# remefs dream 99\n")
        assert "failed in 1 of the spaces" in owner.compact_memory()
        assert "Graz" in claims(vault, "ben")
        assert "the dream failed in the space ana" in remefs("status", "--vault", vault, check=False).stdout
        (vault / "spaces/ana" / LEDGER).unlink()
        owner.compact_memory()
        assert "Porto" in claims(vault, "ana")


@pytest.mark.parametrize("dreamer", ["any", "elsewhere"])
def test_a_space_is_dreamt_only_by_a_replica_that_may(vault, tmp_path, dreamer):
    (tmp_path / "bucket").mkdir()
    with Memory.open(vault, **ASKED, remote=str(tmp_path / "bucket"), dreamer=dreamer) as owner:
        say(ana := owner.space("ana"), "I live in Porto.")
        if dreamer == "any":
            owner.compact_memory()
            assert "Porto" in claims(vault, "ana") and not (vault / ".remefs/dream/dreamer").exists()
        else:
            with pytest.raises(RemefsError, match="left to the replica that dreams") as refusal:
                ana.compact_memory()
            assert "elsewhere" not in str(refusal.value)


def test_what_a_developer_says_of_themselves_rises_when_the_project_is_captured(vault):
    put(vault, "spaces/app/.remefs/space.json", marker_text("app", project=True))
    with Memory.open(vault, **ASKED) as owner:
        say(owner.space("app"), "I am allergic to peanuts. We deploy with Helm.")
        say(owner.space("ana"), "I am allergic to shellfish.")
        owner.compact_memory()
        told = owner.context()
    assert "peanuts" in told and "Helm" not in told and "shellfish" not in told
