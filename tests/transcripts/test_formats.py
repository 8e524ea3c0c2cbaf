import pytest

from remefs.transcripts import reading
from remefs.transcripts.formats.base import Format
from remefs.transcripts.messages import message_of
from remefs.transcripts.reading import parse_record, read_messages
from remefs.transcripts.records import read_records
from tests.transcripts.chats import claude, codex, jsonl, openclaw

CALL = {"id": "t1", "name": "ls"}


@pytest.mark.parametrize(
    "record",
    [
        claude("assistant", [{"type": "tool_use", "input": {"path": "a"}} | CALL], "a1"),
        claude("assistant", [{"type": "mcp_tool_use", "input": {"path": "a"}} | CALL], "a1"),
        codex("response_item", type="function_call", call_id="t1", name="ls", arguments='{"path": "a"}'),
        openclaw("assistant", [{"type": "toolCall", "arguments": {"path": "a"}} | CALL], "e1"),
        {"role": "assistant", "tool_calls": [{"id": "t1", "function": {"name": "ls", "arguments": '{"path": "a"}'}}]},
    ],
)
def test_a_tool_call_is_the_same_in_every_format_and_says_nothing(record):
    [message] = parse_record(record, None)
    assert [(call.id, call.name, call.arguments) for call in message.calls] == [("t1", "ls", {"path": "a"})]
    assert read_messages(record, None) == []


def test_a_record_that_only_looks_like_one_format_is_read_by_the_next():
    record = {"type": "user", "sessionId": "s1", "role": "user", "content": "Hello."}
    assert [message.text for message in read_messages(record, None)] == ["Hello."]


def test_a_new_format_takes_one_class_and_one_entry(monkeypatch):
    class Pager(Format):
        def matches(self, record):
            return "paged" in record

        def parse(self, record, zone):
            yield message_of({"role": "user", "content": record["paged"]}, record, zone)

    monkeypatch.setattr(reading, "FORMATS", (Pager(), *reading.FORMATS))
    [passage], problem = read_records(jsonl({"paged": "Disk full.", "time": "2026-03-02"}), None)
    assert (passage.text, str(passage.day), problem) == ("user: Disk full.", "2026-03-02", None)
