import contextlib

import pytest

from tests.capture.capturing import Harness
from tests.chat import ChatServer
from tests.mount.tools import watchdog


@pytest.fixture(autouse=True)
def no_mount_hangs_for_ever(tmp_path):
    with watchdog(tmp_path):
        yield


@pytest.fixture
def chat():
    with contextlib.closing(ChatServer()) as server:
        yield server


@pytest.fixture
def harnesses(services, monkeypatch):
    """Opens a vault that captures only when asked, with a `ChatServer` as its model or with none."""

    def open_vault(name="vault", model=None, **options):
        with monkeypatch.context() as patch:
            for variable, value in model.environment.items() if model else ():
                patch.setenv(variable, value)
            return Harness(services(name, **{"capture": "manual", "timezone": "UTC"} | options))

    return open_vault


@pytest.fixture
def harness(harnesses):
    return harnesses()


@pytest.fixture
def modelled(harnesses, chat):
    return harnesses(model=chat)
