"""Statements that look alike, arrive together or wait for review all keep their meaning."""

import json

import pytest

from remefs.dream import proposals
from remefs.errors import RemefsError
from remefs.memory.evidence import words_key
from tests.dream.dreaming import SOMEONE, capture_and_dream, claims, judging, say
from tests.support import put

pytestmark = pytest.mark.slow


def note(root, day, *lines):
    put(root, f"daily/{day}/notes.md", "".join(f"- {line}\n" for line in lines))


def active(root, under=""):
    return {text for text, claim in claims(root, under).items() if claim.status == "active"}


def test_statements_that_differ_in_a_sign_a_verb_or_a_speaker_stay_apart(opened, root):
    lines = {
        *("The freezer is set to -5 degrees.", "The freezer is set to 5 degrees."),
        *("The budget is $500 a month.", "The budget is €500 a month."),
        *("Ana is a doctor.", "Ana has a doctor.", "Ben drives."),
        *("Ana said: I live in Porto.", "Ben said: I live in Graz."),
        *("小王说：我对花生过敏。", "小李说：我对花生过敏。"),
    }
    note(root, "2026-01-05", *sorted(lines))
    capture_and_dream(opened())
    assert active(root, "wiki") == lines


def test_the_user_is_heard_although_a_document_said_it_first(opened, root):
    words = "The user prefers dark mode in every editor."
    put(root, "resource/guess.md", f"{words}\n")
    note(root, "2026-01-05", f"{words} [[resource/guess.md#L1]]")
    capture_and_dream(service := opened())
    assert not active(root, "personal")
    for day in ("2026-02-01", "2026-03-01"):
        note(root, day, words)
        capture_and_dream(service)
    assert len(claims(root, "personal")[words].evidence) == 2


def test_a_document_that_repeats_the_past_does_not_outrank_the_user(model, opened, root):
    put(root, "resource/cv.md", "The user lives in Porto.\n")
    note(root, "2026-01-05", "The user lives in Porto.")
    note(root, "2026-06-01", "The user lives in Porto. [[resource/cv.md#L1]]")
    (service := opened()).dream_runner.dream(SOMEONE)
    note(root, "2026-03-10", "The user has moved to Graz.")
    service.dream_runner.dream(SOMEONE)
    assert active(root) == {"The user has moved to Graz."}


@pytest.mark.parametrize(
    ("mine", "news"), [("I live in Porto.", "The user has moved to Graz."), ("我住在上海。", "用户搬到了杭州。")]
)
def test_what_a_person_wrote_of_themselves_is_found_as_a_rival(opened, root, mine, news):
    put(root, "digest/personal/me.md", f"- {mine}\n")
    note(root, "2026-03-10", news)
    assert "a person wrote" in capture_and_dream(opened()).report


def test_a_short_answer_stays_the_evidence_and_a_line_that_moved_is_followed(opened, root):
    question = {"role": "assistant", "content": "Do you prefer window seats on trains?"}
    say(root, "chat", "2026-01-05", question, "Yes!", "Our office printer needs toner.", "My bike is a green tandem.")
    seats, bike = "The user prefers window seats on trains.", "The user's bike is a green tandem."
    note(root, "2026-01-05", f"{seats} [[session/chat.jsonl#L2]]", f"{bike} [[session/chat.jsonl#L3]]")
    opened().dream_runner.dream(SOMEONE)
    cited = {text: claim.evidence[0].target.anchor for text, claim in claims(root, "personal").items()}
    assert cited == {seats: "L2", bike: "L4"}


def test_a_move_and_the_move_back_can_be_in_one_batch(model, opened, root):
    note(root, "2026-01-01", "The user lives in Porto.")
    capture_and_dream(service := opened())
    note(root, "2026-02-01", "The user has moved to Graz.")
    note(root, "2026-03-01", "The user lives in Porto.")
    capture_and_dream(service)
    assert active(root) == {"The user lives in Porto."}


def test_a_new_home_is_a_fact_and_so_does_not_fade(opened, root):
    say(root, "chat", "2026-03-03", "I have moved to Graz.", "小王搬到了杭州。")
    capture_and_dream(opened())
    assert [claim.kind for claim in claims(root).values()] == ["fact", "fact"]


def test_a_model_cannot_pass_a_new_name_or_figure_off_as_a_repeat(model, opened, root):
    model.script = judging(lambda text, earlier: {"action": "corroborate", "target": 1})
    lines = ("The user has a sister.", "The user has a sister called Mia.", "The user has a sister aged 12.")
    note(root, "2026-01-05", *lines)
    capture_and_dream(opened())
    assert active(root) == set(lines)


@pytest.mark.parametrize("newest_first", [False, True])
def test_rivals_that_waited_together_can_be_accepted_in_any_order(opened, root, newest_first):
    note(root, "2026-01-05", "The user lives in Porto.")
    note(root, "2026-03-10", "The user has moved to Graz.")
    capture_and_dream(service := opened(review="all"))
    for pending in sorted(service.dream_runner.proposals([]), key=lambda p: p.evidence, reverse=newest_first):
        service.dream_runner.decide(pending.name, SOMEONE, accept=True)
    assert active(root) == {"The user has moved to Graz."}
    assert str(claims(root)["The user lives in Porto."].until) == "2026-03-10"


def test_proposals_whose_hashes_begin_alike_both_wait(opened, root, monkeypatch):
    monkeypatch.setattr("remefs.dream.units.words_key", lambda *given: "abcdef" + words_key(*given)[:6])
    note(root, "2026-01-05", "The user likes green tea.", "The garden needs water.")
    capture_and_dream(service := opened(review="all"))
    assert service.dream_runner.waiting() == 2


def test_a_proposal_with_any_field_damaged_says_so_or_still_works(opened, root):
    note(root, "2026-01-05", "The user likes green tea.")
    capture_and_dream(service := opened(review="all"))
    (name,) = service.dream_runner.review.names()
    file = root / proposals.path_of(name)
    sound = file.read_text()
    for part in (lambda r: r["unit"], lambda r: r["decision"], lambda r: r["decision"]["place"]):
        for field in part(json.loads(sound)):
            for value in (None, [[1, 2, 3]], "a\nb"):
                part(row := json.loads(sound))[field] = value
                file.write_text(json.dumps(row))
                assert service.dream_runner.review.show(name).text in ("(damaged)", "The user likes green tea.")
    with pytest.raises(RemefsError, match="damaged"):
        service.dream_runner.decide(name, SOMEONE, accept=True)
    assert service.dream_runner.decide(name, SOMEONE, accept=False) == f"Rejected {name}.\n"
