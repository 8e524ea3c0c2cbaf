"""Mounting, unmounting, options and refusals."""

import errno
import os
import signal
import subprocess

import pytest

from tests.mount.tools import AS_NOBODY, NOBODY, error_of, isolated, own_dev, python_for_everyone, snapshot
from tests.support import NO_AGENTS, REMEFS, eventually, put, remefs


def refusal(*words):
    done = remefs(*words, check=False)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1), done.stderr
    return done.stderr


def test_a_mount_that_cannot_work_is_refused_in_one_line(mount, tmp_path):
    new, file = tmp_path / "new", put(tmp_path, "file", "")
    assert "already a mount" in refusal("mount", new, mount.point)
    assert "already mounted" in refusal("mount", mount.source, tmp_path / "second")
    assert "inside the source" in refusal("mount", new, new / "mnt")
    assert "inside the mountpoint" in refusal("mount", new / "notes", new)
    assert "both the source and the mountpoint" in refusal("mount", new, new)
    assert "inside the remefs mount" in refusal("mount", mount / "daily", new)
    assert "not a folder" in refusal("mount", file, new)
    assert "'allow_other'" in refusal("mount", new, tmp_path / "second", "-o", "alow_other")
    assert "no such user" in refusal("mount", new, tmp_path / "second", "-o", "uid=no-such-user")
    assert "not a remefs mount" in refusal("umount", tmp_path)
    assert f"it is mounted at {mount.point}" in refusal("umount", mount.source)
    assert not new.exists()
    mount.umount()
    assert not os.path.ismount(mount.point)


def test_a_missing_or_closed_fuse_device_is_explained_in_one_line():
    attempt = "remefs mount notes mnt 2>&1 || echo $?"
    missing = isolated(f"{own_dev()}\n{attempt}\nremefs doctor || echo $?").splitlines()
    assert missing[0].startswith("remefs: /dev/fuse is missing") and missing[1] == "1"
    assert missing[2].startswith("FAIL /dev/fuse is missing") and missing[-1] == "1"
    line, status = isolated(f"{own_dev(600)}{python_for_everyone()}{AS_NOBODY} {attempt}").splitlines()
    assert line.startswith("remefs: this user may not open /dev/fuse") and status == "1"


def test_a_mount_in_use_is_unmounted_only_lazily(mount):
    with open(mount / "n.md", "w") as file:
        assert "in use" in refusal("umount", mount.point)
        remefs("umount", "--lazy", mount.point)
        assert os.listdir(mount.point) == []
        file.write("A heron.\n")
    assert mount.mount().found("heron") == ["n.md"]


def test_a_mount_left_dead_by_kill_9_is_cleared_by_the_next(mount):
    pid = mount.status()["pid"]
    notes = {f"daily/{n}.md": f"Parcel code{n}.\n" * 50 for n in range(100)}
    for path, text in notes.items():
        put(mount.point, path, text)
    os.kill(pid, signal.SIGKILL)
    assert error_of(os.statvfs, mount.point) in (errno.ENOTCONN, errno.ECONNABORTED)
    assert f"{mount.point} is dead" in remefs("doctor", cwd="/", env=NO_AGENTS).stdout
    mount.mount()
    assert {path: (mount / path).read_text() for path in notes} == notes
    assert (mount.found("code99"), mount.status()["notes"]) == (["daily/99.md"], 100)
    mount.umount()
    assert os.listdir(mount.point) == []


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_foreground_mount_unmounts_when_it_is_told_to_stop(mounts, stop):
    mount = mounts()
    words = [REMEFS, "mount", "-f", mount.source, mount.point, "-o", mount.options]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as daemon:
        try:
            eventually(lambda: os.path.ismount(mount.point))
            put(mount.point, "n.md", "A heron.\n")
            assert "A heron." in mount.run("search", "heron").stdout
        finally:
            daemon.send_signal(stop)
        assert "Traceback" not in daemon.communicate(timeout=30)[1]
    assert (daemon.returncode, os.listdir(mount.point)) == (0, [])


@pytest.mark.parametrize("name", ["my notes, 100%25\\", "José 的笔记"])
def test_the_source_and_the_mountpoint_may_have_any_name(mounts, name):
    mount = mounts(name).mount()
    put(mount.point, "n.md", "A heron.\n")
    assert "A heron." in mount.run("search", "heron").stdout
    mount.umount()


