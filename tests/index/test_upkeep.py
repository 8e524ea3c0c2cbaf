import contextlib
import errno
import os
import random
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from remefs.index import blocks, catalog, indexer, reader, store
from remefs.index.store import Store
from tests.search.asking import ask, fill, found, problems, settle
from tests.support import eventually, put

pytestmark = pytest.mark.slow

WORDS = "walrus heron oolong lantern 网关 gravel".split()
NOTES = {"a.md": "walrus [[b]]", "daily/b.md": "heron"}


@pytest.fixture(autouse=True)
def eager_indexer(monkeypatch):
    monkeypatch.setattr(indexer, "_QUIET", 0.005)
    monkeypatch.setattr(indexer, "_RETRY", 0.05)


def knowledge(service, paths):
    """All that the index holds, apart from scores, which removed blocks may still sway."""
    status = service.status()
    lines = {
        (word, options): {
            (hit.path, line, hit.day)
            for hit in ask(service, word, f"budget=100000/{options}").hits
            for line in hit.text.split("\n")
            if word in line
        }
        for word in WORDS
        for options in ("", "in=d0", "tag=t1")
    }
    return status.notes, status.passages, status.links, status.problems, lines, [service.engine.links(p) for p in paths]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
def test_after_random_edits_renames_and_restarts_the_index_agrees_with_a_fresh_one(tmp_path, services, seed):
    rng, root, service = random.Random(seed), tmp_path / "vault", services()
    folders = [root / f"d{n}" for n in range(3)]
    paths = [f"{folder}n{n}.md" for folder in ("", "d0/", "d1/", "d2/", "d0/sub/") for n in range(3)]

    def text():
        ends = ["", "", "", "", " #t1", " [[n1]]", " [[d0/n2]]"]
        return "".join(
            f"- {rng.choice(WORDS)} {rng.random()}{rng.choice(ends)}\n" for _ in range(rng.choice([1, 3, 80]))
        )

    def append(file):
        with file.open("a") as out:
            out.write(text())

    edits = [
        *[lambda file: put(root, file, text())] * 4,
        lambda file: put(root, file, rng.choice([b"", b"\x89PNG", b"---\na: [\n---\nwalrus"])),
        append,
        append,
        lambda file: file.unlink(),
        lambda file: file.rename(root / rng.choice(paths)),
        lambda file: os.utime(file, (1e9, 1e9)),
        lambda _: rng.choice(folders).rename(rng.choice(folders)),
        lambda _: shutil.rmtree(rng.choice(folders)),
    ]
    for _ in range(80):
        chance = rng.random()
        if chance < 0.05:
            service.close()
        with contextlib.suppress(OSError):
            rng.choice(edits)(root / rng.choice(paths))
        if chance < 0.05:
            service = services()
        elif chance < 0.1:
            settle(service)
        elif chance < 0.6:
            ask(service, "walrus")
    shutil.copytree(root, tmp_path / "fresh", ignore=shutil.ignore_patterns("metadata", ".remefs"))
    expected = knowledge(services("fresh"), paths)
    assert expected[0]
    assert knowledge(service, paths) == expected
    assert knowledge(settle(service), paths) == expected


def test_an_edit_that_keeps_size_and_mtime_is_seen_open_or_closed(tmp_path, services):
    def write(word):
        os.utime(put(tmp_path / "vault", "n.md", word), (1e9, 1e9))

    write("walrus")
    service = services()
    write("oolong")
    assert (found(service, "walrus"), found(service, "oolong")) == ([], ["n.md"])
    service.close()
    write("gravel")
    assert found(services(), "gravel") == ["n.md"]


def test_notes_that_were_not_sealed_before_a_crash_are_read_again(tmp_path, services, monkeypatch):
    fill(tmp_path / "vault", NOTES)
    service = services()
    with monkeypatch.context() as patch:
        patch.setattr(Store, "seal", lambda _: None)
        fill(tmp_path / "vault", {"a.md": "oolong"})
        assert found(service, "oolong") == ["a.md"]
        service.close()
    service = services()
    assert (found(service, "walrus"), found(service, "oolong")) == ([], ["a.md"])


def test_deleted_metadata_is_rebuilt_open_or_closed(tmp_path, services):
    root = tmp_path / "vault"
    fill(root, NOTES)
    service = services()
    shutil.rmtree(root / "metadata")
    fill(root, {"c.md": "oolong"})
    assert found(service, "oolong") == ["c.md"]
    eventually((root / "metadata/remefs/keywords/meta.json").exists)
    assert found(settle(service), "walrus")[0] == "a.md"
    service.close()
    shutil.rmtree(root / "metadata")
    assert found(services(), "oolong") == ["c.md"]


