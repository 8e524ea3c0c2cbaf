import os
import shutil

import pytest

from tests.mount.tools import sh
from tests.support import put

START = "git init -qb main; git config user.name Ana; git config user.email ana@example.invalid\n"
WORK = """
    mkdir -p daily; echo A heron. > daily/bird.md; echo '*.bak' > .gitignore
    git add -A; git commit -qm heron; git ls-files
    echo An egret. > daily/new.md; echo x > x.bak; git status --short --ignored -uall
    git stash -qu; git status --short; git stash pop -q; git stash -qa; git stash pop -q
    mkdir -p metadata; echo x > metadata/x.md; git clean -ffdxq; git status --short --ignored
    git checkout -qb other; mkdir -p metadata; echo Mine. > metadata/mine.md; git add -A; git commit -qm mine
    git checkout -q main; git status --short; git checkout -q other; git ls-files; cat metadata/mine.md
"""


def git(script, folder):
    return sh(f"exec 2>&1\n{script}", folder, env={"GIT_CONFIG_GLOBAL": os.devnull})


def test_git_does_in_a_mount_what_it_does_in_a_plain_folder(mount, tmp_path):
    (plain := tmp_path / "plain").mkdir()
    assert git(START + "ls -R > /dev/null\n" + WORK, mount.point) == git(START + WORK, plain)
    assert {"HELP.md", "search", "view"} <= set(os.listdir(mount.point))
    assert "long-term memory" in (mount / "HELP.md").read_text()


def test_a_branch_with_real_files_of_the_virtual_names_can_be_checked_out(mount):
    git(START + "echo a > a.md; git add a.md; git commit -qm a; git checkout -qb other", mount.source)
    for path in ("HELP.md", "view/status.md", "search/mine.md"):
        put(mount.source, path, "Mine.\n")
    git("git add HELP.md view search; git commit -qm mine; git checkout -q main", mount.source)
    script = (
        "cat view/status.md HELP.md > /dev/null; git checkout -q other; git status --short; cat HELP.md view/status.md"
    )
    assert git(script, mount.point) == "Mine.\nMine.\n"
    assert git("git checkout -q main; git status --short; head -c 13 HELP.md", mount.point) == "# This folder"


@pytest.mark.parametrize("end", [b"\n", b"\r\n"])
def test_a_committed_copy_of_the_help_shadows_nothing_and_git_can_remove_it(mount, end):
    shown = (mount / "HELP.md").read_bytes()
    put(mount.source, "HELP.md", shown.replace(b"\n", end))
    git(START + "git add HELP.md; git commit -qm copy", mount.source)
    assert git("git status --short; cat HELP.md > /dev/null; git status --short", mount.point) == ""
    assert (mount / "HELP.md").read_bytes() == shown
    assert git("git rm -q HELP.md; git status --short", mount.point) == "D  HELP.md\n"
    assert (mount / "HELP.md").read_bytes() == shown


def test_a_copy_of_the_help_is_no_memory_until_someone_adds_to_it(mount):
    shutil.copyfile(mount / "HELP.md", mount.source / "HELP.md")
    assert (mount.found("refunds collected from the door"), mount.status()["notes"]) == ([], 0)
    with (mount.source / "HELP.md").open("a") as file:
        file.write("\nOur heron is called Ada.\n")
    assert mount.found("heron") == ["HELP.md"]
