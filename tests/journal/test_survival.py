import os
import shutil
import signal
import sqlite3

import pytest

from remefs.vault.installer import Installer
from tests.journal.past import ANA, Harness, actions, notes, versions
from tests.mount.tools import isolated, sh
from tests.support import eventually


def test_history_is_whole_after_kill_9_and_without_the_indexes(mount):
    daemon = mount.status()["pid"]
    sh("echo gone > gone.md; for n in $(seq 20); do echo $n > a.md; done; rm gone.md", mount.point)
    os.kill(daemon, signal.SIGKILL)
    eventually(lambda: not os.path.exists(mount / "HELP.md"))
    shutil.rmtree(mount.source / "metadata")
    mount.mount()
    assert versions(mount, "a.md") == [f"{n}\n" for n in range(1, 21)]
    assert versions(mount, "gone.md") == ["gone\n", None]


@pytest.mark.parametrize("written", range(3))
def test_an_undo_that_a_crash_cut_short_is_finished_at_the_next_start(tmp_path, monkeypatch, written):
    harness, install, done = Harness(tmp_path), Installer.install, []
    for name in "abc":
        harness.write(f"{name}.md", name.encode())
    for name in "abc":
        harness.vault.unlink(f"{name}.md", ANA)
    harness.archive.recorder.flush()

    def crashing(self, path, *more):
        install(self, path, *more)
        if len(done) == written:
            raise SystemExit
        done.append(path)

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(Installer, "install", crashing)
        harness.archive.checkout.commit(harness.archive.undo.last(), ANA)
    harness.archive.journal.close()
    harness.vault.close()
    harness = Harness(tmp_path)
    assert notes(tmp_path) == {"a.md": "a", "b.md": "b", "c.md": "c"}
    assert [harness.kept(f"{name}.md") for name in "abc"] == [[data, None, data] for data in (b"a", b"b", b"c")]
    harness.close()


@pytest.mark.slow
def test_a_full_disk_pauses_history_and_refuses_only_what_would_lose_a_version():
    output = isolated("""
        mkdir disk; mount -t tmpfs -o size=6m none disk
        remefs mount disk/notes mnt -o embeddings=off
        echo one > mnt/a.md; echo x > mnt/b.md; echo x > mnt/c.md; remefs wait --vault mnt
        cat /dev/zero 2>/dev/null > mnt/mem_session/filler || true
        echo two >> mnt/a.md
        (echo three > mnt/a.md) 2>&1 | grep -o 'No space left on device' || true
        mv mnt/c.md mnt/a.md 2>&1 | grep -o 'No space left on device' || true
        grep -o 'history is not being kept' mnt/view/status.md
        grep '^+' mnt/view/history/a.md
        remefs undo --vault mnt 2>&1 | grep -o 'history is not being kept' || true
        rm mnt/b.md mnt/mem_session/filler
        echo three > mnt/a.md; grep '^[-+][a-z]' mnt/view/history/a.md | xargs
        timeout 30 sh -c 'while grep -q "not being kept" mnt/view/status.md; do sleep 0.1; done'
    """)
    full, paused = "No space left on device", "history is not being kept"
    assert output.splitlines() == [full, full, paused, "+one", paused, "-one -two +three +two +one"]


@pytest.mark.parametrize("table", ["sqlite_master", "files", "versions", "pieces"])
def test_a_damaged_journal_stops_no_write_and_starts_again(mount, table):
    sh("echo one > a.md", mount.point)
    mount.umount()
    journal = mount.source / ".remefs/local/journal.db"
    db = sqlite3.connect(journal)
    page = db.execute("SELECT coalesce(max(rootpage), 1) FROM sqlite_master WHERE name = ?", [table]).fetchone()[0]
    db.close()
    with journal.open("rb+") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)
    sh("echo two > a.md; echo three > a.md; mv a.md b.md; echo more >> b.md", mount.mount().point)
    assert "damaged" in (warnings := " ".join(mount.status()["warnings"]))
    if "started again" not in warnings:  # The start did not come upon the damage.
        assert "the history is damaged" in mount.run("undo", check=False).stderr
        mount.umount()
        assert "started again" in " ".join(mount.mount().status()["warnings"])
    sh("echo four > b.md", mount.point)
    assert versions(mount, "b.md")[-2:] == ["three\nmore\n", "four\n"]
    assert list(journal.parent.glob("journal.db.damaged-*"))


def test_a_vault_that_is_a_git_repository_stays_clean(mounts):
    mount = mounts()
    mount.source.mkdir()
    git = "git -c user.name=Ana -c user.email=ana@example.org"
    sh(f"git init -q; echo one > a.md; git add .; {git} commit -qm First", mount.source)
    before = sh("find .git -type f -printf '%p %T@ %C@\n' | sort", mount.source)
    sh(
        "echo two > a.md; cat search/two.md; remefs mv a.md b.md; remefs undo; remefs undo --since 1h",
        mount.mount().point,
    )
    assert sh("find .git -type f -printf '%p %T@ %C@\n' | sort", mount.source) == before
    assert sh("git status --porcelain --untracked-files=all", mount.source) == ""
    assert {path for change in actions(mount) for path, _ in change} == {"a.md", "b.md"}
