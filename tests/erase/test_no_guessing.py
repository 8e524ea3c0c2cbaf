"""Nothing that is left in the bucket or the vault lets a reader confirm a guess at erased words."""

import re
import secrets

import pytest

from remefs.vault.changes import Author
from tests.capture.capturing import TEA, lines
from tests.erase.test_erase import FULL, command
from tests.fixtures.keeping import every_byte
from tests.support import put

HASH = re.compile(rb"(?<![0-9a-f])(?=[0-9]*[a-f])[0-9a-f]{6,}")


def hashes(top):
    return {found: path for path, data in every_byte(top) if "metadata" not in path for found in HASH.findall(data)}


def live(top, town):
    """Two machines and another tool handle a secret in every way that makes a hash of it."""
    (top / "bucket").mkdir(parents=True)
    with command(top / "a", remote=str(top / "bucket")) as a, command(top / "b", remote=str(top / "bucket")) as b:
        put(top, f"a/session/{town}.jsonl", lines(f"I live in {town}.", "I signed the lease yesterday."))
        put(top, "a/session/tea.jsonl", lines(TEA))
        put(top, "a/daily/2024-05-01.md", f"- My sister works in {town} too.\n")
        put(top, "a/plan.md", f"Go to {town}.\n")
        put(top, "a/trip.yaml", "to: nowhere\n")
        put(top, "bucket/tool.md", f"A tool wrote of {town}.\n")
        a.capture_worker.now(redo=False)
        a.dream_runner.dream(Author("", "dream"))
        a.sync(FULL)
        b.sync(FULL)
        for name in "ab":
            put(top, f"{name}/plan.md", f"Go to {town}.\nFrom {name}.\n")
            put(top, f"{name}/trip.yaml", f"to: {town} {name}\n")
        for service in (a, b, a, b):
            service.sync(FULL)


@pytest.mark.slow
def test_no_hash_that_depends_on_the_words_is_left(tmp_path, monkeypatch):
    town = "Quokzarn"
    drawn, token_hex = set(), secrets.token_hex
    monkeypatch.setattr(secrets, "token_hex", lambda size: drawn.add(token := token_hex(size)) or token)
    live(top := tmp_path / "world", "Vexholme")
    top.rename(tmp_path / "other")
    live(top, town)
    # What is the same in a vault with another secret, or was drawn at random, tells nothing.
    harmless = hashes(tmp_path / "other").keys() | {token.encode() for token in drawn}
    telling = {found for found, path in hashes(top).items() if found not in harmless}
    assert len(telling) > 50

    with command(top / "a", remote=str(top / "bucket")) as a, command(top / "b", remote=str(top / "bucket")) as b:
        a.erase(None, town)
        for service in (b, a, b):
            service.sync(FULL)
        before = sorted(top.glob("a/daily/*/*"))
        a.capture_worker.now(redo=False)
        assert sorted(top.glob("a/daily/*/*")) == before
        assert "lease" in "".join(file.read_text() for file in before)
        places = {service.archive.journal.get("place") for service in (a, b)}
    left = {path: data for path, data in every_byte(top) if "metadata" not in path}
    assert not [path for path, data in left.items() if town.lower().encode() in data.lower()]
    random = {part for token in drawn for part in (token, token[:8])}
    telling = {hashed for hashed in telling if not any(token.encode() in hashed for token in random | places)}
    assert [(path, hashed) for path, data in left.items() for hashed in telling if hashed in data] == []


@pytest.mark.slow
def test_an_order_is_the_same_whatever_the_words_but_for_random_names(tmp_path):
    shapes = set()
    for pin in ("4821", "7350"):
        (bucket := tmp_path / pin / "bucket").mkdir(parents=True)
        with command(tmp_path / pin / "vault", remote=str(bucket)) as service:
            put(service.home.root, "bank.md", f"The PIN is {pin}.\n")
            service.erase(None, pin)
        (order,) = bucket.glob(".remefs/index/erase-*")
        shapes.add(re.sub("[0-9a-f]{16,}", "", order.read_text()))
    assert len(shapes) == 1


def test_a_sync_tools_copies_in_the_state_folders_go(tmp_path):
    root = tmp_path / "vault"
    copies = ("metadata/remefs/catalog (conflicted copy).db", "metadata/remefs/texts/a (1).txt")
    copies += (".remefs/local/journal.sync-conflict-20260310-1.db", ".remefs/local (1)/journal.db")
    with command(root) as service:
        for path in ("a.md", ".remefs/local (1)/.gitignore", *copies):
            put(root, path, "I live in Quokzarn.\n")
        service.erase(None, "Quokzarn")
        assert [path for path in copies if (root / path).exists()] == []
        put(root, "b.md", "Still searched.\n")
        assert service.search("searched").hits
