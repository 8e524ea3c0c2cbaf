"""What becomes of changes that machines make without knowing of each other's."""

import itertools
import os
import shutil

import pytest

from remefs.journal import resolver
from remefs.sync.plan import collisions
from tests.sync.machine import AGENT, DAY, settle

pytestmark = pytest.mark.slow


def test_a_note_that_is_overwritten_at_once_is_in_every_machine_s_history(laptop, server):
    laptop.write("day.md", "one\n")
    laptop.write("day.md", "two\n")
    assert settle(laptop, server) == {"day.md": b"two\n"}
    assert server.history() == {b"one\n", b"two\n"}


@pytest.mark.parametrize("skew", [DAY, -DAY])
def test_offline_appends_both_arrive_whatever_the_clocks_say(laptop, server, skew):
    server.skew = skew
    laptop.write("day.md", "# Monday\n")
    settle(laptop, server)
    laptop.append("day.md", "tea\nno sugar\n")
    server.append("day.md", "rain\n")
    assert settle(laptop, server) in (
        {"day.md": b"# Monday\ntea\nno sugar\nrain\n"},
        {"day.md": b"# Monday\nrain\ntea\nno sugar\n"},
    )


def test_a_note_deleted_on_one_machine_goes_on_both_and_can_be_brought_back_on_either(laptop, server):
    laptop.write("tea.md", "Oolong.\n")
    settle(laptop, server)
    laptop.remove("tea.md")
    assert settle(laptop, server) == {}
    server.archive.checkout.commit(server.archive.undo.named("tea.md", "tea.md"), AGENT)
    assert settle(laptop, server) == {"tea.md": b"Oolong.\n"}


def test_an_edit_survives_a_delete_on_another_machine(laptop, server):
    laptop.write("tea.md", "Oolong.\n")
    settle(laptop, server)
    laptop.remove("tea.md")
    server.write("tea.md", "Oolong, no sugar.\n")
    assert settle(laptop, server) == {"tea.md": b"Oolong, no sugar.\n"}


def test_an_edit_follows_a_file_through_two_renames(laptop, server):
    laptop.write("a.md", "one\n")
    settle(laptop, server)
    laptop.rename("a.md", "b.md")
    laptop.rename("b.md", "box/c.md")
    server.append("a.md", "two\n")
    assert settle(laptop, server) == {"box/c.md": b"one\ntwo\n"}


def test_two_renames_that_cross_leave_both_files(laptop, server):
    laptop.write("a.md", "a\n")
    laptop.write("b.md", "b\n")
    settle(laptop, server)
    laptop.rename("a.md", "b.md")
    server.rename("b.md", "a.md")
    assert settle(laptop, server) == {"a.md": b"b\n", "b.md": b"a\n"}


def test_lines_that_left_with_a_rename_and_came_back_survive_a_new_file_of_that_name(laptop, server):
    laptop.write("a.md", "one\n")
    settle(laptop, server)
    laptop.rename("a.md", "b.md")
    server.append("a.md", "two\n")
    settle(laptop, server)
    laptop.rename("b.md", "a.md")
    server.write("a.md", "new\n")
    assert sorted(settle(laptop, server)["a.md"].split()) == [b"new", b"one", b"two"]


@pytest.mark.parametrize("path", ["tea.md", "x" * 200 + "." + "茶" * 18, ".remefs/config.toml"])
def test_two_edits_of_one_line_both_reach_every_machine(machines, laptop, server, path):
    onlooker = machines("onlooker")
    (laptop.root / path).write_text("a = 1\n")
    laptop.restart()
    for machine in (laptop, server, onlooker):
        machine.sync()
    for machine, text in ((laptop, "a = 2\n"), (server, "a = 3\n")):
        (machine.root / path).write_text(text)
        machine.restart()
    for machine in (laptop, server, laptop, onlooker):
        machine.sync()
        assert not machine.replica.problems
    for machine in (laptop, server, onlooker):
        [copy] = machine.archive.history.conflict_copies()
        assert {machine.read(path), machine.read(copy)} == {"a = 2\n", "a = 3\n"}


@pytest.mark.parametrize("path", [".remefs/dream/seen.txt", ".remefs/receipts/a.jsonl"])
@pytest.mark.parametrize("damaged", [b"one\ntw", b"one\n\0\xff"])
def test_a_damaged_list_of_remefs_merges_with_an_append_and_leaves_no_copy(laptop, server, path, damaged):
    (laptop.root / path).parent.mkdir(parents=True)
    for texts in ({laptop: b"one\ntwo\n"}, {laptop: damaged, server: b"one\ntwo, again\nthree\n"}):
        for machine, text in texts.items():
            (machine.root / path).write_bytes(text)
            machine.restart()
        for machine in (laptop, server, laptop):
            machine.sync()
    for machine in (laptop, server):
        assert (machine.read(path), machine.archive.history.conflict_copies()) == ("one\ntwo, again\nthree\n", [])


def test_a_file_steps_aside_for_a_folder_of_its_name(laptop, server):
    laptop.write("box", "a file\n")
    server.write("box/note.md", "in a folder\n")
    files = settle(laptop, server)
    [copy] = laptop.archive.history.conflict_copies()
    assert files == {copy: b"a file\n", "box/note.md": b"in a folder\n"}


