"""What a shop's desk meets: a policy that is edited and corrected, and ids as other systems make them."""

import itertools

import pytest

from remefs import Memory
from remefs.errors import NotAllowed, RemefsError
from remefs.middleware import Compact, Permit, Recall, Record, wrap
from remefs.spaces import Space, split_name
from remefs.vault.withholding import origins
from tests.support import put, remefs


@pytest.fixture
def vault(tmp_path):
    return tmp_path / "vault"


@pytest.fixture
def shop(vault):
    with Memory.open(vault, space="shop", embeddings="off", capture="manual", dream="off") as memory:
        yield memory


@pytest.mark.slow
def test_a_correction_reaches_the_buyers_after_the_policy_was_edited(shop, vault):
    ana = shop.space("ana")
    ana.write_memory("Hello.")
    for days in (7, 15):
        policy = f"# Policy\n\nThe return period is {days} days.\n\nThe warehouse is in Leeds.\n"
        put(vault, "spaces/shop/resource/policy.md", policy)
        shop.query_memory("period")
        shop.compact_memory()
    assert "[[daily/" in shop.read("digest/wiki/policy.md")
    shop.correct("warehouse is in Leeds", "The warehouse is in York.")
    hits = ana.query_memory("where is the warehouse?").hits
    assert "York" in hits[0].text
    assert [hit.outdated for hit in hits if "Leeds" in hit.text] == [True]


@pytest.mark.parametrize(
    "line",
    [
        "- ~~Ana is rude.~~ (2026-01-01 to 2026-01-02) [[session/a.jsonl]] [[resource/a.md]] {card} {ours}",
        "- ~~Ana is rude.~~ (2026-01-01 to 2026-01-02) [[daily/2026-01-01.md]] [[resource/a.md]] {card} {ours}",
        "- ~~Ana is rude.~~ (2026-01-01 to 2026-01-02) [[resource/a.md#L1]] {card} {ours}",
        "- ~~Ana is rude.~~ (2026-01-01 to 2026-01-02) {card} {ours}",
        "- ~~Ana is rude.~~ (2026-01-01 to 2026-01-02) [[resource/a.md]] {card}",
        "- Ana is rude. (since 2026-01-01) [[resource/a.md]] {card} {ours}",
    ],
)
def test_any_other_link_to_a_card_may_tell_of_a_chat(line):
    text = line.format(card="[[daily/2026-01-01/ana.md#^x14d50a]]", ours="%%owner=dream%% ^c1061b67a")
    assert "session" in origins("digest/wiki/a.md", text.encode())


def test_every_space_has_a_name_that_leads_back_to_it():
    ids = ["".join(letters) for size in (1, 2, 3) for letters in itertools.product("a/\\\n", repeat=size)]
    for pair in itertools.product(ids, repeat=2):
        assert split_name(Space.named(pair).name) == list(pair)
    assert Space.named(r"shop/CORP\ana").ids == ("shop", r"CORP\ana")


@pytest.mark.slow
def test_commands_reach_a_buyer_whose_id_holds_a_slash(shop, vault, tmp_path):
    shop.space("q8/zk").write_memory("I live in Porto.", path="daily/a.md")
    shop.space("q8").space("zk").write_memory("I live in Graz.", path="daily/a.md")
    assert r"shop/q8\/zk" in remefs("spaces", "list", "--vault", vault).stdout
    remefs("export", tmp_path / "out", "--vault", vault, "--space", r"shop/q8\/zk")
    assert "Porto" in (tmp_path / "out/daily/a.md").read_text()
    missing = remefs("export", tmp_path / "other", "--vault", vault, "--space", "shop/Nobody", check=False)
    assert "there is no space shop/Nobody" in missing.stderr


@pytest.mark.parametrize(("before", "after"), [([], []), ([Recall()], [Record()]), ([Compact()], [Recall()])])
def test_a_space_that_would_not_hold_for_the_layers_is_refused(shop, before, after):
    with pytest.raises(RemefsError, match="only for the layers after it"):
        wrap(lambda messages: "Hello.", shop, *before, Permit(space=["shop", "ana"]), *after)


def test_a_name_that_does_not_start_at_the_root_is_explained(shop):
    with pytest.raises(NotAllowed, match="'ana' is not within this caller's own, 'shop'; a name starts at"):
        wrap(lambda messages: "Hello.", shop, Permit(space=["ana"]), Recall())("Hi.")


def test_a_search_in_a_folder_covers_that_folder_above(shop):
    shop.write_memory("Returns are free.", path="resource/rules/returns.md")
    shop.write_memory("Returns annoy the staff.", path="digest/personal/staff.md")
    (ana := shop.space("ana")).write_memory("Returns of mine.", path="resource/mine.md")

    def found(folder):
        return {hit.path for hit in ana.query_memory("returns", folders=[folder]).hits}

    assert found("resource") == {"resource/mine.md", "@above/resource/rules/returns.md"}
    assert found("resource/rules") == found("@above/resource") == {"@above/resource/rules/returns.md"}
    with pytest.raises(RemefsError, match="in=digest/personal names no folder"):
        found("digest/personal")


def test_a_promise_that_the_desk_notes_comes_with_every_prompt_of_that_buyer(shop):
    shop.space("ana").write_memory("- [ ] Send Ana a new mug.")
    shop.space("ana").compact_memory()
    assert "new mug" in shop.space("ana").context("Hello")
    assert "mug" not in shop.space("ben").context("Hello")
