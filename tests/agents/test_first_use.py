"""What a new user meets in `remefs connect` and `remefs doctor`."""

import json5
import pytest

from tests.support import put, remefs


@pytest.fixture
def run(tmp_path):
    """Outside any vault, with no agent and no fusermount3 on the PATH."""
    return lambda *words: remefs(*words, cwd="/", env={"PATH": str(tmp_path / "bin")}).stdout


@pytest.mark.slow
@pytest.mark.parametrize(
    "saved",
    [
        "// Ana's\r\n{\r\n  url: 'http://a/\"}', n: 0x5,\r\n  plugins: {allow: ['voice',], 'entries': {a: {},},},\r\n}",
        "{name: '小\\'王', \"plugin\\u0073\": {allow: ['voice']}, /* it's */ n: .5}",
    ],
)
def test_openclaws_settings_may_be_json5(saved, run, scratch_home, vault):
    file = put(scratch_home, ".openclaw/openclaw.json", saved)
    run("connect", "--vault", vault)
    plugins = json5.loads(file.read_text())["plugins"]
    assert plugins["allow"] == ["voice", "remefs"] and plugins["entries"]["remefs"]["enabled"]
    run("connect", "--undo")
    assert file.read_bytes().decode() == saved


@pytest.mark.slow
def test_doctor_checks_the_agents_vault_from_anywhere_and_needs_no_fuse(run, vault):
    run("connect", "codex", "--vault", vault, "-o", "embeddings=off")
    report = run("doctor")
    assert f"ok   {vault}: " in report and "Only a mount needs it" in report
