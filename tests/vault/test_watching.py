import subprocess

import pytest

from tests.mount.tools import need_root, sh

OWN_LIMITS = ("unshare", "--user", "--map-root-user", "--mount", "--pid", "--kill-child", "--mount-proc")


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
