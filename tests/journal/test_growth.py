"""An append costs no more for the versions that came before it."""

import contextlib
import difflib
import os
import random

import pytest

from remefs.journal.contents import Contents
from remefs.journal.report import hunks


def test_a_notes_chain_is_not_walked_at_each_append(harness, monkeypatch):
    walks, chain = [], Contents._chain
    monkeypatch.setattr(Contents, "_chain", lambda self, digest: walks.append(digest) or chain(self, digest))
    for n in range(30):
        harness.write("a.md", b"%d\n" % n, os.O_APPEND)
        harness.archive.recorder.record("a.md")
    assert not walks
    assert harness.kept("a.md") == [b"".join(b"%d\n" % n for n in range(last + 1)) for last in range(30)]


@pytest.mark.parametrize("loss", ["rollback", "collection", "erase"])
def test_content_is_stored_whole_when_a_remote_piece_stands_on_one_that_was_lost(harness, loss):
    journal = harness.archive.journal
    contents = journal.contents
    with contextlib.suppress(InterruptedError), journal.writing():
        first, _ = contents.store_bytes(b"one\n")
        second = contents.piece(contents.store_bytes(b"one\ntwo\n", first)[0])
        if loss == "rollback":
            raise InterruptedError
    if loss == "collection":
        harness.archive.collect()
    elif loss == "erase":
        journal.set("litter", 1)
        harness.archive.eraser.applier.clear_litter()
    assert not contents.piece(first)
    contents.add(second)
    assert contents.read(contents.store_bytes(b"one\ntwo\n")[0]) == b"one\ntwo\n"


def test_lines_put_in_above_a_files_end_cost_only_themselves(harness):
    journal, rng, lines, digest, kept = harness.archive.journal, random.Random(1), b"", None, {}
    for _ in range(200):
        lines += rng.randbytes(50).hex().encode() + b"\n"
        digest, _ = journal.contents.store_bytes(lines + b"<!-- end -->\n", digest)
        kept[digest] = lines + b"<!-- end -->\n"
    assert journal.value("SELECT total(length(data)) FROM pieces") < 2 * len(lines)
    assert all(Contents(journal.db, journal.lock).read(digest) == data for digest, data in kept.items())


def test_any_edit_reads_back_and_has_the_digest_of_its_bytes(harness, monkeypatch):
    monkeypatch.setattr("remefs.journal.contents.CHUNK", 64)
    monkeypatch.setattr("remefs.journal.contents._SMALL", 4)
    journal, rng, data, digest = harness.archive.journal, random.Random(2), b"", None
    for _ in range(600):
        at = max(0, len(data) - rng.choice([0, 0, 3, 10, 40, 200]))
        data = (data[:at] + bytes(rng.choices(b"ab\n", k=rng.randrange(12))) + data[at + rng.choice([0, 0, 9]) :])[:300]
        data = data[: rng.choice([64, 100, 128])] if len(data) == 300 else data
        digest, size = journal.contents.store_bytes(data, digest)
        cold = Contents(journal.db, journal.lock)
        assert (cold.read(digest), journal.contents.read(digest)) == (data, data)
        assert cold.store_bytes(data) == (digest, size)


def test_the_diff_of_an_append_is_the_one_that_difflib_finds():
    noise = random.Random(1)
    for _ in range(300):
        kinds = ["", *map(str, range(noise.choice([1, 5, 500])))]
        old = noise.choices(kinds, k=noise.choice([0, 1, 2, 3, 20, 210]))
        new = old + noise.choices(kinds, k=noise.choice([0, 1, 2, 30]))
        texts = ["".join(f"{line}\n" for line in lines) for lines in (old, new)]
        assert hunks(*texts) == list(difflib.unified_diff(old, new, lineterm="", n=2))[2:]


def test_many_new_files_are_recorded_in_a_few_statements_and_as_they_would_be_one_by_one(harness):
    journal, statements = harness.archive.journal, []
    contents = [b"same\n", b"same\n", b"known\n", b"", b"x" * 40_000, *(b"note %d\n" % n for n in range(50))]
    harness.write("known.md", b"known\n")
    harness.archive.recorder.flush()
    for n, data in enumerate(contents):
        harness.write(f"together/{n}.md", data)
    journal.db.set_trace_callback(statements.append)
    harness.archive.recorder.flush()
    journal.db.set_trace_callback(None)
    assert len(statements) < len(contents)

    def recorded(path):
        (version,) = journal.versions_of(path)
        is_owed = journal.value("SELECT 1 FROM owed WHERE path = ?", path.encode())
        noted = journal.on_disk(path)[:2] == ((version.id,), version.digest) and version.id in journal.footprints.all()
        return harness.kept(path), version.digest, version.size, version[6:9], version.stamp[2:], is_owed, noted

    for n, data in enumerate(contents[:6]):
        harness.write(f"alone/{n}.md", data)
        harness.archive.recorder.flush()
        assert recorded(f"together/{n}.md") == recorded(f"alone/{n}.md")
        assert harness.kept(f"together/{n}.md") == [data]
