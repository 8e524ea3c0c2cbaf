import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from remefs.agents.adapters import parse_event
from remefs.agents.recording import record
from remefs.index.reader import read_file
from remefs.vault.home import Home
from tests.agents.events import COPY, line
from tests.support import put
from tests.transcripts import chats

ASKED, ANSWERED = line("user", "我们周二发布。", "u1"), line("assistant", "Noted.\n\nTuesdays it is.", "a1")


@pytest.fixture
def stop(vault, tmp_path):
    def stop(transcript, reply="", path=COPY):
        record(Home(vault), path, str(put(tmp_path, "transcript.jsonl", transcript)), reply)
        return (vault / path).read_text() if (vault / path).exists() else ""

    return stop


def test_only_new_whole_lines_are_appended(stop):
    assert stop(ASKED + ANSWERED[:30]) == ASKED
    assert stop(ASKED + ANSWERED) == stop(ASKED + ANSWERED, "Noted.\n\nTuesdays it is.") == ASKED + ANSWERED


@pytest.mark.slow
def test_what_was_copied_is_not_read_again(stop):
    long = "".join(line("user", f"{n} " * 300, f"n{n}") for n in range(2500))
    assert stop(ASKED + long) == ASKED + long
    assert stop(ASKED.replace("u1", "u9") + long + ANSWERED) == ASKED + long + ANSWERED


def test_a_late_reply_is_recorded_at_once_and_only_once(stop):
    early = stop(ASKED, "Noted.\n\nTuesdays it is.")
    assert json.loads(early.splitlines()[1])["message"] == json.loads(ANSWERED)["message"]
    assert stop(ASKED, "Noted.\n\nTuesdays it is.") == stop(ASKED + ANSWERED) == early
    assert stop(ASKED + ANSWERED + line("user", "And?", "u2"), "Noted.").count("Noted.") == 2


def test_a_late_reply_that_shares_lines_with_an_earlier_one_is_whole_and_single(stop):
    first, reply = line("assistant", "Trying:\n```\nmake\n```", "a1"), "It works:\n```\nmake test\n```"
    early = stop(ASKED + first, reply)
    assert json.dumps(reply) in early and stop(ASKED + first + line("assistant", reply, "a2")) == early


def test_removed_lines_stay_out_after_a_rewrite_a_compaction_or_a_fork(stop, vault):
    stop(ASKED + ANSWERED)
    put(vault, COPY, ANSWERED)
    again, new = line("user", "我们周二发布。", "u1", slug="compacted"), line("user", "Next.", "u2")
    assert stop(ASKED + ANSWERED + again) == ANSWERED
    assert stop(new + again + ANSWERED) == ANSWERED + new
    assert stop(ASKED + ANSWERED, path="session/claude_code/fork.jsonl") == ""


def test_a_damaged_ledger_repeats_nothing(stop, vault):
    stop(ASKED + ANSWERED)
    put(vault, COPY, ANSWERED)
    put(vault, ".remefs/local/hooks.db", "rubbish" * 200)
    assert stop(ASKED + ANSWERED + (new := line("user", "Next.", "u2"))) == ANSWERED + new


def test_hooks_at_once_copy_each_line_once(vault, tmp_path):
    text = "".join(line("user", f"Step {n}.", f"u{n}") for n in range(500))
    transcript = str(put(tmp_path, "transcript.jsonl", text))
    Home(vault).local.mkdir()
    put(vault, ".remefs/local/.gitignore", "*\n")
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: record(Home(vault), COPY, transcript, "All done."), range(4)))
    *copied, reply = (vault / COPY).read_text().splitlines(keepends=True)
    assert "".join(copied) == text and "All done." in reply


def test_a_symlink_does_not_lead_the_copy_out_of_the_vault(stop, vault, tmp_path):
    (vault / "session").symlink_to(tmp_path / "project")
    with pytest.raises(OSError):
        stop(ASKED)
    assert not any((tmp_path / "project").iterdir())


@pytest.mark.parametrize("page", [1, 2, 3])
def test_damage_anywhere_in_the_ledger_stops_no_copying(stop, vault, page):
    stop(ASKED)
    with (Home(vault).local / "hooks.db").open("rb+") as file:
        file.seek(page * 4096)
        file.write(b"\xff" * 4096)
    assert stop(ASKED + ANSWERED) == ASKED + ANSWERED


@pytest.mark.parametrize("written", [30, len(ANSWERED)])
def test_what_a_failed_hook_wrote_is_finished_and_not_repeated(stop, vault, written):
    stop(ASKED)
    put(vault, COPY, ASKED + ANSWERED[:written])
    more = line("user", "Thanks.", "u2")
    assert stop(ASKED + ANSWERED + more) == ASKED + ANSWERED + more


def by_openclaw(*messages):
    _, event = parse_event({"hook_event_name": "record", "session_id": "s1", "messages": list(messages)}, "openclaw")
    return event.messages


AS_OPENCLAW_HANDS_THEM = [
    {"role": "user", "content": [chats.text(chats.ASKED)], "timestamp": 1772442001000},
    {"role": "toolResult", "toolCallId": "c1", "content": [chats.text("pears")], "timestamp": 1772442002000},
    {"role": "assistant", "content": [chats.text(chats.ANSWERED)], "timestamp": 1772442003000},
]
SESSIONS = {
    "claude_code": chats.CLAUDE_CODE_WITH_REQUESTS,
    "codex": [row for row in chats.OLDER_CODEX if row["payload"].get("type") != "function_call_output"],
    "gemini": chats.GEMINI,
    "opencode": chats.OPENCODE,
    "cursor": chats.CURSOR,
    "openclaw": by_openclaw(*AS_OPENCLAW_HANDS_THEM),
}


@pytest.mark.parametrize("lags", [False, True])
@pytest.mark.parametrize("agent", SESSIONS)
def test_only_what_is_used_is_copied_and_the_last_reply_once(stop, vault, agent, lags):
    path, whole = f"session/{agent}/s1.jsonl", chats.jsonl(*SESSIONS[agent])
    if lags:
        stop(whole[: whole.index(chats.ANSWERED)], chats.ANSWERED, path)
    copy = stop(whole, chats.ANSWERED, path)
    said = [passage.text for passage in read_file(path, copy.encode()).passages]
    assert said == [f"user: {chats.ASKED}", f"assistant: {chats.ANSWERED}"] and "NOISE" not in copy
    assert ("pears" in copy) == ("pears" in whole) and stop(whole, chats.ANSWERED, path) == copy
    if not lags:
        (Home(vault).local / "hooks.db").unlink()
        assert stop(whole, chats.ANSWERED, path) == copy


LONG = "My locker at the swimming pool has the code 4821."


@pytest.mark.parametrize(
    ("agent", "first", "again"),
    [
        ("gemini", chats.gemini("user", LONG, "g1"), {"$set": {"messages": [chats.gemini("user", [LONG], "g9")]}}),
        ("opencode", *(chats.opencode("user", "m1", chats.text(LONG), summary={"n": n}) for n in (1, 2))),
        ("openclaw", *by_openclaw(*({"role": "user", "content": LONG, "timestamp": 1, "n": n} for n in (1, 2)))),
    ],
)
def test_an_erased_message_stays_out_when_the_agent_writes_it_anew(stop, vault, agent, first, again):
    assert LONG in stop(chats.jsonl(first), path=(path := f"session/{agent}/s1.jsonl"))
    put(vault, path, "\n")
    assert stop(chats.jsonl(again), path=path) == "\n"
