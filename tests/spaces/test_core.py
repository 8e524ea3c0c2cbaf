import json
import unicodedata

import pytest

from remefs import Memory
from remefs.errors import NotAllowed, NotFound, RemefsError
from remefs.index.graph import resolve
from remefs.layout import is_kept, is_private, is_safe
from remefs.middleware import Permit, Record, wrap
from remefs.spaces import ROOT, Space, segment
from remefs.vault.access import Access
from remefs.vault.folder import Folder
from remefs.vault.space_folders import list_spaces
from remefs.vault.subvault import Sight, SubFolder
from tests.support import put, remefs

ANA = Space.named("shop/ana")
HERS = "spaces/shop/spaces/ana"


@pytest.fixture
def buyers(owner):
    shop = owner.space("shop")
    shop.write_memory("Returns are free for thirty days.", path="resource/policy.md")
    ana, ben = shop.space("ana"), shop.space("ben")
    for memory, town in ((shop, "Leeds"), (ana, "Porto"), (ben, "Graz")):
        memory.write_memory([{"role": "user", "content": f"I live in {town}."}], session="a")
    return ana, ben


def found(memory, question):
    return {hit.path for hit in memory.query_memory(question).hits}


def test_a_buyer_finds_the_shops_policy_and_nothing_of_another(buyers):
    ana, ben = buyers
    assert found(ana, "returns") == found(ben, "returns") == {"@above/resource/policy.md"}
    assert "thirty days" in ana.read("@above/resource/policy.md")
    assert found(ana, "Porto") == {"session/a.jsonl"}
    assert not found(ana, "Graz") and not found(ana, "Leeds")
    for path in ("@above/session/a.jsonl", "@above/spaces/ben/session/a.jsonl", "../ben/session/a.jsonl"):
        with pytest.raises(NotFound):
            ana.read(path)


def test_a_buyer_sees_a_change_above_at_once(owner, buyers, vault):
    assert not found(buyers[0], "courier")
    owner.space("shop").write_memory("The courier comes on Mondays.", path="resource/policy.md")
    assert found(buyers[0], "courier") == {"@above/resource/policy.md"}
    (vault / "spaces/shop/resource/policy.md").unlink()
    assert not found(buyers[0], "courier")


@pytest.mark.parametrize("path", ["@above/resource/policy.md", "spaces/x/daily/a.md", "Spaces/x/a.md"])
def test_a_space_writes_only_its_own_files(buyers, path):
    with pytest.raises(NotAllowed):
        buyers[0].write_memory("Returns are free for ever.", path=path)


@pytest.mark.slow
def test_each_space_is_dreamt_as_a_vault_of_its_own(owner, buyers, vault):
    ana, ben = buyers
    for memory in (ana, ben, owner):
        memory.compact_memory()
    assert "Porto" in ana.context() and "Graz" not in ana.context("Graz")
    assert "Graz" in ben.context() and "Porto" not in ben.context("Porto")
    written = "".join(note.read_text() for note in (vault / HERS).rglob("*.md"))
    assert "[[session/a.jsonl" in written and "spaces/" not in written
    assert list((vault / HERS / ".remefs/receipts").iterdir())
    assert not list((vault / "digest").rglob("*.md"))
    assert {Space.of(path).name for path in found(owner, "Porto Graz")} == {"shop/ana", "shop/ben"}
    assert not owner.context("Who lives in Porto or Graz?")
    ana.correct("Porto", "The user lives in Braga.")
    assert "Braga" in ana.context() and "Braga" not in ben.context()


def test_reading_a_space_that_is_not_there_makes_nothing(owner, buyers, vault):
    assert found(owner.space("shop").space("cy"), "returns") == {"@above/resource/policy.md"}
    owner.close()
    assert [space.ids for space in list_spaces(Folder(vault))] == [("shop",), ("shop", "ana"), ("shop", "ben")]


def test_a_command_reaches_a_space_through_the_owner(buyers, vault):
    said = remefs("search", "--vault", vault, "--space", "shop/ben", "Graz Porto").stdout
    assert "live in Graz" in said and "live in Porto" not in said


