import contextlib

import pytest

from tests.chat import ChatServer
from tests.dream.dreaming import sensible


@pytest.fixture
def model(own_environment, monkeypatch):
    with contextlib.closing(ChatServer()) as server:
        server.script = sensible
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def root(tmp_path):
    (tmp_path / "vault").mkdir()
    return tmp_path / "vault"


@pytest.fixture
def opened(services, root):
    return lambda **options: services(capture="manual", dream="off", **options)
