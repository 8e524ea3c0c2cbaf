import pytest

from remefs.config.settings import CONFIG_FILE, load_settings
from remefs.errors import RemefsError
from remefs.models.endpoint import Endpoint
from tests.support import put


def test_an_option_beats_the_file_which_beats_the_default(tmp_path):
    assert load_settings(tmp_path, {}).embeddings == "on"
    put(tmp_path, CONFIG_FILE, 'embeddings = "Owner/Model"')
    assert load_settings(tmp_path, {}).embeddings == "Owner/Model"
    assert load_settings(tmp_path, {"embeddings": "OFF"}).embeddings == "off"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("value", ['"off"', "'Off'", "false"])
def test_the_file_is_read_however_it_was_saved(tmp_path, encoding, value):
    put(tmp_path, CONFIG_FILE, f"# café\r\nembeddings = {value}\r\n".encode(encoding))
    assert load_settings(tmp_path, {}).embeddings == "off"


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("embedings = 'off'", "did you mean 'embeddings'"),
        ("embeddings = 3", "in quotes"),
        ("\nembeddings =\n", "line 2"),
    ],
)
def test_a_mistake_names_the_file_and_the_cause(tmp_path, text, told):
    put(tmp_path, CONFIG_FILE, text)
    with pytest.raises(RemefsError, match=f"config.toml.*{told}"):
        load_settings(tmp_path, {})


def test_an_endpoint_needs_a_model_and_never_shows_its_key(monkeypatch):
    assert Endpoint.from_environment("EMBEDDING") is None
    monkeypatch.setenv("EMBEDDING_BASE_URL", "http://127.0.0.1/v1")
    with pytest.raises(RemefsError, match="EMBEDDING_MODEL is not"):
        Endpoint.from_environment("EMBEDDING")
    monkeypatch.setenv("EMBEDDING_MODEL", " mini\r")
    monkeypatch.setenv("EMBEDDING_API_KEY", "dummy-key")
    endpoint = Endpoint.from_environment("EMBEDDING")
    assert endpoint == Endpoint("mini", "http://127.0.0.1/v1", "dummy-key")
    assert "dummy-key" not in repr(endpoint)
