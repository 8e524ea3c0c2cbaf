import json
import random
from datetime import date, timedelta

import pytest

from tests.search.asking import ask, found, serving

NOTES = {
    "daily/2024-03-10.md": "walrus #Billing/refunds",
    "daily/2024-04-01/a.md": "walrus #billing #urgent",
    "dailyish/b.md": "---\ndate: 2023-12-31\ntags: billings\n---\nwalrus",
    "digest/Wiki/c.md": f"# {date.today() - timedelta(5)}\nwalrus",
    "new.md": "walrus",
}
MARCH, APRIL, OLD, RECENT, NEW = NOTES
DEEP = "a long folder name/" * 12 + "deep.md"
CROWD = {f"crowd/{n}.md": f"---\ndate: 2020-01-01\n---\nheron heron {n} " + "网关 fills é " * n for n in range(150)}
MORE = {
    "log.md": "# 2022-01-05\n## Call\nlantern one\n\nlantern two\n# 2022-02-05\nlantern three\n",
    "quiet/faint.md": "---\ndate: 2021-06-01\ntags: faint\n---\nA heron, " + "among other things, " * 30,
    "code.md": "```\n" + "## gravel\n" * 60 + "```",
    DEEP: "oolong " * 100,
}


@pytest.fixture(scope="module", params=["sealed", "fresh"])
def service(request, tmp_path_factory):
    with serving(tmp_path_factory.mktemp("search"), NOTES | CROWD | MORE, sealed=request.param == "sealed") as service:
        yield service


@pytest.mark.parametrize(
    ("options", "paths"),
    {
        "": NOTES,
        "in=daily": [MARCH, APRIL],
        "in=DIGEST%2Fwiki%2F": [RECENT],
        "in=new.md:daily%2F2024-04-01": [NEW, APRIL],
        "tag=billing": [MARCH, APRIL],
        "tag=#BILLING%2Frefunds": [MARCH],
        "tag=billing/tag=urgent": [APRIL],
        "tag=refunds": [],
        "since=2024-03-10/until=2024-03-10": [MARCH],
        "since=2024-03-11/until=2024": [APRIL],
        "until=2024-03": [MARCH, OLD],
        "until=31 December 2023": [OLD],
        "since=yesterday": [NEW],
        "since=7d": [NEW, RECENT],
        "since=2w/until=3d": [RECENT],
        "in=daily/tag=billing/since=2024-04": [APRIL],
    }.items(),
)
def test_options_narrow_a_search(service, options, paths):
    assert set(found(service, "walrus", options)) == set(paths)


@pytest.mark.parametrize("options", ["in=quiet", "tag=faint", "since=2021/until=2021"])
def test_a_weak_match_in_scope_is_not_crowded_out_by_strong_ones_outside(service, options):
    assert found(service, "heron", options) == ["quiet/faint.md"]


def test_neighbours_join_into_one_hit_and_dates_part_the_passages_of_a_note(service):
    assert ask(service, "lantern", "until=2022-01").markdown() == (
        "## log.md#L3-L5 · 2022-01-05 · Call\nlantern one\n\nlantern two\n"
    )
    [hit] = json.loads(ask(service, "lantern", "since=2022-02").json())["hits"]
    assert (hit["path"], hit["start_line"], hit["end_line"], hit["date"]) == ("log.md", 7, 7, "2022-02-05")


def test_a_date_in_the_question_favours_that_time(service):
    assert found(service, "walrus in December 2023")[0] == OLD


@pytest.mark.parametrize("k", [1, 3, 100])
def test_k_gives_that_many_hits_best_first(service, k):
    scores = [hit.score for hit in ask(service, "heron", f"k={k}/budget=100000").hits]
    assert len(scores) == k
    assert scores == sorted(scores, reverse=True)


@pytest.mark.parametrize("question", ["heron", "网关", "gravel", "oolong"])
def test_a_reply_has_a_hit_and_stays_within_its_budget(service, question):
    # A hit always gives its whole path, so the smallest budget for a deep one is larger.
    for budget in (80 if question == "oolong" else 50, 99, 150, 500, 2000, 5000):
        reply = ask(service, question, f"budget={budget}")
        assert reply.hits
        assert len(reply.markdown().encode()) <= 4 * budget


def test_the_default_reply_is_about_8000_bytes(service):
    assert 6000 < len(ask(service, "heron").markdown().encode()) <= 8000


def test_a_notes_text_cannot_pass_for_another_hit(service):
    reply = ask(service, "gravel")
    assert sum(line.startswith("## ") for line in reply.markdown().split("\n")) == len(reply.hits)


@pytest.mark.parametrize(
    ("options", "told"),
    {
        "k=0": "from 1 to 1000",
        "k=²": "whole number",
        "budget=49": "from 50 to 100000",
        "budget=1e3": "whole number",
        "since=01%2F02%2F2024": "not a date",
        "until=2024-13": "not a date",
        "until=0000": "not a date",
        "since=2025/until=2024": "is after",
        "in=": "needs a value",
        "tags=a": "did you mean 'tag'",
    }.items(),
)
def test_a_bad_option_gets_a_reply_that_says_what_is_wrong(service, options, told):
    reply = ask(service, "walrus", options)
    assert reply.markdown().startswith("Bad search: ")
    assert told in reply.error


def test_an_empty_or_endless_question_is_refused(service):
    assert "empty" in ask(service, " ").error
    assert "limit" in ask(service, "a " * 3000).error


@pytest.mark.slow
def test_no_question_is_a_syntax_error(service):
    rng = random.Random(3)
    pieces = ["who's on-call, v2.1?", "C++", "a:b", '"', "NOT", "*", "100%", "the of and", "部署网关" * 75, "walrus"]
    pieces += ["(", "\\", "\0", "\udce9", "\u0301", "😀", "ﷺ", "1 aprıl 2024", "APRİL 2024", "30 Feb 2024", "n't", "_"]
    mixed = [
        rng.choice(["", " "]).join(["?", *rng.choices(pieces, k=3), chr(rng.randrange(0x3100))]) for _ in range(200)
    ]
    for question in pieces + mixed:
        reply = ask(service, question, rng.choice(["", "in=daily", "since=2024"]))
        assert reply.error is None
        assert reply.hits or reply.markdown() == "Nothing found.\n"
        assert len(json.loads(reply.json().encode())["hits"]) == len(reply.hits)
