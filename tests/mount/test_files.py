"""The mount as a filesystem."""

import errno
import mmap
import os
import shutil

from tests.mount.tools import error_of, sh, snapshot
from tests.support import put

FOLDERS = {"session", "resource", "daily", "digest", "mem_session", "metadata"}


def test_a_new_vault_shows_its_folders_and_hides_its_state(mount):
    assert set(os.listdir(mount.point)) == FOLDERS | {"HELP.md", "search", "view"}
    assert os.listdir(mount / "metadata") == ["index.json"]
    for private in (".remefs", "metadata/remefs"):
        assert (mount.source / private).is_dir() and not (mount / private).exists()
        assert error_of(os.mkdir, mount / private) == errno.EPERM
    assert error_of(os.rename, mount / "metadata", mount / "moved") == errno.EBUSY


def test_an_existing_folder_mounts_as_it_is_and_no_byte_changes(mounts):
    mount = mounts()
    put(mount.source, "Garden/Roses.MD", b"\xef\xbb\xbf---\r\ntags: plants\r\n---\r\nPrune the roses.\r\n").chmod(0o444)
    put(mount.source, "wide.txt", "Prune the hedge.\n".encode("utf-16"))
    put(mount.source, os.fsdecode(b"caf\xe9.png"), bytes(range(256)))
    put(mount.source, ".obsidian/app.json", '{"prune": true}')
    (mount.source / "shortcut").symlink_to("Garden/Roses.MD")
    before = snapshot(mount.source)
    mount.mount()
    assert set(mount.found("prune")) == {"Garden/Roses.MD", "wide.txt"}
    assert before.items() <= snapshot(mount.point).items()
    mount.umount()
    after = snapshot(mount.source)
    assert before.items() <= after.items()
    assert all(path in FOLDERS or path.startswith((".remefs", "metadata/remefs")) for path in after.keys() - before)


def test_a_note_saved_by_rename_keeps_its_inode_and_only_its_last_name_is_found(mount):
    note, draft = put(mount.point, "n.md", "A heron.\n"), mount / "n.md.tmp.1"
    with draft.open("w") as file:
        file.write("An egret.\n")
        file.flush()
        os.fsync(file.fileno())
    number = draft.stat().st_ino
    assert mount.found("egret") == []
    draft.rename(note)
    assert note.stat().st_ino == number
    assert (mount.found("egret"), mount.found("heron")) == (["n.md"], [])
    mount.umount()
    mount.mount()
    assert note.stat().st_ino == number


def test_a_file_that_is_unlinked_while_open_still_works_and_is_not_found(mount):
    with put(mount.point, "n.md", "A heron.\n").open("r+b", buffering=0) as file:
        (mount / "n.md").unlink()
        file.write(b"An egret stood.\n")
        assert (os.pread(file.fileno(), 99, 0), os.fstat(file.fileno()).st_nlink) == (b"An egret stood.\n", 0)
        assert mount.found("heron egret") == []
        assert set(os.listdir(mount.source)) == FOLDERS | {".remefs"}


def test_words_are_found_once_write_returns_though_the_file_is_still_open(mount):
    with open(mount / "daily/log.md", "ab", buffering=0) as file:
        for n in range(20):
            file.write(b"Parcel code%d left.\n\n" % n)
            assert f"code{n} left" in mount.reply(f"code{n}")


