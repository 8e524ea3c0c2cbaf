"""A start with a saved index, before every file has been compared with it."""

import contextlib
import threading

import pytest

from remefs.index import scan as scan
from remefs.index.scan import Scan
from remefs.vault.home import Home
from tests.opened import OpenVault
from tests.search.asking import ask, fill, found, settle
from tests.support import put

pytestmark = pytest.mark.slow

NOTES = {"a.md": "walrus", "b.md": "heron", "c.md": "oolong [[a]]"}


@pytest.fixture
def root(tmp_path, services):
    """An indexed vault, in which one note was edited and one removed while nothing ran."""
    fill(root := tmp_path / "vault", NOTES)
    services().close()
    put(root, "b.md", "gravel [[a]]")
    (root / "c.md").unlink()
    return root


@pytest.fixture
def disk(monkeypatch):
    """The scan stands still until this is set, as on a slow disk."""
    ready, stale_files = threading.Event(), Scan.stale_files

    def slow(self, top, *more):
        assert top or ready.wait(30)
        return stale_files(self, top, *more)

    monkeypatch.setattr(Scan, "stale_files", slow)
    return ready


def restarted(root, *, brief=False):
    home = Home(root)
    home.acquire()
    return contextlib.closing(OpenVault(home, {"embeddings": "off"}, brief=brief))


def test_a_large_vault_answers_from_its_saved_index_says_so_and_finds_new_writes(root, disk, monkeypatch):
    monkeypatch.setattr(scan, "LONG", 2)
    with restarted(root) as service:
        reply = ask(service, "walrus")
        put(root, "daily/new.md", "lantern")
        new, edited, has_caught_up = found(service, "lantern"), found(service, "gravel"), service.engine.has_caught_up
        disk.set()
        assert reply.hits[0].path == "a.md" and "may be incomplete: files that changed while" in reply.notices[-1].text
        assert (new, edited, has_caught_up) == (["daily/new.md"], [], True)
        assert found(settle(service), "gravel")[0] == "b.md" and found(service, "oolong") == []
        assert ask(service, "walrus").notices == ()


@pytest.mark.parametrize(("long", "brief"), [(3, False), (2, True)])
def test_a_small_vault_and_a_single_command_wait_and_are_exact(root, disk, monkeypatch, long, brief):
    monkeypatch.setattr(scan, "LONG", long)
    with restarted(root, brief=brief) as service:
        threading.Timer(0.2, disk.set).start()
        reply = ask(service, "gravel")
        assert (reply.hits[0].path, reply.notices) == ("b.md", ())


def test_links_wait_for_the_survey_in_a_large_vault_too_since_a_move_rewrites_them(root, disk, monkeypatch):
    monkeypatch.setattr(scan, "LONG", 2)
    with restarted(root) as service:
        threading.Timer(0.2, disk.set).start()
        assert [edge.source for edge in service.engine.links("a.md")[1]] == ["b.md"]


def test_a_survey_that_a_close_cuts_short_takes_no_file_for_gone(root, services, monkeypatch):
    monkeypatch.setattr(scan, "_STRIDE", 1)
    indexer = services().engine.indexer
    assert indexer.scan.stale_files("", go_on=lambda: False) == []
