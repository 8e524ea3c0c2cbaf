import json
from datetime import UTC, datetime

import pytest

from remefs.capture.imports import find_in
from remefs.index.reader import read_file
from remefs.notes.documents.html import read_html
from remefs.transcripts.messengers.reading import read_messenger
from tests.support import put

AT = datetime(2024, 3, 25, 21, 5)
WHATSAPP = """\
25/03/2024, 21:04 - Messages and calls are end-to-end encrypted.
25/03/2024, 21:04 - Ana changed the subject from "Trip" to "Trip: Graz"
25/03/2024, 21:05 - Ana: I live in Porto.

Note: near the river
25/03/2024, 21:06 - \u202a+44 20 7946 0958\u202c: <Media omitted>
02/04/2024, 08:00 - \u202a+44 20 7946 0958\u202c: Nice <This message was edited>
"""
TELEGRAM_PAGE = """<html><body><div class="history">
<div class="message service" id="message-1"><div class="body details">25 March 2024</div></div>
<div class="message default clearfix" id="message1"><div class="body">
 <div class="pull_right date details" title="25.03.2024 22:05:00 UTC+01:00">22:05</div>
 <div class="from_name">
Ana </div><div class="text">I live in <strong>Porto</strong>.<br>[25.03.2024 22:05:00] Ben: no</div></div></div>
<div class="message default clearfix joined" id="message2"><div class="body">
 <div class="pull_right date details" title="25.03.2024 22:05:00 UTC+01:00">22:05</div>
 <div class="forwarded body"><div class="from_name">Cy <span class="date details">01.01.2024 10:00:00</span></div>
 <div class="text">I keep bees.</div></div></div></div>
<div class="message default clearfix joined" id="message3"><div class="body">
 <div class="pull_right date details" title="25.03.2024 22:05:00 UTC+01:00">22:05</div>
 <div class="text">Tea &amp; cake?</div></div></div></div></body></html>"""
SLACK = [
    {"type": "message", "subtype": "channel_join", "user": "U2", "text": "<@U2> has joined", "ts": "1711400700.000100"},
    {"type": "message", "user": "U1", "user_profile": {"real_name": "Ana"}, "ts": "1711400700.000200"}
    | {"text": "<@U2> see <https://example.org/a|the plan> in <#C1|ops> &amp; reply <!here>"},
    {"type": "message", "user": "U2", "text": "Will do, <@U1>", "ts": "1711400700.000300"},
]


def said(text):
    return [(m.speaker, m.time, m.text) for m in read_messenger(text, UTC) if m.speaker]


@pytest.mark.parametrize(
    "start",
    [
        "3/25/24, 9:05\u202fPM - ",
        "25/03/2024, 9:05 pm - ",
        "25/3/24 9:05 p.\xa0m. - ",
        "25.03.24, 21:05 - ",
        "25.03.24, 9:05 abends - ",
        "25-03-2024 21:05 - ",
        "25/03/2024 à 21:05 - ",
        "2024/3/25 晚上9:05 - ",
        "2024. 3. 25. 오후 9:05 - ",
        "\u200f٢٥\u200f/٣\u200f/٢٠٢٤، ٩:٠٥ م - ",
        "25/3/2567 21:05 - ",
        "[3/25/24, 9:05:00\u202fPM] ~\u202f",
        "\u200e[25.3.2024 klo 21.05.00] ",
        "[2024/3/25 下午9:05:00] ",
        "[21:05, 25/03/2024] ",
    ],
)
def test_whatsapp_is_read_in_any_region(start):
    assert said(f"{start}Ana: Lunch: at noon?\n{start}Ben: Yes") == [("Ana", AT, "Lunch: at noon?"), ("Ben", AT, "Yes")]


@pytest.mark.parametrize("saved", [WHATSAPP.encode(), WHATSAPP.replace("\n", "\r\n").encode("utf-16")])
def test_a_message_keeps_its_lines_and_a_notice_is_nobodys(saved):
    passages = read_file("session/chat.txt", saved).passages
    assert [(p.text, str(p.day), p.start_line, p.end_line) for p in passages if p.speaker] == [
        ("Ana: I live in Porto.\nNote: near the river", "2024-03-25", 3, 5),
        ("+44 20 7946 0958: Nice", "2024-04-02", 7, 7),
    ]
    assert '"Trip: Graz"' in passages[1].text


def test_an_iphones_notices_are_not_the_words_of_the_name_before_them():
    text = "[3/25/24, 12:05:00 AM] Trip: \u200eAna added you\n[3/25/24, 12:05:00 AM] Ana: Hi"
    assert said(text) == [("Ana", AT.replace(hour=0), "Hi")]


