from tests.memory.conftest import chat, desk, desks  # noqa: F401
