import pytest

from tests.clients import sandbox
from tests.clients.makers import CLIENTS


@pytest.mark.slow
def test_the_real_claude_code_passes_every_step(tmp_path_factory):
    folder, client = tmp_path_factory.mktemp("clients"), CLIENTS["claude-code"]
    done = sandbox.run(folder, [client], "tests.clients.checks", client.name, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
