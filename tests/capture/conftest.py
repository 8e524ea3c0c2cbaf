from tests.memory.conftest import chat, harness, harnesses, modelled, no_mount_hangs_for_ever  # noqa: F401
