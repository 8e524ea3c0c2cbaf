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


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("[presets.shop]\nbudjet = 500", r"\[presets.shop\].*'budjet'.*did you mean 'budget'"),
        ("[presets.shop]\nmasks = ['emial']", r"\[presets.shop\]: masks.*did you mean 'email'"),
        ("[rules.tea]\nttl-days = 5", r"\[rules.tea\].*'ttl-days'.*did you mean 'ttl_days'"),
        ("[preset.shop]\nbudget = 500", r"\[preset\].*did you mean \[presets.NAME\]"),
        ("[presest.shop]", r"\[presest\].*did you mean \[presets.NAME\]"),
        ("[rule.tea]\nttl_days = 5", r"\[rule\].*did you mean \[rules.TAG\]"),
        ("[general]\nlayout = 'light'", r"\[general\].*settings stand above"),
        ("[rules.tea]\nttl_days = 5\n\nfade_days = 3", r"\[rules.tea\]: fade_days.*above the first table"),
        ("[rules]\nttl_days = 5", r"ttl_days must stand under one \[rules.TAG\]"),
        ("budget = 500", r"budget must stand under a \[presets.NAME\]"),
        ("layout = light", "line 1.*'layout = light'.*plain quotes"),
        ("layout = “light”\n", "line 1.*plain quotes"),
        ('embeddings = "C:\\Users\\model"\n', "line 1.*single quotes"),
        ("[rules.茶]\n", "line 1.*goes in quotes"),
        ("fade_days = 0.5", "fade_days must be a whole number"),
        ("poll = 1\nPoll = 2", "Poll is there twice"),
        ("timezone = 'Asia/Shangai'", "did you mean 'Asia/Shanghai'"),
        ("[presets.a]\nmask_patterns = ['a{99999999999}']", "not a regular expression"),
        ("[presets.a]\nfolders = ['客户']".encode("gb18030"), "presets.*save the file as UTF-8"),
        ("poll = " + "[" * 2000, "recursion"),
        ("format = 2\nnovelty = 1", "has format 2.*upgrade remefs"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_slip_in_any_table_names_the_file_the_key_and_what_was_meant(tmp_path, text, told):
    put(tmp_path, CONFIG_FILE, text)
    with pytest.raises(RemefsError, match=f"config.toml.*{told}"):
        load_settings(tmp_path, {})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32"])
def test_letter_case_pasted_spaces_and_line_ends_change_nothing(tmp_path, encoding):
    text = 'Layout\xa0=\xa0"LIGHT"\rtimezone = "asia/shanghai"\r[Rules."茶"]\rConflict = "Both"\r'
    put(tmp_path, CONFIG_FILE, text.encode(encoding))
    settings = load_settings(tmp_path, {"dream_git": "yes"})
    assert (settings.layout, settings.timezone, settings.dream_git) == ("light", "Asia/Shanghai", "on")
    assert settings.rules["茶"].conflict == "both"
