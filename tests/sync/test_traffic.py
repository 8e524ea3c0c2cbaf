"""How much sync asks of the store."""

import contextlib
import itertools

import pytest

from remefs.errors import NotFound
from remefs.rpc.owner import Owner
from remefs.sync.format import LOG, Listed, decode_head, head_key
from remefs.sync.outbox import SEGMENT_SIZE, worth_packing
from remefs.vault.home import Home
from tests.sync.clocked import HOUR, clocked
from tests.sync.machine import settle


@pytest.fixture
def idle(tmp_path, bucket):
    with clocked(tmp_path / "idle", bucket) as mount:
        mount.run(HOUR + 1)
        yield mount


def test_an_idle_vault_asks_little_and_still_gets_every_change(idle, laptop, bucket):
    laptop.write("tea.md", "Oolong.\n")
    laptop.sync()
    bucket.put("other.md", b"From another tool.\n")
    idle.run(120)
    assert idle.machine.read("tea.md") == "Oolong.\n"
    idle.run(HOUR)
    assert idle.machine.read("other.md") == "From another tool.\n"
    idle.throttle.touch()
    assert len(idle.run(HOUR)) <= 49  # Of 60, a listing of 10,000 notes takes 11.


@pytest.mark.parametrize(("pause", "behind"), [(60, 10), (180, 30), (420, 70), (HOUR, 120)])
def test_the_first_answer_after_a_pause_is_at_most_a_sixth_of_it_behind(idle, laptop, pause, behind):
    idle.throttle.touch()
    idle.run(pause - behind)
    laptop.write("tea.md", "Oolong.\n")
    laptop.poll()
    idle.run(behind)
    assert idle.machine.read("tea.md") == "Oolong.\n"


def test_the_first_use_starts_a_round_without_waiting_and_polls_are_frequent_again(idle, laptop):
    laptop.write("tea.md", "Oolong.\n")
    laptop.sync()
    idle.run(0)
    idle.throttle.touch()
    assert not idle.machine.line.requests
    idle.run(0)
    assert idle.machine.read("tea.md") == "Oolong.\n"
    for n in range(14):
        laptop.write("tea.md", f"Cup {n}.\n")
        laptop.poll()
        idle.throttle.touch()
        assert not idle.run(0)
        idle.run(10)
        assert idle.machine.read("tea.md") == f"Cup {n}.\n"


def test_a_write_that_fails_counts_as_use(tmp_path, monkeypatch):
    (tmp_path / "vault").mkdir()
    (home := Home(tmp_path / "vault")).acquire()
    with contextlib.closing(Owner(home, {"embeddings": "off", "remote": str(tmp_path / "nas")}, brief=True)) as owner:
        uses = []
        monkeypatch.setattr(owner.app.sync_loop, "note_use", lambda: uses.append(1))
        with pytest.raises(NotFound):
            owner.call("delete", path="made elsewhere.md")
        assert uses


def test_with_poll_0_a_use_starts_no_round(tmp_path, bucket):
    with clocked(tmp_path / "idle", bucket, poll=0) as mount:
        mount.run(HOUR)
        mount.throttle.touch()
        assert not mount.run(HOUR)


@pytest.mark.parametrize("sizes", [(500,), (300, 700, 40_000), (400, 400, 300_000)])
def test_packing_keeps_segments_few_and_sends_each_byte_few_times(sizes):
    segments, written, sent = [], 0, 0
    for n, size in zip(range(5000), itertools.cycle(sizes)):
        segments.append(Listed(str(n), size))
        written += size
        if names := worth_packing(segments):
            packed = sum(listed.size for listed in segments if listed.name in names)
            segments = [*(listed for listed in segments if listed.name not in names), Listed(f"{n}+", packed)]
            sent += packed
            assert packed <= SEGMENT_SIZE
    assert sent <= 4 * written
    assert len(segments) <= 40 + written // (1 << 20)


@pytest.mark.slow
def test_packs_reach_a_machine_that_follows_one_that_was_away_and_a_new_one(machines, laptop, server, bucket):
    settle(laptop, server, away := machines("away"))
    for n in range(70):
        laptop.append(f"{n // 10}.md", f"Line {n}.\n")
        laptop.poll()
        server.poll()
    assert sum(bool(listed.replaces) for listed in decode_head(bucket.read(head_key(laptop.replica.id)))) == 1
    assert len(b"".join(settle(laptop, server, away, machines("new")).values()).splitlines()) == 70
    assert len(bucket.keys(LOG)) <= 33
