import contextlib
import json
import os
import pty
import select
import subprocess
import sys

import pytest

from tests.support import NO_AGENTS, REMEFS, put, remefs

pytestmark = pytest.mark.slow


@pytest.fixture(params=["mounted", "unmounted"])
def vault(request, mounts):
    """What to give as `--vault`."""
    mount = mounts()
    put(mount.source, ".remefs/config.toml", 'embeddings = "off"\n')
    put(mount.source, "daily/2024-03-10.md", "A heron fished.\n")
    put(mount.source, "digest/birds.md", "---\ntags: [nature]\ndate: 2025-01-02\n---\nThe heron is grey.\n")
    put(mount.source, "photo.png", b"\x89PNG\0\0\0")
    return mount.mount().point if request.param == "mounted" else mount.source


def test_search_prints_a_reply_and_takes_options(vault):
    def found(*words):
        return [hit["path"] for hit in json.loads(remefs("search", "--json", *words, "--vault", vault).stdout)["hits"]]

    assert "A heron fished." in remefs("search", "who", "fished?", "--vault", vault).stdout
    assert found("heron", "--in", "daily", "--until", "2024") == ["daily/2024-03-10.md"]
    assert found("heron", "--tag", "nature", "--since", "2025", "-k", "1", "--budget", "200") == ["digest/birds.md"]
    bad = remefs("search", "heron", "--since", "whenever", "--vault", vault, check=False)
    assert (bad.returncode, bad.stdout, bad.stderr.count("\n")) == (1, "", 1) and "whenever" in bad.stderr


def test_wait_status_and_doctor_report_on_the_vault(vault):
    waited = remefs("wait", "--vault", vault)
    assert waited.stdout + waited.stderr == ""
    status = json.loads(remefs("status", "--json", "--vault", vault).stdout)
    assert (status["notes"], status["embeddings"], status["pending"]["idle"]) == (2, "off", True)
    assert status["mountpoint"] == (str(vault) if os.path.ismount(vault) else None)
    assert "photo.png" in remefs("status", "--vault", vault).stdout
    report = remefs("doctor", "--vault", vault, env=NO_AGENTS).stdout
    assert "2 notes are indexed" in report and "warn photo.png" in report and "FAIL" not in report


def test_the_vault_is_found_by_flag_then_environment_then_working_directory(mounts, tmp_path):
    first, second = mounts("first").mount(), mounts("second").mount()

    def chosen(*words, **more):
        return json.loads(remefs("status", "--json", *words, **more).stdout)["vault"]

    named = {"REMEFS_VAULT": str(second.point)}
    assert chosen("--vault", first.source, env=named, cwd=second.point) == str(first.source)
    assert chosen(env=named, cwd=first.point) == str(second.source)
    assert chosen(cwd=first / "daily") == chosen(cwd=first.source / "daily") == str(first.source)
    assert "no vault here" in remefs("status", cwd=tmp_path, check=False).stderr
    first.umount()
    assert "nothing is mounted" in remefs("status", "--vault", first.point, check=False).stderr
    assert os.listdir(first.point) == []


def test_several_commands_can_share_an_unmounted_vault(tmp_path):
    put(tmp_path, "n.md", "A heron.\n")
    words = [REMEFS, "search", "heron", "--vault", tmp_path, "-o", "embeddings=off"]
    commands = [subprocess.Popen(words, stdout=subprocess.PIPE, text=True) for _ in range(4)]
    assert ["A heron." in command.communicate(timeout=60)[0] for command in commands] == [True] * 4


def test_help_loads_no_heavy_library():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "remefs", "--help"], capture_output=True, text=True, timeout=30
    )
    assert "install-helper" in done.stdout
    assert not {"numpy", "tantivy", "trio", "rich", "openai", "onnxruntime"} & set(done.stderr.split())


@pytest.mark.slow
def test_long_indexing_shows_a_progress_bar_on_a_terminal(tmp_path):
    for n in range(3000):
        put(tmp_path, f"{n}.md", "".join(f"- Parcel {n} reached depot {line}.\n" for line in range(40)))
    ours, theirs = pty.openpty()
    words = [REMEFS, "wait", "--vault", tmp_path, "-o", "embeddings=off"]
    shown = b""
    with subprocess.Popen(words, stderr=theirs, env=os.environ | {"TERM": "xterm", "COLUMNS": "100"}) as command:
        os.close(theirs)
        try:
            with contextlib.suppress(OSError):  # The command has closed the terminal.
                while select.select([ours], [], [], 60)[0]:
                    shown += os.read(ours, 1 << 16)
            assert command.wait(10) == 0
        finally:
            command.kill()
            os.close(ours)
    assert b"Indexing files" in shown and b"%" in shown
    assert json.loads(remefs("status", "--json", *words[2:]).stdout)["notes"] == 3000
