import json
import socket
import subprocess
import sys

import pytest

from remefs.agents import daemon
from remefs.vault.home import Home
from tests.agents.events import COPY, event, hook, line, recalled
from tests.support import eventually, put, remefs

pytestmark = pytest.mark.slow


@pytest.mark.slow
def test_a_session_is_recalled_recorded_captured_and_erased_with_no_mount(vault, tmp_path):
    put(vault, "digest/wiki/long.md", "".join(f"The billing service has rule {n}. {'x ' * 200}\n\n" for n in range(60)))
    context = recalled(vault, "When does the billing service deploy? " + "\ud83d " * 9000)
    assert context.startswith("<recalled-memory>") and "Tuesdays" in context and len(context) < 10_000

    said, reply = line("user", "I prefer tabs in the Quokka repo.", "u1"), "We decided to keep Quokka logs in Oslo."
    transcript = str(put(tmp_path, "t.jsonl", said))
    assert hook(vault, "Stop", transcript_path=transcript, stop_hook_active=False, last_assistant_message=reply) == ""
    put(tmp_path, "t.jsonl", said := said + line("assistant", reply, "a1"))
    assert hook(vault, "PreCompact", transcript_path=transcript, trigger="auto", custom_instructions="") == ""
    assert (vault / COPY).read_text().count("Oslo") == 1

    assert recalled(vault, "Where are the Quokka logs kept?", session_id="s2").count("Oslo") == 1
    assert "Oslo" not in hook(vault, "UserPromptSubmit", prompt="Where are the Quokka logs kept?")
    started = json.loads(hook(vault, "SessionStart", source="compact", cwd="/code/quokka"))["hookSpecificOutput"]
    assert started["hookEventName"] == "SessionStart" and "Quokka" in started["additionalContext"]
    assert "Oslo" in recalled(vault, "Where are the Quokka logs kept?")

    remefs("wait", "--vault", vault)
    assert any("tabs" in card.read_text() for card in vault.glob("daily/*/*.md"))
    remefs("erase", "--text", "prefer tabs", "--yes", "--vault", vault)
    put(tmp_path, "t.jsonl", line("user", "Goodbye.", "u2") + said)
    assert hook(vault, "SessionEnd", transcript_path=transcript, reason="other") == ""
    assert "Goodbye." in (copy := (vault / COPY).read_text()) and "tabs" not in copy


@pytest.mark.slow
def test_with_nothing_running_and_no_transcript_the_reply_is_queued_under_a_safe_name(vault):
    assert hook(vault, "Stop", session_id="../../../out\0", last_assistant_message="Use port 8443.") == ""
    [copy] = vault.parent.rglob("*.jsonl")
    assert copy.parent == vault / "session/claude_code" and "8443" in copy.read_text()
    assert "8443" in recalled(vault, "Which port do we use?")


@pytest.mark.parametrize(
    ("words", "given", "complaint"),
    [
        (["--bogus"], "{}", "unrecognized"),
        ([], "{not json", "not JSON"),
        ([], "[1]", "hook_event_name"),
        (["--vault", "gone"], event("Stop"), "not a folder"),
        ([], event("UserPromptSubmit", prompt=7), "no vault here"),
    ],
)
def test_bad_input_gives_status_0_and_no_output(words, given, complaint):
    done = remefs("hook", *words, input=given)
    assert done.stdout == "" and complaint in done.stderr


@pytest.mark.slow
def test_a_hung_owner_is_given_up(vault, monkeypatch):
    (vault / ".remefs/local").mkdir()
    monkeypatch.chdir(vault / ".remefs/local")
    with socket.socket(socket.AF_UNIX) as hung:
        hung.bind("socket")
        hung.listen()
        done = remefs("hook", "--vault", vault, input=event("UserPromptSubmit", prompt="deploys"))
    assert done.stdout == "" and "gave up" in done.stderr


def test_the_background_owner_makes_way_for_a_mount_and_comes_back(vault, mounts):
    recalled(vault, "billing deploys")
    mount = mounts().mount()
    eventually(lambda: not (vault / ".remefs/local/keeper").read_text())
    hook(mount.point, "Stop", last_assistant_message="Use port 8443.")
    assert eventually(lambda: mount.found("port 8443")) == [COPY]
    mount.umount()
    assert "Tuesdays" in recalled(vault, "billing deploys")


def test_the_background_owner_ends_when_nobody_calls(vault):
    code = "import sys, pathlib; from remefs.agents.daemon import *; serve(Home(pathlib.Path(sys.argv[1])), {}, 0.1)"
    subprocess.run([sys.executable, "-c", code, vault], check=True, timeout=60)
    assert (vault / "metadata/remefs/catalog.db").exists() and not Home(vault).socket.exists()


def test_a_session_reaches_a_bucket(s3_bucket, tmp_path):
    options = ("-o", f"embeddings=off,workdir={tmp_path / 'copy'}")
    remefs("connect", "claude-code", "--vault", s3_bucket.url, *options)
    hook(s3_bucket.url, "Stop", *options, last_assistant_message="Use port 8443.")
    assert "8443" in recalled(s3_bucket.url, "Which port do we use?", *options, session_id="s2")
    daemon.stop(Home(tmp_path / "copy"))
    remefs("sync", "--vault", s3_bucket.url, "-o", f"embeddings=off,workdir={tmp_path / 'other'}")
    assert "8443" in (tmp_path / "other" / COPY).read_text()