def test_statfs_fsync_and_mmap_work(mount):
    ours, theirs = os.statvfs(mount.point), os.statvfs(mount.source)
    assert (ours.f_blocks, ours.f_frsize, ours.f_namemax) == (theirs.f_blocks, theirs.f_frsize, theirs.f_namemax)
    with put(mount.point, "n.md", "A heron.\n").open("r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
        mapped[2:7] = b"stork"
        mapped.flush()
        os.fdatasync(file.fileno())
        assert (mount.source / "n.md").read_text() == "A stork.\n"
        assert mount.found("stork") == ["n.md"]
    sh("sync . daily search HELP.md", mount.point)


def test_names_are_as_long_as_the_source_allows(mount):
    longest = "é" * 126 + ".md"
    put(mount.point, longest, "A heron.\n")
    assert mount.found("heron") == [longest]
    assert error_of((mount / f"x{longest}").touch) == errno.ENAMETOOLONG


def test_editors_and_search_tools_work(mount):
    put(mount.point, "digest/bird.md", "A heron.\n").chmod(0o640)
    sh("vim -es -u NONE -i NONE -N -c 'set backupcopy=no' -c %s/heron/egret/ -c wq digest/bird.md", mount.point)
    assert (mount.found("egret"), mount.found("heron")) == (["digest/bird.md"], [])
    sh("sed -i s/egret/stork/ digest/bird.md", mount.point)
    assert (mount.found("stork"), mount.found("egret")) == (["digest/bird.md"], [])
    assert sh("grep -r stork; rg stork .; ls -A digest; stat -c %a digest/*", mount.point).splitlines() == [
        "digest/bird.md:A stork.",
        "./digest/bird.md:A stork.",
        "bird.md",
        "640",
    ]


def test_rsync_and_tar_copy_a_tree_in_and_out_exactly(mount, tmp_path):
    tree = tmp_path / "tree"
    put(tree, "a/bird.md", "A heron.\n").chmod(0o600)
    put(tree, "big.bin", bytes(range(256)) * 4000)
    script = f"""
        ln -s a/bird.md tree/soft; ln tree/big.bin tree/hard; touch -h -d '2020-02-03 04:05:06.789' tree/* tree/a/*
        rsync -aH tree/ {mount.point}/synced; rsync -aHic tree/ {mount.point}/synced
        mkdir {mount.point}/untarred back
        tar c --format=posix -C tree . | tar xp -C {mount.point}/untarred
        tar c --format=posix -C {mount.point}/synced . | tar xp -C back
    """
    assert sh(script, tmp_path) == ""
    assert snapshot(tree) == snapshot(mount / "synced") == snapshot(mount / "untarred") == snapshot(tmp_path / "back")
    assert (mount / "untarred/hard").samefile(mount / "untarred/big.bin")
    assert set(mount.found("heron")) == {"synced/a/bird.md", "untarred/a/bird.md"}


def test_git_works_and_search_follows_a_checkout(mount):
    script = """
        git init -qb main; git config user.name Ana; git config user.email ana@example.invalid
        echo A heron. > daily/bird.md; git add -A; git commit -qm heron
        git checkout -qb other; echo An egret. > daily/bird.md; git commit -qam egret
        git gc -q; git fsck --strict; git checkout -q main; git status --short; git ls-files
    """
    assert sh(script, mount.point, env={"GIT_CONFIG_GLOBAL": os.devnull}) == "daily/bird.md\n"
    assert (mount.found("heron"), mount.found("egret")) == (["daily/bird.md"], [])


def test_a_folder_of_20000_files_lists_each_once(mounts):
    mount = mounts()
    names = [f"{n:05}.md" for n in range(20_000)]
    (mount.source / "mem_session").mkdir(parents=True)
    for name in names:
        (mount.source / "mem_session" / name).write_text(name)
    mount.mount()
    assert sorted(os.listdir(mount / "mem_session")) == names
    assert sh("find mem_session -size 8c | wc -l; cat mem_session/19999.md", mount.point) == "20000\n19999.md"


def test_a_folder_can_be_listed_while_it_is_deleted_and_its_hits_go_with_it(mounts):
    mount = mounts()
    names = [put(mount.source, f"flock/{n:04}.md", f"Starling {n}.\n").name for n in range(2000)]
    mount.mount().run("wait")
    assert mount.found("starling 1999")[0] == "flock/1999.md"
    seen = []
    with os.scandir(mount / "flock") as entries:
        for entry in entries:
            seen.append(entry.name)
            if len(seen) % 2:
                os.unlink(entry)
    assert sorted(seen) == names
    shutil.rmtree(mount / "flock")
    assert not (mount.source / "flock").exists()
    mount.run("wait")
    assert (mount.found("starling"), mount.status()["notes"]) == ([], 0)
