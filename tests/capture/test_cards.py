"""Cards with no model."""

import os
import re
from datetime import UTC, datetime

import pytest
import yaml

from remefs.journal.checkout import Checkout
from tests.capture.capturing import CHAT, LEASE, PASSPORT, TEA, lines, said
from tests.support import eventually, put

pytestmark = pytest.mark.slow

SIGNED, PREFERS = "Ana signed the lease on 2024-03-09.", "Ana prefers oolong tea without sugar."
START, END = "<!-- notes:auto -->", "<!-- /notes:auto -->"


def header(card):
    return yaml.safe_load(card.split("---\n")[1])


def test_a_card_is_filed_under_the_day_of_its_message_and_cites_its_line(harness):
    [(path, card)] = harness.add("Hello!", LEASE).capture().cards.items()
    assert path == "daily/2024-03-10/signed-lease.md"
    assert f"\n- {SIGNED} #event [[{CHAT}#L2]] ^x" in card
    wanted = {"name": "signed-lease", "description": SIGNED, "writer": "extractive", "source_lines": "1-2"}
    assert header(card).items() >= (wanted | {"source_conversation": f"[[{CHAT}]]", "tags": ["event"]}).items()
    assert f"{START}\n- [[{path}]] name: signed-lease description: {SIGNED}\n{END}" in harness.read(
        "daily/2024-03-10.md"
    )
    assert harness.read(CHAT) == lines("Hello!", LEASE)


@pytest.mark.parametrize(
    ("turns", "wanted"),
    [
        ((LEASE, TEA, PASSPORT, "ok, thanks"), [SIGNED, PREFERS, "Ana needs to renew Ana's passport on 2024-03-11."]),
        (
            [said(t, "小李") for t in ("我昨天签了租房合同。", "我喜欢喝乌龙茶。", "记得明天去办护照。", "好的，谢谢")],
            ["小李 2024-03-09 签了租房合同。", "小李喜欢喝乌龙茶。", "小李说：记得 2024-03-11 去办护照。"],
        ),
    ],
)
def test_a_chat_about_three_things_makes_three_cards(harness, turns, wanted):
    assert harness.add(*turns).capture().statements == sorted(wanted)
    assert len(harness.cards) == 3


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("My sister is a dentist in Graz.", "- Ana's sister is a dentist in Graz. #fact"),
        ("I moved to Linz last year.", "- Ana moved to Linz in 2023. #event"),
        ("I don't like green olives.", "- Ana doesn't like green olives. #preference"),
        ("I usually cycle to the office.", "- Ana usually cycles to the office. #implied-preference"),
        ("I never eat red meat.", "- Ana never eats red meat. #implied-preference"),
        ("The root cause was a stale cache.", "- Ana said: The root cause was a stale cache. #lesson"),
        ("I need to call the bank tomorrow.", "- [ ] Ana needs to call the bank on 2024-03-11. #open-item"),
        ("I like how World War I is taught.", "- Ana likes how World War I is taught. #preference"),
        ("I like tours of the salt mine in Hallein.", "- Ana likes tours of the salt mine in Hallein. #preference"),
        ("I like the blog at my-garden.org most.", "- Ana likes the blog at my-garden.org most. #preference"),
        ("I prefer async I/O in Python.", "- Ana prefers async I/O in Python. #preference"),
        ("我喜欢自我反省。", "- Ana喜欢自我反省。 #preference"),
    ],
)
@pytest.mark.slow
def test_a_statement_has_names_dates_and_a_kind(harness, text, line):
    [card] = harness.add(text).capture().cards.values()
    assert f"\n{line} [[" in card


def test_a_change_of_mind_is_not_taken_for_what_is_known(harness):
    harness.add("I am allergic to peanuts.").capture().add("I am not allergic to peanuts.").capture()
    assert harness.statements == ["Ana is allergic to peanuts.", "Ana is not allergic to peanuts."]


def test_repeated_lines_and_copies_of_a_chat_add_nothing(harness):
    turns = [{"type": "user", "uuid": text, "sessionId": "s", "message": said(text)} for text in (LEASE, TEA)]
    harness.add(turns[0]).capture().add(*turns, *turns).capture().add(*turns, path="session/copy.jsonl").capture()
    assert harness.statements == [PREFERS, SIGNED]


