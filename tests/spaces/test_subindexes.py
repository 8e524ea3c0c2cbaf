import shutil
import time

import pytest

from remefs import Memory
from remefs.index import subindex, subindexes, subvectors
from remefs.index.reader import Reader
from remefs.vault.subvault import SubFolder
from tests.support import put, remefs

PLACE = "metadata/remefs/subindexes"


@pytest.fixture
def vault(tmp_path):
    return tmp_path / "vault"


@pytest.fixture
def owner(vault):
    with Memory.open(vault, embeddings="off", capture="manual", dream="off") as memory:
        memory.space("shop").write_memory("Returns are free.", path="resource/policy.md")
        yield memory


@pytest.fixture
def ana(owner):
    memory = owner.space("shop").space("ana")
    memory.write_memory("The kettle leaks.", path="resource/kettle.md")
    assert found(memory, "kettle")
    return memory


def found(memory, question):
    return {hit.path for hit in memory.query_memory(question).hits}


def test_a_changed_file_is_read_without_a_look_at_the_others(ana, monkeypatch):
    walked, walk = [], SubFolder.walk
    monkeypatch.setattr(SubFolder, "walk", lambda self, top, enter: walked.append(top) or walk(self, top, enter))
    ana.write_memory("The toaster smokes.", path="resource/toaster.md")
    assert found(ana, "toaster") == {"resource/toaster.md"}
    assert not walked


def test_a_folder_that_moves_or_goes_above_is_followed(ana, vault):
    shop = vault / "spaces/shop"
    (shop / "resource").rename(shop / "papers")
    assert found(ana, "returns") == {"@above/papers/policy.md"}
    (shop / "papers").rename(shop / "session/papers")
    assert not found(ana, "returns")


def test_a_long_transcript_is_read_to_its_end(ana, vault):
    lines = [f'{{"role": "user", "content": "Message {n}. {"More words. " * 20}"}}\n' for n in range(1200)]
    put(vault, "spaces/shop/spaces/ana/session/a.jsonl", "".join(lines) + '{"role": "user", "content": "Walrus."}\n')
    assert found(ana, "walrus") == {"session/a.jsonl"}


def test_a_search_behind_many_files_says_so_and_the_rest_is_done_unasked(ana, vault, monkeypatch):
    monkeypatch.setattr(subindex, "BULK", 10)
    monkeypatch.setattr(subindex, "BULK_PATIENCE", 0)
    read, entry = set(), Reader.entry
    monkeypatch.setattr(Reader, "entry", lambda self, path: read.add(path) or entry(self, path))
    put(vault, "spaces/shop/digest/wiki/old.md", "Walrus.\n")
    for n in range(100):
        put(vault, f"spaces/shop/resource/{n}.md", f"Item {n}.\n")
    reply = ana.query_memory("walrus")
    assert reply[0].path == "@above/digest/wiki/old.md"
    assert "files are still being indexed" in reply.text
    deadline = time.monotonic() + 20
    while not read >= {f"@above/resource/{n}.md" for n in range(100)}:
        assert time.monotonic() < deadline
        time.sleep(0.01)
    assert not ana.query_memory("walrus").notices


def test_a_subindex_that_is_deleted_is_built_again(ana, vault, caplog):
    shutil.rmtree(vault / PLACE)
    assert found(ana, "kettle") == {"resource/kettle.md"}
    assert any((vault / PLACE).iterdir())
    caplog.clear()


def test_kept_subindexes_stay_within_their_bound_and_catch_up(owner, vault, monkeypatch):
    monkeypatch.setattr(subindex, "_WORTH_KEEPING", 0)
    monkeypatch.setattr(subindexes, "_OPEN", 1)
    a, b, c, d = map(owner.space("shop").space, "abcd")
    assert found(a, "returns") and found(b, "returns")
    owner.space("shop").write_memory("Couriers come on Mondays.", path="resource/post.md")
    assert found(a, "couriers") == {"@above/resource/post.md"}
    assert found(c, "returns") and len(list((vault / PLACE).glob("*/catalog.db"))) == 3
    monkeypatch.setattr(subindexes, "_MOST_BYTES", 0)
    assert found(d, "returns") and len(list((vault / PLACE).glob("*/catalog.db"))) == 1


@pytest.mark.slow
def test_a_large_root_recalls_by_meaning_and_only_its_own(vault, monkeypatch):
    monkeypatch.setattr(subvectors, "_SCANNED", -1)
    with Memory.open(vault, capture="manual", dream="off") as owner:
        owner.write_memory("The puppy sleeps in the kitchen.", path="resource/a.md")
        owner.write_memory("Invoices are due on Friday.", path="resource/b.md")
        owner.space("ana").write_memory("The puppy sleeps in the garage.", path="resource/a.md")
        remefs("wait", "--vault", vault)
        assert found(owner.space("ana"), "dog napping place") == {"resource/a.md", "@above/resource/a.md"}
        said = owner.context("Where does the dog sleep?")
        assert "kitchen" in said and "garage" not in said
