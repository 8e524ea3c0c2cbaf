import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from remefs.errors import RemefsError
from remefs.models import reranker
from remefs.models.encoder import Encoder
from tests.search.asking import ask, fill, found

pytestmark = pytest.mark.slow

NOTES = {
    "a.md": "Berlin is known for its museums, and people like to visit them.",
    "b.md": "Berlin has a population of 3,520,031 registered inhabitants, or people, in all.",
}
QUESTION = "how many people live in Berlin?"


@pytest.fixture(autouse=True)
def root(tmp_path):
    fill(tmp_path / "vault", NOTES)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.seen.append((self.path, self.headers["Authorization"], request["model"], request["query"]))
        rows = [{"index": n, "relevance_score": int("3,520" in text)} for n, text in enumerate(request["documents"])]
        self.send_response(server.refuses(request) or server.status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        with contextlib.suppress(OSError):
            while not server.answering.wait(0.05):
                self.wfile.write(b" ")
            self.wfile.write((server.body or json.dumps({server.key: rows[::-1]})).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.status, server.body, server.seen, server.answering = 200, "", [], threading.Event()
        server.key, server.refuses = "results", lambda request: None
        server.answering.set()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("RERANK_BASE_URL", f"http://127.0.0.1:{server.server_port}/v1")
        monkeypatch.setenv("RERANK_MODEL", "judge")
        monkeypatch.setenv("RERANK_API_KEY", "dummy-key")
        yield server
        server.answering.set()
        server.shutdown()


def test_the_cross_encoder_lifts_the_passage_that_answers(services):
    Encoder(reranker.CROSS_ENCODER, download=True)
    service = services()
    assert found(service, QUESTION) == ["a.md", "b.md"]
    reply = ask(service, QUESTION, "preset=deep")
    cheap, deep = ({hit.path: hit for hit in given.hits} for given in (ask(service, QUESTION), reply))
    assert not reply.notices
    assert deep["b.md"].channels["reranker"] > deep["a.md"].channels["reranker"] + 1
    assert deep["b.md"].score / deep["a.md"].score > 3 * cheap["b.md"].score / cheap["a.md"].score


def test_a_cross_encoder_that_cannot_be_had_is_named_and_done_without(services, monkeypatch, tmp_path):
    monkeypatch.setattr(reranker, "CROSS_ENCODER", str(tmp_path / "missing"))
    reply = ask(services(), QUESTION, "preset=deep")
    assert reply.notices[0].text.startswith("Not reranked: the model folder") and len(reply.hits) == 2


def test_a_service_is_asked_only_for_deep(services, server):
    service = services()
    assert found(service, QUESTION) == ["a.md", "b.md"] and server.seen == []
    assert found(service, QUESTION, "preset=deep") == ["b.md", "a.md"]
    assert server.seen == [("/v1/rerank", "Bearer dummy-key", "judge", QUESTION)]


def test_voyage_takes_top_k_and_answers_with_data(services, server):
    server.key, server.refuses = "data", lambda request: 400 if "top_n" in request or request["top_k"] != 2 else None
    service = services()
    assert found(service, QUESTION, "preset=deep") == found(service, "Berlin people", "preset=deep") == ["b.md", "a.md"]
    assert len(server.seen) == 3


def test_passages_are_cut_to_what_llama_cpp_takes(server):
    server.refuses = lambda request: 500 if max(map(len, request["documents"])) > 512 else None
    other, answer = reranker.choose_reranker().judge(QUESTION, [NOTES["a.md"], NOTES["b.md"] * 14])
    assert answer > other


@pytest.mark.parametrize(
    ("status", "body"),
    [
        (401, '{"error": "dummy-key is wrong"}'),
        (200, "<html>"),
        (200, "null"),
        (200, '{"results": [{"index": 0, "relevance_score": 1}]}'),
        (200, '{"results": [{"index": 0, "relevance_score": NaN}, {"index": 1, "relevance_score": 1}]}'),
    ],
)
def test_a_broken_service_is_named_and_done_without(services, server, status, body):
    server.status, server.body = status, body
    reply = ask(services(), QUESTION, "preset=deep")
    assert [hit.path for hit in reply.hits] == ["a.md", "b.md"]
    assert "check the RERANK_* variables" in reply.notices[0].text and "dummy-key" not in reply.markdown()


def test_a_service_that_trickles_is_given_up_on(services, server, monkeypatch):
    monkeypatch.setattr(reranker, "_SERVICE_DEADLINE", 0.3)
    server.answering.clear()
    reply = ask(services(), QUESTION, "preset=deep")
    assert reply.data()["notices"] == ["Not reranked: the rerank service took over 0.3 s."] and len(reply.hits) == 2


def test_notes_are_never_sent_to_an_address_that_nobody_chose(monkeypatch):
    monkeypatch.setenv("RERANK_MODEL", "judge")
    with pytest.raises(RemefsError, match="RERANK_BASE_URL is not"):
        reranker.choose_reranker()
