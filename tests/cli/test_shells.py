"""Completion in real shells, the systemd unit, and a newcomer's first slips."""

import os
import shlex
import shutil
import socket
import subprocess
import sys

import pytest

from tests.mount.tools import sh
from tests.support import remefs

pytestmark = pytest.mark.slow


def need(program):
    if not shutil.which(program):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"needs {program}")


@pytest.mark.slow
def test_bash_completes_commands_flags_and_folders(tmp_path):
    (tmp_path / "notes").mkdir()
    (tmp_path / "nothing.txt").touch()
    script = """
        set +euo pipefail; source <(remefs completion bash)
        tab() { COMP_WORDS=(remefs "$@"); COMP_CWORD=$#; _shtab_remefs 2>/dev/null; echo "${COMPREPLY[*]}"; }
        tab umo; tab search --bud; tab mount no; tab connect cl
    """
    assert sh(script, tmp_path).splitlines() == ["umount", "--budget", "notes", "claude-code"]


def test_fish_completes_commands_and_flags(tmp_path):
    need("fish")
    tabs = "source remefs.fish; complete -C 'remefs umo'; complete -C 'remefs search --bud'"
    script = f'remefs completion fish > remefs.fish; HOME=$PWD fish --no-config -c "{tabs}" | cut -f1'
    assert sh(script, tmp_path).split() == ["umount", "--budget"]


@pytest.mark.slow
def test_zsh_completes_commands_and_flags(tmp_path):
    need("zsh")
    (tmp_path / "type.zsh").write_text("""
        zmodload zsh/zpty; zpty shell zsh -f
        zpty -w shell 'fpath=($PWD $fpath); autoload compinit; compinit -uD; remefs() { echo "$@" >> ran }'
        zpty -w shell $'remefs umo\\t\\nremefs search tea --bud\\t\\nexit'
        zpty -r shell > /dev/null
    """)
    sh("remefs completion zsh > _remefs; TERM=xterm zsh -f type.zsh || true", tmp_path)
    assert (tmp_path / "ran").read_text().splitlines() == ["umount", "search tea --budget"]


@pytest.mark.parametrize("words", [["--help"], ["hook"]])
def test_help_and_hooks_do_not_load_the_completion_library(words):
    imports = remefs(*words, env={"PYTHONPROFILEIMPORTTIME": "1"}, input="{}").stderr
    assert "remefs.cli" in imports and "shtab" not in imports


def test_systemd_accepts_the_unit_whatever_the_folders_are_called(tmp_path):
    need("systemd-analyze")
    unit = remefs("systemd", '我的 "100%" $HOME\n\\', "it's", "-o", "ro,remote=copy", cwd=tmp_path).stdout
    source = rf'"{tmp_path}/我的 \x22100%%\x22 $$HOME\x0a\x5c"'
    assert f""" mount -f {source} "{tmp_path}/it's" -o ro -o remote={tmp_path}/copy\n""" in unit
    (tmp_path / "remefs.service").write_text(unit)
    said = sh("XDG_RUNTIME_DIR=$PWD systemd-analyze --user --man=no verify ./remefs.service 2>&1", tmp_path)
    assert "remefs.service" not in said


def test_the_units_command_says_when_it_is_ready_and_unmounts_when_stopped(mounts, tmp_path):
    mount = mounts()
    unit = remefs("systemd", mount.source, mount.point, "-o", "embeddings=off").stdout
    command = shlex.split(unit.partition("\nExecStart=")[2].splitlines()[0])
    assert command[0] == sys.executable
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(f"\0remefs-test-{os.getpid()}")
        systemd.settimeout(60)
        with subprocess.Popen(command, env=os.environ | {"NOTIFY_SOCKET": f"@remefs-test-{os.getpid()}"}) as daemon:
            try:
                assert systemd.recv(100) == b"READY=1"
                assert (mount / "HELP.md").read_text()
            finally:
                daemon.terminate()
            assert daemon.wait(60) == 0
    assert os.listdir(mount.point) == []


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["unmount", "mnt"], "did you mean `remefs umount`?"),
        (["xyzzy"], "`remefs --help` lists them"),
        (["help", "undo"], "usage: remefs undo"),
        (["status", "--jsno"], "usage: remefs status"),
        (["export"], "required: DESTINATION\n"),
        (["mount", "", "mnt"], "is empty"),
    ],
)
def test_a_first_slip_is_answered_with_the_next_step(words, said, tmp_path):
    done = remefs(*words, check=False, cwd=tmp_path)
    assert said in done.stdout + done.stderr
    assert os.listdir(tmp_path) == []
