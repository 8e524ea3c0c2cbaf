import pytest

from tests.journal.past import Harness
from tests.mount.tools import watchdog


@pytest.fixture(autouse=True)
def no_mount_hangs_for_ever(tmp_path):
    with watchdog(tmp_path):
        yield


@pytest.fixture
def harness(tmp_path):
    """It keeps 30 days of history."""
    made = Harness(tmp_path / "desk", days=30)
    yield made
    made.close()