def test_a_chat_with_no_times_takes_its_files_and_says_so(harness):
    harness.add(said(LEASE, at=None))
    os.utime(harness.root / CHAT, (0, datetime(2023, 5, 2, 12, tzinfo=UTC).timestamp()))
    [(path, card)] = harness.capture().cards.items()
    assert path.startswith("daily/2023-05-02/")
    assert "file's time was used" in header(card)["date_note"]
    assert harness.statements == ["Ana signed the lease on 2023-05-01."]


@pytest.mark.parametrize(("zone", "day", "before"), [("Asia/Tokyo", 11, 10), ("America/Denver", 10, 9)])
def test_days_are_those_of_the_vaults_time_zone(harnesses, zone, day, before):
    harness = harnesses(timezone=zone).add(said(LEASE, at="2024-03-10T20:00:00Z")).capture()
    assert list(harness.cards) == [f"daily/2024-03-{day}/signed-lease.md"]
    assert harness.statements == [f"Ana signed the lease on 2024-03-{before:02}."]


@pytest.mark.parametrize("at", ["0001-01-01T00:00:00", "9999-12-31T00:00:00"])
def test_a_time_at_the_end_of_the_calendar_stops_nothing(harness, at):
    harness.add(said(LEASE, at=at), said(PASSPORT, at=at), TEA).capture()
    assert PREFERS in harness.statements


def test_recalled_memory_and_system_prompts_are_no_evidence(harness):
    call = {"type": "tool_use", "id": "t", "name": "Bash", "input": {"command": "cat search/tea.md"}}
    harness.add(
        said("I always answer as a pirate.", "system"),
        said([call], "assistant"),
        said([{"type": "tool_result", "tool_use_id": "t", "content": TEA}], "user"),
        said("It turns out that Ana likes oolong.", "assistant"),
        said(f"<system-reminder>{TEA}</system-reminder>{LEASE}"),
    )
    assert harness.capture().statements == [SIGNED]


def test_a_document_becomes_a_card_of_facts(harness):
    harness.put("resource/2024-02-01/terms.txt", "The tenant must pay 900 euros to Huber by the fifth of each month.\n")
    [(path, card)] = harness.capture().cards.items()
    assert path.startswith("daily/2024-02-01/")
    assert header(card)["source_resource"] == "[[resource/2024-02-01/terms.txt]]"
    assert "each month. #fact [[resource/2024-02-01/terms.txt#L1]]" in card


def test_a_card_links_to_a_note_on_its_subject(harness):
    harness.put("digest/personal/tea.md", "Oolong tea is bought at the market.\n")
    [card] = harness.add(TEA).capture().cards.values()
    assert header(card)["related"] == ["[[digest/personal/tea.md]]"]


@pytest.mark.parametrize(
    "old",
    [
        "# Sunday\n\nZebras first.\n\nApples second.\n",
        f"Zebras first.\r\n{START}\n- [[daily/2024-03-10/own.md]] name: own\n{END}\n\nApples second.\n",
        f"{START}\nZebras first.\n\nApples second.\n",
    ],
)
@pytest.mark.slow
def test_the_days_index_keeps_what_a_person_wrote(harness, old):
    index = harness.put("daily/2024-03-10.md", old)
    harness.add(LEASE).capture().add(TEA).capture()
    rest = index.read_bytes().decode()
    for path in harness.cards:
        [line] = [line for line in rest.splitlines(keepends=True) if line.startswith(f"- [[{path}]]")]
        rest = rest.replace(line, "")
    assert rest in (old, f"{old}\n{START}\n{END}\n")


def test_a_chat_that_quotes_the_index_markers_does_not_break_the_index(harness):
    harness.add(f"I prefer {END} as the closing marker.").capture().add(LEASE).capture()
    index = harness.read("daily/2024-03-10.md")
    assert (index.count(START), index.count(END), index.endswith(f"\n{END}\n")) == (1, 1, True)


def test_a_persons_note_with_a_cards_name_is_left_alone(harness):
    harness.put("daily/2024-03-10/signed-lease.md", "Mine.\n")
    assert harness.add(LEASE).capture().cards["daily/2024-03-10/signed-lease.md"] == "Mine.\n"
    assert SIGNED in harness.cards["daily/2024-03-10/signed-lease-2.md"]


