"""A bulk import, whose notes a second process reads."""

import contextlib
import os
import sys
import time

import pytest

from remefs.index import read_ahead as ahead
from remefs.index.reader import Reader
from remefs.index.store import Store
from remefs.vault.folder import Folder
from tests.search.asking import fill, found, settle
from tests.support import put

pytestmark = pytest.mark.slow

NOTES = {f"daily/{n}.md": f"---\ntags: [t{n}]\n---\nWalrus w{n}x met [[{n + 1}]].\n" for n in range(12)}


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setattr(ahead, "WORTH_A_PROCESS", 8)
    monkeypatch.setattr(ahead, "_RUN", 4)
    monkeypatch.setattr(ahead, "_has_cores", lambda: True)
    fill(root := tmp_path / "vault", NOTES)
    time.sleep(0.03)  # A file that has only just changed is left to the indexer.
    return root


@pytest.fixture
def read_here(monkeypatch):
    paths, entry = [], Reader.entry
    monkeypatch.setattr(Reader, "entry", lambda self, path: paths.append(path) or entry(self, path))
    return paths


def test_the_second_process_reads_what_the_indexer_would_and_then_ends(root, tmp_path, monkeypatch):
    helpers, made = [], ahead._Helper
    monkeypatch.setattr(ahead, "_Helper", lambda root: helpers.append(made(root)) or helpers[0])
    with contextlib.closing(Folder(root)) as folder, contextlib.closing(Store(tmp_path / "index")) as store:
        runs = ahead.read_ahead(list(NOTES), folder, None, store, lambda: True)
        first, pid = next(runs), helpers[0]._process.pid
        rest = list(runs)
        assert [path for run, _ in (first, *rest) for path in run] == list(NOTES)
        own = {path: Reader(folder, store, None).entry(path) for path in list(NOTES)[4:]}
        assert {path: entry for _, ready in rest for path, entry in ready.items()} == own
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)


def test_a_note_that_changes_after_it_was_read_ahead_is_read_again(root, services, read_here, monkeypatch):
    answer, edited, removed = ahead._Helper.answer, [], []

    def then_change(self, go_on):
        ready = answer(self, go_on)
        if ready and not edited:
            first, second, *_ = ready
            put(root, first, "A heron.\n")
            (root / second).unlink()
            edited.append(first), removed.append(second)
        return ready

    monkeypatch.setattr(ahead._Helper, "answer", then_change)
    service = settle(services())
    assert found(service, "heron") == edited
    assert set(found(service, "walrus", "k=20")) >= set(NOTES) - {*edited, *removed}
    assert removed[0] not in found(service, "walrus", "k=20")
    assert len(set(read_here) & set(NOTES)) == 4 + 2


@pytest.mark.parametrize("program", ["/bin/false", "/no/such/python"])
def test_everything_is_indexed_if_the_second_process_fails(root, services, read_here, monkeypatch, caplog, program):
    monkeypatch.setattr(sys, "executable", program)
    assert settle(services()).status().notes >= len(NOTES)
    assert set(read_here) >= set(NOTES)
    assert caplog.text.count("without a second process") == 1
    caplog.clear()
