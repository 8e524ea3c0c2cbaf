import getpass
import os
import socket
import sys

import pytest

from tests.journal.past import ANA, actions, changes, versions
from tests.mount.tools import sh
from tests.support import put

SAVES = {
    "vim": "vim -es -u NONE -c 'set backupcopy=no writebackup swapfile' -c %s/old/new/ -c wq {}",
    "vim-in-place": "vim -es -u NONE -c 'set backupcopy=yes writebackup' -c %s/old/new/ -c wq {}",
    "sed": "sed -i s/old/new/ {}",
    "rsync": "echo new > ../new; rsync -I ../new {}",
    "tmp": "echo new > {0}.tmp; mv {0}.tmp {0}",
    "any-name": "echo new > draft.md; mv draft.md {}",
}


def test_each_of_200_quick_overwrites_is_kept(mount):
    sh("for n in $(seq 200); do echo $n > day.md; done", mount.point)
    assert (mount / "day.md").read_text() == "200\n"
    assert versions(mount, "day.md") == [f"{n}\n" for n in range(1, 201)]
    assert (mount / "view/history/day.md").read_text().count("\n## ") == 100


def test_what_is_rewritten_through_a_held_descriptor_is_kept(mount):
    with open(mount / "a.md", "wb+", buffering=0) as file:
        file.write(b"first\n")
        os.pwrite(file.fileno(), b"FIRST\n", 0)
        file.truncate(2)
        os.pwrite(file.fileno(), b"n\n", 2)
        assert versions(mount, "a.md") == ["first\n", "FIRST\n", "FIn\n"]
    os.truncate(mount / "a.md", 1)
    assert versions(mount, "a.md")[-2:] == ["FIn\n", "F"]


def test_a_held_descriptor_does_not_destroy_what_another_has_just_written(harness):
    harness.write("a.md", b"one\n")
    fd, _ = harness.vault.open("a.md", os.O_WRONLY, ANA)
    harness.vault.write(fd, ["a.md"], 4, b"two\n")
    harness.write("a.md", b"new\n")
    harness.vault.write(fd, ["a.md"], 0, b"NEW\n")
    harness.vault.close_file(fd)
    assert harness.kept("a.md") == [b"one\n", b"one\ntwo\n", b"new\n", b"NEW\n"]


def test_a_large_file_that_its_writer_truncates_is_kept(harness):
    data = os.urandom(2 << 20)
    fd, _ = harness.vault.open("big.log", os.O_WRONLY | os.O_CREAT, ANA)
    harness.vault.write(fd, ["big.log"], 0, data)
    harness.vault.truncate(fd, ["big.log"], 0)
    harness.vault.close_file(fd)
    assert harness.kept("big.log") == [data, b""]


def test_files_from_before_the_first_mount_are_kept_when_overwritten_or_removed_at_once(mounts):
    mount = mounts()
    for name in ("over", "gone", "replaced", *range(500)):
        os.utime(put(mount.source, f"old/{name}.md", f"{name}\n"), (1e9, 1e9))
    sh("echo new > over.md; rm gone.md; mv 1.md replaced.md", mount.mount() / "old")
    assert (mount / "view/at/now/old/499.md").read_text() == "499\n"
    assert versions(mount, "old/over.md") == ["over\n", "new\n"]
    assert versions(mount, "old/gone.md") == ["gone\n", None]
    assert (mount / "view/at/2020-01-01/old/replaced.md").read_text() == "replaced\n"
    assert actions(mount, "old/2.md") == [[("old/2.md", "found")]]


def test_an_editors_save_is_one_change_and_leaves_no_temporary_name(mount):
    for name, save in SAVES.items():
        sh(f"echo old > {name}.md; {save.format(f'{name}.md')}", mount.point)
    assert actions(mount) == [[(f"{name}.md", action)] for name in SAVES for action in ("created", "edited")]
    for name in SAVES:
        assert "-old\n+new\n" in (mount / f"view/history/{name}.md").read_text()


