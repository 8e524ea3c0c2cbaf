"""A crash at each step in turn."""

import contextlib
import itertools
import os

import pytest

from remefs.journal.checkout import Edit
from remefs.journal.versions import DELETED
from tests.sync.bucket import CONDITIONS, Bucket
from tests.sync.machine import AGENT, Crash, Machine, settle

BEFORE = {"a.md": b"a\n", "b.md": b"b\n", "box": b"box\n", "old.md": b"moved\n"}
AFTER = {"a.md": b"a, edited\n", "box/in.md": b"inside\n", "new/home.md": b"moved\n"}


class Fuse:
    """Crashes at the step of a given number, and at every one after it: the process is dead."""

    def __init__(self, step):
        self.left = step

    @property
    def blown(self):
        return self.left < 0

    def around(self, function):
        def guarded(*arguments, **options):
            self._burn()
            result = function(*arguments, **options)
            self._burn()
            return result

        return guarded

    def _burn(self):
        self.left -= 1
        if self.blown:
            raise Crash


@contextlib.contextmanager
def two_machines(root, conditions=CONDITIONS[0]):
    bucket = Bucket(conditions)
    laptop, server = Machine(root / "laptop", bucket), Machine(root / "server", bucket)
    for path, data in BEFORE.items():
        laptop.write(path, data)
    settle(laptop, server)
    yield laptop, server
    laptop.kill()
    server.kill()


def changeset(checkout):
    def edit(path):
        now = checkout.current(path)
        content = checkout.revised(now, AFTER[path]) if path in AFTER else DELETED
        return Edit(path, content, now.digest, "old.md" if path == "new/home.md" else None)

    return [edit(path) for path in BEFORE | AFTER]


@contextlib.contextmanager
def crashing_on_disk(machine, fuse):
    """The steps are the writes to the vault and to the journal."""
    with pytest.MonkeyPatch.context() as patch, contextlib.suppress(Crash):
        for name in ("os.rename", "os.unlink", "os.mkdir", "os.rmdir"):
            patch.setattr(name, fuse.around(getattr(os, name.removeprefix("os."))))
        for name in ("add", "set_on_disk", "make_durable"):
            patch.setattr(machine.journal, name, fuse.around(getattr(machine.journal, name)))
        yield
    machine.restart()


@contextlib.contextmanager
def crashing_on_the_line(machine, fuse):
    """The steps are the requests to the bucket."""
    with pytest.MonkeyPatch.context() as patch, contextlib.suppress(Crash):
        patch.setattr(machine.line, "carry", fuse.around(machine.line.carry))
        yield
    machine.restart()


@pytest.mark.slow
def test_a_changeset_is_whole_or_absent_after_a_crash_at_any_step(tmp_path):
    outcomes = []
    for step in itertools.count():
        with two_machines(tmp_path / str(step)) as (laptop, server):
            edits = changeset(laptop.archive.checkout)
            with crashing_on_disk(laptop, fuse := Fuse(step)):
                laptop.archive.checkout.commit(edits, AGENT)
            outcomes.append(files := laptop.files())
            assert files in (BEFORE, AFTER)
            assert settle(laptop, server) == files
        if not fuse.blown:
            break
    assert outcomes[0] == BEFORE and outcomes[-1] == AFTER


@pytest.mark.slow
def test_a_crash_while_taking_a_changeset_in_makes_no_edit_of_its_own(tmp_path):
    for step in itertools.count():
        with two_machines(tmp_path / str(step)) as (laptop, server):
            laptop.archive.checkout.commit(changeset(laptop.archive.checkout), AGENT)
            laptop.sync()
            with crashing_on_disk(server, fuse := Fuse(step)):
                server.sync()
            assert server.files() in (BEFORE, AFTER)
            assert settle(server, laptop) == AFTER
            assert not server.journal.select("own")
        if not fuse.blown:
            break


@pytest.mark.parametrize("conditions", CONDITIONS)
@pytest.mark.slow
def test_another_machine_sees_all_or_none_of_a_changeset_whose_sending_crashed(tmp_path, conditions, monkeypatch):
    monkeypatch.setattr("remefs.sync.outbox.SEGMENT_SIZE", 1000)
    for step in itertools.count():
        with two_machines(tmp_path / str(step), conditions) as (laptop, server):
            laptop.archive.checkout.commit(changeset(laptop.archive.checkout), AGENT)
            with crashing_on_the_line(laptop, fuse := Fuse(step)):
                laptop.sync()
            server.sync()
            assert server.files() in (BEFORE, AFTER)
            assert settle(laptop, server) == AFTER
        if not fuse.blown:
            break


@pytest.mark.slow
def test_a_changeset_that_is_fetched_in_part_stays_off_the_disk_until_the_rest_has_come(tmp_path, monkeypatch):
    monkeypatch.setattr("remefs.sync.outbox.SEGMENT_SIZE", 1000)
    monkeypatch.setattr("remefs.sync.inbox._AT_ONCE", 1)
    for step in itertools.count():
        with two_machines(tmp_path / str(step)) as (laptop, server):
            laptop.archive.checkout.commit(changeset(laptop.archive.checkout), AGENT)
            laptop.sync()
            with crashing_on_the_line(server, fuse := Fuse(step)):
                server.poll()
            assert server.files() in (BEFORE, AFTER)
            assert settle(server, laptop) == AFTER
        if not fuse.blown:
            break
