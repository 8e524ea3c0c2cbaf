import json

import pytest

from tests.search.asking import ask

QUESTION = "what is the deploy target?"


def chat(day, target):
    words = f"The deploy target is {target}, as we agreed with everyone on the platform team."
    return json.dumps({"role": "user", "content": words, "timestamp": f"{day}T09:00:00"}) + "\n"


@pytest.fixture(params=["abc", "cba", "bca"])
def service(vault, request):
    said = [("2025-01-10", "staging"), ("2025-02-10", "production"), ("2025-03-10", "staging")]
    notes = {f"session/{name}.jsonl": chat(*each) for name, each in zip(request.param, said, strict=True)}
    return vault(notes, capture="manual")


def test_what_was_said_again_after_a_change_is_shown_in_full(service):
    entries = ask(service, QUESTION).markdown().split("## ")[1:]
    [newest] = [entry for entry in entries if "2025-03-10" in entry]
    assert "is staging" in newest and "as above" not in "".join(entries)
    assert [hit.day.month for hit in ask(service, QUESTION).hits if "staging" in hit.text] == [3, 1]


def test_the_context_has_the_last_word(service):
    briefer = service.briefings.briefer(service.vault.access, service.search)
    assert "2025-03-10" in briefer.context(QUESTION, 1000)


def test_a_question_about_the_earlier_time_gets_the_earlier_copy(service):
    assert ask(service, "what was the deploy target in January 2025?").hits[0].day.month == 1


def test_a_repeat_names_the_hit_that_has_its_words(vault):
    said = [("2025-01-10", "staging"), ("2025-01-11", "staging"), ("2025-02-10", "production")]
    reply = ask(vault({f"session/{n}.jsonl": chat(*each) for n, each in enumerate(said)}, capture="manual"), QUESTION)
    [original] = [hit for hit in reply.hits if "staging" in hit.text and not hit.repeat]
    assert reply.markdown().endswith(f"\n> The same words as {original.path}#L1\n")


def test_passages_that_differ_only_in_a_sign_are_no_repeats(vault):
    reply = ask(vault({"a.md": "Alert when the load < 5", "b.md": "Alert when the load > 5"}), "alert load")
    assert [hit.repeat for hit in reply.hits] == [False, False]