def test_a_change_names_its_machine_user_and_program(mount):
    thread = "open('/proc/thread-self/comm', 'w').write('pool'), open('thread.md', 'w').write('x')"
    sh("echo x | tee tee.md; chmod 600 tee.md", mount.point)
    sh(f'{sys.executable} -c "import threading; threading.Thread(target=lambda: ({thread})).start()"', mount.point)
    put(mount.source, "source.md", "x")
    here, me = socket.gethostname(), getpass.getuser()
    assert [(change["machine"], change["user"], change["program"]) for change in changes(mount)] == [
        (here, me, "tee"),
        (here, me, os.path.basename(sys.executable)[:15]),
        (here, "", "edited in the source folder"),
    ]


def test_scratch_state_dot_folders_and_symlinks_have_no_history(mount):
    script = (
        "mkdir .obsidian; for f in mem_session/a.md metadata/a.md .obsidian/a.md .a.md.swp a.md~; do echo x > $f; done"
    )
    sh(f"{script}; ln -s daily link.md", mount.point)
    assert mount.run("log").stdout == "No changes.\n"


def test_what_is_moved_out_of_history_is_kept_and_is_the_movers_change(mount):
    sh("mkdir d .trash; echo a > d/a.md; echo b > d/b.md; echo c > c.md; mv c.md mem_session; mv d .trash", mount.point)
    assert versions(mount, "c.md") == ["c\n", None]
    assert actions(mount)[-1] == [("d/a.md", "deleted"), ("d/b.md", "deleted")]
    assert changes(mount)[-1]["program"] == "mv"


@pytest.mark.parametrize("where", ["point", "source"])
def test_one_mv_or_rm_of_a_folder_is_one_change(mount, where):
    sh("mkdir -p d/e; echo same > d/a.md; echo same > d/e/b.md; remefs wait; mv d f", getattr(mount, where))
    assert [step for step in actions(mount)[-1] if step[1] != "moved away"] == [
        ("f/a.md", "moved from d/a.md"),
        ("f/e/b.md", "moved from d/e/b.md"),
    ]
    sh("rm -r f", getattr(mount, where))
    assert actions(mount)[-1] == [("f/a.md", "deleted"), ("f/e/b.md", "deleted")]


def test_a_file_removed_just_before_its_folder_is_renamed_is_deleted_and_not_moved(harness):
    harness.write("d/a.md", b"a")
    harness.write("d/b.md", b"b")
    harness.vault.unlink("d/a.md", ANA)
    harness.vault.rename("d", "e", ANA)
    assert [harness.kept(path) for path in ("d/a.md", "e/a.md", "e/b.md")] == [[b"a", None], [], [b"b"]]


def test_a_programs_removals_with_a_write_between_them_are_separate_changes(harness):
    harness.write("a.md", b"a")
    harness.write("b.md", b"b")
    harness.vault.unlink("a.md", ANA)
    harness.write("c.md", b"c")
    harness.now += 1
    harness.vault.unlink("b.md", ANA)
    harness.archive.recorder.flush()
    assert [edit.path for edit in harness.archive.undo.last()] == ["b.md"]


def test_an_empty_file_that_is_held_open_keeps_nobody_waiting_and_is_recorded_once_closed(mount):
    with open(mount / "lock", "w"):
        mount.run("wait", timeout=20)
        assert actions(mount) == []
    assert actions(mount) == [[("lock", "created")]]


def test_each_append_is_a_version_but_quick_ones_to_a_transcript_share(harness):
    for n in range(4):
        harness.write("a.md", b"%d" % n, os.O_APPEND)
        harness.write("a.jsonl", b"%d" % n, os.O_APPEND)
    assert harness.kept("a.md") == [b"0", b"01", b"012", b"0123"]
    assert harness.kept("a.jsonl") == [b"0", b"0123"]
