import contextlib
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from remefs.index.indexer import Indexer
from remefs.vault.home import Home
from tests.opened import OpenVault
from tests.support import put


@pytest.fixture
def held(monkeypatch):
    """The indexer does nothing until this is set."""
    go_on, work = threading.Event(), Indexer._work

    def slow(self):
        while not go_on.is_set():
            if not self._worker.pause(0.01):
                return
        work(self)

    monkeypatch.setattr(Indexer, "_work", slow)
    return go_on


@pytest.fixture
def engine(tmp_path, held):
    put(tmp_path, "a.md", "The heron is grey.\n")
    (home := Home(tmp_path)).acquire()
    with contextlib.closing(OpenVault(home, {"embeddings": "off"})) as vault:
        yield vault.engine


def test_a_wait_ends_when_its_time_is_up_or_the_index_is_current(engine, held):
    assert not engine.wait_current(0) and not engine.wait_current(0.05)
    held.set()
    assert engine.wait_current(None) and engine.wait_idle(None) and engine.progress().idle


def test_a_wait_ends_when_the_indexer_closes(engine):
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(engine.wait_current, 30)
        engine.indexer.close()
        assert waiting.result(5) is False
