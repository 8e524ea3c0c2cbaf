"""The notes and claims here are model-written."""

import pytest

from remefs.notes.claims import SUPERSEDED
from remefs.search.corrections import Outdated
from tests.search.asking import ask
from tests.search.test_claims import ONE, TWO, claim

DAY = f"daily/{ONE}.md"
LINES = ["The shop API runs on port 5000.", "The shop database is MySQL.", "We build the shop with make."]
LATER = {0: "The API is now on port 6000.", 2: "Switched the shop from make to bazel."}


@pytest.fixture
def hit_for(vault):
    lines = ""
    for n, later in LATER.items():
        ended = {"status": SUPERSEDED, "since": ONE, "until": TWO, "successor": f"c{n + 10:08}"}
        lines += claim(n, LINES[n], f"[[{DAY}#L{n + 1}]]", **ended) + claim(n + 10, later, since=TWO)
    service = vault({DAY: "\n".join(LINES) + "\n", "digest/wiki/shop.md": lines})

    def hit(question):
        reply = ask(service, question)
        return next(hit for hit in reply.data()["hits"] if hit["path"] == DAY), reply.markdown()

    return hit


@pytest.mark.parametrize(("question", "n"), [("shop API port", 0), ("how do we build the shop", 2)])
def test_the_mark_quotes_the_line_that_was_asked_about(hit_for, question, n):
    hit, page = hit_for(question)
    assert (hit["outdated"]["statement"], hit["outdated"]["others"]) == (LINES[n], [LINES[2 - n]])
    assert f'> Outdated since {TWO}: "{LINES[n]}" was replaced by "{LATER[n]}"' in page
    assert f'> Also outdated here: "{LINES[2 - n]}"' in page


def test_a_line_that_holds_is_not_outdated_by_its_neighbours(hit_for):
    hit, _ = hit_for("shop database")
    assert hit["outdated"] is None and hit["partly_outdated"]["statement"] in (LINES[0], LINES[2])


def test_a_mark_quotes_nothing_that_a_mask_hides_in_its_passage():
    mark = Outdated(None, statement="It is 4711.", others=("It is blue.",))
    masked = mark.masked(lambda text: text.replace("PIN?\nIt is 4711", "PIN?\n…"), "PIN?\nIt is 4711.\nIt is blue.")
    assert (masked.statement, masked.others) == ("", ("It is blue.",))
