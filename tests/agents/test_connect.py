import json
import os
import pty
import re
import subprocess

import pytest

from tests.agents.events import event
from tests.support import REMEFS, eventually, put, remefs

THEIRS = {"model": "opus", "名": [1.0], "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say 'done"}]}]}}


def connect(*words, **more):
    return remefs("connect", *words, **{"stdin": subprocess.DEVNULL} | more)


def shell(command, given=""):
    return subprocess.run(
        command, shell=True, input=given, capture_output=True, text=True, check=True, timeout=60
    ).stdout


@pytest.mark.slow
def test_the_installed_hooks_and_skill_work_from_an_awkward_path(scratch_home, tmp_path):
    vault = tmp_path / "Ann's 记忆 $(touch x) {0}"
    connect("claude-code", "--vault", vault, "-o", "embeddings=off")
    hooks = json.loads((scratch_home / ".claude/settings.json").read_text())["hooks"]
    assert list(hooks) == ["SessionStart", "UserPromptSubmit", "Stop", "PreCompact", "SessionEnd"]
    skill = (scratch_home / ".claude/skills/remefs-memory/SKILL.md").read_text()
    search, save = re.findall(r"```sh\n(.*?)```", skill, re.DOTALL)
    shell(save)
    asked = event("UserPromptSubmit", prompt="When does billing deploy?")
    assert "Tuesdays" in eventually(lambda: shell(hooks["UserPromptSubmit"][0]["hooks"][0]["command"], asked))
    assert "Tuesdays" in shell(search) and not os.listdir()
    assert connect("claude-code").stdout == f"Already connected to {vault}.\n"
    connect("claude-code", "--undo")
    assert not (scratch_home / ".claude").exists() and not (vault / ".remefs/local/socket").exists()


@pytest.mark.parametrize(
    "saved",
    [
        json.dumps(THEIRS, indent="\t", ensure_ascii=False).replace("\n", "\r\n").encode("utf-8-sig"),
        json.dumps(THEIRS).encode("utf-16"),
        b'{\n    "hooks": {\n        "Stop": []\n    }\n}\n',
    ],
)
@pytest.mark.slow
def test_settings_keep_their_content_mode_and_symlink_and_undo_restores_every_byte(saved, vault, tmp_path, monkeypatch):
    real = put(tmp_path, "dotfiles/settings.json", saved)
    real.chmod(0o640)
    (link := tmp_path / "project/settings.json").symlink_to(real)
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(link.parent))
    connect("claude-code", "--vault", tmp_path / "first")
    connect("claude-code", "--vault", vault)
    before, now = json.loads(saved), json.loads(real.read_bytes())
    *theirs, ours = now["hooks"]["Stop"]
    assert theirs == before["hooks"]["Stop"] and ours["hooks"][0]["command"] == f"{REMEFS} hook --vault {vault}"
    connect("claude-code", "--undo")
    assert real.read_bytes() == saved and link.is_symlink() and real.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("text", ['{"a": 1,}', "[]", '{"hooks": {"Stop": {}}}'])
def test_settings_that_cannot_be_understood_are_refused(text, vault):
    file = put(".", ".claude/settings.local.json", text)
    done = connect("claude-code", "--scope", "project", "--vault", vault, check=False)
    assert done.returncode == 1 and "settings.local.json" in done.stderr
    assert file.read_text() == text and os.listdir(".claude") == [file.name]


def test_a_dry_run_or_a_no_at_a_terminal_changes_nothing(scratch_home):
    shown = connect("claude-code", "--dry-run")
    assert '+    "Stop": [' in shown.stdout and str(scratch_home / "remefs-vault") in shown.stderr
    ours, theirs = pty.openpty()
    with open(ours, "wb", 0) as keyboard, open(theirs) as terminal:
        keyboard.write(b"n\n")
        assert "[y/N]" in connect("claude-code", stdin=terminal, check=False).stdout
    assert not os.listdir(scratch_home)


@pytest.mark.parametrize("saved", [b"# Rules\r\n\r\nBe brief.\r\n", "规则".encode("gbk")])
@pytest.mark.slow
def test_agents_md_gets_one_section_and_loses_only_that(saved, vault):
    file = put(".", "AGENTS.md", saved)
    connect("agents", "--vault", vault.parent / "first")
    connect("agents", "--vault", vault)
    assert file.read_bytes().startswith(saved) and file.read_bytes().count(b" search --vault ") == 1
    connect("agents", "--undo")
    assert file.read_bytes() == saved


def test_an_mcp_entry_is_printed_or_merged(vault):
    entry = {"remefs": {"command": REMEFS, "args": ["mcp", "--vault", str(vault)]}}
    assert json.loads(connect("mcp", "--vault", vault).stdout) == {"mcpServers": entry}
    file = put(".", "mcp.json", saved := json.dumps({"mcpServers": {"git": {"command": "git-mcp"}}}, indent=2))
    connect("mcp", file, "--vault", vault)
    assert file.read_text() == json.dumps({"mcpServers": {"git": {"command": "git-mcp"}} | entry}, indent=2)
    connect("mcp", file, "--undo")
    assert file.read_text() == saved
