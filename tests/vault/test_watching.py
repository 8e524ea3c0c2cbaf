import os
import subprocess

import pytest

from tests.mount.tools import need_root, sh

OWN_LIMITS = ("unshare", "--user", "--map-root-user", "--mount", "--pid", "--kill-child", "--mount-proc")


@pytest.mark.slow
def test_search_and_history_go_on_when_inotify_has_run_out_of_watches(tmp_path):
    need_root()
    lower = "echo 2 > /proc/sys/user/max_inotify_watches"
    if subprocess.run([*OWN_LIMITS, "sh", "-c", lower], capture_output=True, timeout=30).returncode:
        pytest.skip("needs a user namespace with limits of its own")
    script = f"""
        {lower}; mkdir -p notes/a/b/c; remefs mount notes mnt -o embeddings=off; remefs wait --vault mnt
        grep -o max_user_watches mnt/view/status.md
        echo A heron. > mnt/a/b/c/mount.md
        grep -o -e '^## [a-z/]*.md' -e 'may be incomplete' mnt/search/heron.md | sort
        echo An egret. > notes/a/b/c/source.md
        timeout 40 sh -c 'until grep -q source.md mnt/search/egret.md; do sleep 0.3; done'
        grep '^+' mnt/view/history/a/b/c/source.md
        remefs umount mnt
    """
    output = sh(script, tmp_path, before=OWN_LIMITS).splitlines()
    assert output == ["max_user_watches", "## a/b/c/mount.md", "may be incomplete", "+An egret."]


def test_reading_a_note_for_the_index_leaves_its_access_time_alone(services, tmp_path):
    (tmp_path / "vault").mkdir()
    (note := tmp_path / "vault/tea.md").write_text("Oolong.\n")
    os.utime(note, (1e9, 1.1e9))
    assert services().search("oolong").hits
    assert note.stat().st_atime == 1e9
