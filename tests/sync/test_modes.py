"""A copy in a folder remote, and the state folders, are no more open than what they hold."""

import os
import zlib

import pytest

from remefs.sync.format import decode_segment
from tests.erase.test_erase import FULL, command
from tests.support import put


@pytest.fixture(autouse=True)
def usual_umask():
    old = os.umask(0o022)
    yield
    os.umask(old)


def open_to_others(remote):
    """What another user can read there."""
    for file in (file for file in remote.rglob("*") if file.is_file() and file.stat().st_mode & 0o044):
        data = file.read_bytes()
        pieces = decode_segment(file.name, data).pieces if ".remefs/log/" in str(file) else ()
        yield data + b"".join(zlib.decompress(piece.data) for piece in pieces)


@pytest.mark.parametrize("closed", ["private/diary.md", "private"])
@pytest.mark.parametrize("later", [False, True], ids=["from the start", "after it was sent"])
def test_a_private_file_is_private_in_a_folder_remote_too(tmp_path, closed, later):
    (remote := tmp_path / "remote").mkdir()
    put(root := tmp_path / "vault", "private/diary.md", "I was at the clinic.\n")
    put(root, "menu.md", "Soup.\n")
    if later:
        with command(root, remote=str(remote)) as service:
            service.sync(FULL)
        assert b"clinic" in b"".join(open_to_others(remote))
    (root / closed).chmod((root / closed).stat().st_mode & 0o700)
    with command(root, remote=str(remote)) as service:
        service.sync(FULL)
    readable = b"".join(open_to_others(remote))
    assert b"Soup" in readable and b"clinic" not in readable


def test_state_folders_that_a_restore_left_open_are_closed_at_the_start(tmp_path):
    folders = [tmp_path / "vault" / name for name in (".remefs/local", "metadata/remefs")]
    with command(tmp_path / "vault"):
        pass
    for folder in folders:
        folder.chmod(0o755)
    with command(tmp_path / "vault"):
        assert [folder.stat().st_mode & 0o777 for folder in folders] == [0o700, 0o700]
