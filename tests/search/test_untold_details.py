"""The notes and questions here are model-written."""

import pytest

from remefs.search.notices import UNTOLD
from tests.search.asking import ask

NOTES = {
    "bakery.md": "Mira opened the bakery on Canal Street in May.\n\nThe bakery's van makes deliveries every morning.\n",
    "oven.md": "The bakery's new oven came from Lyon, and the van fetched it.\n",
    "staff.md": "Tom drives the bakery's van, and Lena bakes the rye.\n",
    "上司.md": "我的上司只有高中学历，在杭州上班。\n",
}


@pytest.mark.slow
def test_a_detail_that_was_never_told_is_weak_and_its_subject_is_still_shown(vault):
    service = vault(NOTES, embeddings="on")
    reply = ask(service, "which insurance policy covers the bakery's van?")
    assert (reply.data()["weak"], reply.unrelated, "van" in reply.hits[0].text) == (True, False, True)
    assert reply.markdown().startswith(f"> {UNTOLD.text}\n")
    for question in ("who drives the bakery's van?", "where was the oven bought?", "when did the bakery launch?"):
        assert not ask(service, question).weak, question


def test_pairs_of_characters_that_span_two_words_do_not_make_a_chinese_question_weak(vault):
    service = vault(NOTES)
    assert not ask(service, "上司如今究竟在哪座城市上班").weak
    assert ask(service, "去年夏天海边那家酒店的上网密码").weak
