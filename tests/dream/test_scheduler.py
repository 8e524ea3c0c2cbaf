"""The schedule, with a clock that the test moves and a dream whose outcome it scripts."""

import os
import socket
import subprocess
import threading
from datetime import datetime
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import pytest

from remefs.config.schedule import Schedule
from remefs.config.settings import load_settings
from remefs.dream import scheduler as scheduler_module
from remefs.dream.git import commit_paths
from remefs.dream.scheduler import DreamScheduler
from remefs.errors import RemefsError
from remefs.journal.checkout import Moved
from remefs.sync.replica import SyncOptions
from remefs.vault.changes import Author
from tests.support import eventually, put

ANA = Author("ana", "test")
ZONE = ZoneInfo("Europe/Vienna")


def at(text):
    return datetime.fromisoformat(text).replace(tzinfo=ZONE).timestamp()


class Dreams:
    def __init__(self):
        self.turn, self.count, self.script, self.now = threading.RLock(), 0, [], at("2026-03-02 12:00")

    def waiting(self):
        return 0

    def dream(self, by, *, dry_run, between):
        self.count += 1
        step = self.script.pop(0) if self.script else None
        if isinstance(step, Exception):
            raise step
        while step == "for ever":
            between()
        return SimpleNamespace(report="Dreamt.", paths=["digest/a.md"], paused=step)


@pytest.fixture
def schedulers(services, monkeypatch):
    monkeypatch.setattr(scheduler_module, "_LOOK_EVERY", 0.01)
    made = []

    def make(service, dreams, *, syncs=False, **options):
        settings = load_settings(service.home.root, {"timezone": ZONE.key, "fold": "off"} | options)
        parts = (dreams, service.vault, service.archive, settings, service.home.local)
        sync_now = (lambda: service.sync(SyncOptions())) if syncs else lambda: None
        shared = service.settings.remote != "off"
        made.append(DreamScheduler(*parts, sync_now if shared else None, clock=lambda: dreams.now))
        return made[-1]

    yield make
    for scheduler in made:
        scheduler.close()


def dreamt_by(scheduler, dreams, moment):
    dreams.now = at(moment)
    eventually(lambda: scheduler.idle)
    return dreams.count


@pytest.mark.parametrize(
    ("line", "hours", "last", "now", "due"),
    [
        ("0 3 * * *", "", "2026-03-02 03:00", "2026-03-02 12:00", "2026-03-03 03:00"),
        ("0 3 * * *", "23:00-06:00", "2026-02-02 03:00", "2026-03-02 12:00", "2026-03-02 23:00"),
        ("0 3 * * *", "23-6", "2026-02-02 03:00", "2026-03-02 05:59", "2026-03-02 05:59"),
        ("@hourly", "０１：００–０６：００", "2026-03-02 05:00", "2026-03-02 05:30", "2026-03-03 01:00"),
        ("30 2 * * *", "", "2026-03-28 12:00", "2026-03-28 12:00", "2026-03-29 03:00"),
    ],
)
def test_a_dream_is_due_on_its_line_within_quiet_hours(line, hours, last, now, due):
    assert Schedule(line, hours, ZONE).due(at(last), at(now)) == at(due)


@pytest.mark.parametrize(
    "option",
    ["dream=nightly", "dream=0 3 31 2 *", "quiet_hours=25-3", "quiet_hours=1-01:00", "dreamer=a b", "profile_budget=1"],
)
def test_a_bad_setting_is_refused_by_name(tmp_path, option):
    key, value = option.split("=")
    with pytest.raises(RemefsError, match=f"-o: {key}"):
        load_settings(tmp_path, {key: value})


def test_missed_dreams_are_made_up_once_and_a_first_mount_waits(services, schedulers):
    service, dreams = services(dream="off"), Dreams()
    (scheduler := schedulers(service, dreams)).start()
    assert dreamt_by(scheduler, dreams, "2026-03-03 02:59") == 0
    assert scheduler.status().next == "2026-03-03T03:00:00+01:00"
    scheduler.close()
    dreams.now = at("2026-03-03 09:00")
    (scheduler := schedulers(service, dreams)).start()
    assert dreamt_by(scheduler, dreams, "2026-03-03 09:00") == 1
    assert dreamt_by(scheduler, dreams, "2026-03-09 15:00") == 2
    assert scheduler.status().last == "2026-03-09T15:00:00+01:00"


