import contextlib
import io
import json
import sqlite3
from dataclasses import replace

import pytest

from remefs.agents.ledger import Ledger
from remefs.capture.imports import find_in
from remefs.cli.imported import Imported
from remefs.index.reader import read_file
from remefs.transcripts.records import working_folder
from tests.support import put
from tests.transcripts import chats
from tests.transcripts.chats import ANSWERED, ASKED, jsonl

SAID = [f"user: {ASKED}", f"assistant: {ANSWERED}"]


def copies(file, report=pytest.fail):
    return {found.path: found.data.read() for found in find_in(file, file.name, report)}


def words(copy, name="a.jsonl"):
    return [passage.text for passage in read_file(name, copy).passages]


def test_opencodes_database_and_export_give_the_same_copy_in_its_project(tmp_path):
    with contextlib.closing(sqlite3.connect(file := tmp_path / "opencode.db")) as db, db:
        db.executescript(
            "CREATE TABLE session (id, directory, parent_id); CREATE TABLE part (id, message_id, data);"
            "CREATE TABLE message (id, session_id, time_created, data);"
            "INSERT INTO session VALUES ('a', '/code/shop', NULL), ('b', '/code/shop', 'a');"
            "INSERT INTO message VALUES ('bad', 'b', 9, '{');"
        )
        for session, message in ((session, message) for session in "ab" for message in chats.OPENCODE):
            id_ = message["info"]["id"] + session.strip("a")
            db.execute("INSERT INTO message VALUES (?, ?, 1, ?)", (id_, session, json.dumps(message["info"])))
            rows = ((n, id_, json.dumps(part)) for n, part in enumerate(message["parts"]))
            db.executemany("INSERT INTO part VALUES (?, ?, ?)", rows)
    reports = []
    (path, main), (_, child) = copies(file, reports.append).items()
    assert (words(main), words(child), reports) == (SAID, SAID[1:], ["session b, row bad: not a JSON object"])
    assert working_folder(io.BytesIO(main)) == "/code/shop" and b"NOISE" not in main
    export = json.dumps({"info": {"id": "a", "directory": "/code/shop"}, "messages": chats.OPENCODE}, indent=2)
    assert copies(put(tmp_path, "export.json", export.replace("\n", "\r\n").encode("utf-8-sig"))) == {path: main}


def test_a_chat_of_geminis_gets_its_project_from_beside_it(tmp_path):
    put(tmp_path, "shop/.project_root", "/code/shop")
    [copy] = copies(put(tmp_path, "shop/chats/session-1.jsonl", jsonl(*chats.GEMINI))).values()
    assert (words(copy), working_folder(io.BytesIO(copy))) == (SAID, "/code/shop")


def test_a_subagent_of_cursors_is_known_by_its_folder(tmp_path):
    [copy] = copies(put(tmp_path, "s1/subagents/s2.jsonl", jsonl(*chats.CURSOR))).values()
    assert words(copy) == SAID[1:]


def test_a_copy_has_only_what_is_used_at_the_originals_lines(tmp_path):
    file = put(tmp_path, "s1.jsonl", jsonl(*chats.CLAUDE_CODE_WITH_REQUESTS))
    [copy] = copies(file).values()
    assert b"NOISE" not in copy and read_file("a.jsonl", copy) == read_file("a.jsonl", file.read_bytes())


def test_a_transcript_under_another_name_is_still_one_when_it_is_copied(tmp_path):
    [copy] = copies(put(tmp_path, "s1.log", jsonl(*chats.CLAUDE_CODE))).values()
    assert words(copy, "s1.log") == SAID


@pytest.mark.parametrize("erased", ["nothing", "a line", "the file"])
def test_a_copy_that_an_earlier_version_made_whole_is_not_made_again(tmp_path, monkeypatch, erased):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    file = put(tmp_path, "old/s1.jsonl", whole := jsonl(*chats.CLAUDE_CODE_WITH_REQUESTS))
    with contextlib.closing(Ledger(tmp_path / "imports.db")) as ledger:
        imported = Imported(tmp_path, ledger, lambda path: False)
        for found in find_in(file, file.name):
            imported.note(replace(found, data=io.BytesIO(whole.encode())), found.path, is_new=True)
            if erased != "the file":
                kept = ("" if erased == "a line" and ASKED in line else line for line in whole.split("\n"))
                put(tmp_path, found.path, "\n".join(kept))
            assert imported.locate(found) == (None if erased == "the file" else (found.path, found.data.seek(0, 2)))
