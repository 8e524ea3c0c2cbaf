import contextlib
import json
import os
import sqlite3
import stat
import zipfile

import pytest
import zstandard

from tests.made_up_secrets import MASKED_PROMPT, OUTPUT, PROMPT, files_with_secrets, jumble
from tests.support import put, remefs
from tests.transcripts import chats
from tests.transcripts.chats import claude, jsonl, tool_result

pytestmark = pytest.mark.slow

pack = zstandard.ZstdCompressor(write_checksum=True).compress
HERON, WALRUS = (jsonl(claude("user", word, word)) for word in ("heron", "walrus"))


@pytest.fixture
def vault(tmp_path):
    return tmp_path / "vault"


@pytest.fixture
def run(vault):
    def run(path, **more):
        return remefs("import", path, "--vault", vault, "-o", "embeddings=off,capture=manual", umask=0o022, **more)

    return run


def copies(vault):
    return {file.name: file.read_text() for file in vault.glob("session/imported/**/*") if file.is_file()}


def left_out(done):
    return [line.removeprefix("remefs: left out ") for line in done.stderr.splitlines() if "left out" in line]


def event(text):
    return json.dumps({"type": "message", "id": text[:9], "message": {"role": "user", "content": text}})


def database(file, *, events=(), archives=(), cold=(), encoding="UTF-8"):
    file.parent.mkdir(parents=True, exist_ok=True)
    tables = {
        "transcript_events (session_id, seq, event_json, event_zstd)": events,
        "session_transcript_archives (session_id, generation, reason, encoding, archive_blob)": archives,
        "session_transcript_cold_archives (session_id, archive_name, event_count, archive_blob)": cold,
    }
    with contextlib.closing(sqlite3.connect(file)) as db, db:
        db.execute(f"PRAGMA encoding = '{encoding}'")
        for table, rows in tables.items():
            db.execute(f"CREATE TABLE {table}")
            db.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(table.split(',')))})", rows)
    return file


@pytest.mark.parametrize("encoding", ["UTF-8", "UTF-16le"])
@pytest.mark.slow
def test_compressed_events_are_read_and_damaged_ones_named(run, vault, tmp_path, encoding):
    short, long = event("海象"), event("walrus " * 300)
    packed = pack(long.encode())
    rows = [(short, None), (None, packed), (None, b"rubbish"), (None, packed[:-9]), (None, None)]
    done = run(database(tmp_path / "a.sqlite", events=[("s", n, *r) for n, r in enumerate(rows)], encoding=encoding))
    assert copies(vault) == {"s.jsonl": f"{short}\n{long}\n"}
    assert [line.split(": ")[1] for line in left_out(done)] == [f"session s, event {n}" for n in (2, 3, 4)]
    assert "not imported: 3" in done.stderr


def test_sessions_that_were_reset_or_went_to_cold_storage_are_read(run, vault, tmp_path):
    def cold(text):
        return pack(jsonl({"kind": "header"}, {"kind": "event", "row": {"seq": 0, "event_json": event(text)}}).encode())

    put(tmp_path, "main/sessions/cold/b.jsonl.zst", cold("heron"))
    file = database(
        tmp_path / "main/agent/a.sqlite",
        events=[("a", 1, event("later"), None)],
        cold=[("a", "a.jsonl.zst", 1, cold("walrus")), ("b", "b.jsonl.zst", 1, None), ("c", "c.jsonl.zst", 7, None)],
        archives=[("d", "g", "reset", "zstd", pack(HERON.encode())), ("e", "g", "deleted", "identity", b"{}")],
    )
    lost, deleted = left_out(run(file))
    assert "session c, 7 of its events" in lost and "session e-g" in deleted and "deleted" in deleted
    assert copies(vault) == {
        "a.jsonl": f"{event('walrus')}\n{event('later')}\n",
        "b.jsonl": f"{event('heron')}\n",
        "d-g.jsonl": HERON,
    }


def test_what_an_export_has_and_cannot_be_read_is_named(run, vault, tmp_path):
    cut, picture = chats.chatgpt("c1", "Cut"), chats.chatgpt("c2", "Picture")
    del cut["mapping"]["n5"]
    del picture["mapping"]["n3"]["message"]["content"]["parts"][1]
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("conversations-000.json", '[{"cut')
        archive.writestr("conversations-001.json", json.dumps([cut, picture, {"title": "Odd", "turns": ["Hi"]}, 7]))
        archive.writestr("photo.png", "")
    done = run(tmp_path / "a.zip")
    assert len(copies(vault)) == 2
    assert [line.split(": ")[1] for line in left_out(done)] == [
        "conversations-000.json",
        "conversation 1 (Cut), 2 messages (n3, n7)",
        "conversation 2 (Picture), message n3",
        "conversation 3 (Odd)",
        "conversation 4",
        "file photo.png",
    ]
    assert "passed over: 1, such as a.zip: conversation 2 (Picture), message n7" in done.stderr


