import os
import subprocess

import pytest

from tests.mount.tools import watchdog
from tests.support import NO_AGENTS, eventually, put, remefs


@pytest.fixture(autouse=True)
def no_mount_hangs_for_ever(tmp_path):
    with watchdog(tmp_path):
        yield


def shell(mount, line):
    return subprocess.run(["bash", "-c", line], cwd=mount.point, capture_output=True, text=True, timeout=30)


def test_commands_are_written_to_view_control(mounts):
    mount = mounts()
    put(
        mount.source, "daily/2026-03-02/a.md", "- The user prefers oolong tea. #preference\n- Bo lives in Graz. #fact\n"
    )
    os.utime(put(mount.source, "mem_session/old.txt", "x"), (0, 0))
    mount.mount("embeddings=off,review=all")
    control = mount / "view/control"
    for line in (
        "echo drem > view/control",
        "printf 'dream\\naccept\\n' | cat >> view/control",
        "echo reject 0 >view/control",
    ):
        assert "Invalid argument" in shell(mount, line).stderr
        assert "Error: " in control.read_text() and "`accept ID`" in control.read_text()
    assert (mount / "mem_session/old.txt").exists()

    control.write_bytes(b"\xef\xbb\xbfDream\r\n")
    first, second = sorted(
        os.listdir(mount / "view/review"), key=lambda n: "oolong" not in (mount / f"view/review/{n}").read_text()
    )
    assert mount.status()["dream"]["waiting"] == 2
    assert not (mount / "mem_session/old.txt").exists()
    assert not shell(mount, "git init -q && git add -A && git ls-files view").stdout

    assert shell(mount, f"printf 'accept {first[:-3]}\\nreject {second}' | tee view/control").returncode == 0
    assert not os.listdir(mount / "view/review")
    assert "oolong" in (mount / "view/profile.md").read_text()
    assert "tee" in mount.run("log", "digest").stdout
    assert "no link is broken" in remefs("doctor", "--vault", mount.point, env=NO_AGENTS).stdout

    mount.umount()
    mount.mount("embeddings=off,ro")
    assert "Read-only" in shell(mount, "echo dream > view/control").stderr


def test_the_mount_answers_while_a_command_runs(mounts, tmp_path):
    mount, begun, finish = mounts(), tmp_path / "begun", tmp_path / "finish"
    put(mount.source, "daily/2026-03-02/a.md", "- The user prefers oolong tea. #preference\n")
    subprocess.run(["git", "init", "-q", mount.source], check=True, timeout=30)
    hook = f"#!/bin/sh\necho > '{begun}'\nuntil [ -e '{finish}' ]; do sleep 0.05; done\n"
    put(mount.source, ".git/hooks/pre-commit", hook).chmod(0o755)
    mount.mount("embeddings=off,dream_git=on", {"GIT_CONFIG_GLOBAL": os.devnull})
    with subprocess.Popen(["sh", "-c", "echo dream > view/control"], cwd=mount.point) as writer:
        try:
            eventually(begun.exists)
            assert "Running" in (mount / "view/control").read_text()
            assert "Invalid argument" in shell(mount, "echo nonsense > view/control").stderr
            assert mount.found("oolong") and mount.status()["dream"]["running"]
            assert writer.poll() is None
        finally:
            finish.touch()
    assert writer.returncode == 0
    assert not mount.status()["warnings"]
