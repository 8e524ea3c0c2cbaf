"""The messages here are model-written."""

import pytest

from tests.search.asking import ask
from tests.search.test_claims import ONE, TWO, chat

OLDER, NEWER = "session/a.jsonl", "session/b.jsonl"


def first(vault, older, newer, question, **options):
    reply = ask(vault({OLDER: chat(ONE, older), NEWER: chat(TWO, newer)}, **options), question, "hops=0")
    assert {hit.path for hit in reply.hits if not hit.outdated} == {OLDER, NEWER}
    return reply.hits[0].path


RENT = "My studio rent is 600 a month", "My studio rent has been raised to 680 a month, annoyingly"


@pytest.mark.parametrize(
    ("older", "newer", "question"),
    [
        (*RENT, "what is my studio rent"),
        ("My swim target is 40 lengths", "For the spring my swim target is 55 lengths a visit", "my swim target"),
        ("I really like oolong tea", "I used to really like oolong tea, but it bores me", "do I like oolong tea"),
        ("我的房租是每月三千", "我的房租现在涨到每月三千五了", "我的房租是多少"),
    ],
)
def test_a_change_that_no_claim_records_comes_first(vault, older, newer, question):
    assert first(vault, older, newer, question) == NEWER


@pytest.mark.slow
def test_passages_are_alike_by_meaning_too(vault):
    told = "My studio rent is 600 a month", "Annoyingly they raised the studio rent last week, so that I must pay 680"
    assert first(vault, *told, "what is my studio rent", embeddings="on") == NEWER


@pytest.mark.parametrize(
    ("older", "newer", "question"),
    [
        (*RENT, "what was my studio rent originally"),
        ("My flat is in Porto", "My sister's flat is in Graz now, she says", "where is my flat"),
        ("I keep the van in Porto", "Ana does keep the van in Graz now and then", "where do I keep the van"),
        ("The parcel 8231 is at the depot", "The parcel 977 is now at the depot", "is the parcel 8231 at the depot"),
        ("我的房子在杭州", "我姐的房子现在在南京那边", "我的房子在哪里"),
    ],
)
def test_a_later_word_on_another_thing_or_time_does_not(vault, older, newer, question):
    assert first(vault, older, newer, question) == OLDER


@pytest.mark.parametrize(
    ("newer", "question", "wanted"),
    [
        ("The night bus leaves from bay 11", "which bay does the airport bus leave from", OLDER),
        ("The airport tram leaves from bay 11", "which bay does the airport bus leave from", OLDER),
        ("The bus leaves from bay 11", "which bay does the airport bus leave from", NEWER),
    ],
)
def test_a_later_word_on_a_sibling_subject_does_not(vault, newer, question, wanted):
    others = {f"notes/{n}.md": f"Trip {n} was by {way}." for n, way in enumerate(["airport taxi", "bus", "bike"] * 4)}
    chats = {OLDER: chat(ONE, "The airport bus leaves from bay 4"), NEWER: chat(TWO, newer)}
    assert ask(vault(chats | others), question, "hops=0").hits[0].path == wanted


def test_a_preset_can_prefer_the_oldest(vault):
    config = '[presets.archive]\nconflict = "oldest"\n'
    service = vault({OLDER: chat(ONE, RENT[0]), NEWER: chat(TWO, RENT[1])}, config)
    assert ask(service, "what is my studio rent", "preset=archive").hits[0].path == OLDER