def test_a_file_that_is_open_for_writing_is_updated_only_once_it_is_closed(laptop, server):
    laptop.write("day.md", "one\n")
    settle(laptop, server)
    fd, _ = server.vault.open("day.md", os.O_WRONLY | os.O_APPEND, AGENT)
    laptop.write("day.md", "zero\none\n")
    laptop.sync()
    server.sync()
    assert server.read("day.md") == "one\n"
    server.vault.write(fd, ["day.md"], 0, b"two\n")
    server.vault.close_file(fd)
    assert settle(laptop, server) == {"day.md": b"zero\none\ntwo\n"}


@pytest.mark.slow
def test_machines_that_always_append_at_once_merge_once_a_turn_and_move_no_line(laptop, server, monkeypatch):
    merges, merge = [], resolver.merge
    monkeypatch.setattr(resolver, "merge", lambda *texts, prose: merges.append(1) or merge(*texts, prose=prose))
    settle(laptop, server)
    for turn in range(60):
        before = laptop.files().get("log.md", b"")
        laptop.append("log.md", f"laptop{turn}\n")
        server.append("log.md", f"server{turn}\n")
        laptop.line.before("put", server.poll)
        laptop.poll()
        assert is_in_order(before.split(), laptop.files()["log.md"].split())
    assert len(merges) <= 4 * 60
    lines = settle(laptop, server)["log.md"].decode().split()
    assert len(lines) == 120
    for name in ("laptop", "server"):
        assert [line for line in lines if line.startswith(name)] == [f"{name}{turn}" for turn in range(60)]


def is_in_order(some, lines):
    return [line for line in lines if line in some] == some


def test_a_folder_renamed_only_in_case_keeps_every_file(laptop, server):
    laptop.write("digest/Work/a.md", "a\n")
    laptop.write("digest/Work/b.md", "b\n")
    settle(laptop, server)
    laptop.rename("digest/Work", "digest/work")
    assert settle(laptop, server) == {"digest/work/a.md": b"a\n", "digest/work/b.md": b"b\n"}
    assert os.listdir(server.root / "digest") == ["work"]


@pytest.mark.parametrize(
    ("one", "other", "pair"),
    [
        ("Tea.md", "tea.md", ("Tea.md", "tea.md")),
        ("cafe\u0301.md", "caf\u00e9.md", ("cafe\u0301.md", "caf\u00e9.md")),
        ("Work/a.md", "work/a.md", ("Work", "work")),
    ],
)
def test_names_that_differ_only_by_case_or_form_are_both_kept_and_reported(laptop, server, one, other, pair):
    laptop.write(one, "one\n")
    server.write(other, "other\n")
    assert settle(laptop, server) == {one: b"one\n", other: b"other\n"}
    assert collisions(laptop.paths()) == [pair]


def test_a_copied_working_folder_is_a_replica_of_its_own(machines, laptop, tmp_path):
    laptop.write("day.md", "one\n")
    laptop.sync()
    laptop.append("day.md", "unsent\n")
    laptop.archive.recorder.flush()
    shutil.copytree(laptop.root, tmp_path / "copy")
    copy = machines("copy")
    assert copy.replica.id != laptop.replica.id
    laptop.append("day.md", "laptop\n")
    copy.append("day.md", "copy\n")
    assert sorted(settle(copy, laptop, machines("new"))["day.md"].split()) == [b"copy", b"laptop", b"one", b"unsent"]


def test_a_restart_keeps_the_replica_s_id(laptop):
    before = laptop.replica.id
    laptop.restart()
    assert laptop.replica.id == before


def test_a_machine_that_lost_its_journal_gets_history_back_and_revives_nothing(laptop, server):
    for name in ("same", "edited", "deleted", "grown"):
        laptop.write(f"{name}.md", f"{name}\n")
    settle(laptop, server)
    server.write("edited.md", "anew\n")
    server.remove("deleted.md")
    server.sync()
    laptop.append("grown.md", "unsent\n")
    laptop.write("new.md", "new\n")
    laptop.lose_journal()
    assert settle(laptop, server) == {
        "same.md": b"same\n",
        "edited.md": b"anew\n",
        "grown.md": b"grown\nunsent\n",
        "new.md": b"new\n",
    }
    assert {b"edited\n", b"deleted\n"} <= laptop.history()


def test_a_machine_rolled_back_to_a_snapshot_catches_up_and_leaves_the_bucket_readable(machines, laptop, monkeypatch):
    monkeypatch.setattr("remefs.sync.outbox._MANY", 3)
    laptop.write("day.md", "0\n")
    laptop.sync()
    laptop.kill()
    snapshot = laptop.journal.file.read_bytes()
    laptop.start()
    for n in range(1, 6):
        laptop.append("day.md", f"{n}\n")
        laptop.sync()
    laptop.kill()
    laptop.journal.file.write_bytes(snapshot)
    (laptop.root / "day.md").write_text("0\n")
    laptop.start()
    assert settle(laptop, new := machines("new")) == {"day.md": b"0\n1\n2\n3\n4\n5\n"}
    assert len(new.poll()) == 1


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_three_machines_come_to_one_result_in_any_order(machines, order):
    three = [machines(name) for name in "abc"]
    three[0].write("note.md", "---\ntitle: Tea\n---\none\ntwo\n")
    settle(*three)
    three[0].write("note.md", "---\ntitle: Teas\n---\none\ntwo\n")
    three[1].write("note.md", "---\ntitle: Tea\n---\nONE\ntwo\n")
    three[2].append("note.md", "three\n")
    assert settle(*(three[n] for n in order)) == {"note.md": b"---\ntitle: Teas\n---\nONE\ntwo\nthree\n"}
