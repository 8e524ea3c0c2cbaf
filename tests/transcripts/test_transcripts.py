import json
from datetime import UTC, date, datetime, time
from zoneinfo import ZoneInfo

import pytest

from remefs.index.reader import read_file
from remefs.transcripts.reading import read_messages, read_text_chat
from tests.transcripts import chats
from tests.transcripts.chats import ANSWERED, ASKED, claude, codex, jsonl

DAY = date(2026, 3, 2)
SAID = [f"user: {ASKED}", f"assistant: {ANSWERED}"]


def read(content, path="chat.jsonl", zone=UTC):
    return read_file(path, content.encode() if isinstance(content, str) else content, zone)


def words(content, path="chat.jsonl"):
    return [passage.text for passage in read(content, path).passages]


def turns(markdown):
    return read_text_chat(read(markdown, "chat.md").passages, None)


@pytest.mark.parametrize("path", ["chat.jsonl", "chat.txt", "chat"])
@pytest.mark.parametrize(
    ("records", "lines"),
    [(chats.CLAUDE_CODE, (3, 7)), (chats.OLDER_CODEX, (4, 7)), (chats.NEWER_CODEX, (2, 4)), (chats.OPENCLAW, (2, 5))],
)
def test_an_agents_log_gives_speaker_time_words_and_lines_and_nothing_else(records, lines, path):
    note = read(jsonl(*records), path)
    assert [(p.text, p.speaker, p.day, p.clock, p.start_line, p.end_line) for p in note.passages] == [
        (SAID[0], "user", DAY, time(9, 0, 1), lines[0], lines[0]),
        (SAID[1], "assistant", DAY, time(9, 5, 2), lines[1], lines[1]),
    ]
    assert note.problem is None


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.rstrip().encode(),
    ],
)
def test_a_transcript_reads_the_same_however_it_was_saved(save):
    assert read(save(jsonl(*chats.CLAUDE_CODE))) == read(jsonl(*chats.CLAUDE_CODE))


@pytest.mark.parametrize("shape", ["[\n%s\n]", '{"system": "NOISE", "messages": [\n%s\n]}'])
def test_a_message_list_has_its_own_lines_and_no_times(shape):
    note = read(shape % ",\n".join(map(json.dumps, chats.OPENAI)), "chat.json")
    assert [(p.text, p.start_line, p.day) for p in note.passages] == [(SAID[0], 3, None), (SAID[1], 6, None)]


@pytest.mark.parametrize("indent", [None, 2])
def test_a_message_list_is_read_under_the_name_of_json_lines_too(indent):
    assert words(json.dumps(chats.OPENAI, indent=indent)) == SAID


def test_a_chatgpt_export_gives_the_branch_that_was_kept_and_a_missing_time_is_the_one_before():
    export = json.dumps([chats.chatgpt()], indent=1, ensure_ascii=False)
    passages = read(export, "conversations.json").passages
    assert [(p.text, p.day) for p in passages] == [(SAID[0], DAY), (SAID[1], DAY)]
    assert ASKED in "".join(export.split("\n")[passages[0].start_line - 1 : passages[0].end_line])


def test_a_reme_row_keeps_its_speakers_name_and_an_assistant_is_known_by_its_role():
    row = {"id": "1", "name": "Friday", "role": "assistant", "created_at": "2026-03-02T23:30:00"}
    [message] = read_messages(row | {"content": [chats.text("Noted.")]}, ZoneInfo("Asia/Shanghai"))
    assert (message.speaker, message.time, message.by_machine) == ("Friday", datetime(2026, 3, 2, 23, 30), True)


@pytest.mark.parametrize("when", ["2026-03-02T23:30:00Z", "2026-03-02T18:30:00-05:00", 1772494200, 1772494200000])
def test_a_time_is_shown_in_the_vaults_zone(when):
    [passage] = read(jsonl(claude("user", "Hello.", "u1", when)), zone=ZoneInfo("Asia/Shanghai")).passages
    assert (passage.day, passage.clock) == (date(2026, 3, 3), time(7, 30))


def test_a_prompt_typed_during_a_tool_call_is_a_message():
    queued = {"type": "attachment", "uuid": "q", "attachment": {"type": "queued_command", "prompt": "Use port 81."}}
    assert words(jsonl(queued)) == ["user: Use port 81."]


