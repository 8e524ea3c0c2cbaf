"""A request that would be costly to parse is refused cheaply, and large writes still go through."""

import contextlib
import json
import re
import subprocess
import time
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from remefs.serve.answers import Refused
from remefs.serve.limits import Limit, Meter
from tests.serve.serving import Served, served
from tests.support import REMEFS, remefs

LISTS = b"[" + b"[]," * 10_000_000 + b"[]]"
WORDS = b'"' + b"a" * 30_000_000 + b'"'
FEW_LISTS = b"[" + b"[]," * 49_000 + b"[]]"
KEYS = json.dumps({str(n): None for n in range(95_000)}).encode()
MCP_HEADERS = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}


@contextlib.contextmanager
def cheaply(process):
    """Within 100 MiB and a second, of the server's processor time, since the machine may be busy."""
    proc = Path(f"/proc/{process.pid}")

    def used():
        peak = int(re.search(r"VmHWM:\s*(\d+)", (proc / "status").read_text())[1]) / 1024
        return peak, sum(map(int, (proc / "stat").read_text().rpartition(")")[2].split()[11:13])) / 100

    (proc / "clear_refs").write_text("5")
    before, start = used(), time.monotonic()
    yield
    memory, seconds = (now - then for now, then in zip(used(), before, strict=True))
    print(f"{memory:.0f} MiB, {seconds:.2f} s of processor time, {time.monotonic() - start:.2f} s")
    assert memory < 100 and seconds < 1


def pieces(body):
    return (body[start : start + 65_001] for start in range(0, len(body), 65_001))


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    root = tmp_path_factory.mktemp("vault")
    with served("--vault", root, "-o", "embeddings=off,capture=manual") as running:
        running.reader = remefs("serve", "token", "add", "reader", "--read-only", "--vault", root).stdout.strip()
        running.call("search", query="warm")
        yield running


@pytest.mark.parametrize("chunked", [False, True])
@pytest.mark.parametrize(
    ("operation", "key", "value"),
    [
        ("search", "query", LISTS),
        ("search", "query", WORDS),
        ("search", "options", KEYS),
        ("search", "options", b'{"in":' + FEW_LISTS + b"}"),
        ("summary", "messages", FEW_LISTS),
        ("record", "messages", LISTS),
        ("record", "messages", b"[" + b"0," * 490_000 + b"0]"),
        ("record", "messages", b'[{"role":"user","content":%s}]' % WORDS),
        ("add", "text", WORDS),
        ("nothing", "query", LISTS),
    ],
    ids=lambda value: value if isinstance(value, str) else len(value),
)
@pytest.mark.slow
def test_a_costly_body_is_refused_cheaply(server, operation, key, value, chunked):
    body = b'{"%s":%s}' % (key.encode(), value)
    for token in (server.reader, server.token):
        with cheaply(server.process):
            sent, headers = pieces(body) if chunked else body, {"Connection": "close"}
            answer = server.request("POST", f"/v1/{operation}", sent, token=token, headers=headers)
            assert answer.status in (400, 403, 413) and answer.json["error"]


@pytest.mark.slow
def test_large_writes_go_through_whatever_their_text_holds(server):
    text = '[],{"\\' * 300_000
    server.call("save", path="large.md", text=text)
    assert server.call("read", path="large.md")["text"].strip() == text
    messages = [{"role": "user", "content": f"Message {n}, [of many]."} for n in range(60_000)]
    assert server.call("record", session="long", messages=messages)["end_line"] == 60_000


def call(tool, arguments, *, id_last=False):
    ends = (b"", b',"id":7') if id_last else (b'"id":7,', b"")
    params = b'{"name":"%s","arguments":%s}' % (tool, arguments)
    return b'{"jsonrpc":"2.0",%s"method":"tools/call","params":%s%s}\n' % (ends[0], params, ends[1])


@pytest.mark.parametrize("transport", ["stdio", "http"])
@pytest.mark.slow
def test_mcp_refuses_a_costly_call_cheaply_and_answers_the_next(tmp_path, transport, monkeypatch):
    monkeypatch.setenv("REMEFS_TOKEN", "a-made-up-token")
    command = [REMEFS, "mcp", "--vault", tmp_path, "-o", "embeddings=off"]
    command += ["--http", "--port", "0"] if transport == "http" else []
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:

        def send(line):
            if transport == "http":
                return http.request("POST", "/mcp", pieces(line), headers=MCP_HEADERS).text
            process.stdin.write(line)
            process.stdin.flush()
            answer = process.stdout.readline().decode()
            assert json.loads(answer)["id"] == 7
            return answer

        try:
            if transport == "http":
                http = Served(process.stdout.readline().decode().strip(), "a-made-up-token", process)
                assert http.url.startswith("http://127.0.0.1:")
            hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "a", "version": "1"}}
            send(json.dumps({"jsonrpc": "2.0", "id": 7, "method": "initialize", "params": hello}).encode() + b"\n")
            assert "Nothing found" in send(call(b"retrieve", b'{"query":"warm"}'))
            for line, told in (
                (call(b"retrieve", b'{"query":%s}' % LISTS), "in parts"),
                (call(b"retrieve", b'{"query":%s}' % WORDS, id_last=True), "in parts"),
                (call(b"filter", b'{"query":"a","passages":"%s[]]"}' % LISTS[:3_000_001]), "in parts"),
                (call(b"summary", b'{"messages":%s}' % FEW_LISTS), "messages"),
            ):
                with cheaply(process):
                    assert told in send(line)
            assert "Remembered" in send(call(b"add", json.dumps({"text": "[茶], " * 300_000}).encode()))
        finally:
            process.terminate()


@given(st.lists(st.text('"\\[{,a', max_size=6), min_size=2, max_size=6), st.integers(1, 5))
def test_values_are_counted_wherever_the_pieces_are_cut(strings, step):
    def measure(values):
        meter, body = Meter(Limit(1 << 20, values)), json.dumps(strings).encode()
        for start in range(0, len(body), step):
            meter.take(body[start : start + step])

    measure(len(strings))
    with pytest.raises(Refused):
        measure(len(strings) - 1)
