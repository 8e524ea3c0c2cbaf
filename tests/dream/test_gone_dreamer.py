"""A dreamer that has gone does not stop the dream."""

import json
import shutil
import socket
import time

import pytest

from remefs.dream.scheduler import DreamScheduler
from remefs.errors import RemefsError
from remefs.sync.replica import SyncOptions
from tests.dream.dreaming import SOMEONE, claims
from tests.support import put

pytestmark = pytest.mark.slow

DAY = 86400


@pytest.fixture
def replica(services, tmp_path, monkeypatch):
    (tmp_path / "bucket").mkdir()

    def start(name, host="desk", **options):
        monkeypatch.setattr(socket, "gethostname", lambda: host)
        return services(name, **{"capture": "manual", "dream": "off", "remote": str(tmp_path / "bucket")} | options)

    return start


def dreams(service, day=0):
    """Whether a new card becomes a claim there, so many days from now."""
    fact = f"Locker{time.time_ns()} holds the spare key{time.time_ns()}."
    put(service.home.root, f"daily/2026-03-01/{time.time_ns()}.md", f"- {fact}\n")
    parts = service.dream_runner, service.vault, service.archive, service.settings, service.home.local
    scheduler = DreamScheduler(
        *parts, sync_now=lambda: service.sync(SyncOptions()), clock=lambda: time.time() + day * DAY
    )
    try:
        scheduler.run(SOMEONE)
    except RemefsError as error:
        assert "dreams it" in str(error)
    return fact in claims(service.home.root)


@pytest.mark.parametrize("journal", ["kept", "lost"])
def test_a_folder_that_was_moved_goes_on_dreaming(replica, tmp_path, journal):
    assert dreams(service := replica("a"))
    service.close()
    (tmp_path / "a").rename(tmp_path / "b")
    if journal == "lost":
        shutil.rmtree(tmp_path / "b/.remefs/local")
    assert dreams(replica("b"))


def test_a_machine_that_is_renamed_goes_on_dreaming_and_a_copy_beside_it_does_not(replica, tmp_path):
    assert dreams(service := replica("a"))
    service.close()
    shutil.copytree(tmp_path / "a", tmp_path / "copy")
    assert not dreams(replica("copy"))
    assert dreams(replica("a", host="container-7"))


@pytest.mark.parametrize("options", [{}, {"dreamer": "attic"}], ids=["first", "named"])
@pytest.mark.slow
def test_another_replica_takes_over_from_a_machine_that_stays_away(replica, options):
    assert dreams(attic := replica("a", host="attic", **options))
    assert dreams(attic, 2)
    attic.close()
    assert not dreams(harness := replica("b", **options), 4), "its bid was renewed"
    assert dreams(harness, 6) and dreams(harness, 7)
    assert dreams(replica("a", host="attic", **options), 8) == bool(options), "only a named dreamer takes it back"


def test_a_weekly_dreamer_is_not_overdue_within_its_week(replica):
    weekday = time.strftime("%a", time.localtime(time.time() + 6 * DAY))
    assert dreams(replica("a", host="attic", dream=f"0 12 * * {weekday}"))
    assert not dreams(harness := replica("b"), 7)
    assert dreams(harness, 11)


def test_a_named_host_that_never_comes_is_waited_for_three_days(replica):
    assert not dreams(harness := replica("b", dreamer="typo"))
    assert not dreams(harness, 2) and dreams(harness, 4)


@pytest.mark.parametrize(("host", "age"), [("desk", 0), ("attic", 30), ("attic", -3000)])
def test_a_bid_of_format_1_or_from_a_wrong_clock_lapses(replica, tmp_path, host, age):
    bid = json.dumps({"host": host, "made": time.time() - age * DAY})
    put(tmp_path / "a", ".remefs/dream/dreamer/0123456789abcdef.json", bid)
    assert dreams(replica("a"))


def test_a_replica_that_cannot_reach_the_remote_does_not_take_over(replica, tmp_path):
    assert dreams(replica("a", host="attic"))
    assert not dreams(harness := replica("b"))
    (tmp_path / "bucket").rename(tmp_path / "unplugged")
    with pytest.raises(AssertionError, match="cannot tell whether another replica"):
        dreams(harness, 10)
