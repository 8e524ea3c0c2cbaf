import pytest

from remefs.agents import daemon
from remefs.vault.home import Home
from tests.support import AGENT_FOLDERS, put


@pytest.fixture(autouse=True)
def scratch_home(tmp_path, monkeypatch):
    """`remefs connect` writes in the home and the working directory. Background owners end with the test."""
    for name in ("home", "project"):
        (tmp_path / name).mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    for name in (*AGENT_FOLDERS, "XDG_STATE_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.chdir(tmp_path / "project")
    yield tmp_path / "home"
    for lock in tmp_path.rglob(".remefs/local/keeper"):
        daemon.stop(Home(lock.parents[2]))
    for log in tmp_path.rglob(".remefs/local/log"):
        assert "Traceback" not in log.read_text(), log.read_text()


@pytest.fixture
def vault(tmp_path):
    put(tmp_path, "vault/.remefs/config.toml", 'embeddings = "off"\n')
    put(tmp_path, "vault/digest/wiki/deploys.md", "# Deploys\n\nThe billing service deploys on Tuesdays.\n")
    return tmp_path / "vault"