def test_a_permit_records_into_its_space(owner, vault):
    wrap(lambda messages: "Hello.", owner, Permit(space=["shop", "A/b"]), Record(), session="a")("Hi.")
    folder = vault / Space.named(["shop", "A/b"]).folder
    assert "Hello." in (folder / "session/a.jsonl").read_text()
    assert json.loads((folder / ".remefs/space.json").read_text()) == {"format": 1, "id": "A/b", "kind": "person"}


def test_odd_ids_get_folders_of_their_own():
    ids = [
        "ana",
        "Ana",
        "ANA",
        "ana.",
        "ana ",
        "..",
        ".",
        "a/b",
        "a\\b",
        "é",
        "e\u0301",
        "王芳",
        "\0",
        "\ud800",
        "x" * 999,
    ]
    ids += ["ana\n", segment("Ana")]
    names = [segment(id) for id in ids]
    assert len({unicodedata.normalize("NFC", name.casefold()) for name in names}) == len(ids)
    assert all(is_safe(name) and "/" not in name and not name.startswith(".") for name in names)


@pytest.mark.parametrize(
    "name", ["", [], "shop/", "/shop", ["shop", ""], ["shop", None], 7, "x" * 1025, "a/" * 8 + "a"]
)
def test_a_bad_name_is_never_taken_for_a_space_above(name):
    with pytest.raises(RemefsError):
        Space.named(name)


def test_a_caller_enters_only_what_is_below_it():
    inside = Access(write=False).entered(ANA).narrowed(["digest"])
    assert (inside.space, inside.write) == (ANA, False)
    for access, space in (
        (Access(space=ANA), ROOT),
        (Access(space=ANA), Space.named("shop/ben")),
        (inside, ANA.child("x")),
    ):
        with pytest.raises(NotAllowed):
            access.entered(space)


def test_only_shared_files_pass_down(vault):
    private = ["session/a.jsonl", "digest/personal/me.md", "daily/2026-01-02/card.md", "MEMORY.md", ".remefs/x.md"]
    for path in (*private, "daily/2026-01-02.md", "digest/wiki/tea.md"):
        for folder in ("", "spaces/shop/", "spaces/shop/spaces/ben/"):
            put(vault, folder + path, "Text.\n")

    def seen(sight):
        folder = SubFolder(Folder(vault), sight)
        return {path for top in sight.tops()[1:] for path, _ in folder.walk(top, lambda _: True)}

    wiki = "@above/digest/wiki/tea.md"
    assert seen(Sight(ANA, above=True)) == {wiki, f"@above/{wiki}"}
    assert not [path for path in seen(Sight(ANA, above=True, project=True)) if "daily/" in path]
    project = Sight(Space.named("shop"), above=True, project=True)
    assert seen(project) == {wiki, "@above/digest/personal/me.md", "@above/MEMORY.md"}
    assert not SubFolder(Folder(vault), Sight()).find("./spaces/shop")


def test_a_link_stays_in_its_space():
    both = ["session/a.jsonl", "spaces/a/session/a.jsonl", "spaces/a/spaces/b/session/a.jsonl"]
    assert resolve("spaces/a/digest/x.md", "session/a.jsonl", False, both) == both[1]
    assert resolve("spaces/c/digest/x.md", "session/a.jsonl", False, both) is None
    assert resolve("@above/digest/x.md", "session/a.jsonl", False, both) is None


def test_a_spaces_state_is_private_and_kept():
    kept = [f"{HERS}/.remefs/{name}" for name in ("space.json", "receipts/a.jsonl", "dream/ledger.jsonl")]
    assert all(map(is_private, kept)) and all(map(is_kept, kept))
    assert not any(is_kept(f"{HERS}/.remefs{name}") for name in ("", "/config.toml", "/local/log"))


def test_a_vault_with_a_spaces_folder_of_its_own_works_as_before(vault):
    put(vault, "spaces/kitchen/plan.md", "The new sink goes under the window.\n")
    with Memory.open(vault, embeddings="off") as memory:
        assert "under the window" in memory.context("Where does the new sink go?")
        with pytest.raises(RemefsError, match="folder of its own"):
            memory.space("kitchen").query_memory("sink")
