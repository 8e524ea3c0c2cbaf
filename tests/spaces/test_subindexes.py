import shutil
import time

import pytest
import tantivy

from remefs import Memory
from remefs.index import reader, subindex, subindexes, subvectors
from remefs.index.reader import Reader
from remefs.vault.subvault import SubFolder
from tests.support import put, remefs

PLACE = "metadata/remefs/subindexes"


@pytest.fixture
def owner(owner):
    owner.space("shop").write_memory("Returns are free.", path="resource/policy.md")
    return owner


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
    assert found(c, "returns") and len(list((vault / PLACE).glob("*/catalog.db"))) == 4  # With the seed.
    monkeypatch.setattr(subindexes, "_MOST_BYTES", 0)
    assert found(d, "returns") and len(list((vault / PLACE).glob("*/catalog.db"))) == 1


@pytest.fixture
def large_shop(owner, vault, monkeypatch):
    monkeypatch.setattr(subindexes, "_SLICE", 60)
    for n in range(60):
        put(vault, f"spaces/shop/resource/{n}.md", f"Item {n} is a kettle.\n")
    put(vault, "spaces/shop/digest/wiki/chat.md", "- Kettles annoy Nowak. [[session/a.jsonl#L1]]\n")
    put(vault, "spaces/shop/spaces/ana/resource/mine.md", "My kettle is from Porto.\n")
    assert found(owner.space("shop").space("ana"), "Porto")
    return owner.space("shop")


def test_a_new_buyer_reads_only_their_own_files_and_gets_the_same_answers(large_shop, owner, vault, monkeypatch):
    for name in ("ben", "eva"):
        put(vault, f"spaces/shop/spaces/{name}/resource/mine.md", "My kettle is from Graz.\n")
    assert found(owner, "Graz")  # So that the main index has read them all.
    questions = "kettle 7", "Graz", "Porto", "Nowak"
    parsed, read = set(), reader.read_file
    monkeypatch.setattr(reader, "read_file", lambda path, *rest: parsed.add(path) or read(path, *rest))
    copied = [large_shop.space("ben").query_memory(question).text for question in questions]
    assert parsed == {"resource/mine.md"}
    monkeypatch.setattr(subindexes.Subindexes, "_seed", lambda *_: None)
    assert copied == [large_shop.space("eva").query_memory(question).text for question in questions]


def test_a_new_buyer_gets_no_trace_of_what_the_shop_has_withdrawn(large_shop, vault):
    put(vault, "spaces/shop/resource/staff.md", "Kowalski packs the kettles.\n")
    assert found(large_shop.space("ben"), "Kowalski")
    (vault / "spaces/shop/resource/staff.md").unlink()
    for name in ("eva", "ida"):
        before = set((vault / PLACE).iterdir())
        assert not found(large_shop.space(name), "Kowalski") and found(large_shop.space(name), "kettle")
        [place] = set((vault / PLACE).iterdir()) - before
        assert not tantivy.Index.open(str(place / "keywords")).searcher().terms_with_prefix("words", "kowal")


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
