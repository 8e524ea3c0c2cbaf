"""The messages here are model-written."""

import json

import pytest

from remefs.search.question import split_parts
from tests.search.asking import ask, found
from tests.search.test_claims import ONE, TWO, chat


def test_a_hop_goes_through_the_subject_of_a_chinese_message(vault):
    notes = {
        "session/a.jsonl": chat(ONE, "我外甥在消防队上班。"),
        "session/b.jsonl": chat(TWO, "我外甥住厦门。"),
        "session/c.jsonl": chat(TWO, "我邻居住长沙。"),
    }
    question = "消防队那位住哪座城"
    paths = found(vault(notes), question)
    assert paths[:2] == ["session/a.jsonl", "session/b.jsonl"]


def test_the_question_that_ends_a_message_counts_for_more_than_the_talk(vault):
    notes = {
        "a.md": "It rained all morning, and the late bus splashed the market stalls.\n",
        "b.md": "The boiler code is 4471.\n",
    }
    message = "It rained all morning. The late bus splashed the market stalls. Anyway: what is the boiler code?"
    assert found(vault(notes), message) == ["b.md", "a.md"]


@pytest.mark.parametrize(
    "message",
    [
        "Ana rang. The boiler leaks. Who serviced it last spring?",
        "Ana rang. The boiler leaks. Why?",
        "The boiler code?",
    ],
)
def test_a_question_that_needs_the_talk_is_not_searched_alone(message):
    assert split_parts(message) == []


@pytest.mark.parametrize(
    ("question", "speaker"), [("what is my bread flour", "user"), ("which bread flour should I buy", "assistant")]
)
def test_the_askers_own_words_come_before_the_assistants(vault, question, speaker):
    advice = {"role": "assistant", "content": "Bread flour: rye.", "timestamp": f"{ONE}T12:00:00"}
    notes = {
        "session/a.jsonl": json.dumps(advice) + "\n",
        "session/b.jsonl": chat(ONE, "For bread the flour here at home has always been spelt from the mill"),
    }
    assert ask(vault(notes), question).hits[0].text.startswith(speaker)
