"""Sync stops to ask before it would empty a vault."""

import pytest

from remefs.sync.deletes import gone_from_bucket, held_deletes
from remefs.sync.plan import is_mass_delete
from remefs.sync.replica import WrongVault
from tests.sync.bucket import Bucket
from tests.sync.machine import Machine, settle

pytestmark = pytest.mark.slow

NOTES = {f"digest/{n:02}.md": f"note {n}\n".encode() for n in range(30)}
DOOMED = sorted(NOTES)[:20]
SPARED = {path: data for path, data in NOTES.items() if path not in DOOMED}


@pytest.fixture(autouse=True)
def thirty_notes(laptop, server):
    for path, data in NOTES.items():
        laptop.write(path, data)
    settle(laptop, server)


def test_an_emptied_bucket_stops_sync_and_adopting_fills_it_again(machines, laptop, server, bucket):
    bucket.objects.clear()
    with pytest.raises(WrongVault, match="no longer holds this vault.*Nothing was deleted.*--adopt"):
        laptop.sync()
    assert (laptop.files(), bucket.objects) == (NOTES, {})
    laptop.sync(adopt=True)
    server.sync(adopt=True)
    assert settle(laptop, server, machines("new")) == NOTES


def test_a_bucket_that_is_emptied_during_a_round_stops_it_too(laptop, bucket):
    laptop.line.before("list", lambda: laptop.line.before("list", bucket.objects.clear))
    with pytest.raises(WrongVault):
        laptop.sync()
    assert (laptop.files(), bucket.objects) == (NOTES, {})


def test_another_vault_s_prefix_stops_sync_and_adopting_merges_the_two(laptop, tmp_path):
    stranger = Machine(tmp_path / "stranger", other := Bucket())
    stranger.write("theirs.md", "theirs\n")
    stranger.sync()
    laptop.line.bucket, before = other, dict(other.objects)
    with pytest.raises(WrongVault, match="holds another vault"):
        laptop.sync()
    assert (laptop.files(), other.objects) == (NOTES, before)
    laptop.sync(adopt=True)
    assert settle(laptop, stranger) == NOTES | {"theirs.md": b"theirs\n"}
    stranger.kill()


@pytest.mark.parametrize(("word", "left"), [("allow", SPARED), ("restore", NOTES)])
def test_a_mass_delete_here_is_held_while_all_else_syncs_until_it_is_settled(laptop, server, word, left):
    laptop.remove(*DOOMED)
    laptop.write("new.md", "new\n")
    laptop.sync()
    laptop.restart()
    laptop.sync()
    server.sync()
    assert sorted(deletion.path for deletion in held_deletes(laptop.journal)) == DOOMED
    assert server.files() == laptop.line.bucket.plain_files() == NOTES | {"new.md": b"new\n"}
    laptop.sync(deletes=word)
    assert settle(laptop, server) == left | {"new.md": b"new\n"}
    assert not held_deletes(laptop.journal)


@pytest.mark.parametrize(("word", "left"), [("allow", SPARED), ("restore", NOTES)])
def test_a_mass_delete_in_the_bucket_is_held_until_one_machine_settles_it(laptop, server, bucket, word, left):
    for path in DOOMED:
        bucket.delete(path)
    for machine in (laptop, server):
        machine.sync()
        assert (machine.files(), gone_from_bucket(machine.journal)) == (NOTES, DOOMED)
    laptop.sync(deletes=word)
    server.poll()
    assert not gone_from_bucket(server.journal)
    assert settle(laptop, server) == left


def test_a_slow_mass_delete_is_held_once_it_has_become_one(laptop, server):
    for path in DOOMED:
        laptop.remove(path)
        laptop.poll()
    server.poll()
    assert server.paths() == sorted(NOTES)[10:]


def test_allowing_one_mass_delete_does_not_allow_the_next(laptop, server):
    laptop.remove(*DOOMED[:12])
    laptop.sync(deletes="allow")
    laptop.remove(*sorted(NOTES)[12:])
    laptop.sync()
    server.sync()
    assert server.paths() == sorted(NOTES)[12:]


def test_renaming_every_note_is_not_a_mass_delete(laptop, server):
    laptop.rename("digest", "archive")
    assert settle(laptop, server) == {path.replace("digest", "archive"): data for path, data in NOTES.items()}


@pytest.mark.parametrize(("deleted", "remaining", "held"), [(10, 0, False), (11, 43, True), (11, 44, False)])
def test_a_mass_delete_is_more_than_ten_files_and_a_fifth_of_the_vault(deleted, remaining, held):
    assert is_mass_delete(deleted, remaining) == held
