import json
from datetime import date

import pytest

from remefs import Memory
from remefs.errors import NotAllowed, RemefsError
from remefs.rpc.connection import Connection
from remefs.vault.access import Access, Caller
from remefs.vault.changes import this_process
from remefs.vault.home import Home
from tests.support import put, remefs

pytestmark = pytest.mark.slow

SETTINGS = {"embeddings": "off", "capture": "manual", "dream": "off"}
ANA, BEN = "spaces/shop/spaces/ana", "spaces/shop/spaces/ben"
SHARED = "I am allergic to peanuts."


class Shop:
    """A vault that is open, as a program and as the owner's commands use it."""

    def __init__(self, root, **settings):
        self.root = root
        self.memory = Memory.open(root, **SETTINGS, **settings)

    def call(self, name, access=Access(), **arguments):  # noqa: B008
        connection = Connection(Home(self.root), {}, brief=True, caller=Caller(this_process("test"), access))
        try:
            return connection.call(name, **arguments)
        finally:
            connection.close()

    def space(self, name):
        memory = self.memory
        for id in name.split("/"):
            memory = memory.space(id)
        return memory

    def hears(self, name, *texts, session="a"):
        memory = self.space(name)
        for text in texts:
            memory.write_memory([{"role": "user", "content": text}], session=session)
        memory.compact_memory()

    def files(self, folder):
        return files_in(self.root / folder)

    def holding(self, word):
        """Every file that has it in its name or its bytes, with the journal and the index."""
        found = ((str(path.relative_to(self.root)), path) for path in self.root.rglob("*"))
        return [n for n, path in found if word in n or (path.is_file() and word.encode() in path.read_bytes().lower())]


def files_in(top):
    return {str(path.relative_to(top)): path.read_bytes() for path in top.rglob("*") if path.is_file()}


@pytest.fixture
def shop(tmp_path):
    shop = Shop(tmp_path / "vault")
    with shop.memory:
        shop.hears("shop/ana", SHARED, "I live in Quokzarn.")
        shop.hears("shop/ben", SHARED, "I live in Graz.")
        yield shop


def test_spaces_are_listed_with_their_own_size_and_last_use(shop):
    put(shop.root, "spaces/by-hand/digest/a.md", "Four")
    rows = {row["name"]: row for row in shop.call("spaces")["spaces"]}
    assert list(rows) == ["by-hand", "shop", "shop/ana", "shop/ben"]
    notes = [data for path, data in shop.files(ANA).items() if not path.startswith(".remefs")]
    assert (rows["shop/ana"]["files"], rows["shop/ana"]["bytes"]) == (len(notes), sum(map(len, notes)))
    assert (rows["shop"]["files"], rows["by-hand"]["bytes"], rows["by-hand"]["last_used"]) == (0, 4, None)
    shop.space("by-hand").query_memory("four")
    assert shop.call("spaces")["spaces"][0]["last_used"] == date.today().isoformat()
    assert shop.call("spaces", within="shop", limit=1) == {"spaces": [rows["shop/ana"]], "more": True}
    assert "shop/ben" in remefs("spaces", "list", "--vault", shop.root).stdout
    with pytest.raises(NotAllowed):
        shop.call("spaces", Access(folders=("digest",)))


def test_an_exported_space_is_a_vault_with_its_children(shop, tmp_path):
    remefs("export", tmp_path / "hers", "--space", "shop/ana", "--vault", shop.root)
    assert files_in(tmp_path / "hers") == {p: data for p, data in shop.files(ANA).items() if p != ".remefs/space.json"}
    with Memory.open(tmp_path / "hers", **SETTINGS) as memory:
        assert memory.query_memory("Quokzarn").hits
    assert "spaces/ben/.remefs/space.json" in shop.call("exported", tops=[], space=["shop"])
    part = shop.call("exported", tops=["digest"], space=["shop", "ana"])
    assert "session/a.jsonl" in part and not any("spaces" in path for path in part)
    with pytest.raises(RemefsError, match="there is no"):
        shop.call("exported", tops=[], space=["nobody"])


