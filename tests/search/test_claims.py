import json
from datetime import date

import pytest

from remefs.index.blocks import draft_blocks, texts_to_embed
from remefs.notes.claims import CLAIM_ID, DREAM, EXPIRED, SUPERSEDED, Cite, Claim, claim_line
from remefs.notes.note import read_note
from remefs.notes.statements import statement_line
from tests.search.asking import ask, found

pytestmark = pytest.mark.slow

ONE, TWO, THREE = date(2024, 3, 1), date(2024, 3, 2), date(2024, 3, 3)
ENGLISH = {
    "said": ["the meeting is Friday at 3", "I live in Porto with my cat", "sorry, at 4", "I have moved to Graz"],
    "claims": [
        "The meeting is on Friday at 3.",
        "The user lives in Porto.",
        "The meeting is on Friday at 4.",
        "The user has moved to Graz.",
    ],
    "cat": "The user has a cat.",
    "asks": ["when is the meeting", "where does the user live"],
}
CHINESE = {
    "said": ["会议在周五三点", "我和猫住在波尔图", "抱歉，是四点", "我搬到格拉茨了"],
    "claims": ["会议在周五三点。", "用户住在波尔图。", "会议在周五四点。", "用户搬到了格拉茨。"],
    "cat": "用户有一只猫。",
    "asks": ["会议是什么时候", "用户住在哪里"],
}
LINKS = ["[[session/a.jsonl#L1]]", "[[session/a.jsonl#L2]]", "[[session/b.jsonl#L1]]", "[[session/c.jsonl#L1]]"]


def claim(n, text, *links, **fields):
    return claim_line(Claim(f"c{n:08}", text, evidence=tuple(map(Cite, links)), **{"owner": DREAM, **fields})) + "\n"


def chat(day, *said):
    lines = ({"role": "user", "content": text, "timestamp": f"{day}T12:00:00"} for text in said)
    return "".join(json.dumps(line) + "\n" for line in lines)


def card(*statements):
    return "".join(statement_line(text, "fact", [link], extractive=False) + "\n" for text, link in statements)


def story(told=ENGLISH):
    said, claims = told["said"], told["claims"]
    old = {"status": SUPERSEDED, "since": ONE}
    return {
        "session/a.jsonl": chat(ONE, *said[:2]),
        "session/b.jsonl": chat(TWO, said[2]),
        "session/c.jsonl": chat(THREE, said[3]),
        f"daily/{ONE}/a.md": card((claims[0], LINKS[0]), (claims[1], LINKS[1]), (told["cat"], LINKS[1])),
        f"daily/{TWO}/b.md": card((claims[2], LINKS[2])),
        f"daily/{THREE}/c.md": card((claims[3], LINKS[3])),
        "digest/wiki/plans.md": claim(0, claims[0], LINKS[0], until=TWO, successor="c00000002", **old)
        + claim(2, claims[2], LINKS[2], since=TWO),
        "digest/personal/home.md": claim(1, claims[1], LINKS[1], until=THREE, successor="c00000003", **old),
        "digest/personal/moves.md": claim(3, claims[3], LINKS[3], since=THREE)
        + "\n## Related\n\n- mentioned in:: [[digest/wiki/plans.md]]\n",
    }


def marked(reply):
    return {(hit.path, hit.start_line) for hit in reply.hits if hit.outdated}


@pytest.mark.parametrize("told", [ENGLISH, CHINESE], ids=["English", "Chinese"])
def test_the_current_claim_comes_first_and_asof_gives_the_old_one(vault, told):
    service = vault(story(told))
    for n, question in enumerate(told["asks"]):
        now, then = ask(service, question), ask(service, question, f"asof={ONE}")
        assert told["claims"][n + 2] in now.hits[0].text
        assert marked(now) >= {("session/a.jsonl", n + 1), (f"daily/{ONE}/a.md", n + 1)}
        assert (f"daily/{ONE}/a.md", 3) not in marked(now)
        assert f"^c{n:08}" not in now.markdown()
        assert told["claims"][n] in then.hits[0].text or told["said"][n] in then.hits[0].text
        assert f"^c{n:08}" in then.markdown()
        assert ({hit.day for hit in then.hits}, marked(then)) == ({ONE}, set())


