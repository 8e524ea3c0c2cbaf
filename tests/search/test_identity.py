"""The messages and claims here are model-written."""

import pytest

from remefs.notes.claims import SUPERSEDED
from tests.search.asking import ask
from tests.search.test_claims import ONE, TWO, chat, claim

NOTES = {
    "session/a.jsonl": chat(ONE, "I'm Imke Roos", "my cat's name is Bao"),
    "digest/personal/about.md": claim(1, "The user is Imke Roos.", "[[session/a.jsonl#L1]]", since=ONE, echo=True)
    + claim(2, "The user is based in Ghent.", since=TWO)
    + claim(3, "The user is based in Lille.", since=ONE, until=TWO, status=SUPERSEDED)
    + claim(4, "The user likes jazz.", since=ONE)
    + claim(5, "The user keeps bees for the council.", tags=("identity",), since=ONE)
    + "- I am a dentist.\n",
}


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        *((q, "Imke") for q in ("what is my name", "What's the user's name?", "我叫什么", "你还记得我的名字吗？")),
        *((q, "Ghent") for q in ("where do I live", "我住在哪里")),
        *((q, "dentist") for q in ("what do I do for a living?", "我是做什么的")),
        ("what is my cat's name", "Bao"),
    ],
)
def test_a_question_about_the_user_finds_the_claim_that_shares_no_word_with_it(vault, question, answer):
    reply = ask(vault(NOTES), question)
    assert answer in reply.hits[0].text and not reply.weak


@pytest.mark.parametrize("question", ["who am I", "我是谁", "what do you know about me?"])
def test_who_am_i_finds_every_claim_of_identity_that_holds(vault, question):
    page = ask(vault(NOTES), question).markdown()
    assert all(word in page for word in ("Imke", "Ghent", "dentist", "bees")) and "Lille" not in page


def test_it_keeps_to_the_filters_and_invents_no_answer(vault):
    service = vault(NOTES)
    assert "Ghent" not in ask(service, "where do I live", "in=session").markdown()
    assert not ask(service, "how old am I").hits
