import contextlib
import hashlib
import json
import re
import sqlite3
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from remefs import Memory
from remefs.agents import daemon
from remefs.agents.recording import record
from remefs.middleware import Record, wrap
from remefs.vault.home import Home
from tests.agents.events import COPY, hook, line, recalled
from tests.chat import ChatServer
from tests.made_up_secrets import (
    MASKED_PROMPT,
    OUTPUT,
    PASSWORD,
    PROMPT,
    SETTING,
    TOKEN,
    files_with_secrets,
    secrets_in,
)
from tests.support import put, remefs

LEDGER = ".remefs/local/hooks.db"
RESULT = line("user", [{"type": "tool_result", "tool_use_id": "t1", "content": OUTPUT}], "u2")
TALK = line("user", PROMPT, "u1") + RESULT
MASKED = TALK.replace(PROMPT, MASKED_PROMPT).replace(SETTING, "[key]")


@pytest.mark.slow
def test_hooks_leave_no_secret_in_the_vault_the_remote_or_the_context(vault, tmp_path):
    transcript, remote = put(tmp_path, "t.jsonl", TALK), ("-o", f"remote={tmp_path / 'remote'}")
    (tmp_path / "remote").mkdir()
    hook(vault, "Stop", *remote, transcript_path=str(transcript), last_assistant_message=f"I will use {TOKEN}.")
    assert (vault / COPY).read_text().startswith(MASKED) and transcript.read_text() == TALK
    assert "walrus service with [key]" in recalled(vault, PROMPT, *remote, session_id="s2")
    hook(vault, "UserPromptSubmit", *remote, prompt=f"{'walrus ' * 400}DB_PASSWORD={SETTING} {'a' * 985}")
    for command in ("capture", "sync"):
        remefs(command, "--vault", vault)
    daemon.stop(Home(vault))
    assert (tmp_path / "remote" / COPY).exists()
    assert files_with_secrets(vault) == files_with_secrets(tmp_path / "remote") == []


def test_a_masked_line_is_copied_once_even_if_the_ledger_is_lost(vault, tmp_path):
    reply = f"I will use {TOKEN}."
    record(Home(vault), COPY, str(put(tmp_path, "t.jsonl", TALK)), reply)
    early = (vault / COPY).read_text()
    whole = str(put(tmp_path, "t.jsonl", TALK + line("assistant", reply, "a1")))
    for _ in range(2):
        record(Home(vault), COPY, whole, reply)
        assert (vault / COPY).read_text() == early and not secrets_in(early)
        (vault / LEDGER).unlink()


def plain_hash(text):
    return hashlib.blake2b(text.encode(), digest_size=10).hexdigest()


def test_the_ledger_confirms_no_guess_and_another_users_key_repeats_nothing(vault, tmp_path, monkeypatch):
    said = line("assistant", "The code is 4821.", "a1")
    for user in ("ann", "bo"):
        monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / user))
        record(Home(vault), COPY, str(put(tmp_path, "t.jsonl", said)), "")
        assert (tmp_path / user / "remefs/hooks.key").stat().st_mode & 0o777 == 0o600
    with contextlib.closing(sqlite3.connect(vault / LEDGER)) as ledger:
        hashes = re.findall("[0-9a-f]{20}", "".join(ledger.iterdump()))
    assert len(set(hashes)) == len(hashes) > 0 and plain_hash("The code is 4821.") not in hashes
    assert (vault / COPY).read_text() == said


def test_a_ledger_of_format_1_keeps_an_erased_line_out_and_loses_its_plain_hashes(vault, tmp_path):
    hashes = [plain_hash(json.dumps(["u1", PROMPT])), plain_hash("Noted.")]
    place = json.dumps({"offset": 9, "tail": "gone", "said": [], "early": hashes[1:]})
    with contextlib.closing(sqlite3.connect(put(vault, LEDGER, ""))) as ledger, ledger:
        ledger.execute("CREATE TABLE sessions (path TEXT PRIMARY KEY, place TEXT NOT NULL)")
        ledger.execute("CREATE TABLE copied (key TEXT PRIMARY KEY) WITHOUT ROWID")
        ledger.execute("INSERT INTO sessions VALUES (?, ?)", (COPY, place))
        ledger.execute("INSERT INTO copied VALUES (?)", hashes[:1])
    record(Home(vault), COPY, str(put(tmp_path, "t.jsonl", TALK + line("assistant", "Noted.", "a1"))), "")
    assert (vault / COPY).read_text() == RESULT.replace(SETTING, "[key]")
    assert not any(one.encode() in (vault / LEDGER).read_bytes() for one in hashes)