def test_the_same_words_on_another_day_are_no_repeat():
    days = [codex("event_msg", f"2026-03-0{n}T09:00:00Z", type="user_message", message="I ran.") for n in (2, 3)]
    assert [passage.day.day for passage in read(jsonl(*days)).passages] == [2, 3]


@pytest.mark.parametrize(
    "said", ["Add #include <memory> and the leak is gone.", "Why is a <system-reminder> tag here? We ship on Friday."]
)
def test_a_tag_that_is_only_mentioned_takes_no_words_with_it(said):
    assert words(jsonl(claude("user", said, "u1"))) == [f"user: {said}"]


def test_a_half_written_last_line_waits_wherever_it_is_cut():
    whole, last = jsonl(claude("user", ASKED, "u1")).encode(), jsonl(claude("assistant", ANSWERED, "a1")).encode()
    for size in range(len(last) - 1):
        note = read(whole + last[:size])
        assert ([passage.text for passage in note.passages], note.problem) == (SAID[:1], None)


def test_bad_lines_are_named_and_the_rest_is_read():
    note = read(jsonl(claude("user", ASKED, "u1")) + '{"NOISE\n\nNOISE\n' + jsonl(claude("assistant", ANSWERED, "a1")))
    assert [(passage.text, passage.start_line) for passage in note.passages] == [(SAID[0], 1), (SAID[1], 5)]
    assert note.problem == "not JSON at line 2 and 1 more; the rest is read"


@pytest.mark.parametrize("odd", [None, 7, 1e300, "\ud800", [], [[]], {"role": {}}, [{"type": [], "text": 1}], True])
def test_a_value_of_the_wrong_kind_in_any_field_spares_the_other_messages(odd):
    def spoiled(record):
        for key, value in record.items():
            yield record | {key: odd}
            yield from (record | {key: inner} for inner in (spoiled(value) if isinstance(value, dict) else ()))

    records = [bad for good in chats.CLAUDE_CODE + chats.NEWER_CODEX + chats.OPENAI for bad in spoiled(good)]
    assert words("\n".join(map(json.dumps, [*records, claude("user", "Last.", "z")])))[-1] == "user: Last."
    for export in spoiled(chats.chatgpt()):
        assert words(json.dumps([export, chats.chatgpt()]), "chat.json")[-2:] == SAID


def test_a_transcript_of_tool_traffic_alone_is_named():
    assert read(jsonl(chats.tool_result("NOISE", "u1"))).problem == "a transcript with no messages in it"


def test_other_records_with_a_session_id_are_read_for_their_words():
    assert words(jsonl({"type": "click", "sessionId": "s1", "page": "pricing"})) == ["click s1 pricing"]


@pytest.mark.parametrize(
    ("shape", "lines"),
    [
        ("User: {}\nAssistant: {}\n", [1, 2]),
        ("**User:** {}\n\n**Assistant:** {}\n", [1, 3]),
        ("- **User**: {}\n- **Assistant**: {}\n", [1, 2]),
        ("# Chat\n\n## User\n\n{}\n\n## Assistant\n\n{}\n", [5, 9]),
    ],
)
def test_a_markdown_chat_gives_its_turns(shape, lines):
    found = turns(shape.format(ASKED, ANSWERED))
    assert [(m.text, m.by_machine, m.start_line) for m in found] == [
        (ASKED, False, lines[0]),
        (ANSWERED, True, lines[1]),
    ]


def test_labels_and_code_within_a_reply_are_no_speakers():
    reply = "Two things.\nNote: one\nNote: two\n```yaml\nuser: root\n```"
    assert [(m.speaker, m.text) for m in turns(f"User: How?\nAssistant: {reply}\n")] == [
        ("User", "How?"),
        ("Assistant", reply),
    ]


def test_a_date_beside_a_speakers_name_dates_the_turn():
    found = turns("[2024-03-10 09:00] Ana: I signed.\nBo (2024-03-11): Good.\n")
    assert [(m.speaker, m.time.date()) for m in found] == [("Ana", date(2024, 3, 10)), ("Bo", date(2024, 3, 11))]
