import io
import os
import tempfile
from pathlib import Path

import pytest
from remefs_backends.folder import FolderStore
from remefs_backends.store import Refused, StoreError

from tests.mount.tools import NOBODY
from tests.support import put


@pytest.fixture
def unprivileged():
    """A folder, for a test that runs without root's right to read everything."""
    user = os.geteuid()
    os.seteuid(user or NOBODY)
    try:
        with tempfile.TemporaryDirectory() as folder:
            yield Path(folder)
    finally:
        os.seteuid(user)


def test_a_missing_folder_is_named_and_not_made(tmp_path):
    store = FolderStore(tmp_path / "nas")
    for call in (lambda: list(store.list("")), lambda: store.head("a"), lambda: store.put("a", io.BytesIO())):
        with pytest.raises(StoreError, match="nas does not exist"):
            call()
    assert not (tmp_path / "nas").exists()


@pytest.mark.parametrize("key", ["../a", "/a", "link/a", "file/a", "folder", "x" * 300, "a\0"])
def test_a_key_that_the_folder_cannot_hold_is_refused(tmp_path, key):
    put(tmp_path, "nas/file", "")
    put(tmp_path, "nas/folder/inside", "")
    (tmp_path / "nas/link").symlink_to(tmp_path)
    before = sorted(tmp_path.rglob("*"))
    with pytest.raises(Refused):
        FolderStore(tmp_path / "nas").put(key, io.BytesIO())
    assert sorted(tmp_path.rglob("*")) == before


def test_what_may_not_be_read_does_not_close_the_whole_store(unprivileged):
    (unprivileged / "lost+found").mkdir(0)
    put(unprivileged, "private.md", "").chmod(0)
    store = FolderStore(unprivileged)
    assert [entry.key for entry in store.list("")] == ["private.md"]
    with pytest.raises(Refused, match="private.md: Permission denied"):
        store.get("private.md", io.BytesIO())
    with pytest.raises(StoreError, match="Permission denied"):
        list(store.list("lost+found/"))


def test_a_rewrite_is_dated_after_the_file_that_it_replaces(tmp_path):
    ahead = 4_000_000_000
    os.utime(put(tmp_path, "a", "one"), (ahead, ahead))
    store = FolderStore(tmp_path)
    assert store.put("a", io.BytesIO(b"two")) == store.head("a").etag
    assert (tmp_path / "a").stat().st_mtime > ahead