def test_what_the_api_records_is_masked_and_a_resumed_chat_repeats_nothing(vault):
    call = {"id": "c1", "type": "function", "function": {"name": "login", "arguments": json.dumps({"pwd": PASSWORD})}}
    history = [
        {"role": "system", "content": f"Use {TOKEN}."},
        {"role": "user", "content": PROMPT},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c1", "content": OUTPUT},
    ]
    with Memory.open(vault) as memory:
        for _ in range(2):
            reply = wrap(lambda messages: messages[1]["content"], memory, Record(), session="a")(history)
            history += [{"role": "assistant", "content": reply}, {"role": "user", "content": "Again."}]
        rows = [json.loads(row) for row in memory.read("session/a.jsonl").splitlines()]
    assert reply == PROMPT and len(rows) == 7 and rows[1]["content"] == MASKED_PROMPT
    assert json.loads(rows[2]["tool_calls"][0]["function"]["arguments"]) == {"pwd": "[key]"}
    assert files_with_secrets(vault) == []


def test_own_files_keep_their_secrets_and_nothing_that_is_volunteered_has_them(vault, mounts):
    own = {
        "session/mine.jsonl": TALK,
        "digest/personal/habits.md": f"# Walrus {TOKEN}\n\n- {PROMPT} #preference\n- [ ] Rotate {TOKEN} #open-item\n",
    }
    for path, text in own.items():
        put(vault, path, text)
    mount = mounts().mount()
    for command in ("capture", "dream"):
        mount.run(command)
    pages = {name: (mount / f"view/{name}.md").read_text() for name in ("context/walrus", "profile", "window/mine")}
    assert all("[key]" in page for page in pages.values()), pages
    assert not secrets_in(str(pages) + (mount / "view/proactive.md").read_text() + recalled(vault, "walrus service"))
    assert TOKEN in mount.reply("walrus service") and (mount / "session/mine.jsonl").read_text() == TALK
    assert [path for path in files_with_secrets(vault) if path.endswith((".md", ".yaml")) and path not in own] == []


class Listener(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.heard[self.path] = self.server.heard.get(self.path, "") + str(request)
        texts = request.get("input") or request["documents"]
        rows = [{"index": n, "embedding": [1, len(text) % 7], "relevance_score": 0.5} for n, text in enumerate(texts)]
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"data": rows, "results": rows}).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def listener():
    with ThreadingHTTPServer(("127.0.0.1", 0), Listener) as server:
        server.heard = {}
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_no_service_is_sent_a_secret(vault, mounts, listener):
    put(vault, "session/mine.jsonl", TALK)
    put(vault, "resource/walrus.md", f"# Walrus\n\n{PROMPT}\n\n{OUTPUT}")
    url = f"http://127.0.0.1:{listener.server_port}"
    with contextlib.closing(ChatServer()) as chat:
        env = chat.environment | {"no_proxy": "127.0.0.1"}
        for prefix in ("EMBEDDING", "RERANK"):
            env |= {f"{prefix}_MODEL": "m", f"{prefix}_BASE_URL": url}
        mount = mounts().mount("embeddings=on", env)
        mount.run("wait")
        mount.run("dream")
        assert mount.hits(PROMPT, "preset=deep")
    heard = [chat.heard, listener.heard["/embeddings"], listener.heard["/rerank"]]
    assert [("[key]" in text, secrets_in(text)) for text in heard] == [(True, [])] * 3
    assert not [path for path in files_with_secrets(vault) if path.startswith(("daily/", "digest/"))]


@pytest.mark.slow
def test_doctor_names_the_place_and_kind_of_a_secret_until_it_is_erased(vault):
    put(vault, COPY, line("user", "Hello.", "u0") + TALK)
    put(vault, "session/talk.md", f"User: Hello.\r\nAssistant: Use {TOKEN}.\r\n".encode("utf-16"))
    put(vault, "session/masked.jsonl", MASKED)
    put(vault, "notes/mine.md", OUTPUT)
    report = remefs("doctor", "--vault", vault, check=False).stdout
    assert [row for row in report.splitlines() if "secrets in" in row] == [
        f"warn secrets in {COPY}: token at L2; password in a URL at L2; password at L3",
        "warn secrets in session/talk.md: token at L2",
    ]
    assert "remefs erase --text" in report and not secrets_in(report)
    for secret in (TOKEN, SETTING):
        remefs("erase", "--text", secret, "--yes", "--vault", vault)
    assert "no secret was found" in remefs("doctor", "--vault", vault, check=False).stdout
