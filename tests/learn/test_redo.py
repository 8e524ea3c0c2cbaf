"""An old vault is made by an extractor that keeps every message. The chats are model-written."""

import contextlib

import pytest

from remefs.errors import RemefsError
from remefs.learn import redo as redoing
from remefs.memory.cards import CardDraft, Statement
from remefs.rpc.connection import Connection
from remefs.vault.access import Caller
from remefs.vault.home import Home
from tests.chat import ChatServer, Refusal
from tests.dream.dreaming import SOMEONE, capture_and_dream, claims, is_a_dream, judging, say, snapshot
from tests.opened import OpenVault
from tests.support import put

pytestmark = pytest.mark.slow
OPTIONS = {"embeddings": "off", "capture": "manual", "dream": "off"}
JUNK, PINNED_JUNK = "Thanks, sounds good then.", "Okay, cheers for now."
CLAIM, STATEMENT = "%%owner", " ^x"
TASTES = ("I love durian ice cream.", "I prefer window seats on trains.", "I hate loud restaurants.")


def keep_everything(span, skills):
    return [CardDraft("Talk", "", (), (), tuple(Statement(r.text, "fact", (r,)) for r in span.remarks))]


@contextlib.contextmanager
def old_release(root, **options):
    (home := Home(root)).acquire()
    with contextlib.closing(OpenVault(home, OPTIONS | options)) as vault:
        vault.capture_worker.capture.extractor.extract = keep_everything
        vault.engine.wait_idle(None)
        yield vault


@pytest.fixture(params=["full", "light"])
def root(tmp_path, request):
    root = tmp_path / "vault"
    put(root, ".remefs/config.toml", f'layout = "{request.param}"\n')
    put(root, "digest/wiki/mine.md", "# Mine\n\n- The boiler is serviced in May.\n")
    say(root, "a", "2026-03-02", "I live in Porto.", JUNK, PINNED_JUNK, *TASTES)
    with old_release(root) as vault:
        capture_and_dream(vault)
    return root


@contextlib.contextmanager
def connected(root):
    with contextlib.closing(Connection(Home(root), OPTIONS, brief=True, caller=Caller(SOMEONE))) as vault:
        yield vault


def redo(root, dry_run=False, **options):
    with connected(root) as vault:
        return redoing.redo_claims(vault, OPTIONS | options, dry_run=dry_run)


def active(root):
    return " ".join(text for text, claim in claims(root).items() if claim.status == "active")


def edit(root, words, change, mark=CLAIM):
    """`change` rewrites each line of that kind that holds the words."""
    for file in root.glob("**/*.md"):
        lines = file.read_text().splitlines(keepends=True)
        file.write_text("".join(change(line) if words in line and mark in line else line for line in lines))


def test_junk_goes_in_one_change_that_one_undo_takes_back(root):
    before = snapshot(root)
    assert f"- dropped: {JUNK}" in redo(root, dry_run=True) and snapshot(root) == before
    redo(root)
    assert JUNK not in active(root) and all(word in active(root) for word in ("Porto", "durian", "window", "boiler"))
    with connected(root) as vault:
        assert vault.call("capture").startswith("Nothing new") and vault.call("dream").startswith("Nothing new")
        vault.change("revert", names=[], since=None, dry_run=False)
    assert snapshot(root) == before


def test_what_a_person_decided_stands_though_the_statements_are_worded_anew(root):
    edit(root, "durian", lambda line: "")
    edit(root, PINNED_JUNK, lambda line: line.replace("#fact", "#fact #pinned"))
    say(root, "b", "2026-03-05", "I am allergic to penicillin.")
    with old_release(root, review="all") as vault:
        capture_and_dream(vault)
        vault.call("decide", name=vault.dream_runner.review.names()[0], accept=False)
        vault.call("correct", claim="Porto", text="I live in Braga.")
        vault.call("forget", claim="window seats")
    theirs = {text: claim for text, claim in claims(root).items() if claim.protected}
    for _ in range(2):
        redo(root)
        assert {text: claims(root)[text] for text in theirs} == theirs and "loud restaurants" in active(root)
        assert not [word for word in (JUNK, "durian", "Porto", "window", "penicillin") if word in active(root)]


