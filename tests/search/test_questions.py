import json
import random
from datetime import date, timedelta

import pytest

from remefs.search.notices import WEAK
from remefs.search.question import split_parts
from tests.search.asking import ask, found, serving

pytestmark = pytest.mark.slow

TODAY = date.today()
LAST_WEEK = f"daily/{TODAY - timedelta(TODAY.weekday() + 5)}.md"
LONG_AGO = "daily/2023-05-12.md"
TALK = ["Ann: I adopted a greyhound.", "Bob: I adopted a tortoise.", "Ann: Lovely, Bob.", "Bob: Thanks, Ann."] * 2
NOTES = {
    LAST_WEEK: "Lunch was ramen.\n\n午饭吃了拉面。\n",
    LONG_AGO: "Lunch was tacos.\n\n午饭吃了饺子。\n",
    "daily/2022-01-10.md": "Lunch was soup.\n\n午饭吃了米粉。\n",
    "daily/2021-06-01.md": "Yesterday the boiler broke.\n\n昨天水管坏了。\n",
    "daily/2021-06-02.md": "Yesterday the kettle broke.\n\n昨天电脑坏了。\n",
    "session/talk.md": "\n\n".join(TALK),
    "wiki/Heron.md": "---\naliases: [Skyline]\n---\nThe rewrite of billing, due in spring.\n",
    "wiki/birds.md": "A heron stood against the skyline.\n",
    "wiki/paint.md": "The red door is locked.\n",
    "wiki/walls.md": "The door is red, a red that suits a door.\n",
    "wiki/food.md": "The restaurant takes reservations. Voucher KXQTRB, ticket AB12345.\n",
    "wiki/wifi.md": "The router sits in the attic cupboard.\n",
    "wiki/copy1.md": "Invoices go out on Fridays.\n",
    "wiki/copy2.md": "Invoices go out on Fridays.\n",
    **{f"books/{n}.md": f"Mia read the book {title}.\n" for n, title in enumerate("Emma Dune Ulysses Beloved".split())},
}


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("vault"), NOTES) as service:
        yield service


@pytest.mark.parametrize(
    ("question", "path"),
    [
        ("what was lunch last week?", LAST_WEEK),
        ("上周午饭吃了什么", LAST_WEEK),
        ("lunch in May 2023", LONG_AGO),
        ("2023 年 5 月的午饭", LONG_AGO),
        ("lunch in 2022", "daily/2022-01-10.md"),
        ("what happened on 12 May 2023?", LONG_AGO),
    ],
)
def test_a_time_steers_the_ranking(service, question, path):
    assert found(service, question)[0] == path


def test_a_time_does_not_filter_and_since_does(service):
    assert LONG_AGO in found(service, "lunch in June 2023")
    assert found(service, "lunch in May 2023", "since=2024") == [LAST_WEEK]


@pytest.mark.parametrize("question", ["what broke on 1 June 2021?", "2021年6月1日什么坏了"])
def test_a_passages_own_yesterday_is_read_against_its_date(service, question):
    assert found(service, question)[0] == "daily/2021-06-02.md"


def test_when_favours_a_passage_that_tells_a_time(vault):
    service = vault({"a.md": "We moved house gladly.", "b.md": "We moved house last year."})
    assert found(service, "we moved house") == ["a.md", "b.md"]
    assert found(service, "when did we move house?") == ["b.md", "a.md"]


@pytest.mark.parametrize(("name", "pet"), [("Ann", "greyhound"), ("Bob", "tortoise")])
def test_a_speakers_name_favours_what_they_said(service, name, pet):
    assert pet in ask(service, f"What did {name} adopt?", "k=1").hits[0].text


@pytest.mark.parametrize("name", ["Heron", "Skyline"])
def test_a_title_or_alias_favours_its_note(service, name):
    assert found(service, f"what is {name}?")[0] == "wiki/Heron.md"


@pytest.mark.parametrize("phrase", ['"red door"', "“red door”", "「red door」"])
def test_a_phrase_is_required_unless_the_question_is_long(service, phrase):
    assert found(service, phrase) == ["wiki/paint.md"]
    assert found(service, f"which colour suits the old {phrase} best")[:2] in (
        ["wiki/paint.md", "wiki/walls.md"],
        ["wiki/walls.md", "wiki/paint.md"],
    )


def test_a_phrase_that_no_note_has_finds_nothing(service):
    assert found(service, '"locked door"') == found(service, '"饺子午饭"') == []
    assert found(service, '"吃了饺子"') == [LONG_AGO]


def test_a_list_gets_every_item(service):
    assert set(found(service, "what books has Mia read?")) == {f"books/{n}.md" for n in range(4)}


@pytest.mark.parametrize("joint", ["? Where", "; where", " and where"])
def test_each_part_of_a_question_gets_its_answer_near_the_top(service, joint):
    question = f"Which restaurant takes reservations and a voucher{joint} is the router?"
    assert len(split_parts(question)) == 2
    assert set(found(service, question, "k=2")) == {"wiki/food.md", "wiki/wifi.md"}


