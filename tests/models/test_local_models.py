import contextlib
import sqlite3

import pytest

from remefs.errors import ModelUnavailable
from remefs.models.embedder import DEFAULT_MODEL
from remefs.models.files import model_file
from remefs.models.local_embedder import LocalEmbedder
from remefs.notes.language import is_mostly_english
from tests.search.asking import fill, found
from tests.support import put

ENGLISH = "The doctor prescribed antibiotics for my throat infection, and told me to rest at home for a week."
CHINESE = "我们的汽车在冬天到来之前需要更换新的轮胎，修理厂说下周可以安排。"
GERMAN = (
    "Der Umsatz im letzten Quartal lag deutlich über der Prognose, weil viele Kunden ihre Verträge verlängert haben."
)


@pytest.mark.slow
def test_the_multilingual_model_finds_notes_across_languages(services, tmp_path):
    fill(tmp_path / "vault", {"a.md": ENGLISH, "b.md": CHINESE, "c.md": GERMAN})
    service = services(embeddings="multilingual")
    assert found(service, "医生开了什么药")[0] == "a.md"
    assert found(service, "what does the car need before winter?")[0] == "b.md"
    assert service.status().warnings == []


@pytest.mark.slow
def test_status_suggests_it_once_a_vault_is_largely_not_english(services, tmp_path):
    put(tmp_path / "vault", "a.md", ENGLISH)
    service = services(embeddings="on")
    assert service.status().warnings == []
    fill(tmp_path / "vault", {"b.md": GERMAN.replace("Umsatz", "Gewinn"), "c.md": GERMAN})
    assert 'embeddings = "multilingual"' in service.status().markdown()


def test_scraps_do_not_make_a_vault_foreign():
    assert is_mostly_english([]) and is_mostly_english(["milk, eggs", "你好"])
    assert not is_mostly_english([GERMAN])


@pytest.mark.slow
def test_a_model_converted_from_safetensors_agrees_with_its_published_onnx(tmp_path, monkeypatch):
    published = LocalEmbedder(DEFAULT_MODEL, download=True)
    for name in ("model.safetensors", "config.json", "tokenizer.json"):
        (tmp_path / name).symlink_to(model_file("sentence-transformers/all-MiniLM-L6-v2", [name], download=True))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    converted = LocalEmbedder(str(tmp_path), download=False)
    texts = ["tea", ENGLISH, GERMAN, ENGLISH * 30]
    assert (converted.embed_passages(texts) * published.embed_passages(texts)).sum(axis=1).min() > 0.97

    (tmp_path / "config.json").unlink()
    put(tmp_path, "config.json", '{"model_type": "mpnet"}')
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "other"))
    with pytest.raises(ModelUnavailable, match="only BERT models"):
        LocalEmbedder(str(tmp_path), download=False)


def test_vectors_survive_a_change_of_the_indexs_format(services, tmp_path, monkeypatch):
    fill(tmp_path / "vault", {"a.md": ENGLISH, "b.md": "Revenue rose."})
    services(embeddings="on").close()
    with contextlib.closing(sqlite3.connect(tmp_path / "vault/metadata/remefs/catalog.db")) as db:
        db.execute("PRAGMA user_version = 1")
    (tmp_path / "vault/metadata/remefs/keywords/meta.json").write_text("of another format")
    embedded, embed = [], LocalEmbedder.embed_passages
    monkeypatch.setattr(
        LocalEmbedder, "embed_passages", lambda self, texts: embedded.extend(texts) or embed(self, texts)
    )
    service = services(embeddings="on")
    assert found(service, "physician gave medicine")[0] == "a.md" and found(service, "revenue")[0] == "b.md"
    assert ENGLISH not in embedded