def test_a_move_changes_only_the_marker_and_is_undone_whole(shop):
    before = shop.files(ANA)
    remefs("spaces", "mv", "shop/ana", "other/Anna", "--vault", shop.root)
    rows = {row["name"]: row["folder"] for row in shop.call("spaces")["spaces"]}
    assert list(rows) == ["other", "other/Anna", "shop", "shop/ben"]
    after = shop.files(rows["other/Anna"])
    assert json.loads(after[".remefs/space.json"])["id"] == "Anna"
    assert [path for path in before | after if before[path] != after[path]] == [".remefs/space.json"]
    assert shop.space("other/Anna").query_memory("Quokzarn").hits
    assert not shop.space("shop/ana").query_memory("Quokzarn").hits
    shop.space("other/Anna").compact_memory()
    kept = {path: data for path, data in shop.files(rows["other/Anna"]).items() if not path.startswith(".remefs")}
    assert kept.items() <= before.items()
    change = json.loads(shop.call("log", path=ANA, since=None, limit=1, diffs=False, as_json=True))["changes"][0]
    shop.call("revert", names=[change["change"]] * 2, since=None, dry_run=False)
    assert shop.files(ANA)["session/a.jsonl"] == before["session/a.jsonl"]


def test_the_log_of_searches_follows_a_move_and_is_not_left_to_the_names_next_holder(shop):
    def logs():
        return [path for path in shop.holding("vexmoor") if path.startswith(".remefs/local/spaces")]

    shop.space("shop/ana").query_memory("Quokzarn vexmoor")
    shop.call("move_space", old=["shop", "ana"], new=["anna"])
    assert len(logs()) == 1
    shop.call("revert", names=[], since=None, dry_run=False)
    assert not logs() and not (shop.root / "spaces/anna").exists()


def test_a_move_that_would_mix_or_lose_spaces_is_refused(shop):
    before = shop.files("spaces")
    for old, new in (("shop/ana", "shop/ben"), ("shop", "shop/x"), ("nobody", "x"), ("shop", "a/b/c/d/e/f/g/h")):
        with pytest.raises(RemefsError):
            shop.call("move_space", old=old.split("/"), new=new.split("/"))
    with pytest.raises(RemefsError, match="remefs spaces mv"):
        shop.call("move", old=ANA, new="spaces/anna")
    assert shop.files("spaces") == before


def test_moving_a_note_mends_links_in_its_own_space_alone(shop):
    bens = shop.files(BEN)
    remefs("mv", "session/a.jsonl", "session/b.jsonl", "--space", "shop/ana", "--vault", shop.root)
    notes = b"".join(data for path, data in shop.files(ANA).items() if path.endswith(".md"))
    assert b"[[session/b.jsonl" in notes and b"session/a.jsonl" not in notes and b"spaces/" not in notes
    assert shop.files(BEN) == bens


def test_python_lists_the_spaces_for_the_owner_alone(shop):
    assert [row["ids"] for row in shop.memory.spaces()] == [["shop"], ["shop", "ana"], ["shop", "ben"]]
    with pytest.raises(RemefsError, match="more than 2"):
        shop.memory.spaces(limit=2)
    with pytest.raises(NotAllowed):
        shop.space("shop/ana").spaces()


def test_log_and_undo_keep_to_their_space(shop):
    for name in ("ana", "ben"):
        shop.space(f"shop/{name}").write_memory("A note.", path=f"resource/{name}.md")
    log = remefs("log", "--space", "shop/ana", "--vault", shop.root).stdout
    assert "resource/ana.md" in log and "ben" not in log and "spaces/" not in log
    bens = shop.files(BEN)
    remefs("undo", "--space", "shop/ana", "--vault", shop.root)
    assert "resource/ana.md" not in shop.files(ANA) and shop.files(BEN) == bens


def test_waiting_for_the_index_covers_the_roots_context(tmp_path):
    put(tmp_path, "spaces/ana/digest/a.md", "Hers.\n")
    put(tmp_path, "digest/b.md", "Deploys are on Tuesdays.\n")
    shop = Shop(tmp_path)
    with shop.memory:
        assert shop.call("wait_for_index", seconds=30)
        assert list(tmp_path.glob("metadata/remefs/subindexes/*"))
