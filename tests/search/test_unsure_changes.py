"""The messages and claims here are model-written."""

from datetime import date

import pytest

from remefs.notes.claims import CLAIM_ID, SUPERSEDED
from tests.search.asking import ask
from tests.search.test_claims import LINKS, ONE, THREE, TWO, card, chat, claim, marked

pytestmark = pytest.mark.slow

ENGLISH = "I go to the Riverside gym", "The user goes to the Riverside gym.", "The user has joined Ironworks.", "gym"
CHINESE = "我在河畔健身房锻炼", "用户在河畔健身房锻炼。", "用户办了铁厂的卡。", "健身房"
NEWER = "[[digest/b.md#^c00000002]]"


def doubted(told=ENGLISH, **fields):
    said, older, newer, _ = told
    return {
        "session/a.jsonl": chat(ONE, said),
        f"daily/{ONE}/a.md": card((older, LINKS[0])),
        "digest/a.md": claim(1, older, LINKS[0], since=ONE, challenger="c00000002", **fields),
        "digest/b.md": claim(2, newer, LINKS[2], since=TWO),
    }


@pytest.mark.parametrize("echo", [False, True])
@pytest.mark.parametrize("told", [ENGLISH, CHINESE], ids=["English", "Chinese"])
def test_both_are_shown_with_the_newer_first_and_the_older_marked(vault, told, echo):
    reply = ask(vault(doubted(told, echo=echo)), told[3])
    first, *others = reply.data()["hits"]
    assert (told[2] in first["text"], first["outdated"]) == (True, None)
    assert {hit["path"] for hit in others} == {"digest/a.md", "session/a.jsonl", f"daily/{ONE}/a.md"}
    mark = {"since": str(TWO), "replaced_by": NEWER, "text": told[2], "unsure": True}
    assert [hit["outdated"] for hit in others] == [mark] * 3
    assert f'> May be outdated since {TWO}: perhaps replaced by "{told[2]}" {NEWER}\n' in reply.markdown()


@pytest.mark.parametrize(
    ("notes", "options"),
    [(doubted() | {"digest/b.md": ""}, ""), (doubted(seen=THREE), ""), (doubted(), f"asof={ONE}")],
    ids=["the challenger is deleted", "it was said again", "before the challenger"],
)
def test_nothing_is_marked_without_a_later_claim(vault, notes, options):
    reply = ask(vault(notes), "gym", options)
    assert ("^c00000001" in reply.markdown(), marked(reply)) == (True, set())


def test_a_claim_with_no_evidence_is_marked_too(vault):
    notes = doubted() | {"digest/a.md": claim(1, ENGLISH[1], since=ONE, challenger="c00000002")}
    assert marked(ask(vault(notes), "gym")) == {("digest/a.md", 1)}


def test_a_chain_of_doubts_is_shown_newest_first(vault):
    notes = doubted() | {
        "digest/b.md": claim(2, ENGLISH[2], since=TWO, challenger="c00000003"),
        "digest/c.md": claim(3, "The user trains at home.", since=THREE),
    }
    hits = ask(vault(notes), "gym", "in=digest").hits
    assert [(CLAIM_ID.findall(hit.text), bool(hit.outdated)) for hit in hits] == [
        (["c00000003"], False),
        (["c00000002"], True),
        (["c00000001"], True),
    ]


def test_a_superseded_challenger_passes_the_doubt_on(vault):
    ended = claim(2, ENGLISH[2], since=TWO, until=THREE, status=SUPERSEDED, successor="c00000003")
    notes = doubted() | {"digest/b.md": ended + claim(3, "The user trains at home.", since=THREE)}
    first, second, *_ = ask(vault(notes), "gym").hits
    assert ("at home" in first.text, second.outdated.text) == (True, "The user trains at home.")


def test_claims_that_challenge_each_other_are_both_shown(vault):
    notes = {
        "digest/a.md": claim(1, "The gym is Riverside.", since=ONE, challenger="c00000002")
        + claim(2, "The gym is Ironworks.", since=ONE, challenger="c00000001")
    }
    assert {hit.start_line for hit in ask(vault(notes), "gym").hits} == {1, 2}


def test_a_hidden_challenger_leaves_no_sign(vault):
    reply = ask(vault(doubted(), only="session:digest/a.md"), "gym")
    assert [hit["outdated"] for hit in reply.data()["hits"]] == [None, None]
    assert not any(word in reply.markdown() + reply.json() for word in ("Ironworks", "b.md"))


@pytest.mark.parametrize(
    "overruled",
    [{"challenger": "c00000002"}, {"status": SUPERSEDED, "until": date(2024, 3, 2), "successor": "c00000002"}],
    ids=["challenged", "superseded"],
)
def test_the_newer_claim_comes_before_every_piece_of_a_long_message(vault, overruled):
    padding = "The weather was mild and nobody minded the walk. " * 40
    said = (
        f"About the billing export, the nightly billing export. {padding} It takes 40 minutes. {padding} My oboe leaks."
    )
    notes = {
        "session/a.jsonl": chat(ONE, said),
        "digest/a.md": claim(1, "The nightly billing export takes 40 minutes.", LINKS[0], since=ONE, **overruled),
        "digest/b.md": claim(2, "The nightly billing export is down to 9 minutes.", since=TWO),
    }
    service = vault(notes)
    hits = ask(service, "nightly billing export", "budget=4000").hits
    assert "9 minutes" in hits[0].text
    assert all(hit.outdated for hit in hits if "40 minutes" in hit.text)
    other = ask(service, "oboe").hits[0]
    assert ("oboe" in other.text, other.outdated) == (True, None)
