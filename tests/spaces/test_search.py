from dataclasses import replace

import pytest

from remefs import Memory
from tests.search.test_claims import CHINESE, ONE, chat, story
from tests.support import put


@pytest.fixture
def owner(owner):
    owner.space("shop").space("Ana").write_memory("Nothing yet.", path="resource/start.md")
    return owner


@pytest.fixture
def ana(owner):
    return owner.space("shop").space("Ana")


def paths(memory, question):
    return [hit.path for hit in memory.query_memory(question).hits]


def test_a_hit_says_which_space_it_is_from(owner, ana):
    for memory, text in ((owner, "Kettles boil."), (owner.space("shop"), "Kettles are sold."), (ana, "Kettles leak.")):
        memory.write_memory(text, path="resource/note.md")
    expected = {"Kettles boil.": None, "Kettles are sold.": "shop", "Kettles leak.": "shop/Ana"}
    for memory, labels in ((ana, {"the root", "space shop"}), (owner, {"space shop", "space shop/Ana"})):
        reply = memory.query_memory("kettles")
        assert {hit.text.removeprefix("- "): hit.space for hit in reply} == expected
        assert {line.partition(" · from ")[2] for line in reply.text.splitlines()} == {"", *labels}


def test_the_nearer_of_two_rules_comes_first_and_both_are_shown(owner, ana):
    owner.write_memory("Parcels ship on Monday.", path="resource/a.md")
    owner.space("shop").write_memory("Parcels ship on Tuesday by van.", path="resource/a.md")
    ana.write_memory("Parcels ship on Friday by van, after the usual long lunch.", path="resource/a.md")
    assert [hit.space for hit in ana.query_memory("parcels ship")] == ["shop/Ana", "shop", None]


def test_a_buyers_question_does_not_displace_the_shops_answer(owner, ana):
    owner.space("shop").write_memory("Parcels ship by van.", path="resource/a.md")
    ana.write_memory("Parcels ship by van or in some other way?", path="resource/a.md")
    assert paths(ana, "parcels ship")[0] == "@above/resource/a.md"


def test_a_title_leads_to_a_note_above_but_not_to_another_buyers(owner, ana):
    owner.space("shop").write_memory("# Blue Heron\n\nIt costs forty euros.", path="resource/item.md")
    owner.space("shop").space("ben").write_memory("# Red Kite\n\nMine arrived broken.", path="resource/item.md")
    ana.write_memory("For my birthday I ordered the Blue Heron and the Red Kite.", path="resource/order.md")
    assert "@above/resource/item.md" in paths(ana, "birthday")
    assert {hit.space for hit in owner.query_memory("birthday")} == {"shop/Ana"}


def test_a_link_from_the_root_reaches_the_roots_note_first_and_a_spaces_by_its_path(owner, vault):
    put(vault, "resource/deep/down/in/here/plan.md", "Ours.\n")
    put(vault, "spaces/shop/resource/plan.md", "Theirs.\n")
    put(vault, "daily/a.md", "Walrus [[plan]]\n")
    put(vault, "daily/b.md", "Penguin [[spaces/shop/resource/plan]]\n")
    assert paths(owner, "walrus") == ["daily/a.md", "resource/deep/down/in/here/plan.md"]
    assert "spaces/shop/resource/plan.md" in paths(owner, "penguin")


def test_a_claim_that_was_replaced_above_gives_way_and_ends_none_below(ana, vault):
    for path, text in story().items():
        if path.startswith("digest/"):  # Claims that cite the shop's chats would not pass down.
            put(vault, f"spaces/shop/{path}", text.replace("[[session/", "[[resource/"))
    ana.write_memory([{"role": "user", "content": "The meeting is on Friday at 3."}], session="a")
    hits = ana.query_memory("meeting on Friday at 3").hits
    above = [hit.text for hit in hits if hit.space == "shop"]
    assert len(above) == 1 and "Friday at 4" in above[0]
    assert [hit.outdated for hit in hits if hit.space == "shop/Ana"] == [False]


def test_the_owner_sees_each_spaces_corrections_in_that_space_alone(owner, vault):
    for name, told in (("a", story()), ("b", story(CHINESE))):  # They have the same paths and claim ids.
        for path, text in told.items():
            put(vault, f"spaces/{name}/{path}", text)
    put(vault, "spaces/c/session/a.jsonl", chat(ONE, "the meeting is Friday at 3"))
    for space, question, now in (("a", "meeting Friday", "Friday at 4"), ("b", "会议是什么时候", "周五四点")):
        first, *others = (hit for hit in owner.query_memory(question) if hit.space == space)
        assert now in first.text and first.evidence[0].startswith(f"spaces/{space}/session/")
        assert any(hit.outdated and hit.path.endswith("session/a.jsonl") for hit in others)
    assert [hit.outdated for hit in owner.query_memory("meeting Friday") if hit.space == "c"] == [False]


def test_a_space_finds_what_a_vault_of_its_own_does(owner, vault, tmp_path):
    for path, text in story().items():
        for folder in (vault / "spaces/a", vault / "spaces/b", tmp_path / "alone"):
            put(folder, path, text)
    with Memory.open(tmp_path / "alone", embeddings="off", capture="manual", dream="off") as alone:
        for question in ("when is the meeting", "where does the user live", "cat in Porto"):
            expected, reply = alone.query_memory(question), owner.space("a").query_memory(question)
            assert {hit.text for hit in reply} == {hit.text for hit in expected}
            # Further down, ties go by the order in which the files were indexed.
            assert [replace(hit, space=None) for hit in reply.hits[:2]] == [expected[0], expected[1]]
