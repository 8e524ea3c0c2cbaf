"""Input that once went wrong."""

import errno
import io
import json
import os

import pypdfium2
import pytest

from remefs.capture.backlog import SourceBacklog
from remefs.errors import RemefsError
from remefs.index.reader import read_file
from remefs.nlp.rules.relations import contradicts, names_in
from tests.capture.capturing import CHAT, LEASE, PASSPORT, TEA, lines, said
from tests.dream.dreaming import SOMEONE, capture_and_dream, claims
from tests.fuzz import texts
from tests.fuzz.records import PROPOSALS
from tests.notes.papers import pdf
from tests.search.asking import found, problems, settle


@pytest.mark.parametrize(
    "later",
    [
        "Actually, I live in Porto.",
        "These days I live in Porto.",
        "I currently live in Porto.",
        "I work remotely and I live in Porto.",
        "\x1b[32mI\xa0live\xa0in\xa0Porto.\x1b[0m",
    ],
)
@pytest.mark.slow
def test_a_new_home_is_proposed_whatever_leads_up_to_it(harness, later):
    capture_and_dream(harness.add(said("I live in Leeds.", "user")).service)
    capture_and_dream(harness.add(said(later, "user", "2024-05-01T09:00:00"), path="session/later.jsonl").service)
    assert list(claims(harness.root)) == ["The user lives in Leeds."]
    assert ["lives in Porto" in pending.text for pending in harness.service.dream_runner.proposals([])] == [True]


@pytest.mark.parametrize(
    ("one", "other", "clash"),
    [
        ("Ana lives in Leeds.", "By the way, Ana lives in Porto.", True),
        ("用户住在杭州。", "其实用户目前住在成都。", True),
        ("The user lives in Leeds.", "Actually, the user's sister lives in Porto.", False),
        ("The user lives in Leeds.", "A friend of the user lives in Porto.", False),
        ("The user lives in Leeds.", "If the user moved to Porto, it would be warm.", False),
        ("用户住在杭州。", "用户妈妈住在成都。", False),
    ],
)
def test_two_homes_clash_only_if_they_are_one_persons(one, other, clash):
    assert contradicts(one, other) == clash


def test_a_blank_title_a_tag_of_signs_and_a_day_that_does_not_exist_do_no_harm():
    assert names_in("读了《 》") == []
    texts.claims("- Pay the rent #open-item #/")
    texts.claims("- Pay the rent #open-item (expired 2024-02-30)")


@pytest.mark.parametrize(
    ("path", "text", "told"),
    [
        ("a.jsonl", lines(TEA, said(LEASE, at="02/03/2026 09:00")), "'02/03/2026 09:00' at line 2 is ambiguous"),
        ("a.json", '[\n{"role": "user", "content": "Tea."},\n]', "not valid JSON at line"),
    ],
)
def test_a_chat_that_is_not_read_as_it_was_meant_says_why(path, text, told):
    assert told in read_file(path, text.encode()).problem


def test_a_scanned_page_with_no_words_and_a_blank_one_are_no_problem(harness):
    document = pypdfium2.PdfDocument(pdf(["The heron deposit is returned in May."], [], []))
    image, page = pypdfium2.PdfImage.new(document), document[2]
    image.set_bitmap(pypdfium2.PdfBitmap.new_native(8, 8, pypdfium2.raw.FPDFBitmap_BGR))
    page.insert_obj(image)
    page.gen_content()
    document.save(data := io.BytesIO())
    harness.put("resource/lease.pdf", data.getvalue())
    settle(harness.service)
    assert found(harness.service, "heron") == ["resource/lease.pdf"] and not found(harness.service, "scanned")
    assert problems(harness.service) == {}


def test_redo_follows_a_source_that_was_moved(harnesses, chat):
    harness = harnesses().add(LEASE, TEA).capture()
    harness.service.move(CHAT, "session/old/chat.jsonl", SOMEONE)
    harness.capture().service.close()
    harness = harnesses(model=chat).capture(redo=True)
    assert harness.statements and not any("extractive" in card for card in harness.cards.values())
    asked = len(chat.requests)
    harness.capture(redo=True)
    assert len(chat.requests) == asked == 1


def test_a_card_that_names_no_lines_covers_only_what_its_source_held_then(harness):
    os.utime(harness.add(LEASE, TEA).root / CHAT, (1e9, 1e9))
    card = harness.put("daily/2024-03-10/flat.md", f"---\nsource_conversation: '[[{CHAT}]]'\n---\nA lease, and tea.\n")
    os.utime(card, (1e9 + 60, 1e9 + 60))
    harness.service.vault.watcher.drain()
    harness.service.archive.recorder.flush()
    assert harness.capture().statements == []
    assert ["passport" in text for text in harness.add(PASSPORT).capture().statements] == [True]


def test_a_proposal_with_half_a_character_is_damaged_and_can_be_rejected(harness):
    row = json.loads(PROPOSALS[0])
    row["unit"]["text"] += "\ud800"
    harness.put(".remefs/dream/review/r0123456789ab.json", json.dumps(row))
    with pytest.raises(RemefsError, match="damaged"):
        harness.service.dream_runner.decide("r0123456789ab", SOMEONE, accept=True)
    assert "Rejected" in harness.service.dream_runner.decide("r0123456789ab", SOMEONE, accept=False)


def test_a_full_disk_does_not_put_a_source_off_for_a_day():
    backlog = SourceBacklog(0, clock=lambda: 0.0)
    for _ in range(5):
        backlog.failed(backlog.item(CHAT), OSError(errno.ENOSPC, "No space left on device"))
    assert backlog.time_to_next() <= 3600