@pytest.mark.parametrize("typo", ["restuarant", "restarant", "restaurrant", "restaurent", "Resevations"])
def test_a_typo_finds_its_word(service, typo):
    assert found(service, typo) == ["wiki/food.md"]


@pytest.mark.parametrize("word", ["12346", "12354", "KXQTRD", "testaurant", "dorr", '"restuarant"'])
def test_codes_short_words_first_letters_and_quotes_are_not_corrected(service, word):
    assert ask(service, word).markdown() == "Nothing found.\n"


def test_a_code_that_only_shares_its_letters_is_a_weak_match(service):
    assert ask(service, "AB12346").data()["weak"] and not ask(service, "AB12345").data()["weak"]


def test_a_repeat_comes_last_and_names_its_original(service):
    reply = ask(service, "when do invoices go out?")
    assert [hit.repeat for hit in reply.hits] == [False, True]
    assert reply.hits[1].same_as == f"{reply.hits[0].path}#L{reply.hits[0].start_line}"


def test_a_question_that_the_vault_cannot_answer_says_so(service):
    weak = ask(service, "which Roman emperor built the aqueduct near the attic of Segovia?")
    assert weak.markdown().startswith(f"> {WEAK.text}") and weak.data()["weak"]
    assert not ask(service, "where is the router?").data()["weak"]
    assert ask(service, "黑洞").markdown() == "Nothing found.\n"


def test_a_look_up_with_one_clear_answer_gets_a_short_reply(vault):
    notes = {f"{n}.md": f"The office had meeting number {n} about plans." for n in range(60)}
    service = vault(notes | {"safe.md": "The office safe combination is kept by Priya."})
    assert found(service, "office safe combination") == ["safe.md"]
    assert len(found(service, "office meeting")) > 20


@pytest.mark.parametrize(
    "old",
    [
        "~~Parcels go by pigeon.~~",
        "- ~~Parcels go by pigeon in ~3 days~~. [[a.md#L1]] ^c4f1",
        "1. ~~Parcels go by pigeon.~~",
        "- [x] ~~Parcels go by pigeon.~~",
        "- Parcels go by pigeon. [status:: superseded]",
        "- Parcels go by pigeon. (Status:: Expired)",
        "---\nstatus: Superseded\n---\nParcels go by pigeon.",
    ],
)
def test_a_superseded_passage_is_dropped(vault, old):
    service = vault({"old.md": old, "new.md": "~~Once~~ Now parcels go by ~~cart~~ van."})
    assert found(service, "parcels by pigeon") == ["new.md"]


def test_the_first_hit_has_the_words_however_short_its_neighbours(vault):
    chance, notes = random.Random(1), {}
    for n in range(80):
        parts = [chance.choice(["Ok.", "Why?", "I met Ann and Bob.", "# Part", "Some filler. " * 9]) for _ in range(6)]
        parts.insert(chance.randrange(7), f"It has code{n}x. " + "more words " * chance.choice([0, 10, 100]))
        notes[f"{n}.md"] = "\n\n".join(parts)
    service = vault(notes)
    for options in ("k=1", "", "budget=100"):
        assert [n for n in range(80) if f"code{n}x" not in ask(service, f"code{n}x", options).hits[0].text] == []


@pytest.mark.slow
def test_any_question_gets_a_well_formed_reply_within_its_budget(service):
    chance = random.Random(4)
    pieces = (
        "lunch door Ann Bob's Heron restuarant \" “ ” ? ; , and who when what books has last week frıday İ May 31 0 999"
        " years ago in 2023 2099-12-31 午饭 上个月 昨天 十 月 年 哪些 ？ ² ٣ 🙂 \\ [[ ~~ A÷ ß the \x00 \udcff \u0301"
    ).split()
    options = ["", "k=1", "hops=4", "hops=0", "preset=support", "preset=personal", "in=daily", "since=2023"]
    for _ in range(600):
        question = chance.choice([" ", " ", ""]).join(chance.choices(pieces, k=chance.randint(1, 9)))
        budget = chance.choice([50, 200, 2000])
        reply = ask(service, question, f"{chance.choice(options)}/budget={budget}")
        assert len(reply.markdown().encode(errors="replace")) <= 4 * budget, question
        hits = json.loads(reply.json(), parse_constant=pytest.fail)["hits"]
        assert [hit["score"] for hit in hits] == sorted((hit["score"] for hit in hits), reverse=True)
        for hit in hits:
            lines = NOTES[hit["path"]].split("\n")[hit["start_line"] - 1 : hit["end_line"]]
            assert hit["text"].removesuffix("…") in "\n".join(lines)


def test_the_words_that_only_frame_a_chinese_question_do_not_make_its_answer_weak(vault):
    service = vault({"a.md": "部署安排在每周二。", "b.md": "小王负责退款。"})
    for question, path in (("什么时候部署？", "a.md"), ("帮我看看退款应该怎么办", "b.md")):
        reply = ask(service, question)
        assert (reply.hits[0].path, reply.notices) == (path, ())