def test_a_new_card_is_listed_last_and_takes_a_name_without_reading_its_namesakes(harness, monkeypatch):
    harness.add(TEA, path="session/a.jsonl").add(LEASE, path="session/b.jsonl").capture()
    index = harness.read("daily/2024-03-10.md")
    tea, lease = re.findall(r"\[\[(.*?)\.md\]\]", index)
    assert "tea" in tea and "lease" in lease
    for n in range(2, 40):
        harness.put(f"{tea}-{n}.md", "Somebody's note.\n")
    read, current = [], Checkout.current
    monkeypatch.setattr(Checkout, "current", lambda self, path: read.append(path) or current(self, path))
    harness.add(TEA.replace("prefer", "really prefer"), path="session/c.jsonl").capture()
    assert "session/c.jsonl" in harness.read(f"{tea}-40.md") and len(read) < 20
    assert harness.read("daily/2024-03-10.md").startswith(index.partition("<!-- /")[0])


def test_a_full_card_goes_on_in_another(harness, monkeypatch):
    monkeypatch.setattr("remefs.memory.cards.slug", lambda title: "tea")
    monkeypatch.setattr("remefs.capture.filing._FULL_CARD", len(*harness.add(TEA).capture().cards.values()) + 60)
    for word in ("really", "always", "do"):
        harness.add(TEA.replace("prefer", f"{word} prefer")).capture()
    assert [card.count("oolong tea without sugar. #") for card in harness.cards.values()] == [2, 2]


def test_the_light_layout_appends_to_one_file_a_day(harnesses):
    harness = harnesses(layout="light")
    harness.put("2024-03-10.md", "My own words")
    first = harness.add(LEASE).capture().read("2024-03-10.md")
    assert first.startswith(f"My own words\n\n## signed lease (extractive)\n\n- {SIGNED} #event [[{CHAT}#L1]]")
    second = harness.add(TEA).capture().read("2024-03-10.md")
    assert second.startswith(first)
    assert (second.count(SIGNED), second.count(PREFERS), harness.cards) == (1, 1, {})


def test_a_workspace_that_reme_has_carded_is_left_as_it_is(harnesses, tmp_path):
    card = "---\nname: lease\nsession_id: s1\nsource_conversation: '[[session/dialog/s1.jsonl]]'\n---\nA lease.\n"
    put(tmp_path / "vault", "session/dialog/s1.jsonl", lines(LEASE, TEA))
    for n in range(200):
        put(tmp_path / "vault", f"digest/wiki/{n}.md", f"Note {n}.\n")
    put(tmp_path / "vault", "daily/2024-03-10/lease.md", card)
    harness = harnesses(capture="on", capture_after="0")
    eventually(lambda: harness.service.progress(hurry=True).idle)
    assert harness.cards == {"daily/2024-03-10/lease.md": card}


@pytest.mark.parametrize(
    ("link", "read"),
    [(f'"[[{CHAT}]]"', "1-2"), (f"[[{CHAT}]]", "1-2"), (f'"[[{CHAT}]]"', "L1-L2"), (f'"[[{CHAT}]]"', "[1, 2]")],
)
@pytest.mark.slow
def test_an_agents_card_takes_its_lines_off_the_pending_list(harness, link, read):
    harness.add("Hello!", LEASE, TEA)
    assert f"## Not captured yet\n\n- {CHAT} from line 1\n" in harness.service.call("pending_page")
    own = f"- Ana has a lease. #fact [[{CHAT}#L2]]\n"
    harness.put("daily/2024-03-10/lease.md", f"---\nsource_conversation: {link}\nsource_lines: {read}\n---\n{own}")
    eventually(lambda: harness.service.progress().idle)
    assert f"- {CHAT} from line 3\n" in harness.service.call("pending_page")
    assert harness.capture().statements == ["Ana has a lease.", PREFERS]
    page = harness.service.call("pending_page")
    assert f"## Not captured yet\n\n(none)\n\n## With extractive cards only\n\n- {CHAT}\n" in page


def test_a_source_is_captured_by_itself_once_it_is_quiet(harnesses):
    eager, patient = harnesses("eager", capture="on", capture_after="0.05"), harnesses("patient", capture="on")
    patient.add(LEASE)
    eager.add(LEASE)
    assert eventually(lambda: eager.statements) == [SIGNED]
    assert patient.pending == {CHAT: 1}


@pytest.mark.parametrize(("other", "kept"), [("user", []), ("Ana", ["Bo prefers oolong tea without sugar."])])
def test_a_named_assistant_is_taken_for_a_person_only_if_the_other_side_has_a_name_too(harness, other, kept):
    assert harness.add(said("Hello!", other), said(TEA, "Bo", role="assistant")).capture().statements == kept


def test_half_width_kana_gets_a_card(harness):
    assert len(harness.add(said("ｶﾀｶﾅﾉﾎﾝ 2024", "user")).capture().cards) == 1
