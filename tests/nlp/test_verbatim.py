"""Code, quotations and addresses reach cards and claims as they were said."""

import json
import time
from datetime import date

import pytest

from remefs.nlp.dating import with_dates
from remefs.nlp.rules.standalone import standalone
from remefs.nlp.text import sentences
from remefs.notes.claims import parse_claim
from remefs.notes.links import as_words, find_links, find_tags
from remefs.notes.statements import cited_paths, statement_line
from tests.dream.dreaming import capture_and_dream, claims, say
from tests.support import put

DAY = date(2026, 3, 10)
KEPT = [
    "date.today()",
    "today()",
    "`git log --since yesterday`",
    "``echo `date -d tomorrow` ``",
    "--since yesterday",
    "--until=tomorrow",
    "$TODAY",
    "${today}",
    "{{ today }}",
    "<today>",
    ".today",
    "today = now",
    "Date::today",
    "shift(day, 'next week', me)",
    "rows[today]",
    "my-today-widget",
    "logs/today",
    "~/my/today.txt",
    "C:\\me\\yesterday",
    "https://example.org/me?day=today&for=I",
    "today.example.org",
    "me@tomorrow.example",
    "[[last week]]",
    "12 Tomorrow Street",
    "USA Today",
    '"I leave tomorrow"',
    "“I’m off today, it’s my turn”",
    "'I don't work today'",
    "‘see me next week’",
    "«I arrive tomorrow»",
    "“我明天走”",
    "「我昨天到了」",
    "《明天会更好》",
    "/数据/今天/我的报告",
    "https://example.org/我/明天",
    "今天.md",
    "获取今天()",
    "明天广场",
]


@pytest.mark.parametrize("kept", KEPT)
def test_only_the_words_around_it_are_rewritten(kept):
    assert standalone(f"I saw {kept} there yesterday.", "Ana", DAY) == f"Ana saw {kept} there on 2026-03-09."
    assert standalone(f"我看到 {kept} ，是昨天。", "小王", DAY) == f"小王看到 {kept} ，是 2026-03-09 。"


def test_chinese_is_rewritten_right_up_to_the_code():
    assert standalone("我昨天用date.today()改了我的脚本", "小王", DAY) == "小王 2026-03-09 用date.today()改了小王的脚本"
    assert standalone("我昨天说“我明天走”", "小王", DAY) == "小王 2026-03-09 说“我明天走”"


def test_apostrophes_dashes_and_inches_protect_nothing():
    said = "I'm at the kids' school today - it's my 27\" screen's last stop--tomorrow I go."
    assert standalone(said, "Ana", DAY) == (
        "Ana is at the kids' school on 2026-03-10 - it's Ana's 27\" screen's last stop--on 2026-03-11 Ana goes."
    )


def test_code_at_the_start_keeps_its_letter_case_and_a_stand_in_stays_in_place():
    assert standalone("os.getcwd() is \ufffc what I use", "Ana", DAY) == "os.getcwd() is \ufffc what Ana uses"


def test_a_quotation_is_not_cut_into_sentences():
    said = 'Bo wrote "I am ill. I stay home today.\nCall me." and left.\n> I quit today. Pay me.\n--force is needed.'
    assert [standalone(sentence, "Ana", DAY) for sentence in sentences(said)] == [
        'Ana said: Bo wrote "I am ill. I stay home today.\nCall me." and left.',
        "Ana said: “I quit today.”",
        "Ana said: “Pay me.”",
        "Ana said: --force is needed.",
    ]


def test_brackets_in_code_are_no_links():
    code = "Use handlers[name](event), df[['a']], if [[ -f x ]] and `see [[Tea]]`"
    assert as_words(f"{code} for [[wiki/Tea]]") == f"{code} for Tea"


@pytest.mark.parametrize("code", ["`if [[ -f a ]]`", "`f[i](x)`", "`[[a#L1]] #pinned <b> 5%%`", "std::vector", "[::1]"])
def test_code_in_a_statement_is_whole_and_does_nothing(code):
    line = statement_line(f"Use {code} here", "lesson", ["[[session/a.jsonl#L1]]"], extractive=True)
    assert parse_claim(line).text == f"Use {code} here"
    assert {link.target for link in find_links(line, 1)} == cited_paths(line) == {"session/a.jsonl"}
    assert list(find_tags(line)) == ["lesson"]


@pytest.mark.parametrize("run", ['"', "'a ", "`", "a.", "a(", "“", "{", "[[", "A ", "-", "我a", "Aa "])
def test_odd_text_takes_no_long_time(run):
    start = time.process_time()
    assert with_dates(text := run * 5000, DAY) == text and sentences(text) is not None
    assert time.process_time() - start < 2


def test_code_reaches_the_lasting_notes_as_it_was_said(services, tmp_path):
    root = tmp_path / "vault"
    say(root, "a", "2026-03-10", "Turns out the fix is to call date.today() and `std::max(my, today)` in the handler.")
    put(root, "daily/2026-03-10.md", "- The cron job runs `report --day yesterday` from today.\n\n> We ship tomorrow\n")
    for day in (2, 9, 16):
        say(root, f"r{day}", f"2026-02-{day:02}", "Yesterday I restored backups/2026-01-05.tar on the Lisbon server.")
    capture_and_dream(services(capture="manual", dream="off"))
    made = json.dumps(list(claims(root)), ensure_ascii=False)
    assert "call date.today() and `std::max(my, today)` in" in made
    assert "runs `report --day yesterday` from 2026-03-10." in made and "“We ship tomorrow”" in made
    assert "restored backups/2026-01-05.tar on the Lisbon server. (a habit: 3 times)" in made


@pytest.mark.parametrize(
    "text",
    [
        "set period: today in config",
        "The file has range: last week, and it works",
        "It reads startDate: tomorrow at boot",
        "Run it with --since last week please",
        "Run it with --since=2 days ago please",
        "It has range=next month there",
        "It has range = last week there",
    ],
)
def test_the_value_of_a_setting_is_no_date(text):
    assert with_dates(f"{text}. It broke yesterday.", DAY) == f"{text}. It broke on 2026-03-09."


def test_a_clause_after_a_colon_is_dated():
    assert with_dates("Good news: yesterday we shipped.", DAY) == "Good news: on 2026-03-09 we shipped."