DAMAGE = {
    "emptied": lambda data: b"",
    "cut short": lambda data: data[: len(data) // 2],
    "overwritten": lambda data: random.Random(0).randbytes(len(data)),
    "zeroed at the start": lambda data: bytes(len(data) // 4) + data[len(data) // 4 :],
    "zeroed inside": lambda data: data[: len(data) // 4] + bytes(len(data) // 4) + data[len(data) // 4 * 2 :],
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.slow
def test_damage_to_any_file_of_the_index_is_mended(tmp_path, services, damage):
    root, whole = tmp_path / "vault", tmp_path / "whole"
    fill(root, NOTES)
    services().close()
    shutil.copytree(root / "metadata", whole)
    for file in sorted(file for file in whole.rglob("*") if file.is_file() and file.stat().st_size):
        shutil.rmtree(root / "metadata")
        shutil.copytree(whole, root / "metadata")
        put(root / "metadata", file.relative_to(whole), DAMAGE[damage](file.read_bytes()))
        service = services()
        assert found(service, "heron", "in=daily/since=2001") == ["daily/b.md"], file.name
        assert found(service, "walrus")[:1] == ["a.md"], file.name
        assert service.status().warnings == [], file.name
        service.close()


def test_an_index_of_another_format_is_rebuilt(tmp_path, services):
    fill(tmp_path / "vault", NOTES)
    services().close()
    with contextlib.closing(sqlite3.connect(tmp_path / "vault/metadata/remefs/catalog.db")) as db:
        db.executescript("PRAGMA user_version = 999; UPDATE blocks SET text = upper(text)")
    assert ask(services(), "heron").hits[0].text == "heron"


def test_an_index_from_before_other_spellings_is_rebuilt_and_finds_them(tmp_path, services, monkeypatch):
    fill(tmp_path / "vault", {"a.md": "Krankenversicherung", "b.md": "+44 20 7946 0958", "c.md": "reloadTimelines"})
    with monkeypatch.context() as patch:
        patch.setattr(catalog, "FORMAT", 16)
        patch.setattr(blocks, "hidden_terms", lambda text: ("", b""))
        old = services()
        assert found(old, "reloadTimelines") == ["c.md"]
        assert found(old, "442079460958") == []
        old.close()
    service = services()
    assert [found(service, word) for word in ("Versicherung", "442079460958", "timelines")] == [
        ["a.md"],
        ["b.md"],
        ["c.md"],
    ]


@pytest.mark.parametrize(
    ("error", "told"), [(RuntimeError("boom"), "the indexer failed"), (OSError(errno.ENOSPC, "full"), "disk is full")]
)
def test_a_failing_indexer_shows_in_status_and_replies_and_then_recovers(tmp_path, services, monkeypatch, error, told):
    def fail(*_):
        raise error

    fill(tmp_path / "vault", NOTES)
    service = services()
    with monkeypatch.context() as patch:
        patch.setattr(Store, "put", fail)
        fill(tmp_path / "vault", {"c.md": "oolong"})
        assert told in eventually(lambda: service.progress().error)
        assert told in service.status().warnings[0]
        reply = ask(service, "walrus")
        assert told in reply.notices[0].text
        assert reply.hits[0].path == "a.md"
    assert found(service, "oolong") == ["c.md"]
    eventually(lambda: not service.status().warnings)


def test_a_fault_with_one_note_is_named_and_spares_the_others(tmp_path, services, monkeypatch):
    read_file = reader.read_file
    monkeypatch.setattr(reader, "read_file", lambda path, *more: 1 / 0 if path == "a.md" else read_file(path, *more))
    fill(tmp_path / "vault", NOTES)
    service = services()
    assert found(service, "heron") == ["daily/b.md"]
    assert problems(service) == {"a.md": "stored, not indexed: division by zero"}


@pytest.mark.parametrize(("zone", "day"), [("Pacific/Auckland", "2024-03-02"), ("America/Denver", "2024-03-01")])
def test_a_note_with_no_date_has_the_day_of_its_last_change_in_the_vaults_zone(tmp_path, services, zone, day):
    fill(tmp_path / "vault", NOTES)
    os.utime(tmp_path / "vault/a.md", (1709316000, 1709316000))  # 2024-03-01 18:00 UTC
    assert ask(services(timezone=zone), "walrus").hits[0].day.isoformat() == day


def test_damage_that_raises_no_error_is_found_at_the_start_after_a_crash(tmp_path, services):
    fill(tmp_path / "vault", {"walrus.md": "oolong"})
    service, derived = services(), tmp_path / "vault/metadata/remefs"
    left_by_a_crash = [file for file in derived.iterdir() if file.name == "in-use"]
    service.close()
    assert not any(file.exists() for file in left_by_a_crash)
    for file in left_by_a_crash:
        file.touch()
    catalog = derived / "catalog.db"
    catalog.write_bytes(catalog.read_bytes().replace(b"walrus.md", b"walrux.md", 1))
    assert found(services(), "oolong") == ["walrus.md"]


def test_a_purge_is_not_taken_for_a_deleted_index(tmp_path, monkeypatch):
    with contextlib.closing(Store(tmp_path / "index")) as index, ThreadPoolExecutor(1) as pool:
        asked, make = [], store.Keywords

        def ask_meanwhile(folder):
            asked.append(pool.submit(index.is_missing))
            wait(asked, 0.2)
            return make(folder)

        monkeypatch.setattr(store, "Keywords", ask_meanwhile)
        index.purge()
        assert [answer.result(10) for answer in asked] == [False]


def test_a_failure_that_a_search_has_mended_does_not_empty_the_index_again(tmp_path, services, monkeypatch):
    fill(tmp_path / "vault", NOTES)
    service, epochs = services(), []
    index, seal = service.engine.store, service.engine.store.seal

    def fail_and_be_overtaken():
        monkeypatch.setattr(index, "seal", seal)
        shutil.rmtree(tmp_path / "vault/metadata")
        found(service, "oolong")
        epochs.append(index.epoch)
        raise FileNotFoundError("the keywords are gone")

    monkeypatch.setattr(index, "seal", fail_and_be_overtaken)
    fill(tmp_path / "vault", {"c.md": "oolong"})
    eventually(lambda: epochs)
    assert found(settle(service), "oolong") == ["c.md"]
    assert epochs == [index.epoch]
