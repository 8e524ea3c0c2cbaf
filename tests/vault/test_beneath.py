import errno
import os
import stat

import pytest

from remefs.vault import beneath
from remefs.vault.folder import Folder
from tests.mount.tools import error_of
from tests.support import put


@pytest.fixture(params=["_in_one_call", "_step_by_step"])
def folder(request, tmp_path, monkeypatch):
    if request.param == "_in_one_call" and not beneath._has_openat2():
        pytest.skip("this kernel has no openat2")
    monkeypatch.setattr("remefs.vault.folder.open_beneath", getattr(beneath, request.param))
    put(tmp_path, "outside/secret.md", "secret")
    root = put(tmp_path, "vault/a/b/note.md", "note").parents[2]
    for name, target in {"out": "../outside", "in": "a", "a/out.md": "../../outside/secret.md"}.items():
        (root / name).symlink_to(target)
    descriptors = os.listdir("/proc/self/fd")
    opened = Folder(root)
    yield opened
    opened.close()
    assert set(os.listdir("/proc/self/fd")) <= set(descriptors)


def test_files_are_read_listed_and_created_with_their_mode(folder):
    fd = folder.open("a/b/new.md", os.O_WRONLY | os.O_CREAT | os.O_EXCL, stat.S_IFREG | 0o600)
    assert not os.get_inheritable(fd)
    os.close(fd)
    assert (folder.read("a/b/note.md"), stat.S_IMODE(folder.stat("a/b/new.md").st_mode)) == (b"note", 0o600)
    assert sorted(path for path, _ in folder.walk("", lambda _: True)) == ["a/b/new.md", "a/b/note.md"]
    assert error_of(folder.open, "a/b/new.md", os.O_CREAT | os.O_EXCL) == errno.EEXIST


@pytest.mark.parametrize(
    "path", ["out/secret.md", "in/b/note.md", "a/out.md", "../outside/secret.md", "/a/b/note.md", "a/b/note.md\0"]
)
def test_no_symlink_is_followed_and_no_path_leads_out(folder, tmp_path, path):
    assert error_of(folder.read, path) in (errno.ENOENT, errno.ENOTDIR)
    assert error_of(folder.open, path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC) in (
        errno.ENOENT,
        errno.ENOTDIR,
        errno.ELOOP,
    )
    assert (tmp_path / "outside/secret.md").read_text() == "secret"


def test_a_path_may_be_longer_than_the_kernel_takes_at_once(folder):
    path = "a"
    for _ in range(20):
        with folder.place(path := f"{path}/{'x' * 250}") as (fd, name):
            os.mkdir(name, dir_fd=fd)
    os.close(folder.open(f"{path}/deep.md", os.O_WRONLY | os.O_CREAT))
    assert folder.read(f"{path}/deep.md") == b""
    assert folder.find("x" * 300) is None
