import contextlib
import os
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

import anyio
import pytest
from prometheus_client.parser import text_string_to_metric_families
from starlette.responses import Response

from remefs.api.operations import PUBLIC
from remefs.client.transports import open_transport
from remefs.errors import Conflict, NotAllowed, NotFound, RemefsError
from remefs.rpc.owner import Owner
from remefs.serve.guard import Guard
from remefs.serve.limits import WRITING
from remefs.serve.tokens import Principal, Tokens
from remefs.vault.home import Home
from tests.serve.serving import served
from tests.support import eventually, put, remefs

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def vault(tmp_path_factory):
    return tmp_path_factory.mktemp("http")


@pytest.fixture(scope="module")
def server(vault):
    words = ("--vault", vault, "-o", "embeddings=off", "--allow-host", "Memory.example.com")
    with served(*words, env={"REMEFS_TOKEN": "a+b/c=&d"}) as server:
        yield server


def test_a_client_remembers_and_recalls_and_gets_each_kind_of_error(server):
    transport = open_transport(server.url, {}, "test", "a+b/c=&d")
    path = transport.call("add", text="我喜欢喝乌龙茶")["path"]
    assert "我喜欢喝乌龙茶" in transport.call("search", query="乌龙茶")["text"]
    with pytest.raises(Conflict):
        transport.call("save", path=path, text="x")
    with pytest.raises(NotFound):
        transport.limited(["digest"]).call("read", path=path)
    with pytest.raises(NotAllowed):
        transport.limited(write=False).call("delete", path=path)
    assert server.request("POST", "/v1/save", {"path": path, "text": "x"}).status == 409
    assert server.request("GET", "/v1/vaults").json == {"vaults": []}
    assert server.request("POST", "/vaults/other/v1/status").status == 404


@pytest.mark.parametrize("token", ["", "wrong", "é"])
def test_only_studio_health_and_the_description_need_no_token(server, token):
    for method, path in [("POST", "/v1/status"), ("GET", "/v1/vaults"), ("GET", "/metrics"), ("POST", "/health")]:
        answer = server.request(method, path, token=token)
        assert (answer.status, answer.json["kind"]) == (401, "NotAllowed")
    for path in ("/health", "/openapi.json", "/"):
        assert server.request("GET", path, token=token).status == 200


def test_studio_comes_with_a_strict_policy_and_no_file_beside_it(server, vault):
    headers = server.request("GET", "/studio/index.html", token="").headers
    assert headers["Content-Security-Policy"].startswith("default-src 'self';")
    assert "unsafe" not in headers["Content-Security-Policy"]
    assert (headers["X-Content-Type-Options"], headers["X-Frame-Options"]) == ("nosniff", "DENY")
    outside = put(vault, "page.html", "private")
    for path in ("../app.py", "%2e%2e/studio/index.html", outside, "%00.js", "a" * 300 + ".js", ""):
        assert server.request("GET", f"/studio/{path}", token="").status == 404


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:1", "Origin": "http://localhost:1"}, 200),
        ({"Host": "[::1]:1"}, 200),
        ({"Host": "memory.example.com", "Origin": "https://memory.example.com"}, 200),
        ({"Origin": "https://memory.example.com"}, 200),
        ({"Host": "other.example.com"}, 403),
        ({"Host": "localhost.example.com"}, 403),
        ({"Host": "localhost@example.com"}, 403),
        ({"Host": ""}, 403),
        ({"Origin": "https://other.example.com"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_host_and_origin_must_be_the_servers_own(server, headers, status):
    assert server.request("GET", "/health", headers=headers).status == status
    assert server.request("POST", "/v1/browse", headers=headers).status == status


def test_a_large_body_is_refused_with_or_without_a_length(server):
    assert server.request("POST", "/v1/add", headers={"Content-Length": str(WRITING.size + 1)}).status == 413
    assert server.request("POST", "/v1/add", iter([b" " * WRITING.size, b"{}"])).status == 413
    assert server.request("POST", "/v1/add", iter([b'{"text":', b'"in parts"}'])).status == 200


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"{", "not JSON"),
        (b"\xff\xff\xff", "not JSON"),
        (b"[" * 100_000, "not JSON"),
        (b'{"query": NaN}', "NaN"),
        (b"[]", "JSON object"),
        (b"{}", "query"),
        (b'{"query": "a", "self": 1}', "self"),
    ],
    ids=range(7),
)
def test_a_bad_body_is_told_why(server, body, cause):
    answer = server.request("POST", "/v1/search", body)
    assert answer.status == 400
    assert cause in answer.json["error"]