@pytest.fixture
def moved(root):
    """The old release saw no change in the move."""
    say(root, "b", "2026-05-02", "I have moved to Graz.")
    settings = (config := root / ".remefs/config.toml").read_text()
    config.write_text(f'{settings}[rules.fact]\nconflict = "both"\n')
    with old_release(root) as vault:
        capture_and_dream(vault)
    config.write_text(settings)
    assert "Porto" in active(root) and "Graz" in active(root)
    return root


@judging
def sees_a_move(text, earlier):
    homes = [n for n, claim in earlier.items() if "Porto" in claim]
    return {"action": "correct", "target": homes[0]} if "Graz" in text and homes else {}


@pytest.fixture
def model(moved, monkeypatch):
    with contextlib.closing(ChatServer()) as server:
        server.script = sees_a_move
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.mark.parametrize("judge", ["local models", "chat model"])
def test_a_changed_fact_is_superseded_in_one_change(moved, judge, request):
    options = {"embeddings": "on"} if judge == "local models" else request.getfixturevalue("model") and {}
    before = snapshot(moved)
    report = redo(moved, **options)
    old, new = (next(claim for text, claim in claims(moved).items() if city in text) for city in ("Porto", "Graz"))
    assert (old.status, old.successor, new.status) == ("superseded", new.id, "active")
    assert "boiler" in active(moved) and "superseded 1, added 0;" in report, report
    with connected(moved) as vault:
        vault.change("revert", names=[], since=None, dry_run=False)
    assert snapshot(moved) == before


def test_a_chat_model_only_proposes_to_end_what_a_person_pinned(moved, model):
    edit(moved, "Porto", lambda line: line.replace("#fact", "#fact #pinned"))
    pinned = claims(moved)["I live in Porto."]
    assert "waiting for `remefs review`: 1" in redo(moved)
    assert claims(moved)["I live in Porto."] == pinned


@pytest.mark.parametrize("dreaming", [False, True], ids=["in capture", "in the dream"])
def test_an_outage_of_the_chat_model_changes_nothing(moved, model, dreaming):
    model.script = lambda request: Refusal(503) if is_a_dream(request) == dreaming else sees_a_move(request)
    before = snapshot(moved)
    with pytest.raises(RemefsError, match="nothing was changed"):
        redo(moved)
    assert snapshot(moved) == before


def test_a_second_redo_judges_the_chat_models_cards_again_and_keeps_its_claims(moved, model):
    redo(moved)
    held, model.requests = sorted(active(moved).split()), []
    redo(moved)
    assert sorted(active(moved).split()) == held and set(map(is_a_dream, model.requests)) == {True}


def test_a_claim_whose_source_is_gone_stays(root):
    (root / "session/a.jsonl").unlink()
    before = claims(root).keys()
    redo(root)
    assert claims(root).keys() == before


def test_a_statement_that_was_deleted_from_its_card_is_not_captured_again(root):
    edit(root, "durian", lambda line: "", STATEMENT)
    redo(root)
    carded = [line for file in root.glob("**/*.md") for line in file.read_text().split("\n") if STATEMENT in line]
    assert any("Porto" in line for line in carded) and not any("durian" in line for line in carded)


def test_an_edit_during_the_redo_stops_it(root, monkeypatch):
    work = redoing._redo

    def interrupted(sandbox):
        edit(root, JUNK, lambda line: "- Mine now.\n")
        return work(sandbox)

    monkeypatch.setattr(redoing, "_redo", interrupted)
    with pytest.raises(RemefsError, match="changed during the redo"):
        redo(root)
    assert "Mine now." in active(root) and PINNED_JUNK in active(root)


def test_what_is_made_of_a_private_chat_is_private(root):
    say(root, "b", "2026-03-05", "I am allergic to penicillin.").chmod(0o600)
    redo(root)
    modes = [file.stat().st_mode & 0o077 for file in root.glob("**/*.md") if "penicillin" in file.read_text()]
    assert len(modes) > 1 and not any(modes)
