import os
import random
import time

import pytest

from remefs.errors import RemefsError
from remefs.journal.contents import CHUNK, Contents
from remefs.journal.report import render_changes
from tests.journal.past import ANA, Harness
from tests.support import eventually

pytestmark = pytest.mark.slow

DAY = 86400


def transcript():
    noise = random.Random(1)
    return [f'{{"n": {n}, "content": "{noise.randbytes(60).hex()}"}}\n'.encode() for n in range(10_000)]


def state_size(root):
    return sum(part.stat().st_size for part in (root / ".remefs/local").iterdir())


@pytest.mark.parametrize("where", ["point", "source"])
def test_a_transcript_appended_to_10000_times_costs_about_its_own_size(mount, where):
    lines, page = transcript(), mount / "view/at/now/session/a.jsonl"
    for start in range(0, len(lines), 100):
        with (getattr(mount, where) / "session/a.jsonl").open("ab", buffering=0) as file:
            for line in lines[start : start + 100]:
                file.write(line)
        assert page.exists()
    assert page.read_bytes() == b"".join(lines)
    mount.umount()
    assert state_size(mount.source) < 1.2 * sum(map(len, lines))


def test_a_flood_of_appends_to_a_note_costs_about_its_own_size(tmp_path):
    harness, lines = Harness(tmp_path), transcript()
    for line in lines:
        harness.write("a.md", line, os.O_APPEND)
    assert harness.kept("a.md")[-1] == b"".join(lines)
    harness.close()
    assert state_size(tmp_path) < 1.2 * sum(map(len, lines))


def test_a_large_transcript_is_not_read_again_after_an_append(harness, monkeypatch):
    data, starts, store = os.urandom(8 * CHUNK), [], Contents._store
    harness.write("a.jsonl", data)
    harness.archive.recorder.flush()

    def noting_the_start(self, file, anchor, size, *rest, **more):
        starts.append(size)
        return store(self, file, anchor, size, *rest, **more)

    monkeypatch.setattr(Contents, "_store", noting_the_start)
    for _ in range(5):
        harness.write("a.jsonl", b"line\n", os.O_APPEND)
        harness.archive.recorder.record("a.jsonl")
    harness.vault.rename("a.jsonl", "b.jsonl", ANA)
    assert harness.kept("b.jsonl") == [data + b"line\n" * 5]
    assert starts == [7 * CHUNK] + [8 * CHUNK] * 4


def test_the_diffs_of_a_run_of_appends_read_the_file_once(harness, monkeypatch):
    for n in range(30):
        harness.write("a.jsonl", b"%d\n" % n, os.O_APPEND)
        harness.archive.recorder.flush()
    history, reads, read = harness.archive.history, [], Contents.read
    monkeypatch.setattr(Contents, "read", lambda self, digest: reads.append(digest) or read(self, digest))
    page = render_changes(history, history.changes("a.jsonl", 0, 100), diffs=True)
    assert [line for line in page.splitlines() if line.startswith("+")] == [f"+{n}" for n in reversed(range(30))]
    assert len(reads) == 1


def test_content_is_dropped_30_days_after_it_was_replaced_and_the_record_stays(harness):
    harness.write("still.md", b"still")
    harness.write("gone.md", b"gone")
    harness.vault.unlink("gone.md", ANA)
    for days, data in ((0, b"one"), (0, b"two"), (20, b"three")):
        harness.now += days * DAY
        harness.write("a.md", data)
        harness.archive.recorder.flush()
    harness.now += 9 * DAY
    assert harness.archive.collect() == 0
    harness.now += 2 * DAY
    assert harness.archive.collect() == 2
    assert harness.kept("a.md") == [False, b"two", b"three"]
    assert (harness.kept("gone.md"), harness.kept("still.md")) == ([False, None], [b"still"])
    with pytest.raises(RemefsError, match="gone.md is no longer kept"):
        harness.archive.checkout.commit(harness.archive.undo.named("gone.md", "gone.md"), ANA)


def test_history_is_kept_for_ever_by_default(tmp_path):
    harness = Harness(tmp_path)
    harness.write("a.md", b"one")
    harness.write("a.md", b"two")
    harness.archive.recorder.flush()
    harness.now += 10_000 * DAY
    assert (harness.archive.collect(), harness.kept("a.md")) == (0, [b"one", b"two"])
    harness.close()


def test_a_mount_collects_by_its_setting_and_gives_the_space_back(mounts):
    mount = mounts()
    harness = Harness(mount.source)
    harness.now = then = time.time() - 40 * DAY
    harness.write("a.md", os.urandom(1 << 20))
    harness.write("a.md", b"new\n")
    harness.close()
    mount.mount("embeddings=off,history_days=30")

    def is_collected():
        try:
            return not (mount / f"view/at/{then + 1.5}/a.md").read_bytes()
        except OSError as error:
            return error.strerror == "No data available"

    eventually(is_collected)
    assert "no longer kept" in (mount / "view/history/a.md").read_text()
    mount.umount()
    assert (mount.source / ".remefs/local/journal.db").stat().st_size < 1 << 18
