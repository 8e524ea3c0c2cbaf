import errno
import os
import subprocess
import threading
import time
from contextlib import closing

import pytest

from remefs.vault import watcher
from remefs.vault.changes import Changes
from remefs.vault.folder import Folder
from tests.mount.tools import need_root, sh
from tests.support import eventually, put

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


def test_without_watches_a_vault_of_many_folders_is_rescanned_less_often(tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "no watches")

    monkeypatch.setattr(watcher.INotify, "add_watch", refuse)
    monkeypatch.setattr(watcher, "RESCAN_SECONDS", 0.01)
    monkeypatch.setattr(watcher, "_FOLDERS_A_SECOND", 2)
    for n in range(99):
        (tmp_path / str(n)).mkdir()
    rescanned, changes = threading.Event(), Changes()
    changes.follow(lambda _: rescanned.set())
    with closing(Folder(tmp_path)) as folder, closing(watcher.Watcher(folder, changes)) as watching:
        watching.start()
        assert rescanned.wait(20)
        assert "every 50 s: raise fs.inotify" in watching.problem


def test_reading_a_note_for_the_index_leaves_its_access_time_alone(services, tmp_path):
    (tmp_path / "vault").mkdir()
    (note := tmp_path / "vault/tea.md").write_text("Oolong.\n")
    os.utime(note, (1e9, 1.1e9))
    assert services().search("oolong").hits
    assert note.stat().st_atime == 1e9


def test_edits_in_folders_that_a_start_has_yet_to_watch_are_late_but_not_missed(tmp_path, monkeypatch):
    monkeypatch.setattr(watcher, "AT_THE_START", 1)
    monkeypatch.setattr(watcher, "_COARSEST_TIMES_NS", 15_000_000)
    for name in ("edited", "removed", "same"):
        put(tmp_path, f"deep/{name}/note.md", "Oolong.\n")
    time.sleep(0.03)
    go, more = threading.Event(), watcher.Watcher._watch_more
    monkeypatch.setattr(watcher.Watcher, "_watch_more", lambda *given: go.wait(20) and more(*given))
    seen, changes = set(), Changes()
    changes.follow(lambda change: seen.add((change.path, change.folder)))
    with closing(Folder(tmp_path)) as folder, closing(watcher.Watcher(folder, changes)) as watching:
        watching.start()
        (tmp_path / "deep/edited/note.md").write_text("Sencha.\n")
        (tmp_path / "deep/removed/note.md").unlink()
        early = watching.problem, watching.covers("deep")
        go.set()
        eventually(lambda: not watching.is_starting)
        assert "only just started" in early[0] and not early[1]
        assert (seen, watching.problem) == ({("deep/edited/note.md", False), ("deep/removed", True)}, None)
        (tmp_path / "deep/same/note.md").write_text("Sencha.\n")
        watching.drain()
        assert ("deep/same/note.md", False) in seen
