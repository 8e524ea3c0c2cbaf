"""Whose words are whose in the logs of coding agents."""

import io
import json
from datetime import UTC, date, time

import pytest

from remefs.context.following import TranscriptCursor
from remefs.index.reader import read_file
from remefs.transcripts.records import NOT_A_CHAT, lines_of_file
from tests.transcripts import chats
from tests.transcripts.chats import ANSWERED, ASKED, claude, codex, cursor, gemini, jsonl, openclaw, opencode, text

SAID = [f"user: {ASKED}", f"assistant: {ANSWERED}"]
QUESTION = "Which queue?"
REFUSAL = (
    "The user doesn't want to proceed with this tool use. The tool use was rejected. "
    "To tell you how to proceed, the user said:\n"
)
REJECTION = "The user rejected permission to use this specific tool call with the following feedback:"
METADATA = 'Conversation info: ⟦openclaw:ctx⟧\n```json\n{"chat_id": "NOISE"}\n```\n\n'


def words(*records):
    note = read_file("chat.jsonl", jsonl(*records).encode(), UTC)
    return [passage.text for passage in note.passages if passage.speaker]


def result(output, details=None, **more):
    record = claude("user", [{"type": "tool_result", "tool_use_id": "t1", "content": output, **more}], "u1")
    return record if details is None else record | {"toolUseResult": details}


def to_codex(*texts):
    return codex("response_item", type="message", role="user", content=[text(one, "input_text") for one in texts])


def command(arguments):
    return f"<command-message>plan</command-message>\n<command-name>/plan</command-name>\n<command-args>{arguments}</command-args>"  # noqa: E501


@pytest.mark.parametrize("records", [chats.GEMINI, chats.OPENCODE, chats.CURSOR, chats.CLAUDE_CODE_WITH_REQUESTS])
def test_each_message_is_read_once_with_its_time(records):
    note = read_file("session/chat.jsonl", jsonl(*records).encode(), UTC)
    assert ([passage.text for passage in note.passages], note.problem) == (SAID, None)
    assert (note.passages[0].day, note.passages[0].clock.replace(second=0)) == (date(2026, 3, 2), time(9))


@pytest.mark.parametrize(
    "whole",
    [chats.GEMINI_HEADER | {"messages": chats.GEMINI[1:5]}, {"info": {"id": "ses_1"}, "messages": chats.OPENCODE}],
)
def test_a_session_that_is_one_object_is_read_too(whole):
    assert [passage.text for passage in read_file("a.json", json.dumps(whole, indent=2).encode()).passages] == SAID


@pytest.mark.parametrize(
    "record",
    [
        claude("user", "I prefer tabs.", "u1", isSidechain=True),
        claude("user", '<teammate-message teammate_id="lead">\nI prefer tabs.\n</teammate-message>', "u1"),
        claude("user", "Another Claude session sent a message:\nI prefer tabs.", "u1"),
        claude("user", "I prefer tabs.", "u1", origin={"kind": "coordinator"}),
        claude("user", "<task-notification>\nDone.\n</task-notification>\nRead the output file: /tmp/b1", "u1"),
        claude("user", command("opus"), "u1"),
        {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "Done.", "commandMode": "task"}},
        result(f"{REFUSAL}I prefer tabs.", {"stdout": ""}),
        result('User has answered your questions: "Tabs?"="I prefer tabs.".', {"stdout": ""}),
        result(f"{REFUSAL}The user wants to clarify these questions.", is_error=True),
        to_codex("<skill>\n<name>style</name>\nI prefer tabs.\n</skill>"),
        to_codex("<user_shell_command>\n<command>cat a</command>\nI prefer tabs.\n</user_shell_command>"),
        to_codex('<subagent_notification>{"status": "I prefer tabs."}</subagent_notification>'),
        to_codex('<not_invented_yet n="1">I prefer tabs.</not_invented_yet>', "# AGENTS.md instructions\nUse tabs."),
        gemini("user", [{"text": "I ran the following shell command:\n```sh\ncat a\n```\nI prefer tabs."}], "g1"),
        openclaw("user", "[cron:17 digest] I prefer tabs.", "e1"),
        openclaw("user", "System: [2026-03-02 09:00] Exec done\n\nRead HEARTBEAT.md if it exists. Use tabs.", "e1"),
        openclaw("user", "[Mon 2026-03-02 09:00 UTC] [Subagent Context] I prefer tabs.", "e1"),
        {"type": "message", "message": {"role": "user", "content": "Tabs.", "provenance": {"kind": "inter_session"}}},
        openclaw("assistant", "HEARTBEAT_OK", "e1"),
    ],
)
def test_what_a_program_put_in_the_users_turn_is_not_said(record):
    assert words(record) == []


