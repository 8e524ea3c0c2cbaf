import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from remefs.errors import ModelUnavailable
from remefs.index import vectors
from remefs.models import remote_embedder
from remefs.models.embedder import DEFAULT_MODEL
from remefs.models.endpoint import Endpoint
from remefs.models.files import model_file
from remefs.models.local_embedder import LocalEmbedder
from tests.search.asking import ask, fill, found, settle
from tests.support import eventually, remefs

pytestmark = pytest.mark.slow

NOTES = {
    "a.md": "The physician prescribed antibiotics for my infection.",
    "b.md": "Our automobile needs new tyres before winter.",
    "c.md": "Quarterly revenue exceeded the forecast.",
}
DOCTOR, CAR = "doctor gave medicine", "car wheels"


@pytest.fixture(scope="module")
def model():
    return LocalEmbedder(DEFAULT_MODEL, download=True)


@pytest.fixture(autouse=True)
def root(tmp_path):
    fill(tmp_path / "vault", NOTES)
    return tmp_path / "vault"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        texts = request["input"]
        server.answering.wait(30)
        if server.down:
            status, reply = 503, {"error": {"message": f"no luck for {self.headers['Authorization']}"}}
        elif len(texts) > server.batch or request["encoding_format"] != "float" or any(map(server.refuses, texts)):
            status, reply = server.refusal, {"error": {"message": "invalid input"}}
        else:
            server.embedded += texts
            rows = server.model.embed_passages(texts)[:, server.columns].tolist()
            status, reply = 200, {"data": [{"index": n, "embedding": row} for n, row in enumerate(rows)][::-1]}
            if server.omits_zero:
                del reply["data"][-1]["index"]
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server(model, monkeypatch):
    """The real model behind an OpenAI-compatible API. Picking its `columns` makes another model of it."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.model, server.columns, server.batch, server.down, server.embedded = model, slice(None), 10, False, []
        server.refuses, server.refusal, server.omits_zero = lambda text: False, 400, False
        server.answering = threading.Event()
        server.answering.set()
        monkeypatch.setenv("EMBEDDING_BASE_URL", f"http://127.0.0.1:{server.server_port}/v1")
        monkeypatch.setenv("EMBEDDING_MODEL", "mini")
        monkeypatch.setenv("EMBEDDING_API_KEY", "dummy-key")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(vectors, "_FIRST_RETRY", 0.05)
        monkeypatch.setattr(remote_embedder, "_REST", 0)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.answering.set()
        server.shutdown()


def understands(service):
    return [found(service, question)[:1] for question in (DOCTOR, CAR)] == [["a.md"], ["b.md"]]


@pytest.mark.slow
def test_the_default_model_finds_a_paraphrase_and_adds_no_filler(model, services):
    plain = services()
    assert found(plain, DOCTOR) == []
    plain.close()
    service = services(embeddings="on")
    assert understands(service)
    assert service.status().embeddings == DEFAULT_MODEL
    assert found(service, "volcanic eruptions on Jupiter's moons") == []
    assert found(service, DOCTOR, "in=b.md") == []


def test_a_model_is_read_from_a_folder_and_a_bad_folder_leaves_keywords(model, tmp_path, services):
    folder = tmp_path / "model"
    for weights, told in ((None, "has no"), (b"junk", "cannot load")):
        fill(folder, {"model.onnx": weights} if weights else {})
        service = services(embeddings=str(folder))
        assert told in service.status().warnings[0]
        assert found(service, "tyres") == ["b.md"]
        service.close()
        folder.mkdir(exist_ok=True)
        shutil.copy(model_file(DEFAULT_MODEL, ["tokenizer.json"], False), folder)
    shutil.copy(model_file(DEFAULT_MODEL, ["onnx/model_quantized.onnx"], False), folder / "model.onnx")
    assert understands(services(embeddings=str(folder)))


@pytest.mark.slow
def test_with_no_network_and_no_model_search_works_on_keywords(tmp_path, root):
    env = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "hf"), "HF_HUB_CACHE": str(tmp_path / "hf/hub")}
    assert f"cannot fetch {DEFAULT_MODEL}" in remefs("wait", "--vault", root, env=env).stderr
    assert "## b.md#L1" in remefs("search", "tyres", "--vault", root, env=env).stdout


@pytest.mark.slow
def test_vectors_survive_a_restart_and_a_rename_and_go_with_their_note(server, root, services):
    services(embeddings="on").close()
    (root / "a.md").rename(root / "closed.md")
    service = services(embeddings="on")
    assert found(service, DOCTOR) == ["closed.md"]
    (root / "closed.md").rename(root / "daily/open.md")
    assert found(settle(service), DOCTOR) == ["daily/open.md"]
    assert [server.embedded.count(text) for text in NOTES.values()] == [1, 1, 1]
    (root / "daily/open.md").unlink()
    assert found(service, DOCTOR) == []


def test_a_damaged_graph_of_vectors_is_made_again_without_the_model(server, root, services, monkeypatch):
    monkeypatch.setattr(vectors, "_SAVE_AFTER", 1)
    services(embeddings="on").close()
    file = root / "metadata/remefs/nearest.bin"
    for data in (file.read_bytes(), b"\xff" * file.stat().st_size):
        file.write_bytes(data)
        service = services(embeddings="on")
        assert understands(service)
        service.close()
    assert server.embedded.count(NOTES["a.md"]) == 1


def test_vectors_are_rebuilt_after_metadata_is_deleted_while_open(server, root, services):
    service = services(embeddings="on")
    shutil.rmtree(root / "metadata")
    eventually(lambda: server.embedded.count(NOTES["a.md"]) == 2)
    assert understands(settle(service))


def test_batches_and_long_texts_shrink_to_what_the_service_takes(server, root, services):
    server.batch, server.refuses = 3, lambda text: len(text) > 300
    items = [f"- Item {n}" for n in range(25)]
    fill(root, {"list.md": "\n".join([*items, "- " + "long " * 200])})
    service = services(embeddings="on")
    assert set(items) <= set(server.embedded)
    assert understands(service)
    assert (service.status().embeddings, service.status().warnings) == ("mini", [])


def test_llama_cpps_500_for_a_long_passage_holds_up_no_other_and_its_end_is_still_found(server, root, services):
    server.refusal, server.refuses = 500, lambda text: len(text) > 120
    fill(root, {"2099-01-01.md": "It was " + "so and " * 15 + "then the kitten fell asleep on the sofa, purring."})
    service = services(embeddings="on")
    assert understands(service) and found(service, "cat naps couch") == ["2099-01-01.md"]
    assert (service.status().pending.passages, service.status().warnings) == (0, [])


def test_a_passing_500_or_an_outage_spoils_no_vector(server, model):
    embedder, text = remote_embedder.RemoteEmbedder(Endpoint.from_environment("EMBEDDING")), NOTES["a.md"]
    faults = iter([True])
    server.refusal, server.refuses = 500, lambda text: next(faults, False)
    assert embedder.embed_passages([text])[0] @ model.embed_passages([text])[0] > 0.99
    server.refuses = lambda text: True
    with pytest.raises(ModelUnavailable, match="500"):
        embedder.embed_passages(list(NOTES.values()))


def test_geminis_first_row_has_no_index(server, model):
    server.omits_zero, texts = True, list(NOTES.values())
    made = remote_embedder.RemoteEmbedder(Endpoint.from_environment("EMBEDDING")).embed_passages(texts)
    assert (made @ model.embed_passages(texts).T).argmax(axis=1).tolist() == [0, 1, 2]


@pytest.mark.parametrize("status", [400, 500])
def test_a_passage_that_the_service_refuses_holds_up_no_other(server, root, services, status):
    server.refusal, server.refuses = status, lambda text: "walrus" in text
    fill(root, {"2099-01-01.md": "- walrus\n- The kitten sleeps on the sofa."})
    service = services(embeddings="on")
    assert understands(service)
    assert found(service, "cat naps couch") == found(service, "walrus") == ["2099-01-01.md"]
    assert service.status().pending.passages == 0


def test_a_slow_service_leaves_the_reply_to_keywords_and_the_reply_says_so(server, services, monkeypatch):
    service = services(embeddings="on")
    monkeypatch.setattr(remote_embedder, "QUESTION_DEADLINE", 0.1)
    server.answering.clear()
    reply = ask(service, "tyres")
    server.answering.set()
    assert [hit.path for hit in reply.hits] == ["b.md"]
    assert "keywords only: the embedding service took over" in reply.notices[0].text


def test_an_outage_shows_without_the_key_and_is_caught_up_with(server, root, services):
    service = services(embeddings="on")
    server.down = True
    fill(root, {"d.md": "The kitten sleeps on the sofa."})
    [warning] = eventually(lambda: service.status().warnings)
    reply = ask(service, "kitten")
    assert [hit.path for hit in reply.hits] == ["d.md"]
    assert all("503" in text and "dummy-key" not in text for text in (warning, reply.notices[0].text))
    server.down = False
    eventually(lambda: not service.status().warnings)
    assert found(settle(service), "cat naps couch") == ["d.md"]


@pytest.mark.parametrize("renamed", [True, False])
@pytest.mark.slow
def test_a_model_of_another_size_and_then_one_of_the_same_size_rebuild_the_vectors(
    server, services, monkeypatch, renamed
):
    for n, columns in enumerate([slice(None), slice(256), slice(255, None, -1)], 1):
        server.columns = columns
        monkeypatch.setenv("EMBEDDING_MODEL", f"mini-{n * renamed}")
        service = services(embeddings="on")
        assert understands(service)
        assert [server.embedded.count(text) for text in NOTES.values()] == [n] * 3
        service.close()


@pytest.mark.parametrize("columns", [slice(256), slice(None, None, -1)])
def test_a_model_that_is_swapped_while_in_use_is_never_mixed_with_the_old_one(server, root, services, columns):
    service = services(embeddings="on")
    server.columns = columns
    fill(root, {"d.md": "The kitten sleeps on the sofa."})
    assert found(service, "tyres")[0] == "b.md"
    eventually(lambda: understands(service) and found(service, "cat naps couch") == ["d.md"])
