import os
import stat

from tests.journal.past import changes, notes
from tests.mount.tools import sh
from tests.support import put, remefs


def refusal(mount, *words):
    before = notes(mount.source)
    done = mount.run(*words, check=False)
    assert (done.returncode, done.stdout, done.stderr.count("\n"), notes(mount.source)) == (1, "", 1, before)
    return done.stderr


def test_undo_takes_back_the_last_change_and_a_second_undo_brings_it_back(mount):
    sh("echo heron > a.md; echo egret > a.md", mount.point)
    assert mount.run("undo", "--dry-run").stdout == "would have restored a.md\n"
    assert mount.run("undo").stdout == "restored a.md\n"
    assert ((mount / "a.md").read_text(), mount.found("heron")) == ("heron\n", ["a.md"])
    assert changes(mount)[-1]["program"] == "remefs undo"
    mount.run("undo")
    assert ((mount / "a.md").read_text(), mount.found("heron")) == ("egret\n", [])


def test_a_named_change_or_a_files_last_one_is_taken_back_and_later_edits_stay(mount):
    sh("for line in one two three; do echo $line >> daily/a.md; done; echo b > b.md", mount.point)
    mount.run("undo", changes(mount)[1]["change"])
    assert notes(mount.source) == {"daily/a.md": "one\nthree\n", "b.md": "b\n"}
    sh("echo B > ../b.md; remefs undo a.md", mount / "daily")
    assert notes(mount.source) == {"daily/a.md": "one\ntwo\nthree\n", "b.md": "B\n"}


def test_a_deleted_folder_comes_back_with_no_mount(mount):
    sh("mkdir -p d/e; echo a > d/a.md; echo b > d/e/b.md; rm d/a.md; rm -r d; echo c > c.md", mount.point)
    mount.umount()
    remefs("undo", "d", "--vault", mount.source)
    assert notes(mount.source) == {"d/a.md": "a\n", "d/e/b.md": "b\n", "c.md": "c\n"}
    put(mount.source, "c.md", "edited with nothing running\n")
    assert remefs("undo", cwd=mount.source).stdout == "restored c.md\n"


def test_undoing_a_rename_over_a_file_brings_both_back(mount):
    sh("echo a > a.md; echo b > b.md; remefs wait; mv a.md b.md; remefs undo", mount.point)
    assert notes(mount.source) == {"a.md": "a\n", "b.md": "b\n"}


def test_a_file_that_took_a_folders_name_is_undone_as_a_file(mount):
    sh("mkdir x; echo a > x/a.md; rm -r x; echo one > x; echo two > x; remefs undo x", mount.point)
    assert notes(mount.source) == {"x": "one\n"}
    mount.run("undo", "--since", changes(mount)[0]["time"])
    assert notes(mount.source) == {"x/a.md": "a\n"}


def test_everything_since_a_time_is_taken_back_in_a_folder_or_everywhere(mounts):
    mount = mounts()
    put(mount.source, "found.md", "found\n")
    sh("mkdir d; for name in a b c; do echo $name > d/$name.md; done", mount.mount().point)
    then, before = changes(mount)[-1]["time"], notes(mount.source)
    sh("echo A > d/a.md; rm d/b.md; mv d/c.md d/C.md; echo new > d/new.md; echo F > found.md", mount.point)
    mount.run("undo", "--since", then, "d")
    assert notes(mount.source) == before | {"found.md": "F\n"}
    mount.run("undo", "--since", "2001-01-01")
    assert notes(mount.source) == {"found.md": "found\n"}


def test_an_undo_that_cannot_apply_says_why_and_changes_nothing(mounts):
    mount = mounts()
    put(mount.source, "d/found.md", "found\n")
    assert "no change to undo" in refusal(mount.mount(), "undo")
    assert "has not changed" in refusal(mount, "undo", "d/found.md")
    assert "nothing is deleted in d" in refusal(mount, "undo", "d")
    assert "neither a change nor a path" in refusal(mount, "undo", "abcdef")
    assert "outside the vault" in refusal(mount, "undo", "../x")
    assert "not a time" in refusal(mount, "undo", "--since", "whenever")
    assert "nothing to undo" in refusal(mount, "undo", "--since", "now")
    sh("for n in 1 2 3; do echo $n > a.md; done", mount.point)
    second = changes(mount, "a.md")[1]["change"]
    assert "changed again in the same place" in refusal(mount, "undo", second)
    with (mount / "a.md").open("a"):
        assert "open for writing" in refusal(mount, "undo")
    sh("echo b > b.md; rm a.md b.md; mkdir b.md; echo c > b.md/c.md", mount.point)
    assert "moved or deleted" in refusal(mount, "undo", second)
    assert "a folder has that name" in refusal(mount, "undo", changes(mount, "a.md")[-1]["change"])


def test_a_restored_file_has_its_last_mode(mount):
    sh("umask 22; echo a > a.md; echo b > b.sh; remefs wait", mount.point)
    sh("chmod 600 a.md; chmod 755 b.sh; rm a.md b.sh; remefs undo", mount.point)
    assert [stat.S_IMODE(os.stat(mount / name).st_mode) for name in ("a.md", "b.sh")] == [0o600, 0o755]
    sh("chmod 640 a.md; echo new > a.md; remefs undo", mount.point)
    assert stat.S_IMODE(os.stat(mount / "a.md").st_mode) == 0o640
