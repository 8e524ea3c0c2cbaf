"""The bank, the controller, and spans that overlap."""

import codecs
import json
from datetime import date

import pytest

from remefs.capture.spans import Cutting, spans
from remefs.memory.skills.bank import FOLDER
from remefs.memory.sources import Remark
from remefs.notes.claims import ACTIVE, parse_claim
from remefs.vault.changes import Author
from tests.capture.capturing import CHAT, LEASE, TEA, said
from tests.chat import answer, card, numbered

pytestmark = pytest.mark.slow

DENTIST, NOTED = "My dentist appointment is on 2024-04-02 at 3.", said("Noted, I will remember.", "assistant")
PETS = "---\ncues: [cat, 猫]\n---\nKeep the name of each pet.\n"


def used(harness):
    files = harness.root.glob(".remefs/receipts/*")
    return [json.loads(line).get("skills", []) for file in files for line in file.read_text().splitlines()]


@pytest.mark.parametrize(
    ("turn", "skills"),
    [
        (TEA, ["preferences"]),
        (LEASE, ["timelines"]),
        ("你的回答太长了。", ["implied-wishes"]),
        ("原来是缓存过期导致构建失败。", ["lessons"]),
        ("The toolbox stands in the garage.", []),
    ],
)
@pytest.mark.slow
def test_the_model_gets_the_skills_that_fit_and_the_receipt_names_them(modelled, chat, turn, skills):
    assert used(modelled.add(turn).capture()) == [skills]
    assert chat.heard.partition("Skills to apply:")[2].count("\n- ") == len(skills)
    assert not (modelled.root / FOLDER).exists()


@pytest.mark.parametrize(
    "saved", [PETS.encode(), codecs.BOM_UTF8 + PETS.encode(), PETS.replace("\n", "\r\n").encode("utf-16")]
)
def test_a_skill_of_the_vault_applies_however_it_was_saved(modelled, chat, saved):
    modelled.put(f"{FOLDER}/Pets.MD", saved)
    assert used(modelled.add("我的猫叫团子。").capture()) == [["pets"]]
    assert "- pets: Keep the name of each pet.\n" in chat.heard


def test_a_file_replaces_a_shipped_skill_or_switches_it_off(modelled, chat):
    modelled.put(f"{FOLDER}/timelines.md", "---\nenabled: false\n---\n")
    modelled.put(f"{FOLDER}/preferences.md", "Note the brand.\n")
    assert used(modelled.add(LEASE, TEA).capture()) == [["preferences"]]
    assert "- preferences: Note the brand." in chat.heard


@pytest.mark.parametrize(
    ("text", "why"),
    [("word " * 200, "999 bytes"), ("x" * 9000, "8 KiB"), ("---\ncue: cat\n---\nKeep.", "'cues'"), ("", "no text")],
)
@pytest.mark.slow
def test_a_bad_skill_is_named_and_capture_goes_on(modelled, text, why):
    modelled.put(f"{FOLDER}/bad.md", text)
    assert used(modelled.add(TEA).capture()) == [["preferences"]]
    assert f"{FOLDER}/bad.md" in (status := modelled.service.status().markdown()) and why in status


def test_the_largest_skills_and_overlap_still_fit_a_context_of_4000_tokens(modelled, chat):
    for n in range(6):
        modelled.put(f"{FOLDER}/s{n}.md", "Keep it. " * 59)
    modelled.add(*(f"I planted {n} tulips. " + "They stand by the shed. " * 40 for n in range(12))).capture()
    assert sum(len(numbered(request)) for request in chat.requests) == 12
    assert all(
        sum(len(m["content"].encode()) for m in r["messages"]) / 3 + r["max_tokens"] < 4000 for r in chat.requests
    )


@pytest.mark.parametrize("padding", [0, 200_000])
@pytest.mark.slow
def test_a_correction_in_a_later_capture_is_seen_with_what_it_corrects(modelled, chat, padding):
    chat.script = answer()
    modelled.add(said("x" * padding, "system"), DENTIST, NOTED).capture()
    chat.script = answer(card("Dentist", ("Ana's dentist appointment is on 2024-04-02 at 4.", [1]), (DENTIST, [-2])))
    [text] = modelled.add("sorry, at 4").capture().capture().cards.values()
    assert f"[-2] Ana: {DENTIST}" in chat.heard and len(chat.requests) == 2
    assert f"at 4. #fact [[{CHAT}#L4]] [[{CHAT}#L2]]" in text and "at 3" not in text
    assert used(modelled)[1] == ["corrections"]


@pytest.mark.parametrize("at_once", [True, False])
@pytest.mark.parametrize(
    ("first", "fix"), [(DENTIST, "sorry, at 4"), ("我约了2024年4月2日下午3点看牙医。", "抱歉，是4点")]
)
@pytest.mark.slow
def test_with_no_model_a_correction_is_kept_with_what_it_corrects(harness, first, fix, at_once):
    harness.add(first, NOTED)
    found = (harness if at_once else harness.capture()).add(fix).capture().statements
    assert len(found) == (1 if at_once else 2)
    assert [("dentist" in text or "牙医" in text) for text in found if text.endswith(fix)] == [True]
    harness.service.dream_runner.dream(Author("ana", "test"))
    claims = [
        parse_claim(line) for note in harness.root.glob("digest/*/*.md") for line in note.read_text().splitlines()
    ]
    assert [claim.text.endswith(fix) for claim in claims if claim and claim.id and claim.status == ACTIVE] == [True]


@pytest.mark.parametrize("reply", ["Sorry to hear that, it is 4 days now.", "No, thanks.", "sorry, at 4?", "对不起"])
def test_an_apology_corrects_nothing(harness, reply):
    assert not any("Corrected" in s or "更正" in s for s in harness.add(DENTIST, NOTED, reply).capture().statements)


def test_the_dream_gets_the_skills_that_are_about_revising(modelled, chat):
    modelled.put(f"{FOLDER}/homes.md", "---\nstages: dream\n---\nA second flat ends no lease.\n")
    modelled.add(TEA).capture()
    assert "second flat" not in chat.heard
    chat.script, chat.requests = '{"decisions": []}', []
    modelled.service.dream_runner.dream(Author("ana", "test"))
    assert "- homes: A second flat" in chat.heard and "- corrections:" in chat.heard
    assert "- preferences:" not in chat.heard


@pytest.mark.parametrize("cutting", [Cutting(10_000, 2, 1), Cutting(100, 0, 1)])
def test_spans_are_cut_by_turns_or_by_size_and_overlap(cutting):
    turns = [Remark(f"{n}" * 30, "Ana", False, date(2024, 3, 10), True, (n, n), f"L{n}", str(n)) for n in range(6)]
    found = spans(turns, lambda turn: turn.key != "0", cutting)
    assert [(span.earlier, span.remarks) for span in found] == [(turns[n - 1 : n], turns[n : n + 2]) for n in (1, 3, 5)]
