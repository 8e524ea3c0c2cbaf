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
    assert len(walks) == 1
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


def test_the_diff_of_an_append_is_the_one_that_difflib_finds():
    noise = random.Random(1)
    for _ in range(300):
        kinds = ["", *map(str, range(noise.choice([1, 5, 500])))]
        old = noise.choices(kinds, k=noise.choice([0, 1, 2, 3, 20, 210]))
        new = old + noise.choices(kinds, k=noise.choice([0, 1, 2, 30]))
        texts = ["".join(f"{line}\n" for line in lines) for lines in (old, new)]
        assert hunks(*texts) == list(difflib.unified_diff(old, new, lineterm="", n=2))[2:]