def test_a_claim_found_only_through_the_one_before_it_is_no_weak_match(vault):
    reply = ask(vault(story()), "who lives in Porto", "in=digest")
    assert (CLAIM_ID.findall(reply.hits[0].text), reply.notices) == (["c00000003"], ())


def test_a_correction_does_not_displace_another_fact_of_the_same_message(vault):
    assert "cat" in ask(vault(story()), "cat").hits[0].text


def test_outdated_evidence_names_its_replacement_in_both_forms(vault):
    reply = ask(vault(story()), "Porto")
    link = "[[digest/personal/moves.md#^c00000003]]"
    assert f'> Outdated since {THREE}: replaced by "The user has moved to Graz." {link}\nuser: I' in reply.markdown()
    first, second = reply.data()["hits"][:2]
    assert (first["text"], first["date"], first["outdated"]) == (
        f"- The user has moved to Graz. (since {THREE}) {LINKS[3]} ^c00000003",
        str(THREE),
        None,
    )
    mark = {"since": str(THREE), "replaced_by": link, "text": "The user has moved to Graz.", "unsure": False}
    assert second["outdated"] == mark


def test_corrections_are_followed_as_far_as_the_day_asked_for(vault):
    notes = story()
    notes["digest/personal/moves.md"] = claim(
        3, "The user has moved to Graz.", since=THREE, until=date(2024, 5, 1), status=SUPERSEDED, successor="c00000004"
    ) + claim(4, "Home is now Oslo.", since=date(2024, 5, 1))
    service = vault(notes)
    assert "Oslo" in ask(service, "where does the user live").hits[0].text
    april = ask(service, "where does the user live", "asof=2024-04")
    assert "Graz" in april.hits[0].text
    assert "Oslo" not in april.markdown()
    assert marked(ask(service, "meeting and Porto", f"asof={TWO}")) == {
        ("session/a.jsonl", 1),
        (f"daily/{ONE}/a.md", 1),
    }


def test_claims_that_supersede_each_other_replace_nothing(vault):
    old = {"status": SUPERSEDED, "since": ONE, "until": TWO}
    loop = claim(1, "Lives in Porto.", LINKS[0], successor="c00000002", **old)
    loop += claim(2, "Lives in Graz.", successor="c00000001", **old)
    reply = ask(vault({"digest/a.md": loop, "session/a.jsonl": chat(ONE, "I live in Porto")}), "Porto")
    assert [hit.path for hit in reply.hits] == ["session/a.jsonl"]
    assert "this no longer holds" in reply.markdown()


def test_evidence_is_still_marked_after_its_line_has_moved(vault):
    notes = story() | {"session/a.jsonl": chat(ONE, "hello", "the user is me", "I live in Porto")}
    assert {n for path, n in marked(ask(vault(notes), "user live")) if path == "session/a.jsonl"} == {3}


def test_a_replacement_keeps_to_the_scope_and_the_masks(vault):
    notes = story() | {"digest/personal/moves.md": claim(3, "Write to ana@example.org in Graz.", since=THREE)}
    service = vault(notes)
    for options in ("in=session", f"until={ONE}"):
        reply = ask(service, "Porto", options)
        assert marked(reply)
        assert "Graz" not in reply.markdown() + reply.json()
    masked = ask(service, "Porto", "preset=support")
    assert "Graz" in masked.markdown()
    assert "ana@" not in masked.markdown() + masked.json()


@pytest.mark.parametrize(("only", "is_marked"), [("session", False), ("session:digest/personal/home.md", True)])
def test_only_hides_the_replacement(vault, only, is_marked):
    reply = ask(vault(story(), only=only), "Porto")
    assert reply.hits
    assert bool(marked(reply)) == is_marked
    assert not any(word in reply.markdown() + reply.json() for word in ("Graz", "moves"))


