import os

import pytest


@pytest.fixture(scope="module", autouse=True)
def own_state(tmp_path_factory):
    """`own_environment` for the servers that a module's tests share, and a place for their tokens."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("LLM_", "EMBEDDING_", "RERANK_", "OPENAI_", "AWS_", "REMEFS_")):
                patch.delenv(name)
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield
