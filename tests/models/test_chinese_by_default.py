"""The notes here are model-written."""

import contextlib

import pytest

from remefs.errors import ModelUnavailable
from remefs.index import widening
from remefs.models import local_embedder
from remefs.models.embedder import DEFAULT_MODEL
from remefs.notes.language import is_partly_chinese
from remefs.vault.home import Home
from tests.opened import OpenVault
from tests.search.asking import fill, found, settle
from tests.support import eventually

ENGLISH = "The doctor prescribed antibiotics for my throat infection, and told me to rest at home for a week."
CHINESE = "我们的汽车在冬天到来之前需要更换新的轮胎，修理厂说下周三上午可以安排时间。"
ABOUT_THE_CAR = "what does the car need before winter?"


def is_multilingual(service):
    return "multilingual" in service.engine.embeddings()


def test_a_name_or_a_rare_quotation_is_not_enough_chinese():
    assert is_partly_chinese([CHINESE, ENGLISH])
    assert not is_partly_chinese(["My colleague is 王小明."])
    assert not is_partly_chinese([CHINESE, ENGLISH * 30])


@pytest.mark.slow
def test_a_vault_moves_when_chinese_arrives_and_never_moves_back(services, tmp_path):
    fill(tmp_path / "vault", {"a.md": ENGLISH})
    service = services(embeddings="on")
    assert service.engine.embeddings() == DEFAULT_MODEL
    fill(tmp_path / "vault", {"b.md": CHINESE})
    eventually(lambda: found(service, "轮胎"))
    assert service.engine.wait_idle(120) and is_multilingual(service)
    assert (found(service, ABOUT_THE_CAR)[0], found(service, "医生开了什么药")[0]) == ("b.md", "a.md")
    service.close()
    (tmp_path / "vault/b.md").unlink()
    assert is_multilingual(services(embeddings="on"))


@pytest.mark.slow
def test_a_chosen_model_stays_and_a_single_command_says_how_to_move(services, tmp_path):
    fill(tmp_path / "vault", {"a.md": ENGLISH, "b.md": CHINESE})
    service = services(embeddings=DEFAULT_MODEL)
    assert service.engine.embeddings() == DEFAULT_MODEL
    service.close()
    home = Home(tmp_path / "vault")
    home.acquire()
    with contextlib.closing(OpenVault(home, {}, brief=True)) as command:
        assert found(command, "physician gave medicine")[0] == "a.md"
        assert "`remefs wait`" in " ".join(settle(command).engine.warnings())
    assert found(services(embeddings="on"), ABOUT_THE_CAR)[0] == "b.md"


@pytest.mark.slow
def test_the_english_model_works_until_a_failed_download_succeeds(services, tmp_path, monkeypatch):
    load = local_embedder.shared_embedder

    def offline(model, download):
        if model != DEFAULT_MODEL:
            raise ModelUnavailable("the hub is down")
        return load(model, download)

    monkeypatch.setattr(local_embedder, "shared_embedder", offline)
    monkeypatch.setattr(widening, "_RETRY", 0.5)
    fill(tmp_path / "vault", {"a.md": ENGLISH, "b.md": CHINESE})
    service = services(embeddings="on")
    assert (found(service, "physician gave medicine")[0], found(service, "轮胎")) == ("a.md", ["b.md"])
    eventually(lambda: service.engine.warnings() == ["Chinese is searched by keywords only: the hub is down"])
    monkeypatch.setattr(local_embedder, "shared_embedder", load)
    eventually(lambda: is_multilingual(service), 120)
    assert (found(settle(service), ABOUT_THE_CAR)[0], service.engine.warnings()) == ("b.md", [])
