"""What capture keeps of a large model's replies, and what it shows the model."""

from datetime import date
from pathlib import Path

import pytest
import yaml

from remefs.nlp.dating import with_dates
from tests.capture.capturing import CHAT, LEASE, TEA, said
from tests.chat import answer, card

pytestmark = pytest.mark.slow

DAY = date(2024, 3, 10)
RECORDED = yaml.safe_load(Path(__file__).with_name("recorded_replies.yaml").read_text("utf-8"))


def reply(*rows):
    statements = [dict(zip(("lines", "quote", "text", "kind"), row, strict=True)) for row in rows]
    return answer(card("Talk", statements=statements))


def test_good_statements_are_kept_and_each_invented_one_is_refused_aloud(modelled, chat, caplog):
    for n, case in enumerate(RECORDED):
        chat.script = reply(*case["good"], *case["invented"])
        turns = (said(text, speaker) for speaker, _, text in (turn.partition(": ") for turn in case["chat"]))
        modelled.add(*turns, path=f"session/{n}.jsonl").capture()
    good, invented = (
        {with_dates(row[2], DAY) for case in RECORDED for row in case[which]} for which in ("good", "invented")
    )
    kept = set(modelled.statements)
    assert kept & invented == set()
    assert len(kept & good) >= 0.95 * len(good), good - kept
    assert caplog.text.count("refused a statement") == len((good | invented) - kept)


def test_a_refusal_names_its_line_and_its_reason_but_not_its_words(modelled, chat, caplog):
    chat.script = reply(
        [[1], "signed the lease", "Ana signed the lease.", "event"], [[2], "I love gin", "Ana loves gin.", "fact"]
    )
    assert modelled.add(LEASE, TEA).capture().statements == ["Ana signed the lease."]
    assert f"{CHAT}#L2: its quotation is not in the lines that it cites" in caplog.text
    assert "loves gin" not in caplog.text


def test_a_quotation_is_found_whatever_its_case_spacing_and_punctuation(modelled, chat):
    chat.script = reply([[1], "i'm OFF coffee… for good.", "Ana no longer drinks coffee.", "fact"])
    assert modelled.add("I’m off\r\ncoffee, and this time for good").capture().statements == [
        "Ana no longer drinks coffee."
    ]


def test_the_model_is_shown_what_is_known_with_its_date(modelled, chat):
    modelled.add("I live in Porto, near the river.").capture()
    modelled.add(said("I have left Porto.", at="2024-05-01T09:00:00"), path="session/later.jsonl").capture()
    assert "Already known:\n- (2024-03-10) Noted: I live in Porto, near the river.\n" in chat.heard


def test_the_persons_own_sentence_takes_the_place_of_a_refused_paraphrase(modelled, chat):
    chat.script = reply([[1], "I drive a Corsa", "Ana drives a Vauxhall Corsa.", "fact"])
    [kept] = modelled.add("Hello there. I drive a Corsa to work every day.").capture().statements
    assert kept.endswith("a Corsa to work every day.") and "Vauxhall" not in kept
