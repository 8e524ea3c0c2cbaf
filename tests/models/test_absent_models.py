"""Vectors may have been paid for, so they stay while their model is away."""

import contextlib
import shutil
import sqlite3

import pytest

from tests.models.test_embeddings import NOTES, model, root, server, understands  # noqa: F401
from tests.search.asking import fill, found
from tests.support import eventually, remefs

pytestmark = pytest.mark.usefixtures("server")


@pytest.fixture
def payments(request):
    """How often each of these texts was sent to the service."""
    embedded = request.getfixturevalue("server").embedded
    return lambda *texts: [embedded.count(text) for text in texts]


def stored(vault):
    with contextlib.closing(sqlite3.connect(vault / "metadata/remefs/catalog.db")) as db:
        return [data for (data,) in db.execute("SELECT data FROM vectors ORDER BY id")]


@pytest.mark.slow
def test_an_owner_without_the_variables_leaves_the_vectors_for_the_next_one(services, payments, monkeypatch, tmp_path):
    services(embeddings="on").close()
    with monkeypatch.context() as absent:
        absent.delenv("EMBEDDING_MODEL"), absent.delenv("EMBEDDING_BASE_URL"), absent.delenv("EMBEDDING_API_KEY")
        fill(tmp_path / "vault", {"d.md": "The kitten sleeps on the sofa."})
        service = services(embeddings="on")
        assert understands(service) and service.status().embeddings != "mini"
        service.close()
    # On a busy machine a command answers before its model has loaded.
    eventually(lambda: "## a.md" in remefs("search", "doctor gave medicine", "--vault", tmp_path / "vault").stdout, 90)
    service = services(embeddings="on")
    assert understands(service) and found(service, "cat naps couch") == ["d.md"]
    assert payments(*NOTES.values(), "The kitten sleeps on the sofa.") == [1, 1, 1, 1]


@pytest.mark.parametrize("renamed", [True, False])
@pytest.mark.slow
def test_switching_models_and_back_pays_for_each_once(request, services, payments, monkeypatch, renamed):
    for n in (0, 1, 2, 0, 2, 1):
        request.getfixturevalue("server").columns = [slice(None), slice(256), slice(255, None, -1)][n]
        monkeypatch.setenv("EMBEDDING_MODEL", f"mini-{n}" if renamed else "mini")
        service = services(embeddings="on")
        assert understands(service)
        service.close()
    assert payments(*NOTES.values()) == [3, 3, 3]


@pytest.mark.slow
def test_an_erase_takes_its_vectors_from_an_absent_model_and_leaves_the_rest(services, payments, monkeypatch, tmp_path):
    vault = tmp_path / "vault"
    services(embeddings="on").close()
    paid = stored(vault)
    with monkeypatch.context() as other:
        other.setenv("EMBEDDING_MODEL", "another")
        services(embeddings="on").close()
    remefs("erase", "c.md", "--yes", "--vault", vault, "-o", "embeddings=off")
    on_disk = b"".join(file.read_bytes() for file in (vault / "metadata").rglob("*") if file.is_file())
    assert sorted(data in on_disk for data in paid) == [False, True, True]
    assert understands(services(embeddings="on"))
    assert payments(*NOTES.values()) == [2, 2, 2]


@pytest.mark.parametrize("damage", [lambda folder: (folder / "meta.json").write_text("{"), shutil.rmtree])
@pytest.mark.slow
def test_damage_to_the_keywords_costs_no_vector(services, payments, tmp_path, damage):
    services(embeddings="on").close()
    damage(tmp_path / "vault/metadata/remefs/keywords")
    assert understands(services(embeddings="on"))
    assert payments(*NOTES.values()) == [1, 1, 1]
