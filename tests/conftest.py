import contextlib
import gc
import os
import secrets
import signal
import subprocess
import time
from collections import Counter

import pytest
from hypothesis import settings

from remefs.models import encoder
from remefs.vault.home import Home
from remefs.vault.mounts import mount_at
from remefs.vault.mounts import mounts as mounted
from tests import s3
from tests.opened import OpenVault
from tests.support import Mount, remefs

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


MARKED_FIXTURES = {"mounts": "mount", "s3_server": "s3", "browser": "browser"}
LENGTHY = {"slow", *MARKED_FIXTURES.values()}


def pytest_configure():
    """A run that is ended from outside still unmounts, and stops its servers, as it does after Ctrl-C."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """What is imported here lives to the end, and searching it for garbage is a quarter of the time to collect."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """A test is marked for what its fixtures need, so that no marker can be forgotten.

    Parallel workers take the files of quick tests last, so that they all finish at about the same time.
    """
    for item in items:
        for fixture in MARKED_FIXTURES.keys() & item.fixturenames:
            item.add_marker(MARKED_FIXTURES[fixture])
    if hasattr(config, "workerinput"):
        lengthy = Counter(item.path for item in items if any(mark.name in LENGTHY for mark in item.iter_markers()))
        items.sort(key=lambda item: -lengthy[item.path])


@pytest.fixture(autouse=True)
def own_environment(monkeypatch):
    """No test may reach the models, buckets or vault of whoever runs it."""
    for name in list(os.environ):
        if name.startswith(("LLM_", "EMBEDDING_", "RERANK_", "OPENAI_", "AWS_", "REMEFS_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("REMEFS_ENVIRONMENT", os.devnull)


@pytest.fixture(scope="session", autouse=True)
def models_stay_loaded():
    """They would be let go with each test's vault, and take seconds to load again."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(encoder, "_loaded", {})
        yield


@pytest.fixture
def mounts(tmp_path):
    """Makes `Mount`s that are not mounted yet, and unmounts them afterwards. A traceback in a log fails the test."""
    made = []

    def make(name="vault"):
        made.append(Mount(tmp_path / name, tmp_path / f"{name}-mnt"))
        return made[-1]

    yield make
    try:
        for mount in made:
            if mount_at(mount.point):
                remefs("umount", mount.point, check=False)
    finally:
        for left in mounted():
            if left.point.is_relative_to(tmp_path):
                subprocess.run(["fusermount3", "-uzq", left.point], timeout=30)
    for log in tmp_path.glob("*/.remefs/local/log"):
        assert "Traceback" not in log.read_text(), log.read_text()


@pytest.fixture
def mount(mounts):
    """An empty vault, mounted with keywords only."""
    return mounts().mount()


@pytest.fixture
def services(tmp_path):
    """Opens a `App` in this process, on `tmp_path / name`, and waits until it is idle."""
    opened = []

    def open_service(name="vault", **options):
        (tmp_path / name).mkdir(exist_ok=True)
        home = Home(tmp_path / name)
        home.acquire()
        opened.append(OpenVault(home, {"embeddings": "off"} | options))
        while not opened[-1].progress().idle:
            time.sleep(0.01)
        return opened[-1]

    yield open_service
    for service in opened:
        service.close()


@pytest.fixture(scope="session")
def s3_server(tmp_path_factory):
    with contextlib.closing(s3.Server(tmp_path_factory.mktemp("s3"))) as server:
        yield server


@pytest.fixture
def s3_bucket(s3_server, own_environment, monkeypatch, tmp_path):
    """An empty prefix on the S3 server, with the environment set to reach it."""
    for name, value in (s3.environment(s3_server.endpoint) | {"XDG_DATA_HOME": str(tmp_path / "data")}).items():
        monkeypatch.setenv(name, value)
    return s3.Prefix(s3_server, f"{secrets.token_hex(4)}/memory")