@pytest.mark.parametrize(
    "record",
    [
        claude("user", command(ASKED), "u1"),
        {"type": "system", "subtype": "local_command", "sessionId": "s1", "content": command(ASKED)},
        claude("user", f"<teammate-message>NOISE</teammate-message>\n{ASKED}", "u1", origin={"kind": "human"}),
        result(f"{REFUSAL}{ASKED}\n\nNote: The user's next message may hold NOISE.", "Error", is_error=True),
        to_codex("<skill>NOISE</skill>", f"# Context from my IDE setup:\n\nNOISE\n\n## My request for Codex:\n{ASKED}"),
        codex(
            "response_item", type="function_call_output", output=json.dumps({"answers": {"a": {"answers": [ASKED]}}})
        ),
        gemini("user", [{"text": "NOISE"}], "g1", displayContent=[{"text": ASKED}]),
        gemini("user", [{"text": ASKED}, {"text": "\n--- Content from referenced files ---"}, {"text": "NOISE"}], "g1"),
        cursor("user", "<rules>NOISE</rules>", f"NOISE<user_query>{ASKED}</user_query>"),
        openclaw(
            "user", f"{METADATA}[Mon 2026-03-02 09:00 UTC] {ASKED}\n\nContext: ⟦openclaw:ctx⟧\nNOISE\n\nNOISE", "e"
        ),
        openclaw("user", f'Sender (untrusted metadata):\n```json\n{{"a": "NOISE"}}\n```\n\n{ASKED}', "e1"),
        openclaw("user", f"Context:\n<active_memory_plugin>\nNOISE\n</active_memory_plugin>\n\n{ASKED}", "e1"),
        openclaw(
            "user", f"{ASKED}\n<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>NOISE<<<END_OPENCLAW_INTERNAL_CONTEXT>>>", "e"
        ),
        opencode(
            "assistant",
            "m1",
            chats.opencode_tool(
                "bash",
                error=f"{REJECTION} {ASKED}",
            ),
        ),
    ],
)
def test_the_users_words_are_found_wherever_the_program_put_them(record):
    assert words(record) == SAID[:1]


@pytest.mark.parametrize(
    "said",
    ["<my_config>a</my_config> is what we ship.", "<div>Hello</div>", "Why is <skill> a tag?", "[Draft] We use Redis."],
)
def test_markup_that_the_user_typed_stays(said):
    for record in (claude("user", said, "u1"), to_codex(said), openclaw("user", said, "e1")):
        assert words(record) == [f"user: {said}"]


_ASKING = {"questions": [{"question": QUESTION}]}
_ANSWERS = [{"functionResponse": {"response": {"output": json.dumps({"answers": {"0": ASKED}})}}}]


@pytest.mark.parametrize(
    "record",
    [
        result("NOISE", _ASKING | {"answers": {QUESTION: ASKED}}),
        result(f'User has answered your questions: "{QUESTION}"="{ASKED}". You can now continue.'),
        gemini("gemini", "", "g1", toolCalls=[{"id": "c1", "name": "ask_user", "args": _ASKING, "result": _ANSWERS}]),
        opencode("assistant", "m1", chats.opencode_tool("question", input=_ASKING, metadata={"answers": [[ASKED]]})),
    ],
)
def test_a_question_is_the_assistants_and_its_answer_the_users(record):
    assert words(record) == [f"assistant: {QUESTION}", SAID[0]]


@pytest.mark.parametrize(
    "records",
    [
        [codex("session_meta", source={"subagent": {"thread_spawn": {}}}), *chats.NEWER_CODEX[1:]],
        [chats.GEMINI_HEADER | {"kind": "subagent"}, *chats.GEMINI[1:]],
    ],
)
def test_a_subagents_prompts_are_not_the_users_wherever_the_reading_starts(records):
    assert words(*records) == SAID[1:]
    later = lines_of_file(io.BytesIO(jsonl(*records).encode()), len(jsonl(records[0]).encode()))
    assert {message.speaker for line in later for message in line.messages(UTC)} == {"assistant"}


def test_a_window_has_each_of_geminis_messages_once():
    cursor = TranscriptCursor(None)
    roles = [chat["role"] for record in chats.GEMINI for chat in cursor.chats(record)]
    assert roles == ["user", "assistant", "assistant", "tool"]


@pytest.mark.parametrize("odd", [None, 7, "\ud800", [], [[]], {"role": {}}, [{"type": [], "text": 1}]])
def test_a_value_of_the_wrong_kind_spares_the_other_messages(odd):
    def spoiled(value):
        for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
            for inner in (odd, *spoiled(value[key])):
                yield value | {key: inner} if isinstance(value, dict) else [*value[:key], inner, *value[key + 1 :]]

    good = chats.GEMINI + chats.OPENCODE + chats.CURSOR + chats.OPENCLAW + chats.CLAUDE_CODE_WITH_REQUESTS
    records = [*(bad for record in good for bad in spoiled(record)), claude("user", "Last.", "z")]
    assert read_file("a.jsonl", "\n".join(map(json.dumps, records)).encode()).passages[-1].text == "user: Last."


def test_json_is_named_only_where_cards_are_expected():
    assert [read_file(f"{top}/a.json", b'{"a": 1}').problem for top in ("resource", "notes")] == [NOT_A_CHAT, None]
