import contextlib
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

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


_OUTLIVING = """
import pathlib, sys, threading
from tests.search.asking import found, serving

def search():
    with serving(pathlib.Path(sys.argv[1]), {"a.md": "The kitten sleeps."}, embeddings="on") as service:
        ready.set()
        threading.main_thread().join()
        print(*found(service, "cat"))

ready = threading.Event()
threading.Thread(target=search).start()
ready.wait(60)
"""


@pytest.mark.slow
def test_a_thread_searches_by_meaning_after_the_main_thread_has_ended(tmp_path):
    command, root = [sys.executable, "-c", _OUTLIVING, tmp_path], Path(__file__).parents[2]
    done = subprocess.run(command, cwd=root, capture_output=True, text=True, timeout=120, check=True)
    assert done.stdout == "a.md\n", done.stderr
