"""If the words are in the note, keywords alone find them."""

import pytest

from remefs.notes.forms import hidden_terms
from tests.search.asking import ask, fill, found, serving, settle

HASH = "9fceb02d0ae598e95dc970b74767f19372d61af8"
EITHER_WAY = [
    ("reloadTimelines", "reload timelines"),
    ("parseHTTPResponse", "parse http response"),
    ("flush_write_queue", "flushWriteQueue"),
    ("3.11.4", "3.11"),
    ("python3.9", "python 3.9"),
    (HASH, HASH[:7]),
    ("4417290bb1c2e7aa", "4417290"),
    ("postgresql", "postgres"),
    ("login page", "loginpage"),
    ("+44 20 7946 0958", "+442079460958"),
    ("(415) 555-0132", "+14155550132"),
    ("030 / 2345 6781", "+493023456781"),
    ("138-0013-8000", "13800138000"),
    ("1.250.300", "1250300"),
    ("1,834.75", "1834.75"),
    ("2.917,60", "2917,60"),
    ("k8sClusterName", "k8s cluster name"),
    ("软件", "軟體"),
    ("gekauft", "kaufen"),
    ("informações", "informação"),
    ("76 400", "76,400"),
    ("DE89 3704 0044 0532 0130 00", "DE89370400440532013000"),
    ("٨٨٢١٧", "88217"),
    ("数据库", "數據庫"),
    ("头发", "頭髮"),
    ("図書館", "图书馆"),
    ("りんご", "リンゴ"),
    ("서울에서", "서울은"),
    ("Москве", "Москва"),
    ("красной книгой", "красные книги"),
    ("Новосибирске", "Novosibirsk"),
    ("Дмитрий", "Dmitry"),
    ("Θεσσαλονίκη", "Thessaloniki"),
    ("δρόμους", "δρόμος"),
    ("Krankenversicherung", "Versicherung"),
    ("Mietverträge", "Vertrag"),
    ("Häusern", "Haus"),
    ("Müller", "Mueller"),
    ("chevaux", "cheval"),
    ("l'hôpital", "hôpitaux"),
    ("travaillaient", "travailler"),
    ("pequeñas", "pequeño"),
    ("hablamos", "hablar"),
    ("luces", "luz"),
    ("ragazzi", "ragazzo"),
    ("Warszawie", "Warszawa"),
    ("kitapları", "kitap"),
    ("colour", "color"),
    ("بالمدرسة", "مدرسة"),
    ("والكتاب", "كتابها"),
    ("مُهَنْدِس", "المهندسون"),
    ("أحمد", "احمد"),
    ("שָׁלוֹם", "שלום"),
    ("בירושלים", "ירושלים"),
    ("लड़कों", "लड़का"),
    ("किताबें", "किताब"),
]
PROPERTIES = """---
title: Kickoff
client: Zanzibar Holdings
date: 2024-05-01
empty:
writer: Tolstoy
people:
  - name: Ingrid
    role: auditor
---
We met at noon.
"""
OTHERS = {
    "kickoff.md": PROPERTIES,
    "card.md": '---\nname: x\nwriter: extractive\nsource_hash: "walnut"\nseal: "quince"\n---\nA card.\n',
    "code/drainSocketPool.md": "Call it last.",
    "code/rotate_api_keys.md": "Every month.",
    "english.md": "The corner of the corporate support desk has a planter. It runs 3.1.2 and 3.110, order 91234567.",
    "filler.md": "Nothing here matters.",
}


@pytest.fixture(scope="module", params=[0, 1], ids=["sealed", "fresh and the other way round"])
def side(request):
    return request.param


@pytest.fixture(scope="module")
def service(side, tmp_path_factory):
    notes = {f"n/{'x' * (n + 1)}.md": pair[side] for n, pair in enumerate(EITHER_WAY)}
    with serving(tmp_path_factory.mktemp("spellings"), notes | OTHERS, sealed=not side) as service:
        yield service


@pytest.fixture(scope="module")
def both(tmp_path_factory):
    """Each spelling in a note of its own."""
    notes = {f"{n}/{'ab'[side]}.md": pair[side] for n, pair in enumerate(EITHER_WAY) for side in (0, 1)}
    with serving(tmp_path_factory.mktemp("both"), notes) as service:
        yield service


