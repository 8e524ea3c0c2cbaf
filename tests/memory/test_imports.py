import contextlib
import json
import sqlite3
import zipfile

import pytest
import zstandard

from remefs.capture.imports import find_in
from remefs.errors import Unreadable
from remefs.index.reader import read_file
from tests.notes import papers
from tests.search.asking import fill
from tests.support import put
from tests.transcripts import chats
from tests.transcripts.chats import ANSWERED, ASKED, claude, jsonl

SAID = [f"user: {ASKED}", f"assistant: {ANSWERED}"]


@pytest.fixture
def mount(mounts):
    return mounts().mount("embeddings=off,capture=manual")


def imported(mount):
    files = (file for file in mount.source.glob("*/imported/**/*") if file.is_file())
    return {file.relative_to(mount.source).as_posix(): file.read_bytes() for file in files}


def said_in(file):
    return {f.path: [p.text for p in read_file(f.path, f.data.read()).passages] for f in find_in(file, file.name)}


def export(file, *conversations):
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for n, conversation in enumerate(conversations):
            archive.writestr(f"export/conversations-{n:03}.json", json.dumps([conversation]))
    return file


def database(file, events):
    with contextlib.closing(sqlite3.connect(file)) as db, db:
        db.execute("CREATE TABLE transcript_events (session_id, seq, event_json, created_at)")
        db.executemany("INSERT INTO transcript_events VALUES (?, ?, ?, 0)", events)
    return file


def test_a_folder_is_sorted_into_chats_and_documents_and_adds_nothing_the_second_time(mount, tmp_path):
    old, rollout = tmp_path / "old", jsonl(*chats.OLDER_CODEX).encode()
    files = {
        "proj/s1.jsonl": jsonl(*chats.CLAUDE_CODE),
        "proj/s1/tool-results/t1.txt": "NOISE",
        "rollout.jsonl.zst": zstandard.compress(rollout),
        "talk.md": "[09:00] Ana: The heron is back.\n[09:01] Bo: Good.\n",
        "notes.md": "Plain words.\n",
        "lease.pdf": papers.pdf(["The walrus may stay."]),
        "config.toml": "token = 'NOISE'\n",
        "photo.raw": b"\x89PNG",
        ".hidden/a.md": "NOISE",
    }
    fill(old, files)
    export(old / "export.zip", chats.chatgpt())
    database(old / "agent.sqlite", [("s1", n, json.dumps(event)) for n, event in enumerate(chats.OPENCLAW)])
    done = mount.run("import", old)
    assert done.stdout == "Imported 7 files; 0 were there already.\n"
    assert [line for line in done.stderr.splitlines() if "left out" in line] == [
        "remefs: left out config.toml: it is no chat or document",
        "remefs: left out photo.raw: binary file",
    ]
    copies = imported(mount)
    assert {"resource/imported/lease.pdf", "resource/imported/notes.md", "session/imported/talk.md"} < set(copies)
    assert copies["session/imported/rollout.jsonl"].splitlines()[3:] == rollout.splitlines()[3:]
    assert mount.found("walrus") == ["resource/imported/lease.pdf"]
    assert mount.found("NOISE") == []
    assert mount.run("import", old).stdout == "Imported 0 files; 7 were there already.\n"
    assert imported(mount) == copies


def test_a_chat_that_has_grown_replaces_its_copy_and_another_of_its_name_goes_beside_it(mount, tmp_path):
    first, more, other = (jsonl(claude("user", word, word)) for word in ("walrus", "heron", "oolong"))
    for content in (first, first + more, first, other, other + more):
        mount.run("import", put(tmp_path, "old/chat.jsonl", content))
    copies = imported(mount)
    assert copies.pop("session/imported/chat.jsonl") == (first + more).encode()
    assert list(copies.values()) == [(other + more).encode()]


def test_a_folder_that_holds_the_vault_is_refused(mount, tmp_path):
    assert "overlap" in mount.run("import", tmp_path, check=False).stderr


def test_an_export_gives_a_file_for_each_conversation_even_under_one_title(tmp_path):
    found = said_in(export(tmp_path / "a.zip", chats.chatgpt("c1"), chats.chatgpt("c2", asked="Other.")))
    assert list(found.values()) == [SAID, ["user: Other.", SAID[1]]]
    assert all(path.startswith("session/imported/chatgpt/deploys-") for path in found)
    unpacked = put(tmp_path, "conversations.json", json.dumps([chats.chatgpt("c1")], indent=2))
    assert said_in(unpacked).items() <= found.items() and said_in(unpacked)


def test_a_damaged_event_in_a_database_spares_the_rest(tmp_path):
    events = [("s2", n, json.dumps(event, indent=1)) for n, event in enumerate(chats.OPENCLAW)]
    found = said_in(database(tmp_path / "a.sqlite", [("s2", -1, '{"cut'), ("s2", -2, None), *reversed(events)]))
    assert found == {"session/imported/openclaw/s2.jsonl": SAID}


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.zip", b"PK\x03\x04", "not a zip"),
        ("a.sqlite", b"walrus" * 100, "not a database"),
        ("a.jsonl.zst", b"walrus" * 100, "zstd"),
        ("a.json", b'{"mapping": {"title": "text"}}', "no chat"),
    ],
)
def test_what_cannot_be_imported_says_why(tmp_path, name, content, cause):
    with pytest.raises(Unreadable, match=cause):
        said_in(put(tmp_path, name, content))
