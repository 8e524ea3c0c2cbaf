from tests.memory.conftest import chat, harness, harnesses  # noqa: F401
