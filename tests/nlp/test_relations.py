from dataclasses import replace
from datetime import date

import pytest

from remefs.nlp.rules.relations import contradicts
from remefs.nlp.wording import extends
from remefs.notes.claims import Cite, Claim, claim_line, parse_claim


@pytest.mark.parametrize(
    ("a", "b", "wanted"),
    [
        ("I live in Porto.", "The user has moved to Graz.", True),
        ("用户住在上海。", "我搬到了杭州。", True),
        ("Ana works at Acme.", "Ana now works at Initech.", True),
        ("The meeting is Friday at 3.", "The meeting is Friday at 4.", True),
        ("会议是周五3点。", "会议是周五4点。", True),
        ("Ana is allergic to wool.", "Ana is not allergic to wool.", True),
        ("My favourite colour is red.", "My favourite colour is blue.", True),
        ("My favourite colour is red.", "My favourite fruit is plums.", False),
        ("I like tea.", "I like coffee.", False),
        ("Ana is allergic to wool.", "Ben is not allergic to wool.", False),
        ("Ana lives in Porto.", "Ben lives in Graz.", False),
        ("I live in Porto.", "I moved to Porto.", False),
        ("Order 17 is late.", "Order 18 is late.", False),
    ],
)
def test_what_looks_like_a_contradiction(a, b, wanted):
    assert contradicts(a, b) == contradicts(b, a) == wanted


def test_a_statement_extends_another_only_by_a_further_clause():
    assert extends("I like tea with milk.", "The user likes tea.")
    assert not extends("I like tea cakes.", "I like tea.")
    assert not extends("I like tea, but not anymore.", "I like tea.")


CLAIM = Claim(
    "c0123abcd",
    "Ana is away (since 2020-01-01)",
    tags=("home",),
    evidence=(Cite("[[session/a.jsonl#L1]]", "abc"),),
    relations=(("lives in", "[[digest/wiki/graz.md]]"),),
    since=date(2024, 1, 1),
    seen=date(2024, 2, 1),
    owner="dream",
)


@pytest.mark.parametrize("status", ["active", "superseded", "expired"])
def test_a_claim_reads_back_as_it_was_written(status):
    claim = replace(CLAIM, status=status, until=None if status == "active" else date(2024, 3, 1))
    assert parse_claim(claim_line(claim) + "\r") == claim


@pytest.mark.parametrize(
    ("old", "new", "owner"),
    [
        ("away", "here", "person"),
        ("#home", "#work", "person"),
        ("2024-01-01", "2023-01-01", "person"),
        ("#L1", "#L2", "dream"),
    ],
)
def test_an_edit_makes_a_claim_a_persons_but_a_mended_link_does_not(old, new, owner):
    assert parse_claim(claim_line(CLAIM).replace(old, new)).owner == owner


@pytest.mark.parametrize("space", ["\xa0", "\u3000"])
def test_a_pasted_space_hides_no_claim_and_no_contradiction(space):
    claim = parse_claim("- Ana works at Acme.".replace(" ", space))
    assert contradicts(claim.text, "Ana works at Initech.")
