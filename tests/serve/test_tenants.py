import contextlib
from concurrent.futures import ThreadPoolExecutor

import pytest

from remefs.errors import RemefsError
from remefs.serve.tenants import Tenants
from tests.support import eventually, put, remefs


def tenants(root, *, most_open=2, idle=600, **settings):
    for name in ("ann", "bob", "小王"):
        (root / name).mkdir(exist_ok=True)
    return contextlib.closing(Tenants(root, {"embeddings": "off"} | settings, most_open=most_open, idle=idle))


def is_open(folder):
    return (folder / ".remefs/local/socket").exists()


def call(vaults, name, operation, **arguments):
    with vaults.transport(name) as transport:
        return transport.call(operation, **arguments)


def test_an_idle_vault_is_closed_but_never_under_a_call(tmp_path):
    with tenants(tmp_path, idle=0.01) as vaults:
        assert not is_open(tmp_path / "ann")
        with vaults.transport("ann") as transport:
            call(vaults, "小王", "add", text="绿茶", path="a.md")
            eventually(lambda: vaults.open_count == 1)
            assert transport.call("add", text="still open")["start_line"] == 1
        eventually(lambda: not vaults.open_count)
        assert not is_open(tmp_path / "ann")
        assert call(vaults, "小王", "read", path="a.md")["text"] == "- 绿茶\n"


def test_more_tenants_than_places_take_turns_and_lose_nothing(tmp_path):
    def work(name):
        with vaults.transport(name) as transport:
            transport.call("add", text=name, path="a.md")
            return sum(map(is_open, tmp_path.iterdir()))

    with tenants(tmp_path) as vaults, ThreadPoolExecutor(6) as pool:
        assert max(pool.map(work, vaults.names() * 4)) <= 2
    for folder in tmp_path.iterdir():
        assert (folder / "a.md").read_text() == f"- {folder.name}\n" * 4
        assert not is_open(folder)


def test_a_vault_that_cannot_be_opened_holds_no_place(tmp_path):
    put(tmp_path, "ann/.remefs/config.toml", "not toml")
    with tenants(tmp_path, most_open=1) as vaults:
        with pytest.raises(RemefsError, match=r"config\.toml"):
            call(vaults, "ann", "status")
        assert vaults.open_count == 0


@pytest.mark.parametrize(("key", "cause"), [("remote", "all tenants would share it"), ("capture", "unknown value")])
def test_settings_that_cannot_serve_every_tenant_are_refused_at_the_start(tmp_path, key, cause):
    with pytest.raises(RemefsError, match=cause):
        tenants(tmp_path, **{key: "elsewhere"})


@pytest.mark.slow
def test_a_token_opens_every_tenant_only_if_that_is_asked_for(tmp_path):
    (tmp_path / "ann").mkdir()
    words = ("serve", "--vaults", tmp_path, "token")
    assert "--every-tenant" in remefs(*words, "add", "a", check=False).stderr
    remefs(*words, "add", "a", "--tenant", "ann")
    assert remefs(*words, "list").stdout == "a\tann\tread and write\tall folders\n"
