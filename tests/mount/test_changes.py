"""Changes reach the mount and the index, wherever they are made."""

import os
import shutil

import pytest

from tests.support import eventually, put


@pytest.fixture(params=["point", "source"])
def root(request, mount):
    return getattr(mount, request.param)


def test_a_note_in_new_folders_is_found_and_then_gone(mount, root):
    put(root, "digest/a/b/bird.md", "A heron.\n")
    assert mount.found("heron") == ["digest/a/b/bird.md"]
    for n in range(200):
        put(root, f"digest/a/b/{n}.md", "Another heron.\n")
    shutil.rmtree(root / "digest/a")
    assert mount.found("heron") == []
    assert mount.status()["warnings"] == []


def test_hits_follow_a_renamed_folder_and_later_edits_in_it(mount, root):
    put(root, "old/deep/bird.md", "A heron.\n")
    assert mount.found("heron") == ["old/deep/bird.md"]
    assert (mount / "old/deep/bird.md").read_text() == "A heron.\n"
    (root / "old").rename(root / "digest/new")
    assert mount.found("heron") == ["digest/new/deep/bird.md"]
    eventually(lambda: not (mount / "old").exists())
    put(mount.source, "digest/new/deep/bird.md", "A tall egret.\n")
    assert mount.found("egret") == ["digest/new/deep/bird.md"]
    assert (mount / "digest/new/deep/bird.md").read_text() == "A tall egret.\n"


def rewrite_unseen(note, text):
    before = note.stat()
    note.write_text(text)
    os.utime(note, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert note.stat().st_size == before.st_size


def test_an_edit_that_keeps_size_and_mtime_is_seen(mount, root):
    note = put(root, "bird.md", "A heron.\n")
    assert (mount.found("heron"), (mount / "bird.md").read_text()) == (["bird.md"], "A heron.\n")
    rewrite_unseen(note, "A stork.\n")
    assert (mount.found("stork"), mount.found("heron")) == (["bird.md"], [])
    assert (mount / "bird.md").read_text() == "A stork.\n"


def test_changes_made_while_unmounted_are_found_at_the_next_mount(mount):
    for path, text in {"edited.md": "A heron.\n", "deleted.md": "A heron.\n", "old/moved.md": "A crane.\n"}.items():
        put(mount.point, path, text)
    mount.run("wait")
    mount.umount()
    rewrite_unseen(mount.source / "edited.md", "A stork.\n")
    (mount.source / "deleted.md").unlink()
    (mount.source / "old").rename(mount.source / "new")
    put(mount.source, "digest/a/b/added.md", "An egret.\n")
    mount.mount()
    found = [mount.found(bird) for bird in ("heron", "stork", "crane", "egret")]
    assert found == [[], ["edited.md"], ["new/moved.md"], ["digest/a/b/added.md"]]


def in_place(note, text):
    note.write_text(text)


def by_rename(note, text):
    put(note.parent, "draft.tmp", text).rename(note)


def by_deleting_it(note, text):
    note.unlink()
    note.write_text(text)


def by_deleting_its_folder(note, text):
    shutil.rmtree(note.parent)
    put(note.parent, note.name, text)


def by_swapping_its_folder(note, text):
    note.parent.rename(note.parent.with_name(f".old{len(text)}-{text[:8]}"))
    put(note.parent, note.name, text)


@pytest.mark.parametrize("save", [in_place, by_rename, by_deleting_it, by_deleting_its_folder, by_swapping_its_folder])
def test_an_edit_in_the_source_shows_in_the_next_open_and_the_next_search(mount, save):
    note, shown = put(mount.source, "birds/n.md", "none\n"), mount / "birds/n.md"
    for n in range(30):
        text = f"code{n:03} {'x' * (n * 7 % 5)}\n"
        save(note, text)
        assert shown.read_text() == text
        if n % 3 == 0:
            assert [hit["text"].strip() for hit in mount.hits(f"code{n:03}")] == [text.strip()]


def test_stat_and_listings_follow_the_source(mount):
    note, shown = put(mount.source, "daily/n.md", "A heron.\n"), mount / "daily/n.md"
    assert shown.stat().st_size == 9
    note.write_text("A great heron.\n")
    note.chmod(0o600)
    eventually(lambda: (shown.stat().st_size, shown.stat().st_mode & 0o777) == (15, 0o600))
    note.unlink()
    assert os.listdir(mount / "daily") == []
    eventually(lambda: not shown.exists())
    put(mount.source, "daily/n.md/inner.md", "An egret.\n")
    assert (shown / "inner.md").read_text() == "An egret.\n"


def test_an_open_file_sees_what_is_appended_in_the_source(mount):
    note = put(mount.source, "n.md", "one\n")
    with open(mount / "n.md", "a+b", buffering=0) as file:
        assert os.pread(file.fileno(), 99, 0) == b"one\n"
        with note.open("a") as outside:
            outside.write("two\n")
        file.write(b"three\n")
        assert note.read_text() == "one\ntwo\nthree\n"
        eventually(lambda: os.pread(file.fileno(), 99, 0) == b"one\ntwo\nthree\n")


def test_a_symlink_out_of_the_vault_is_served_and_not_indexed(mount, tmp_path):
    put(tmp_path, "elsewhere/bird.md", "A heron.\n")
    (mount / "folder").symlink_to(tmp_path / "elsewhere")
    (mount.source / "file.md").symlink_to(tmp_path / "elsewhere/bird.md")
    assert (mount / "folder/bird.md").read_text() == (mount / "file.md").read_text() == "A heron.\n"
    assert mount.found("heron") == []
