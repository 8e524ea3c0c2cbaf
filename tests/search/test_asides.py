"""The messages and claims here are model-written."""

import json

import pytest

from remefs.notes.claims import FORGOTTEN, SUPERSEDED
from tests.search.asking import ask
from tests.search.test_claims import ONE, THREE, TWO, chat, claim, story

ENGLISH = (
    ["I play the cello", "I used to play the cello, but now I play the banjo", "I gave up the banjo"],
    ["The user plays the cello.", "The user used to play the cello, but now plays the banjo.", "Gave up the banjo."],
    ["do I play the cello", "do I play the banjo", "what do I play"],
)
CHINESE = (
    ["我拉大提琴", "我以前拉大提琴，现在弹吉他", "我不弹吉他了"],
    ["用户拉大提琴。", "用户以前拉大提琴，现在弹吉他。", "用户不弹吉他了。"],
    ["我还拉大提琴吗", "我还弹吉他吗", "我弹什么"],
)


def two_changes(said, claims):
    days, notes, lines = (ONE, TWO, THREE), {}, ""
    for n, day in enumerate(days):
        notes[f"session/{n}.jsonl"] = chat(day, said[n])
        ended = {"status": SUPERSEDED, "until": days[n + 1], "successor": f"c{n + 1:08}"} if n < 2 else {}
        lines += claim(n, claims[n], f"[[session/{n}.jsonl#L1]]", since=day, **ended)
    return notes | {"digest/music.md": lines}


def hit_in(reply, path):
    return next(hit for hit in reply.data()["hits"] if hit["path"] == path)


@pytest.mark.parametrize("told", [ENGLISH, CHINESE], ids=["English", "Chinese"])
def test_what_a_sentence_told_as_over_outlives_its_other_half(vault, told):
    said, claims, (of_the_first, *of_the_second) = told
    service = vault(two_changes(said, claims))
    reply = ask(service, of_the_first)
    assert claims[1] in reply.hits[0].text
    assert hit_in(reply, "session/0.jsonl")["outdated"]["text"] == claims[1]
    between = hit_in(reply, "session/1.jsonl")
    assert (between["outdated"], between["partly_outdated"]["text"]) == (None, claims[2])
    assert f'> Outdated in part: another thing told here has changed since {THREE}: "{claims[2]}"' in reply.markdown()
    for question in of_the_second:
        reply = ask(service, question)
        assert reply.hits[0].day == THREE
        assert hit_in(reply, "session/1.jsonl")["outdated"]


def test_a_message_is_marked_as_a_whole_only_for_what_is_asked(vault):
    service = vault(story())
    cat, home = (hit_in(ask(service, question), "session/a.jsonl") for question in ("cat", "Porto"))
    assert (cat["outdated"], bool(cat["partly_outdated"])) == (None, True)
    assert (bool(home["outdated"]), home["partly_outdated"]) == (True, None)


def test_what_was_forgotten_is_marked_whatever_is_asked(vault):
    gone = claim(
        1, "Lives in Porto.", "[[session/a.jsonl#L1]]", since=ONE, until=TWO, status=SUPERSEDED, tags=(FORGOTTEN,)
    )
    service = vault({"digest/a.md": gone, "session/a.jsonl": chat(ONE, "I live in Porto with my cat")})
    assert ask(service, "cat").data()["hits"][0]["outdated"]


@pytest.mark.parametrize(("answer", "is_marked"), [("Porto is lovely to live in.", True), ("Nice to live so.", False)])
def test_an_answer_that_repeats_the_old_value_is_marked_with_it(vault, answer, is_marked):
    notes = story()
    notes["session/a.jsonl"] += json.dumps({"role": "assistant", "content": answer, "timestamp": f"{ONE}T12:01"}) + "\n"
    hits = ask(vault(notes), "where does the user live").hits
    assert [bool(hit.outdated) for hit in hits if answer in hit.text] == [is_marked]
