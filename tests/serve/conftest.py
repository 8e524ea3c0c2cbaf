import contextlib
import os
import re

import pytest
from playwright.sync_api import expect

from tests.serve.browsing import chromium
from tests.serve.serving import served

expect.set_options(timeout=20_000)


@pytest.fixture(scope="module", autouse=True)
def own_state(tmp_path_factory):
    """`own_environment` for the servers that a module's tests share, and a place for their tokens."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("LLM_", "EMBEDDING_", "RERANK_", "OPENAI_", "AWS_", "REMEFS_")):
                patch.delenv(name)
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture(scope="module")
def browser():
    with chromium() as opened:
        yield opened


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("studio")
    for name in ("ana", "empty", "masked/.remefs"):
        (home / "vaults" / name).mkdir(parents=True)
    (home / "vaults/masked/.remefs/config.toml").write_text(
        'preset = "safe"\n[presets.safe]\nmasks = ["key", "email"]\n'
    )
    return home


@pytest.fixture(scope="module")
def server(home):
    env = {"XDG_STATE_HOME": home / "state", "LLM_BASE_URL": "", "LLM_MODEL": "", "LLM_API_KEY": ""}
    with served("--vaults", home / "vaults", "-o", "embeddings=off", env=env) as running:
        yield running


@pytest.fixture
def call(server):
    def call(operation, vault="ana", **arguments):
        answer = server.request("POST", f"/vaults/{vault}/v1/{operation}", arguments)
        assert answer.status == 200, answer.text
        return answer.json

    return call


@pytest.fixture
def page(browser, server):
    """Signed in. A script's error, a breach of the content policy or a request to another server fails the test."""
    faults = []

    def keep_at_home(route):
        faults.append(route.request.url)
        route.abort()

    with contextlib.closing(browser.new_page()) as page:
        page.route(re.compile(f"^(?!{re.escape(server.url)}/)"), keep_at_home)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.goto(f"{server.url}/#token={server.token}")
        expect(page.get_by_role("heading", name="Beliefs")).to_be_visible()
        page.keyboard.press("/")
        expect(page.get_by_label("Question")).to_be_focused()
        yield page
    assert not faults
