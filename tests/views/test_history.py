import os
import time
from datetime import UTC, date, datetime, timedelta

import pytest

from remefs.errors import RemefsError
from remefs.journal.report import moment
from remefs.notes.moments import parse_moment
from tests.journal.past import Harness
from tests.mount.tools import sh, watchdog
from tests.support import put


@pytest.fixture(autouse=True)
def no_mount_hangs_for_ever(tmp_path):
    with watchdog(tmp_path):
        yield


@pytest.fixture
def in_berlin(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        yield
    time.tzset()


def test_a_history_follows_renames_of_the_file_and_its_folder_and_outlives_it(mount):
    sh(
        "mkdir d; echo one > d/a.md; echo two >> d/a.md; mv d/a.md d/b.md; mv d e; echo 3 > e/b.md; rm -r e",
        mount.point,
    )
    page = (mount / "view/history/e/b.md").read_text()
    assert [line for line in page.splitlines() if line.startswith(("-", "+"))] == [
        *("- e/b.md: deleted", "-3"),
        *("- e/b.md: edited", "-one", "-two", "+3"),
        *("- e/b.md: moved from d/b.md", "- d/b.md: moved from d/a.md"),
        *("- d/a.md: edited", "+two", "- d/a.md: created", "+one"),
    ]
    assert page == "# History of e/b.md\n\n" + mount.run("log", "e/b.md").stdout
    assert "- d/a.md: moved away to d/b.md" in (mount / "view/history/d/a.md").read_text()
    assert not (mount / "view/history/never.md").exists()
    assert os.listdir(mount / "view/history") == os.listdir(mount / "view/at") == []


def test_a_new_note_has_a_history_at_once_beside_a_large_file_or_a_backlog(mount):
    put(mount.point, "large.bin", os.urandom(20 << 20))
    put(mount.point, "a.md", "first\n")
    assert "+first" in (mount / "view/history/a.md").read_text()
    for n in range(600):
        put(mount.point, f"bulk/{n}.md", "x")
    put(mount.point, "new/b.md", "second\n")
    assert (mount / "view/at/now/new/b.md").read_text() == "second\n"


def test_files_and_folders_are_read_as_they_were(mounts):
    mount, today = mounts(), date.today()
    harness = Harness(mount.source)
    harness.now = then = datetime.fromisoformat(f"{today - timedelta(10)}T12:00").timestamp()
    harness.write("d/a.md", b"old")
    harness.write("d/sub/b.md", b"b")
    harness.now += 7 * 86400
    harness.write("d/a.md", b"newer")
    harness.close()
    sh("echo -n newest > d/a.md; rm -r d/sub; echo c > d/c.md", mount.mount().point)
    day = today - timedelta(10)
    spellings = {
        "old": [day, f"{day}T12:01:00", f"{day} 12:01", datetime.fromtimestamp(then + 9, UTC).isoformat(), "1w"],
        "newer": ["yesterday", "30s", "10m", "2h", "2d", int(time.time()) - 60],
        "newest": ["now", today, "23:59:59.999"],
    }
    for text, times in spellings.items():
        assert [(mount / f"view/at/{when}/d/a.md").read_text() for when in times] == [text] * len(times)
    assert sh(f"find view/at/{day} -type f -printf '%P %s\n' | sort", mount.point) == "d/a.md 3\nd/sub/b.md 1\n"
    assert sorted(os.listdir(mount / "view/at/now/d")) == ["a.md", "c.md"]
    assert not any((mount / "view/at" / path).exists() for path in ("now/d/sub", "1w/d/c.md", "2w/d", "whenever"))
    assert mount.run("log", "--since", "yesterday").stdout.count("## ") == 3


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("2026-03-10T14:05:00", "2026-03-10T13:05"),
        ("2026-03-10T14:05:00+08:00", "2026-03-10T06:05"),
        ("20260310T140500Z", "2026-03-10T14:05"),
        ("2026-03-10T14", "2026-03-10T13:00"),
        ("2026-03-10 9:05", "2026-03-10T08:05"),
        ("2026-03-10", "2026-03-09T23:00"),
        ("10 March 2026", "2026-03-09T23:00"),
        ("9:05", "2026-03-12T08:05"),
        ("yesterday", "2026-03-10T23:00"),
        ("2 hours ago", "2026-03-12T10:00"),
    ],
)
def test_a_time_means_what_was_typed(in_berlin, typed, meant):
    now = datetime(2026, 3, 12, 12, tzinfo=UTC).timestamp()
    assert parse_moment(typed, now, end_of_day=False) == datetime.fromisoformat(f"{meant}Z").timestamp()


@pytest.mark.parametrize("typed", ["", "2026-03-10 3pm", "202603101405", "2026-03-10.md", "25:00", "2 months"])
def test_a_time_that_is_only_partly_understood_is_refused(typed):
    with pytest.raises(RemefsError, match="is not a time"):
        parse_moment(typed, time.time(), end_of_day=False)


def test_a_printed_time_reads_back_just_after_its_change_even_when_clocks_go_back(in_berlin):
    for hour in (0, 1):
        when = datetime(2026, 10, 25, hour, 30, tzinfo=UTC).timestamp() + 0.1234567
        assert 0 <= parse_moment(moment(when), 0, end_of_day=True) - when < 1e-5