def test_bad_lines_cut_files_and_links_are_named(run, vault, tmp_path):
    put(tmp_path, "old/a.jsonl", HERON + "rubbish\n" + WALRUS + WALRUS[:40])
    put(tmp_path, "old/b.jsonl.zst", pack(HERON.encode()) + pack(WALRUS.encode())[:-20])
    put(tmp_path, "old/c.json", '[{"role": "user",\n"content": "cut')
    (tmp_path / "old/d").symlink_to("nowhere")
    assert left_out(run(tmp_path / "old")) == [
        "d: it is no plain file, nor a link to one",
        "a.jsonl: line 2: not JSON",
        "a.jsonl: line 4: unfinished",
        "b.jsonl.zst: its end: the zstd data is cut short",
        "c.json: not valid JSON at line 2",
    ]
    assert copies(vault) == {"a.jsonl": HERON + "rubbish\n" + WALRUS, "b.jsonl": HERON}


@pytest.mark.slow
def test_an_export_that_gives_nothing_is_an_error(run, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("conversations.json", json.dumps([{"name": "Tea", "chat_messages": [{"text": "Hi"}]}]))
    unread = database(tmp_path / "a.sqlite", events=[("s", 0, None, b"rubbish")])
    for path in (tmp_path / "a.zip", unread, put(tmp_path, "old/a.raw", b"\x89PNG").parent):
        done = run(path, check=False)
        assert done.returncode and "nothing was imported" in done.stderr and left_out(done) and not done.stdout


@pytest.mark.parametrize("exists", [True, False])
@pytest.mark.slow
def test_an_empty_or_a_missing_folder_becomes_the_vault(run, vault, tmp_path, exists):
    if exists:
        vault.mkdir()
    run(put(tmp_path, "a.jsonl", HERON))
    assert "heron" in remefs("search", "heron", "--vault", vault, "-o", "embeddings=off").stdout


def test_no_vault_is_made_inside_what_is_imported(run, vault, tmp_path):
    assert "overlap" in run(tmp_path, check=False).stderr and not vault.exists()


@pytest.mark.slow
def test_a_copy_is_no_more_open_than_its_source(run, vault, tmp_path):
    modes = {"a.jsonl": 0o600, "b.jsonl": 0o640, "c.jsonl": 0o666, "d.md": 0o400, "shut/e.jsonl": 0o644}
    for name, mode in modes.items():
        put(tmp_path / "old", name, HERON if name.endswith("l") else "Plain words.\n").chmod(mode)
    database(tmp_path / "old/f.db", events=[("f", 0, event("heron"), None)]).chmod(0o600)
    (tmp_path / "old").chmod(0o755)
    (tmp_path / "old/shut").chmod(0o700)
    for _ in range(2):
        run(tmp_path / "old")
        files = [file for file in vault.glob("*/imported/**/*") if file.is_file()]
        found = {file.stem: stat.S_IMODE(file.stat().st_mode) for file in files}
        assert found == {"a": 0o600, "b": 0o640, "c": 0o644, "d": 0o600, "e": 0o600, "f": 0o600}
        (vault / "session/imported/a.jsonl").chmod(0o644)


@pytest.mark.slow
def test_every_kind_of_chat_is_masked_and_a_document_keeps_its_bytes(run, vault, tmp_path):
    lines, old = jsonl(claude("user", PROMPT, "u1"), tool_result(OUTPUT, "u2")), tmp_path / "old"
    markdown = f"User: {PROMPT}\nAssistant: Good.\n"
    put(old, "plain.jsonl", lines)
    put(old, "windows.jsonl", lines.replace("\n", "\r\n").encode("utf-8-sig"))
    put(old, "wide.jsonl", lines.encode("utf-16"))
    put(old, "packed.jsonl.zst", pack(lines.encode()))
    put(old, "list.json", json.dumps([{"role": "user", "content": PROMPT}], indent=2))
    put(old, "talk.md", markdown)
    put(old, "conversations.json", json.dumps([chats.chatgpt(title=PROMPT[30:], asked=PROMPT)]))
    database(old / "a.sqlite", events=[("s", 0, None, pack(event(f"{PROMPT} {jumble(20) * 60}").encode()))])
    run(old)
    assert files_with_secrets(vault) == []
    assert [MASKED_PROMPT in text for text in copies(vault).values()] == [True] * 8
    assert all(json.loads(line) for file in vault.glob("session/**/*.jsonl") for line in file.read_text().splitlines())
    assert any("with-key-and" in name for name in copies(vault))
    assert run(old).stdout == "Imported 0 files; 8 were there already.\n"
    run(put(tmp_path, "mine.md", PROMPT))
    assert (vault / "resource/imported/mine.md").read_text() == PROMPT


@pytest.mark.slow
def test_a_copy_from_before_masking_is_known_and_gets_only_the_new_lines(run, vault, tmp_path):
    first, second = (jsonl(claude("user", PROMPT, uuid)) for uuid in ("u1", "u2"))
    put(vault, "session/imported/a.jsonl", first)
    assert run(put(tmp_path, "a.jsonl", first)).stdout.startswith("Imported 0 files; 1 was")
    run(put(tmp_path, "a.jsonl", first + second))
    assert copies(vault) == {"a.jsonl": first + second.replace(PROMPT, MASKED_PROMPT)}


@pytest.mark.skipif(os.geteuid() == 0, reason="root reads everything")
def test_a_folder_that_may_not_be_listed_is_named(run, tmp_path):
    put(tmp_path, "old/a.jsonl", HERON)
    (tmp_path / "old/shut").mkdir(0)
    assert [line.partition(":")[0] for line in left_out(run(tmp_path / "old"))] == ["shut"]