@pytest.mark.parametrize("pair", EITHER_WAY, ids=lambda pair: pair[1])
def test_a_word_is_found_by_its_other_spelling(service, side, pair):
    assert [hit.text for hit in ask(service, pair[1 - side], "k=1").hits] == [pair[side]]


@pytest.mark.parametrize("pair", EITHER_WAY, ids=lambda pair: pair[1])
def test_the_exact_spelling_comes_first_and_the_other_follows(both, side, pair):
    texts = [hit.text for hit in ask(both, pair[side]).hits]
    assert texts[:2] == [pair[side], pair[1 - side]]


@pytest.mark.parametrize(
    ("question", "text"),
    [
        ("what did we decide about the postgres upgrade", "We moved the billing tables to PostgreSQL."),
        ("who has the number +442079460958?", "Call Ines on +44 (0)20 7946 0958, after 5."),
        ("Wann endet meine Versicherung?", "Die Krankenversicherung läuft bis Mai."),
        ("數據庫是什麼時候備份的", "数据库每天凌晨备份。"),
        ("Москва", "Конференция пройдёт в Москве осенью."),
        ("auth", "We set up the authentication flow."),
        ("Versicherung", "We bought the Krankenversicherung for the team."),
        ("집을", "집에 갑니다"),
        ("timelines", "Then call WidgetCenter.shared.reloadAllTimelines() once."),
    ],
)
def test_another_spelling_is_found_in_a_sentence(vault, question, text):
    service = vault({"a.md": text, "b.md": "Lunch is at noon.", "c.md": "今天天气很好。"})
    reply = ask(service, question)
    assert reply.hits[0].text == text and not any(notice.guess for notice in reply.notices)


@pytest.mark.parametrize("word", ["postgres", "3.11", HASH[:7], "reloadTimelines"])
def test_a_sentence_finds_both_spellings(both, word):
    [pair] = [pair for pair in EITHER_WAY if word in pair]
    assert {hit.text for hit in ask(both, f"what about the {word}?").hits} >= set(pair)


def test_a_property_is_a_hit_on_its_own_lines(service):
    [hit] = ask(service, "Zanzibar").hits
    assert (hit.path, hit.start_line, hit.end_line, hit.text) == ("kickoff.md", 3, 3, "client: Zanzibar Holdings")
    assert found(service, "auditor") == found(service, "Tolstoy") == found(service, '"Zanzibar Holdings"') == [hit.path]


def test_a_note_that_is_asked_for_by_name_opens_with_its_text(service):
    assert [hit.text for hit in ask(service, "kickoff").hits] == ["We met at noon."]


def test_a_file_is_found_by_the_words_in_its_name(service):
    assert found(service, "drain socket pool") == found(service, "socket") == ["code/drainSocketPool.md"]
    assert found(service, "rotateApiKeys") == found(service, "rotate keys") == ["code/rotate_api_keys.md"]


@pytest.mark.parametrize("word", ["extractive", "walnut", "quince", "corn", "rate", "port", "3.1.3", "1234567"])
def test_bookkeeping_and_words_that_only_look_alike_are_not_found(service, word):
    assert found(service, word) == []


def test_a_compound_that_is_written_later_is_found_and_one_that_is_deleted_is_not(vault, tmp_path):
    service = vault({"a.md": "Hausratversicherung"})
    settle(service).engine.store.seal()
    assert found(service, "Versicherung") == ["a.md"]
    fill(tmp_path / "vault", {"b.md": "Reiseversicherung"})
    (tmp_path / "vault/a.md").unlink()
    assert found(service, "Versicherung") == ["b.md"]
    service.engine.store.seal()
    assert found(service, "Versicherung") == ["b.md"]


@pytest.mark.parametrize("text", ["On 2024-03-10 at 10:30, 2 or 3 came.", "1999-2004", "aGk3Zm9vYmFyQmF6UXV4eDEy"])
def test_dates_and_random_strings_add_nothing_to_the_index(text):
    assert hidden_terms(text) == ("", b"")
