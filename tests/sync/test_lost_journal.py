"""A journal that is lost or falls back, while the files go on."""

import json
import shutil
from unittest import mock

import pytest

from remefs.config.formats import NewerFormat
from remefs.journal.erase.order import EraseOrder
from remefs.sync.format import decode_head, decode_segment
from remefs.sync.outbox import Outbox
from tests.sync.machine import Crash, settle


def lose_journal(machine):
    machine.lose_journal()


def lose_wal(machine):
    file = machine.journal.file
    before = file.read_bytes()
    machine.kill()
    file.write_bytes(before)
    machine.start()


def lose_wal_after_an_old_file_is_touched(machine):
    (machine.root / "old.md").chmod(0o640)
    machine.archive.recorder.record("old.md")
    lose_wal(machine)


@pytest.mark.parametrize("harm", [lose_journal, lose_wal, lose_wal_after_an_old_file_is_touched])
@pytest.mark.parametrize("restarts", [0, 2])
def test_unsent_edits_merge_as_if_the_journal_were_whole(laptop, server, harm, restarts):
    laptop.write("old.md", "")
    laptop.write("plan.md", "Fly to Graz.\n")
    laptop.write("list.md", "tea\n")
    settle(laptop, server)
    laptop.restart()
    laptop.write("plan.md", "Drive to Linz.\n")
    server.append("list.md", "milk\nrice\nsalt\n")
    settle(laptop, server)
    laptop.write("plan.md", "Stay at home.\n")
    laptop.write("list.md", "tea\nrice\nsalt\n")
    server.append("list.md", "figs\n")
    server.sync()
    harm(laptop)
    for _ in range(restarts):
        laptop.write("other.md", "Written offline.\n")
        laptop.archive.recorder.flush()
        laptop.restart()
    files = settle(laptop, server)
    files.pop("other.md", None)
    assert files == {"old.md": b"", "plan.md": b"Stay at home.\n", "list.md": b"tea\nrice\nsalt\nfigs\n"}


@pytest.mark.parametrize("harm", [lose_journal, lose_wal])
def test_lines_that_were_merged_in_come_once_though_the_merge_is_lost(laptop, server, harm):
    laptop.write("list.md", "tea\n")
    settle(laptop, server)
    laptop.restart()
    server.append("list.md", "milk\n")
    server.sync()
    laptop.append("list.md", "rice\n")
    with mock.patch.object(Outbox, "push", side_effect=Crash), pytest.raises(Crash):
        laptop.sync()
    assert "milk" in laptop.read("list.md")
    laptop.append("list.md", "salt\n")
    server.append("list.md", "figs\n")
    server.sync()
    harm(laptop)
    laptop.write("list.md", laptop.read("list.md").replace("milk\n", ""))
    assert sorted(settle(laptop, server)["list.md"].split()) == [b"figs", b"rice", b"salt", b"tea"]


def test_a_folder_that_is_restored_whole_and_then_edited_overwrites_nothing(laptop, server, tmp_path):
    laptop.write("list.md", "tea\n")
    settle(laptop, server)
    laptop.kill()
    shutil.copytree(laptop.root, tmp_path / "snapshot")
    laptop.start()
    laptop.append("list.md", "milk\n")
    settle(laptop, server)
    laptop.kill()
    shutil.copytree(tmp_path / "snapshot", laptop.root, dirs_exist_ok=True)
    laptop.start()
    laptop.append("list.md", "rice\n")
    assert sorted(settle(laptop, server)["list.md"].split()) == [b"milk", b"rice", b"tea"]


def test_damage_deep_in_a_journal_is_found_at_the_start_after_a_crash(laptop, server):
    laptop.write("a.md", "one\n")
    settle(laptop, server)
    file, page = laptop.journal.file, laptop.journal.value("SELECT rootpage FROM sqlite_master WHERE name = 'pieces'")
    laptop.kill()
    with file.open("rb+") as opened:
        opened.seek((page - 1) * 4096)
        opened.write(b"\xff" * 4096)
    file.with_name("journal.db-wal").touch()
    laptop.start()
    assert "started again" in laptop.archive.problem
    laptop.write("a.md", "two\n")
    assert settle(laptop, server) == {"a.md": b"two\n"}


@pytest.mark.parametrize(
    "read",
    [
        lambda: decode_head(json.dumps({"format": 3}).encode()),
        lambda: decode_segment("0" * 32, b"remefs segment 3\n"),
        lambda: EraseOrder.decode("0" * 16, json.dumps({"format": 3, "needles": [], "marks": []})),
    ],
)
def test_an_object_of_a_newer_format_is_not_taken_for_damage(read):
    with pytest.raises(NewerFormat, match="upgrade remefs"):
        read()