def test_a_read_only_mount_searches_and_leaves_the_folder_untouched(mounts, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    mount = mounts()
    put(mount.source, "n.md", "A heron.\n")
    before = snapshot(mount.source)
    mount.mount("ro,embeddings=off")
    assert mount.found("heron") == ["n.md"]
    assert "A heron." in mount.run("search", "heron").stdout
    assert error_of((mount / "n.md").write_text, "x") == error_of(os.mkdir, mount / "new") == errno.EROFS
    mount.umount()
    assert snapshot(mount.source) == before


def test_uid_and_gid_show_every_file_as_theirs(mounts):
    mount = mounts()
    note = put(mount.source, "n.md", "A heron.\n")
    mount.mount("uid=1234,gid=5678,embeddings=off")
    shown = [(mount / path).stat() for path in ("", "n.md", "HELP.md", "search/heron.md")]
    assert {(status.st_uid, status.st_gid) for status in shown} == {(1234, 5678)}
    assert note.stat().st_uid == os.geteuid()


@pytest.mark.slow
def test_allow_other_lets_other_users_in_as_far_as_modes_allow():
    script = f"""
        umask 022; mkdir -p notes/shared; chmod 777 notes/shared
        echo A heron. > notes/open.md; echo Mine. > notes/closed.md; chmod 600 notes/closed.md
        other() {{ {AS_NOBODY} sh -c "$1" 2>/dev/null || echo refused; }}
        remefs mount notes mnt -o embeddings=off; other 'cat mnt/open.md'; remefs umount mnt
        remefs mount notes mnt -o embeddings=off,allow_other,share_search
        other 'cat mnt/open.md'; other 'cat mnt/closed.md'; other 'echo x >> mnt/open.md'
        other 'echo An egret. > mnt/shared/n.md; grep -x "An egret." mnt/search/egret.md'
        stat -c %u:%g notes/shared/n.md
    """
    expected = ["refused", "A heron.", "refused", "refused", "An egret.", f"{NOBODY}:{NOBODY}"]
    assert isolated(script).splitlines() == expected


@pytest.mark.slow
def test_an_ordinary_user_mounts_without_root():
    script = f"""
        {own_dev(666)}{python_for_everyone()}
        install -d -o {NOBODY} -g {NOBODY} home; cd home
        HOME=$PWD {AS_NOBODY} sh -ec '
            remefs mount notes mnt -o embeddings=off
            echo A heron. > mnt/daily/n.md; grep -x "A heron." mnt/search/heron.md
            (umask 222; echo An egret. > mnt/locked.md); remefs search egret --vault mnt | grep -x "An egret."
            remefs umount mnt; ls mnt; stat -c %u notes/daily/n.md'
    """
    assert isolated(script).splitlines() == ["A heron.", "An egret.", str(NOBODY)]


@pytest.mark.slow
def test_the_helper_makes_mount_t_and_fstab_lines_work():
    script = r"""
        mount -t tmpfs none /sbin/; remefs install-helper >/dev/null; mkdir mnt
        mount --fake -t remefs "$PWD/my notes" mnt; ls mnt
        mount -t remefs "$PWD/my notes" mnt -o embeddings=off
        echo A heron. > mnt/daily/n.md; grep -x 'A heron.' mnt/search/heron.md; umount mnt
        echo "$PWD/my\040notes $PWD/mnt remefs ro,noatime,nofail,_netdev,x-systemd.automount,embeddings=off 0 0" > fstab
        mount --no-mtab --fstab fstab "$PWD/mnt"
        grep -x 'A heron.' mnt/search/heron.md; findmnt -no FSTYPE,VFS-OPTIONS mnt | cut -d, -f1; umount mnt
        remefs install-helper --remove; ls /sbin/ mnt | grep -c remefs || true
    """
    assert isolated(script).split() == ["A", "heron.", "A", "heron.", "fuse.remefs", "ro", "0"]


FULL_DISK = """
    mkdir disk; mount -t tmpfs -o size=6m none disk
    remefs mount disk/notes mnt -o embeddings=off
    echo A heron. > mnt/old.md; echo Nothing yet. > mnt/new.md; remefs wait --vault mnt
    cat /dev/zero 2>error > mnt/mem_session/filler || grep -o 'No space left on device' error
    echo An egret. | dd of=mnt/new.md conv=notrunc status=none
"""
WITH_ROOM_AGAIN = """
    cat mnt/old.md; grep -q . mnt/search/egret.md; grep -q Vault mnt/view/status.md
    rm mnt/mem_session/filler; echo A stork. > mnt/last.md
    timeout 30 sh -c 'until remefs wait --vault mnt 2>/dev/null; do sleep 0.2; done'
    for bird in heron egret stork; do grep -o '^## [a-z]*.md' mnt/search/$bird.md; done
    grep -c 'indexing is paused' mnt/view/status.md || true
"""


@pytest.mark.parametrize(
    "meanwhile", ["", "remefs umount mnt; remefs mount disk/notes mnt -o embeddings=off"], ids=["mounted", "remounted"]
)
@pytest.mark.slow
def test_a_full_disk_gives_enospc_and_indexing_resumes_when_there_is_room(meanwhile):
    output = isolated(FULL_DISK + meanwhile + WITH_ROOM_AGAIN).splitlines()
    assert output == ["No space left on device", "A heron.", "## old.md", "## new.md", "## last.md", "0"]


@pytest.mark.parametrize("command", [("mv", "a.md", "b.md"), ("undo", "a.md")])
def test_no_command_changes_a_vault_that_is_mounted_read_only(mounts, command):
    mount = mounts().mount("embeddings=off")
    put(mount.point, "a.md", "A heron.\n")
    mount.umount()
    mount.mount("ro,embeddings=off")
    assert "read-only" in mount.run(*command, check=False).stderr
    assert [note.name for note in mount.source.glob("*.md")] == ["a.md"]
