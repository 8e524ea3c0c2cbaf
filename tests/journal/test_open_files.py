"""Writers that hold a file in the source folder, and the moments around a replacement."""

import contextlib
import errno
import fcntl
import os
import subprocess
import time

import pytest

from remefs.journal.checkout import Edit, Moved
from tests.journal.past import ANA, Harness
from tests.support import eventually, put


@pytest.fixture
def harness(tmp_path):
    put(tmp_path, "notes/run.md", "# Run\n- old\n")
    with contextlib.closing(Harness(tmp_path)) as harness:
        yield harness


def edit(harness, path, old, new):
    checkout = harness.archive.checkout
    was = checkout.current(path)
    return Edit(path, checkout.revised(was, checkout.read(was).replace(old, new, 1)), was.digest)


def commit(harness, *edits, **how):
    return harness.archive.checkout.commit(edits or [edit(harness, "notes/run.md", b"old", b"new")], ANA, **how)


def text(harness, path="notes/run.md"):
    return (harness.root / path).read_text()


@contextlib.contextmanager
def just_before(monkeypatch, call, act):
    """Stands in for the scheduler: `act` runs once, between remefs's last check and the call on `run.md`."""
    real, waiting = getattr(os, call), [act]

    def late(*names, **places):
        if waiting and names[-1] == "run.md":
            waiting.pop()()
        return real(*names, **places)

    with monkeypatch.context() as patch:
        patch.setattr(os, call, late)
        yield
    assert not waiting


@pytest.mark.parametrize("leases", [True, False], ids=["leases", "a filesystem without them"])
def test_a_file_is_not_replaced_under_another_process(harness, monkeypatch, leases):
    def refuse(*_):
        raise OSError(errno.EINVAL, "no leases here")

    if not leases:
        monkeypatch.setattr(fcntl, "fcntl", refuse)
    with (harness.root / "notes/run.md").open("a") as file:
        writer = subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=file)
    with pytest.raises(Moved, match="open for writing"):
        commit(harness)
    writer.communicate(b"- late\n", timeout=10)
    assert text(harness) == "# Run\n- old\n- late\n"


def test_a_reader_stops_nothing_and_no_copy_stays_behind(harness):
    with (harness.root / "notes/run.md").open():
        commit(harness)
    assert text(harness) == "# Run\n- new\n"
    assert not list(harness.root.glob(".remefs/local/displaced/*"))


def test_a_line_appended_while_the_change_is_made_durable_keeps_its_place(harness, monkeypatch):
    def append():
        with (harness.root / "notes/run.md").open("a") as file:
            file.write("- quick\n")

    monkeypatch.setattr(harness.archive.journal, "make_durable", append)
    commit(harness)
    assert text(harness) == "# Run\n- new\n- quick\n"
    assert harness.kept("notes/run.md")[-1] == b"# Run\n- new\n- quick\n"


@pytest.mark.parametrize(("mode", "expected"), [("a", "# Run\n- new\n- 1\n- 2\n"), ("w", "- 1\n- 2\n")])
@pytest.mark.slow
def test_a_writer_that_opens_just_before_the_rename_reaches_the_new_file(harness, monkeypatch, mode, expected):
    opened = []
    with just_before(monkeypatch, "rename", lambda: opened.append((harness.root / "notes/run.md").open(mode, 1))):
        commit(harness)
    with opened[0] as file:
        file.write("- 1\n")
        time.sleep(1.5)
        file.write("- 2\n")
    eventually(lambda: text(harness) == expected)
    assert b"# Run\n- new\n" in harness.kept("notes/run.md")
    eventually(lambda: not list(harness.root.glob(".remefs/local/displaced/*")))


def test_a_writer_that_opens_just_before_a_deletion_makes_the_file_again(harness, monkeypatch):
    checkout, opened = harness.archive.checkout, []
    with just_before(monkeypatch, "unlink", lambda: opened.append((harness.root / "notes/run.md").open("a"))):
        commit(harness, Edit("notes/run.md", checkout.current("none.md"), checkout.current("notes/run.md").digest))
    with opened[0] as file:
        file.write("- late\n")
    eventually(lambda: (harness.root / "notes/run.md").exists() and text(harness) == "- late\n")


def test_lines_written_to_a_replaced_file_after_remefs_has_ended_come_with_the_next_start(tmp_path, monkeypatch):
    note, opened = put(tmp_path, "notes/run.md", "# Run\n- old\n"), []
    with (
        contextlib.closing(Harness(tmp_path)) as harness,
        just_before(monkeypatch, "rename", lambda: opened.append(note.open("a"))),
    ):
        commit(harness)
    with opened[0] as file:
        file.write("- late\n")
    for _ in range(2):
        Harness(tmp_path).close()
        assert note.read_text() == "# Run\n- new\n- late\n"


@pytest.mark.slow
def test_no_line_of_a_busy_appender_is_lost_among_hundreds_of_replacements(harness):
    script = 'i=0; until [ -e stop ]; do echo "- $((i += 1))" >> notes/run.md; sleep 0.00$((i % 9)); done; echo $i'
    writer, done = subprocess.Popen(["bash", "-c", script], cwd=harness.root, stdout=subprocess.PIPE), 0
    try:
        while done < 200:
            with contextlib.suppress(Moved):
                commit(harness, edit(harness, "notes/run.md", b"# ", b"# x"))
                done += 1
    finally:
        put(harness.root, "stop", "")
    lines = [f"- {n + 1}" for n in range(int(writer.communicate(timeout=10)[0]))]
    eventually(lambda: sorted(text(harness).splitlines()[2:]) == sorted(lines), 5)
    assert text(harness).startswith(f"# {'x' * 200}Run\n")


def test_deferred_edits_of_an_open_log_build_on_each_other_and_hold_up_no_other_file(harness):
    checkout = harness.archive.checkout
    put(harness.root, "other.md", "- old\n")
    with (harness.root / "notes/run.md").open("a", 1) as log:
        edits = [edit(harness, path, b"old", b"new") for path in ("notes/run.md", "other.md")]
        log.write("- 1\n")
        commit(harness, *edits, defer=True)
        assert text(harness, "other.md") == "- new\n"
        commit(harness, edit(harness, "notes/run.md", b"new", b"newer"), defer=True)
        log.write("- 2\n")
        assert (text(harness), checkout.can_go_on) == ("# Run\n- old\n- 1\n- 2\n", False)
    assert checkout.can_go_on
    checkout.settle()
    assert text(harness) == "# Run\n- newer\n- 1\n- 2\n"
