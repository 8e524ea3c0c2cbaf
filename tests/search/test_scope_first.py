"""What lies outside a scope takes no place from what lies inside, and a limited caller learns nothing of it."""

import pytest

from remefs.search import similar
from tests.search.asking import ask, fill, found, serving, settle

pytestmark = pytest.mark.slow

KITTEN = "u/ana/pet.md"


def note(text, tag, day):
    return f"---\ntags: [{tag}]\ndate: {day}\n---\n{text}\n"


@pytest.fixture(scope="module")
def crowded(tmp_path_factory):
    notes = {KITTEN: note("My kitten is called Biscotti, I wrote down.", "mine", "2021-05-01")}
    notes |= {
        f"u/ana/{name}{n}.md": note(f"I wrote down that invoice {n} is paid.", "mine", "2021-05-01")
        for name in "az"
        for n in range(200)
    }
    notes |= {f"u/Ana/{n}.md": note(f"The cat {n} is a cat that purrs.", "other", "2023-01-01") for n in range(150)}
    with serving(tmp_path_factory.mktemp("crowded"), notes, embeddings="on") as service:
        yield service


@pytest.mark.parametrize("scanned", [1000, 10])
@pytest.mark.parametrize(
    ("question", "options", "only"),
    [
        ("cat", [], ("u/ana",)),
        ("cat", [("tag", "mine")], ()),
        ("cat", [("until", "2022")], ()),
        ("cat", [("asof", "2022")], ()),
        ("cat", [("since", "2021"), ("until", "2021"), ("in", "u")], ()),
        ('cat "wrote down"', [], ()),
    ],
)
@pytest.mark.slow
def test_search_by_meaning_looks_inside_the_scope(crowded, monkeypatch, scanned, question, options, only):
    monkeypatch.setattr(similar, "_SCANNED", scanned)
    assert [hit.path for hit in crowded.search(question, options, only=only).hits][:1] == [KITTEN]


@pytest.mark.slow
def test_copies_and_nearer_notes_in_other_folders_hide_nothing(vault):
    kitten = "My kitten is called Biscotti."
    notes = {f"u/{n}/pet.md": kitten for n in (*range(120), "ana", *(f"z{n}" for n in range(120)))}
    notes |= {f"u/ana/{name}{n}.md": f"Invoice {n} is paid." for name in "az" for n in range(150)}
    notes |= {f"u/ben/{n}.md": f"The cat {n} purrs." for n in range(60)}
    assert found(vault(notes, embeddings="on"), "cat", "in=u%2Fana")[:1] == [KITTEN]


def scores(service, question):
    reply = service.search(question, only=("team",))
    return [(hit.path, round(hit.score, 6), hit.channels) for hit in reply.hits], reply.notices


def test_a_limited_caller_gets_the_same_reply_whatever_the_other_folders_hold(vault, tmp_path):
    notes = {f"team/{n}.md": f"The budget of project {n} is late." for n in range(5)}
    notes |= {"team/plan.md": "The merger has a budget. See [[Heron]].", "team/Heron.md": "It stands in the reeds."}
    service = vault(notes | {"team/shop.md": "A marker costs little."})
    questions = ("budget zanzibar", "merger budget late", "market", "heron merger")
    before = [scores(service, question) for question in questions]
    assert all(hits for hits, _ in before)
    secret = "The merger with Zanzibar moves the market. [[team/Heron]]"
    fill(tmp_path / "vault", {f"board/{n}/Heron.md": secret for n in range(30)})
    assert [scores(service, question) for question in questions] == before
    assert [scores(settle(service), question) for question in questions] == before


@pytest.mark.parametrize("lead", ["Blue Heron", "".join(f"[[other{n}]] " for n in range(8)) + "[[Blue Heron]]"])
def test_namesakes_and_links_outside_the_scope_do_not_end_a_hop(vault, lead):
    notes = {f"u/{n}/Blue Heron.md": "A bird." for n in range(9)} | {f"x/other{n}.md": "Other." for n in range(8)}
    notes |= {f"u/ana/{name}{n}.md": f"Invoice {n} for Malta is paid." for name in "Az" for n in range(150)}
    notes |= {"u/ana/trip.md": f"We sailed to Malta on {lead}.", "u/ana/Blue Heron.md": "Her mast is of spruce."}
    hits = ask(vault(notes), "we sailed to Malta", "in=u%2Fana").hits
    assert hits[0].path == "u/ana/trip.md"
    assert [hit.channels["links"] > 0 for hit in hits if hit.path == "u/ana/Blue Heron.md"] == [True]
