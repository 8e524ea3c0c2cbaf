"""Capturing a source a second time: with a better extractor, after a rebuild, and on another machine."""

import shutil

import pytest

from remefs.errors import RemefsError
from remefs.memory.cards import seals_in
from remefs.vault.changes import this_process
from tests.capture.capturing import LEASE, TEA
from tests.chat import Refusal, answer, card
from tests.support import eventually

pytestmark = pytest.mark.slow

CARD = "daily/2024-03-10/signed-lease.md"
NOTED = [f"Noted: {TEA}", "Noted: I signed the lease on 2024-03-09."]


@pytest.fixture
def upgraded(harnesses, chat):
    """A vault with extractive cards that now has a model."""
    harnesses().add(LEASE, TEA).capture().service.close()
    return harnesses(model=chat)


def test_redo_replaces_extractive_cards_once(upgraded, chat):
    assert (len(upgraded.capture().cards), chat.requests) == (2, [])
    assert upgraded.capture(redo=True).capture(redo=True).statements == NOTED
    assert (list(upgraded.cards), len(chat.requests)) == (["daily/2024-03-10/talk.md"], 1)
    assert upgraded.read("daily/2024-03-10.md").count("[[") == 1


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("- Ana signed", "- Ana and Bo signed"),
        ("#L1]]", "#L1]] for two years"),
        ("#L1]]", "#L1]] [[digest/flat]]"),
        ("---\n\n", "---\n\nAsk about the cellar.\n"),
        ('tags: ["event"]', 'tags: ["event", "home"]'),
        ("writer:", "rating: 5\nwriter:"),
    ],
)
@pytest.mark.slow
def test_redo_keeps_what_a_person_edited(upgraded, old, new):
    upgraded.put(CARD, upgraded.read(CARD).replace(old, new))
    cards = upgraded.capture(redo=True).cards
    assert list(cards) == [CARD, "daily/2024-03-10/talk.md"]
    assert new in cards[CARD]


def test_a_failed_redo_keeps_the_old_cards(upgraded, chat):
    before, chat.script = upgraded.cards, Refusal(503)
    with pytest.raises(RemefsError, match="paused"):
        upgraded.capture(redo=True)
    assert upgraded.cards == before


@pytest.mark.slow
def test_redo_keeps_cards_whose_messages_have_left_the_source(upgraded):
    (upgraded.root / "session/chat.jsonl").write_text("")
    assert "Ana signed the lease on 2024-03-09." in upgraded.add(TEA).capture(redo=True).statements


def test_redo_says_that_it_needs_a_model(harness):
    with pytest.raises(RemefsError, match="LLM_MODEL"):
        harness.capture(redo=True)


@pytest.mark.parametrize("folder", ["metadata", ".remefs/local"])
@pytest.mark.slow
def test_deleting_what_is_derived_repeats_no_call(harnesses, chat, folder):
    harness = harnesses(model=chat).add(LEASE, TEA).capture()
    harness.service.close()
    shutil.rmtree(harness.root / folder)
    assert (harnesses(model=chat).capture().statements, len(chat.requests)) == (NOTED, 1)


@pytest.fixture
def replicas(harnesses, tmp_path):
    (tmp_path / "remote").mkdir()

    def join(name, **options):
        (harness := harnesses(name, remote=str(tmp_path / "remote"), **options)).sync()
        return harness

    return join


def test_a_new_replica_repeats_no_call(replicas, chat):
    replicas("laptop", model=chat).add(LEASE, TEA).capture().sync()
    server = replicas("server", model=chat, capture="on", capture_after="0")
    eventually(lambda: server.service.progress(hurry=True).idle)
    assert (server.statements, len(chat.requests), server.service.capture_worker.waiting()) == (NOTED, 1, 0)


def test_a_replica_leaves_a_fresh_source_to_the_machine_that_wrote_it(replicas, chat):
    replicas("laptop").add(LEASE).sync()
    server = replicas("server", model=chat, capture="on", capture_after="0")
    eventually(lambda: server.service.progress(hurry=True).idle)
    assert (chat.requests, list(server.pending)) == ([], ["session/chat.jsonl"])


@pytest.mark.parametrize(
    "topics", [(None, None), (None, "Lease"), ("Lease", "Flat"), ("Lease", "Lease"), (None, "Signed lease")], ids=str
)
@pytest.mark.slow
def test_two_replicas_that_capture_one_source_leave_one_card(replicas, chat, topics):
    names = ("laptop", "server")
    both = [replicas(n, model=chat if topic else None, poll="3600") for n, topic in zip(names, topics, strict=True)]
    both[0].add(LEASE)
    for harness in both:
        harness.sync()
    for harness, topic, word in zip(both, topics, ("a", "her"), strict=True):
        chat.script = answer(card(topic, (f"Ana signed {word} lease.", [1])))
        assert harness.capture().cards  # Its write starts a round, which may bring the other's card already.
    for harness in both * 3:
        harness.sync()
        harness.capture().sync()
    assert both[0].cards == both[1].cards
    assert (len(both[0].cards), len(both[0].statements)) == (1, 1), both[0].cards
    for harness in both:
        assert harness.read("daily/2024-03-10.md").count("[[") == 1
        assert harness.service.status().conflicts == []


def test_redo_in_the_light_layout_keeps_a_persons_text(harnesses, chat):
    harness = harnesses(layout="light")
    harness.put("2024-03-10.md", "My own words.\n")
    harness.add(LEASE, TEA).capture().service.close()
    day = harnesses(model=chat, layout="light").capture(redo=True).read("2024-03-10.md")
    assert [line.partition(" #fact")[0] for line in day.splitlines() if line] == [
        "My own words.",
        "## Talk",
        *(f"- {text}" for text in reversed(NOTED)),
    ]


@pytest.mark.parametrize("moved", [("session/chat.jsonl", "session/flat.jsonl"), (CARD, "daily/2024-03-10/flat.md")])
@pytest.mark.slow
def test_a_move_has_nothing_captured_again(upgraded, chat, moved):
    upgraded.capture().service.move(*moved, this_process("remefs mv"))
    assert (len(upgraded.capture().statements), chat.requests) == (2, [])
    assert all(len(seals_in(text)) == 1 for text in upgraded.cards.values())