def test_the_description_and_the_metrics_follow_the_table(server):
    described = server.request("GET", "/openapi.json").json
    assert described["paths"].keys() == {f"/v1/{name}" for name in (*PUBLIC, "vaults", "upload")} | {
        "/health",
        "/metrics",
    }
    assert described["components"]["schemas"]["SearchArguments"]["required"] == ["query"]
    assert server.request("POST", "/v1/made-up").status == 404
    families = text_string_to_metric_families(server.request("GET", "/metrics").text)
    labels = {sample.labels.get("operation") for family in families for sample in family.samples}
    assert {"unknown"} <= labels <= {*PUBLIC, "unknown", None}


def test_a_token_works_once_it_is_added_and_until_it_is_revoked(server, vault):
    def manage(*words, **more):
        return remefs("serve", "token", *words, "--vault", vault, **more)

    token = manage("add", "小王", "--folder", "team", "--read-only").stdout.strip()
    access = server.request("POST", "/v1/status", token=token).json["access"]
    assert access == {"folders": ["team"], "write": False}
    assert manage("list").stdout == "小王\tread\tteam\n"
    kept = list(Path(os.environ["XDG_STATE_HOME"]).rglob("*.json"))
    assert kept
    assert not any(token in f"{file}{file.read_text()}" for file in kept)
    manage("revoke", "小王")
    assert server.request("POST", "/v1/status", token=token).status == 401


def test_a_token_has_one_label_and_opens_only_what_it_was_made_for(tmp_path):
    tokens = Tokens(tmp_path, many=False)
    token = tokens.add(Principal("ann"))
    assert Tokens(tmp_path, many=True).principal(token) is Tokens(tmp_path / "b", many=False).principal(token) is None
    for label, cause in [("ann", "already"), ("a\nb", "not a label")]:
        with pytest.raises(RemefsError, match=cause):
            tokens.add(Principal(label))
    with pytest.raises(NotFound):
        tokens.revoke("bob")
    with pytest.raises(RemefsError, match="would be kept inside"):
        Tokens(Path(os.environ["XDG_STATE_HOME"]), many=False).add(Principal("ann"))


def test_a_taken_port_is_a_clear_error(server, vault):
    done = remefs("serve", "--vault", vault, "--port", urlsplit(server.url).port, check=False)
    assert (done.returncode, done.stdout) == (1, "")
    assert "is taken; give another with --port" in done.stderr


def test_a_slow_call_blocks_no_other_and_is_answered_before_the_server_ends(tmp_path):
    (home := Home(tmp_path)).acquire()
    with (
        contextlib.closing(Owner(home, {"embeddings": "off"})) as owner,
        served("--vault", tmp_path) as server,
        ThreadPoolExecutor() as pool,
    ):
        with owner.app.archive.taking_in:
            slow = pool.submit(server.call, "save", path="a.md", text="late\n")
            eventually(lambda: "remefs_calls_in_hand 1.0" in server.request("GET", "/metrics").text)
            assert server.call("add", text="early", path="b.md")["start_line"] == 1
            server.process.send_signal(signal.SIGINT)
            eventually(lambda: not is_listening(server))
            assert not slow.done()
        assert slow.result(30)["path"] == "a.md"
        assert server.process.wait(30) == 0


def is_listening(server):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", urlsplit(server.url).port)) == 0


@pytest.mark.parametrize(
    ("token", "host", "status"), [("t", "192.0.2.7", 200), ("u", "192.0.2.7", 401), ("t", "a.test", 403)]
)
def test_any_application_can_be_guarded_and_on_every_address_answers_to_each(token, host, status):
    headers = [(b"host", host.encode()), (b"authorization", f"Bearer {token}".encode())]
    sent = []

    async def receive():
        return {"type": "http.request"}

    async def send(message):
        sent.append(message)

    async def identify(token):
        return token == "t"

    app = Guard(Response("hello"), identify, "0.0.0.0")
    anyio.run(app, {"type": "http", "method": "GET", "path": "/health", "headers": headers}, receive, send)
    assert sent[0]["status"] == status
