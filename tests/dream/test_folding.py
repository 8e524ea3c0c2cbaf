"""New statements become claims without waiting for the night."""

import pytest

from remefs.config.settings import load_settings
from remefs.dream import folding
from remefs.sync.replica import SyncOptions
from tests.dream.dreaming import SOMEONE, claims, is_a_dream, say
from tests.support import eventually, put

pytestmark = pytest.mark.slow

DAY = "daily/2026-03-02.md"
PORT, BACKUP = "The staging API listens on port 5000.", "Backups run from the Leeds office."


def wait(service):
    eventually(lambda: service.progress(hurry=True).idle)


@pytest.mark.parametrize(
    ("options", "folds"),
    [
        ({}, True),
        ({"dream": "off", "fold": "on"}, False),
        ({"dream": "@weekly"}, False),
        ({"dream": "@weekly", "fold": "on"}, True),
        ({"quiet_hours": "1-5"}, False),
        ({"capture": "manual"}, False),
        ({"embeddings": "off"}, False),
        ({"fold": "off"}, False),
    ],
)
def test_folds_run_by_default_and_not_against_a_chosen_schedule(tmp_path, options, folds):
    assert folding.wants_folds(load_settings(tmp_path, options)) == folds


def test_a_line_becomes_a_claim_by_itself_and_the_rest_waits_for_the_night(services, root, monkeypatch):
    monkeypatch.setattr(folding, "_QUIET", 0.05)
    service = services(fold="on")
    put(root, f"daily/{service.dream_runner.today()}.md", "- [ ] Renew the passport at the consulate.\n")
    eventually(lambda: claims(root))
    wait(service)
    assert not list(root.rglob("interests.yaml")) and service.status().dream.last is None
    assert "folded into claims as they came" in service.dream_scheduler.run(SOMEONE).report
    assert list(root.rglob("interests.yaml")) and len(claims(root)) == 1


def test_a_bare_undo_takes_back_the_users_own_line_and_its_claim_follows(services, root):
    service = services(fold="on")
    for text in (f"- {BACKUP}\n", f"- {BACKUP}\n- {PORT}\n"):
        put(root, DAY, text)
        wait(service)
    assert claims(root)[PORT].status == "active"
    service.call("revert", names=[], since=None, dry_run=False)
    wait(service)
    assert ((root / DAY).read_text(), claims(root)[PORT].status) == (f"- {BACKUP}\n", "superseded")


def test_a_correction_can_be_undone_after_its_fold(services, root):
    service = services(fold="on")
    say(root, "a", "2026-03-02", "I live in Porto.")
    wait(service)
    before = (note := root / "digest/personal/about.md").read_text()
    note.write_text(before.replace("Porto", "Braga"))
    wait(service)
    assert claims(root)["The user lives in Porto."].status == "superseded"
    service.call("revert", names=[], since=None, dry_run=False)
    wait(service)
    assert note.read_text() == before


def test_a_fold_that_is_undone_is_not_redone_before_the_next_dream(services, root):
    service = services(fold="on")
    put(root, DAY, f"- {PORT}\n")
    wait(service)
    change = service.archive.journal.value("SELECT change FROM versions WHERE program = 'dream (fold)'")
    service.call("undo", change=change)
    wait(service)
    assert not claims(root)
    service.dream_scheduler.run(SOMEONE)
    assert list(claims(root)) == [PORT]


def test_a_fold_asks_no_chat_model(services, root, model):
    service = services(fold="on")
    put(root, DAY, f"- {PORT}\n- {BACKUP}\n")
    wait(service)
    assert not claims(root) and not any(map(is_a_dream, model.requests))
    service.dream_scheduler.run(SOMEONE)
    asked = len(model.requests)
    put(root, DAY, f"- {BACKUP}\n")
    wait(service)
    assert (claims(root)[PORT].status, len(model.requests)) == ("superseded", asked)


@pytest.mark.slow
def test_only_one_replica_folds(services, tmp_path):
    (tmp_path / "bucket").mkdir()
    pair = [services(name, fold="on", remote=str(tmp_path / "bucket")) for name in ("a", "b")]
    for service, path, text in zip(pair, (DAY, "daily/2026-03-03.md"), (PORT, BACKUP), strict=True):
        put(service.home.root, path, f"- {text}\n")
        for replica in (service, *pair, *pair):
            wait(replica)
            replica.sync(SyncOptions(thorough=True))
    for service in pair:
        notes = "".join(file.read_text() for file in service.home.root.glob("digest/**/*.md"))
        assert (notes.count(PORT), notes.count(BACKUP)) == (1, 1)
    assert not pair[1].archive.journal.value("SELECT 1 FROM versions WHERE own AND program = 'dream (fold)'")