def test_a_failed_dream_is_tried_again_ever_later(services, schedulers):
    dreams = Dreams()
    dreams.script = [Moved("a.md changed"), "the model is down"]
    (scheduler := schedulers(services(dream="off"), dreams)).start()
    assert [dreamt_by(scheduler, dreams, f"2026-03-03 03:{time}") for time in ("00", "00:29", "00:30", "01:29")] == [
        1,
        1,
        2,
        2,
    ]
    assert scheduler.warnings == ["the dream is paused: the model is down"]
    assert dreamt_by(scheduler, dreams, "2026-03-03 03:01:30") == 3
    assert not scheduler.warnings


@pytest.mark.timeout(30)
def test_closing_stops_a_running_dream(services, schedulers):
    dreams = Dreams()
    dreams.script = ["for ever"]
    (scheduler := schedulers(services(dream="off"), dreams)).start()
    dreams.now = at("2026-03-04 12:00")
    eventually(lambda: dreams.count)
    scheduler.close()
    assert (scheduler.status().last, scheduler.warnings) == (None, [])


def test_racing_replicas_settle_on_one_dreamer_and_the_setting_moves_it(services, schedulers, tmp_path):
    (tmp_path / "bucket").mkdir()
    pair = [services(name, dream="off", remote=str(tmp_path / "bucket")) for name in ("a", "b")]
    for service in pair:
        schedulers(service, Dreams()).run(ANA)  # With no sync, neither sees the other's bid.
    for service in pair * 2:
        service.sync(SyncOptions(thorough=True))
    loser, winner = sorted(pair, key=lambda service: not schedulers(service, Dreams()).status().elsewhere)
    assert schedulers(winner, Dreams(), syncs=True).run(ANA).report
    with pytest.raises(RemefsError, match=f'dreamer = "{socket.gethostname()}"'):
        schedulers(loser, Dreams(), syncs=True).run(ANA)
    assert schedulers(loser, Dreams()).run(ANA, dry_run=True).report
    assert schedulers(loser, Dreams(), syncs=True, dreamer=socket.gethostname().upper()).run(ANA).report
    for options in ({}, {"dreamer": "attic"}):
        with pytest.raises(RemefsError, match="dreams it"):
            schedulers(winner, Dreams(), syncs=True, **options).run(ANA)


def test_old_scratch_goes_unless_it_is_open_or_behind_a_symlink(services, schedulers, tmp_path):
    service, dreams, root = services(dream="off"), Dreams(), tmp_path / "vault"
    for path in ("mem_session/a/b/old", "mem_session/open", "mem_session/new", "digest/kept.md"):
        os.utime(put(root, path, "x"), (0, dreams.now - 86400 * (6 if "new" in path else 8)))
    (root / "mem_session/link").symlink_to("../digest")
    fd, _ = service.vault.open("mem_session/open", os.O_WRONLY, ANA)
    scheduler = schedulers(service, dreams)
    scheduler.run(ANA, dry_run=True)
    assert (root / "mem_session/a/b/old").exists()
    scheduler.run(ANA)
    service.vault.close_file(fd)
    assert sorted(os.listdir(root / "mem_session")) == ["link", "new", "open"]
    assert (root / "digest/kept.md").exists()


def test_git_gets_the_dream_s_paths_only_and_its_failure_is_a_warning(services, schedulers, tmp_path, monkeypatch):
    def git(*words):
        return subprocess.run(["git", *words], cwd=root, capture_output=True, text=True, check=True, timeout=30).stdout

    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    scheduler, root = schedulers(services(dream="off"), Dreams(), dream_git="on"), tmp_path / "vault"
    scheduler.run(ANA)
    assert "not in Git" in scheduler.warnings[0]
    git("init")
    for path in ("digest/a.md", "digest/[茶].md", "mine.md", "ignored.md", ".gitignore"):
        put(root, path, "ignored.md\n")
    git("add", "mine.md")
    scheduler.run(ANA)
    assert not scheduler.warnings
    assert git("show", "--name-only", "--format=%an %s").split() == ["remefs", "dream", "Dreamt.", "digest/a.md"]
    (root / "digest/a.md").unlink()
    for _ in range(2):
        commit_paths(root, ["digest/a.md", "digest/[茶].md", "ignored.md", "never.md"], "# Report")
    assert git("log", "--format=%s") == "# Report\nDreamt.\n"
    assert git("ls-tree", "-rz", "--name-only", "HEAD") == "digest/[茶].md\0"
    assert git("diff", "--cached", "--name-only") == "mine.md\n"
