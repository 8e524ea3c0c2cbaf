"""Rounds that cannot do everything: what they still do, and what they say."""

import os
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from remefs_backends.store import Refused, StoreError

from remefs.errors import RemefsError
from remefs.sync.loop import SyncLoop
from remefs.sync.replica import SyncOptions
from remefs.sync.transfers import TransferPool
from remefs.vault.throttle import Throttle
from tests.sync.machine import AGENT, settle

FULL = SyncOptions(full=True, thorough=True)


def failing(machine, error, when=lambda request: True):
    def carry(request):
        if when(request):
            raise error
        return request.land()

    machine.line.carry = carry


def mend(machine):
    machine.line.carry = lambda request: request.land()


@pytest.fixture
def loop_of(monkeypatch):
    def make(machine):
        monkeypatch.setattr("remefs.sync.loop.open_store", lambda _: machine.line)
        return SyncLoop(machine.archive, machine.line.name, Throttle())

    return make


@pytest.mark.parametrize("also_here", [False, True])
def test_an_unreadable_object_is_listed_and_left_alone_while_the_rest_syncs(laptop, bucket, also_here):
    bucket.put("cold.md", b"theirs\n")
    laptop.write("a.md", "a\n")
    if also_here:
        laptop.write("cold.md", "ours\n")
    failing(laptop, Refused("it is archived"), lambda request: request[:2] == ("get", "cold.md"))
    laptop.sync()
    assert bucket.plain_files() == {"a.md": b"a\n", "cold.md": b"theirs\n"}
    assert laptop.replica.problems == {"cold.md": "left as it is in the bucket: it is archived"}
    assert [request.verb for request in laptop.poll()] == ["list"]
    mend(laptop)
    assert sorted(settle(laptop)["cold.md"].split()) == [b"ours"] * also_here + [b"theirs"]
    assert not laptop.replica.problems


def test_ctrl_c_stops_the_workers(monkeypatch):
    done, leaving, shutdown = [], threading.Event(), ThreadPoolExecutor.shutdown

    def interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr(Future, "result", interrupt)
    monkeypatch.setattr(ThreadPoolExecutor, "shutdown", lambda pool, wait: leaving.set() or shutdown(pool, wait))
    with pytest.raises(KeyboardInterrupt):
        TransferPool(2, lambda *_: None).each(
            "Sending", lambda path: leaving.wait() and done.append(path), list("abcdef"), small=True
        )
    assert set(done) <= {"a", "b"}


def test_a_change_that_waited_for_a_writer_is_no_failure_and_settles_offline(laptop, server, loop_of):
    laptop.write("day.md", "one\n")
    settle(laptop, server)
    fd, _ = server.vault.open("day.md", os.O_WRONLY | os.O_APPEND, AGENT)
    laptop.write("day.md", "zero\none\n")
    laptop.sync()
    server.vault.write(fd, ["day.md"], 0, b"two\n")
    loop_of(server).sync(FULL)
    assert server.read("day.md") == "one\ntwo\n"
    server.vault.close_file(fd)
    failing(server, StoreError("offline"))
    with pytest.raises(StoreError):
        server.poll()
    assert server.read("day.md") == "zero\none\ntwo\n"


def test_sync_fails_while_a_path_is_blocked(laptop, server, loop_of):
    laptop.write("a.md", "a\n")
    laptop.sync()
    (server.root / "a.md").symlink_to("elsewhere")
    loop = loop_of(server)
    with pytest.raises(RemefsError, match="changes to 1 files could not be written here"):
        loop.sync(FULL)
    (server.root / "a.md").unlink()
    loop.sync(FULL)
    assert server.read("a.md") == "a\n"


def test_plain_files_that_an_upload_left_out_are_a_warning_until_they_are_sent(laptop, loop_of):
    for name in ("a.md", "b.md"):
        laptop.write(name, name)
    failing(laptop, StoreError("offline"), lambda request: request.key.endswith(".md"))
    loop, warning = loop_of(laptop), "2 plain files in the bucket are out of date; `remefs sync` sends them"
    with pytest.raises(RemefsError, match="offline"):
        loop.sync(FULL)
    assert loop.warnings == ["sync is paused: offline", warning]
    laptop.restart()
    loop = loop_of(laptop)
    assert loop.warnings == [warning]
    mend(laptop)
    loop.sync(FULL)
    assert loop.warnings == []


def test_the_lag_of_a_large_file_is_no_warning(laptop, bucket, loop_of):
    loop = loop_of(laptop)
    for _ in range(2):
        laptop.append("big.log", bytes(5_000_000))
        laptop.archive.recorder.flush()
        loop.sync(SyncOptions())
    assert len(bucket.read("big.log")) == 5_000_000 and loop.warnings == []


@pytest.mark.parametrize("still_open", [False, True])
def test_a_file_made_here_during_a_download_is_merged_with_the_one_that_arrives(laptop, server, still_open):
    for name in ("a.md", "b.md", "c.md"):
        laptop.write(name, "theirs\n")
    laptop.sync()
    stage, opened = server.archive.checkout._staged, []

    def write_meanwhile(*arguments):
        if not opened:
            opened.append(server.vault.open("b.md", os.O_WRONLY | os.O_CREAT, AGENT)[0])
            server.vault.write(opened[0], ["b.md"], 0, b"ours\n")
            if not still_open:
                server.vault.close_file(opened[0])
        return stage(*arguments)

    server.archive.checkout._staged = write_meanwhile
    server.poll()
    if still_open:
        assert server.files() == {"a.md": b"theirs\n", "b.md": b"ours\n", "c.md": b"theirs\n"}
        server.vault.close_file(opened[0])
    assert sorted(settle(server, laptop)["b.md"].split()) == [b"ours", b"theirs"]


def test_a_reservation_slows_other_background_work_and_not_its_holder(monkeypatch):
    throttle, naps = Throttle(), []
    monkeypatch.setattr("remefs.vault.throttle.time", SimpleNamespace(monotonic=lambda: 100.0, sleep=naps.append))
    throttle.reserve(1)
    throttle.let_people_pass()
    assert throttle.busy and not naps
    throttle.breathe()
    throttle.reserve(0)
    assert not throttle.busy and len(naps) == 1
