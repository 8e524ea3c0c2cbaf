"""Capture as a user meets it."""

from tests.capture.capturing import CHAT, LEASE, TEA, lines, statements
from tests.chat import faithful
from tests.support import put

OPTIONS = "embeddings=off,timezone=UTC"


def test_a_copied_chat_has_cards_after_a_wait(mount):
    put(mount.point, CHAT, lines(LEASE))
    assert f"- {CHAT} from line 1" in (mount / "view/pending.md").read_text()
    mount.run("wait")
    assert statements(mount.point) == ["Ana signed the lease on 2024-03-09."]
    assert mount.found("lease", "in=daily")[0] == "daily/2024-03-10/signed-lease.md"
    assert mount.run("capture").stdout == "Nothing new to capture.\n"


def test_the_command_reports_a_bad_answer_and_later_pays_only_for_what_is_new(mounts, chat):
    mount, chat.script = mounts().mount(OPTIONS, chat.environment), "Sorry, I cannot."
    put(mount.point, CHAT, lines(LEASE))
    failed = mount.run("capture", check=False)
    assert failed.returncode and "did not answer with JSON" in failed.stderr
    assert f"- {CHAT} from line 1 (not captured: " in (mount / "view/pending.md").read_text()
    chat.script = faithful
    assert mount.run("capture").stdout == "Captured 1 statement into 1 card.\n"
    with (mount / CHAT).open("a") as file:
        file.write(lines(TEA))
    mount.run("capture")
    mount.run("capture")
    assert (len(statements(mount.point)), len(chat.requests)) == (2, 3)
    assert "300" in (mount / "view/status.md").read_text()


def test_a_read_only_mount_captures_nothing(mounts):
    mount = mounts()
    put(mount.source, CHAT, lines(LEASE))
    mount.mount(f"{OPTIONS},ro,capture_after=0").run("wait")
    refused = mount.run("capture", check=False)
    assert refused.returncode and "read-only" in refused.stderr
    assert f"- {CHAT} from line 1" in (mount / "view/pending.md").read_text()
    assert [file for file in mount.source.rglob("*") if file.is_file()] == [mount.source / CHAT]
