import pytest

from remefs import Memory


@pytest.fixture
def vault(tmp_path):
    return tmp_path / "vault"


@pytest.fixture
def owner(vault):
    with Memory.open(vault, embeddings="off", capture="manual", dream="off") as memory:
        yield memory