@pytest.mark.parametrize(
    ("days", "first"),
    [("3/4 3/13", "2024-03-04"), ("3/4 13/4", "2024-04-03"), ("3/4 1/5", "2024-04-03"), ("3/4 3/5", "None")],
)
def test_the_whole_file_decides_whether_the_day_comes_first(tmp_path, days, first):
    text = "".join(f"{day}/24, 10:00 - Ana: Hi\n" for day in days.split())
    note, reports = read_file("session/a.txt", text.encode()), []
    list(find_in(put(tmp_path, "a.txt", text), "a.txt", reports.append))
    assert str(note.passages[0].day) == first
    assert ("'3/4/24, 10:00' at line 1 is ambiguous" in str(note.problem)) == bool(reports) == (first == "None")


def test_telegram_gives_a_forwarded_message_to_its_writer():
    sent = {"type": "message", "date": "2024-03-25T22:05:00", "date_unixtime": "1711400700", "from": "Ana"}
    chat = {
        "messages": [
            {"type": "service", "date": "2024-03-25T22:00:00", "actor": "Ana", "text": ""},
            sent | {"text": ["I live in ", {"type": "bold", "text": "Porto"}]},
            sent | {"forwarded_from": "Cy", "text": "I keep bees."},
        ]
    }
    wanted = [("Ana", AT, "I live in Porto"), ("Cy", AT, "I keep bees.")]
    assert said(json.dumps(chat, indent=1)) == said(json.dumps({"chats": {"list": [chat]}})) == wanted
    assert said("\n\n".join(read_html(TELEGRAM_PAGE.encode()))) == [
        ("Ana", AT, "I live in Porto.\n\\[25.03.2024 22:05:00] Ben: no"),
        ("Cy", AT, "I keep bees."),
        ("Ana", AT, "Tea & cake?"),
    ]


def test_slacks_ids_become_names_from_the_file_and_from_the_exports_list(tmp_path):
    plan = "see the plan (https://example.org/a) in #ops & reply @here"
    assert said(json.dumps(SLACK)) == [("Ana", AT, f"@U2 {plan}"), ("U2", AT, "Will do, @Ana")]
    put(tmp_path, "users.json", json.dumps([{"id": "U2", "name": "ben", "profile": {"real_name": "Ben Ito"}}]))
    [copy] = find_in(put(tmp_path, "ops/2024-03-25.json", json.dumps(SLACK)), "ops/2024-03-25.json")
    assert said(copy.data.read().decode()) == [("Ana", AT, f"@Ben Ito {plan}"), ("Ben Ito", AT, "Will do, @Ana")]


@pytest.mark.parametrize(
    "form",
    [
        "2024-03-25 21:05:00 {}\n{}\n\n",
        "{} 2024/3/25 21:05:00\n{}\n\n",
        "{}\n2024年03月25日 21:05\n{}\n\n",
        "{}(wxid_a1) 2024-03-25 21:05:00\n{}\n",
        "{} (2024-03-25 21:05:00):{}\n",
        "—————  2024-03-25  —————\n\n{}  21:05\n\n{}\n\n",
    ],
)
def test_wechat_as_text(form):
    text = form.format("小王", "我住在杭州。") + form.format("李娜", "「小王：我住在杭州。」\n- - - - - - - -\n真好")
    assert said(text) == [("小王", AT, "我住在杭州。"), ("李娜", AT, "真好")]


def test_in_wechats_tables_only_the_exporting_account_can_be_the_user():
    rows = 'Type,IsSender,CreateTime,StrContent,Remark,NickName\n1,0,1711400700,"你好,\n在吗",小王,Wang\n'
    rows += "3,0,1711400700,<msg><img/></msg>,小王,Wang\n10000,0,1711400700,红包已领取,小王,Wang\n"
    assert said(rows) == [("小王", AT, "你好,\n在吗")]
    rows = "type_name;is_sender;talker;msg;CreateTime\n文本;1;我;在;2024/3/25 21:05\n文本;0;我;好;2024/3/25 21:05\n"
    assert said(rows) == [("user", AT, "在"), ("我 (contact)", AT, "好")]


@pytest.mark.parametrize(
    "text",
    [
        "[2024-03-25 21:05:00] INFO: started\n[2024-03-25 21:05:01] app.ERROR: stopped\n",
        "2024-03-25 21:05 Dentist\nBring the card.\n\n2024-03-26 09:00 Standup\nRoom 4.\n",
        "[2024-03-25 21:05] user: Hi\n[2024-03-25 21:05] assistant: Hello\n",
        "time,content,sender\n2024-03-25,Parcel,Depot\n",
    ],
)
def test_a_log_a_diary_and_an_agents_chat_are_no_messengers(text):
    assert not read_messenger(text, UTC)
