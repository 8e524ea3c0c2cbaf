"""Claims follow their evidence, and people's edits. The texts are model-written."""

import pytest

from tests.dream.dreaming import capture_and_dream, claims, say
from tests.support import put

pytestmark = pytest.mark.slow

DAY = "daily/2026-03-02.md"
PORT, BACKUP = "The staging API listens on port 5000.", "Backups run from the Leeds office."
POLICY = "# Returns\n\n| item | rule |\n|---|---|\n| Shoes | Refunds are accepted within {} days. |\n"
POLICY += "| Coats | Exchanges are accepted within 30 days. |\n"


@pytest.fixture
def vault(opened):
    return opened()


def dream(vault):
    vault.vault.watcher.drain()
    vault.engine.wait_idle(10)
    outcome = capture_and_dream(vault)
    vault.engine.wait_idle(10)
    return outcome


def status(root, words):
    (found,) = [claim.status for text, claim in claims(root).items() if words in text]
    return found


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def test_a_claim_ends_with_its_line_and_returns_with_it(vault, root):
    put(root, DAY, f"- {PORT}\n- {BACKUP}\n")
    dream(vault)
    put(root, DAY, f"- {BACKUP}\n")
    assert f"{DAY} no longer says it" in dream(vault).report
    assert (status(root, "5000"), status(root, "Leeds")) == ("superseded", "active")
    put(root, DAY, f"- {BACKUP}\n- {PORT}\n")
    dream(vault)
    assert (status(root, "5000"), claims(root)[PORT].evidence[0].link) == ("active", f"[[{DAY}#L2]]")


@pytest.mark.parametrize(
    ("said", "gone", "stays"),
    [
        (("I am allergic to walnuts.", "I live in Porto."), "walnuts", "Porto"),
        (("我对核桃过敏。", "我住在成都。"), "核桃", "成都"),
    ],
)
def test_a_message_that_is_deleted_ends_its_claim_and_outdates_its_card(vault, root, said, gone, stays):
    chat = say(root, "a", "2026-03-02", *said)
    dream(vault)
    chat.write_text(chat.read_text().partition("\n")[2])
    dream(vault)
    assert (status(root, gone), status(root, stays)) == ("superseded", "active")
    assert all(hit.outdated for hit in vault.search(gone).hits if gone in hit.text)
    assert not any(hit.outdated for hit in vault.search(stays).hits if gone not in hit.text)


def test_a_changed_row_ends_its_claim_and_no_other(vault, root):
    put(root, "resource/returns.md", POLICY.format(30))
    dream(vault)
    put(root, "resource/returns.md", POLICY.format(60))
    dream(vault)
    assert status(root, "Refunds are accepted within 30") == "superseded"
    assert status(root, "Exchanges") == "active"
    assert not any(hit.outdated for hit in vault.search("refunds for shoes").hits if "60" in hit.text)


@pytest.mark.parametrize(
    "now",
    [
        f"\ufeff# Monday\r\n\r\n* {BACKUP}\r\n* **{PORT.upper()}**\r\n",
        f"- The staging API listens\n  on port 5000.\n- {BACKUP}\n",
        "\0\0\0\x01\x02",
        None,
    ],
)
def test_a_note_that_is_reformatted_unreadable_or_absent_ends_nothing(vault, root, now):
    note = put(root, DAY, f"- {PORT}\n- {BACKUP}\n")
    dream(vault)
    note.unlink() if now is None else note.write_bytes(now.encode())
    dream(vault)
    assert claims(root)[PORT].status == claims(root)[BACKUP].status == "active"


def test_a_message_that_is_touched_up_or_moved_to_another_file_keeps_its_claim(vault, root):
    chat = say(root, "a", "2026-03-02", "I am allergic to walnuts.", "Helo there. I live in Porto.")
    dream(vault)
    first, _, rest = chat.read_text().partition("\n")
    chat.write_text(rest.replace("Helo", "Hello"))
    put(root, "session/b.jsonl", first + "\n")
    dream(vault)
    assert status(root, "walnuts") == status(root, "Porto") == "active"
    assert "session/b.jsonl#L1" in (root / "digest/personal/about.md").read_text()


def test_other_evidence_or_a_pin_keeps_a_claim(vault, root):
    put(root, DAY, f"- {PORT}\n- {BACKUP} #pinned\n")
    other = put(root, "daily/2026-03-05.md", f"- {PORT}\n")
    dream(vault)
    put(root, DAY, "# Monday\n")
    dream(vault)
    assert status(root, "5000") == status(root, "Leeds") == "active"
    other.write_text("")
    dream(vault)
    assert status(root, "5000") == "superseded"


def test_deleting_a_correction_restores_what_it_replaced(vault, root):
    put(root, DAY, f"- {PORT}\n")
    later = put(root, "daily/2026-03-05.md", line := f"- {PORT.replace('5000', '6000')}\n")
    dream(vault)
    for name in vault.dream_runner.review.names():
        vault.call("decide", name=name, accept=True)
    for text, expected in (("", ("active", "superseded")), (line, ("superseded", "active"))):
        later.write_text(text)
        dream(vault)
        assert (status(root, "5000"), status(root, "6000")) == expected


def test_a_ticked_box_closes_its_open_item_only(vault, root):
    note = put(root, DAY, "- [ ] Renew the passport tomorrow.\n- [ ] Book the boiler service.\n")
    dream(vault)
    edit(note, "[ ] Renew", "[X] Renew")
    assert "closed 1" in dream(vault).report
    assert {text[:4]: claim.box for text, claim in claims(root).items()} == {"Rene": "x", "Book": " "}


def test_a_corrected_claim_outdates_its_old_words_until_the_edit_is_taken_back(vault, root):
    say(root, "a", "2026-03-02", "I live in Porto.")
    dream(vault)
    edit(note := root / "digest/personal/about.md", "Porto", "Braga")
    dream(vault)
    old, new = (claims(root)[f"The user lives in {city}."] for city in ("Porto", "Braga"))
    assert (old.status, old.successor, new.status, new.owner) == ("superseded", new.id, "active", "person")
    assert "Braga" in vault.search("Where do I live?").hits[0].text
    assert not dream(vault).paths
    edit(note, "Braga", "Porto")
    dream(vault)
    assert "~~" not in note.read_text()


def test_an_edit_that_only_adds_outdates_nothing(vault, root):
    say(root, "a", "2026-03-02", "I live in Porto.")
    dream(vault)
    edit(note := root / "digest/personal/about.md", "Porto", "Porto, by the river")
    dream(vault)
    assert "~~" not in note.read_text()