def test_an_expired_claim_is_only_hidden(vault):
    expired = claim(1, "The user has a cold.", LINKS[0], since=ONE, until=THREE, status=EXPIRED)
    undated = "- The user dislikes the cold. ^mine\n"
    service = vault({"digest/a.md": expired + undated, "session/a.jsonl": chat(ONE, "I have a cold")})
    reply = ask(service, "cold")
    assert ("has a cold" in reply.markdown(), "have a cold" in reply.markdown(), marked(reply)) == (False, True, set())
    assert all(words in ask(service, "cold", f"asof={TWO}").markdown() for words in ("has a cold", "dislikes"))
    assert "has a cold" not in ask(service, "cold", f"asof={THREE}").markdown()
    assert "is not a date" in ask(service, "cold", "asof=soon").error
    assert "is after asof=" in ask(service, "cold", "asof=2023/since=2024").error


def test_a_claim_is_found_by_its_sentence_alone(vault):
    notes = story() | {"digest/wiki/around.md": "[[digest/wiki/plans.md]]\n![[digest/wiki/plans.md#^c00000002]]\n"}
    service = vault(notes)
    for word in ("wiki", "owner", "seal", "confidence", "c00000003", "jsonl", "fact", "mentioned", "related", "since"):
        assert found(service, word, "in=digest/hops=0") == [], word
    [block] = draft_blocks(read_note("digest/a.md", notes["digest/personal/moves.md"].encode()), ONE)
    assert texts_to_embed(block.rows, block.text) == ["The user has moved to Graz."]


def test_every_piece_of_a_long_claim_has_its_id_and_its_status(vault):
    text = "The walrus sleeps. " + "Nothing more happens here. " * 100 + "The heron wakes."
    gone = claim(2, text.replace("walrus", "otter"), status=SUPERSEDED, since=ONE, until=TWO)
    service = vault({"digest/a.md": claim(1, text, LINKS[0], since=ONE) + gone + "A badger digs.\n"})
    assert [hit.text for hit in ask(service, "walrus heron happens", "budget=900").hits][0].count("^c") == 1
    assert CLAIM_ID.findall(ask(service, "walrus", "budget=350").hits[0].text) == ["c00000001"]
    assert (found(service, "otter"), found(service, "badger")) == ([], ["digest/a.md"])


def test_an_echo_stands_in_only_for_evidence_that_is_absent_or_out_of_scope(vault):
    lines = [
        claim(1, "I keep bees.", LINKS[0], since=ONE, echo=True),
        claim(2, "The bees swarm in May.", LINKS[0], since=ONE),
        claim(3, "My bees are Carniolan.", "[[session/gone.jsonl#L1]]", since=ONE, echo=True),
    ]
    service = vault({"digest/a.md": "".join(lines), "session/a.jsonl": chat(ONE, "I keep bees.")})
    assert set(CLAIM_ID.findall(ask(service, "bees").markdown())) == {"c00000002", "c00000003"}
    assert len(set(CLAIM_ID.findall(ask(service, "bees", "in=digest").markdown()))) == 3
    blocks = draft_blocks(read_note("digest/a.md", "".join(lines).encode()), ONE)
    assert [(block.echo, block.passages) for block in blocks] == [(False, 1), (True, 2)]


def test_the_first_of_hundreds_of_corrections_leads_to_the_last(vault):
    old = {"status": SUPERSEDED, "since": ONE, "until": TWO}
    chain = claim(0, "Lives in Porto.", LINKS[0], successor="c00000001", **old)
    chain += "".join(claim(n, f"Lives in town {n}.", successor=f"c{n + 1:08}", **old) for n in range(1, 300))
    notes = {"digest/a.md": chain + claim(300, "Lives in Graz."), "session/a.jsonl": chat(ONE, "I live in Porto")}
    assert [hit.outdated.text for hit in ask(vault(notes), "Porto").hits if hit.outdated] == ["Lives in Graz."]
